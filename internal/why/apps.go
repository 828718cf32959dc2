package why

import (
	"cmp"
	"fmt"
	"strings"

	"kmt/internal/app"
	"kmt/internal/provenance"
)

// TraceApp returns the trace of the one app, among some, that has the object of a question.
func TraceApp(apps []*app.App, q Question) (*provenance.Trace, error) {
	var all provenance.Trace
	var names []string
	var found *provenance.Trace
	var obstacle error
	for _, a := range apps {
		if a.Err != nil { // it may be the one that is meant
			return nil, a.Err
		} else if !a.IsRendered() {
			reason := strings.Replace(a.NotRendered, app.ChartNotRendered, "its Helm chart needs --enable-helm", 1)
			obstacle = cmp.Or(obstacle, fmt.Errorf("%s is not rendered: %s", a.FullName(), reason))
			continue
		}
		trace := a.Trace()
		all.Objects = append(all.Objects, trace.Objects...)
		if objects, _ := candidates(trace, q); objects != nil {
			found, names = trace, append(names, a.FullName())
		}
	}
	switch {
	case len(names) > 1:
		return nil, fmt.Errorf("%s is in each of these apps; name one with --app:\n%s", q.Object, choices(names))
	case found != nil && found.Fallback != "":
		return nil, fmt.Errorf("%s: %s", names[0], noHistory(found))
	case found != nil:
		return found, nil
	case all.Objects == nil && obstacle != nil:
		return nil, obstacle
	}
	return &all, nil // Ask offers the nearest name
}
