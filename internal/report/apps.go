package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/escape"
)

// AppTree writes the apps of each cluster, each below the one that renders it.
func AppTree(w io.Writer, apps []app.Pair) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	depths, cluster := map[*app.App]int{}, ""
	for i, p := range apps {
		a := p.Latest()
		if i == 0 || a.Cluster.Name != cluster {
			cluster = a.Cluster.Name
			fmt.Fprintf(table, "%s (%s)\n", escape.Line(cluster), entryWords[a.Cluster.Entry])
		}
		depth := 1
		for above := a.Parent; above != nil && depth == 1; above = above.Parent {
			depth += depths[above]
		}
		depths[p.Old], depths[p.New] = depth, depth
		state, remarks := appState(p)
		if remarks != nil {
			remarks = []string{"(" + strings.Join(remarks, "; ") + ")"}
		}
		place := strings.TrimSpace(strings.Join(append([]string{a.Path}, remarks...), " "))
		name := slices.DeleteFunc([]string{a.Qualifier, a.Namespace, a.Name}, func(part string) bool { return part == "" })
		cells := []string{strings.Join(name, "/"), string(a.Kind), state, place}
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(escape.Line(cell), "\t", " ")
		}
		fmt.Fprintln(table, strings.Repeat("  ", depth)+strings.Join(cells, "\t"))
	}
	_ = table.Flush() // text takes every write
	out := bufio.NewWriter(w)
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	return out.Flush()
}

var entryWords = map[app.EntryKind]string{
	app.Bootstrap: "flux bootstrap", app.FluxInstance: "FluxInstance", app.Unrendered: "applied by something else",
	app.ArgoCD: "Argo CD",
}

func appState(p app.Pair) (state string, remarks []string) {
	a := p.Latest()
	switch {
	case p.New == nil:
		return "deleted", nil
	case a.Err != nil && diag.Of(a.Err).Code == diag.HostRefused:
		state = "not built"
	case a.Err != nil:
		state = "broken"
	case a.NotRendered != "":
		state, remarks = "not rendered", []string{a.NotRendered}
	default:
		state = diag.Count(len(a.Objects), "object")
	}
	if a.Omitted != "" && a.IsRendered() {
		remarks = append(remarks, "not rendered "+a.Omitted)
	}
	for _, c := range a.Charts {
		remarks = append(append(remarks, "chart "+c.Name+" "+c.Version), c.Caveats()...)
	}
	if hooks := a.Hooks(); hooks > 0 {
		remarks = append(remarks, diag.Count(hooks, "hook"))
	}
	if a.Target != "" && a.Kind == app.Application {
		remarks = slices.Insert(remarks, 0, "to "+a.Target)
	}
	if a.Pin != "" && a.NotRendered == "" {
		remarks = append(remarks, "pinned to "+a.Pin)
	}
	if a.Suspended {
		remarks = append(remarks, "suspended")
	}
	return state, remarks
}

// A jsonApp is described by schemas/apps.schema.json.
type jsonApp struct {
	App         string      `json:"app"`
	Cluster     string      `json:"cluster"`
	Kind        app.Kind    `json:"kind"`
	Namespace   string      `json:"namespace"`
	Name        string      `json:"name"`
	Path        string      `json:"path"`
	Parent      string      `json:"parent,omitempty"`
	Source      string      `json:"source,omitempty"`
	Destination string      `json:"destination,omitempty"`
	Omitted     string      `json:"omitted,omitempty"`
	Rendered    bool        `json:"rendered"`
	Reason      string      `json:"reason,omitempty"`
	Broken      bool        `json:"broken,omitzero"`
	Deleted     bool        `json:"deleted,omitzero"`
	Pin         string      `json:"pin,omitempty"`
	Suspended   bool        `json:"suspended,omitzero"`
	Variables   []string    `json:"unresolvedVariables,omitempty"`
	Charts      []jsonChart `json:"charts,omitempty"`
}

type jsonChart struct {
	Name      string   `json:"name"`
	Version   string   `json:"version"`
	Unknown   []string `json:"unknownValues,omitempty"`
	Generated []string `json:"generatedFields,omitempty"`
	LooksUp   bool     `json:"callsLookup,omitzero"`
}

// AppsJSON writes the apps as one flat list on one line, which is what a CI matrix takes.
func AppsJSON(w io.Writer, apps []app.Pair) error {
	out := []jsonApp{}
	for _, p := range apps {
		a := p.Latest()
		entry := jsonApp{
			App: a.FullName(), Cluster: a.Cluster.Name, Kind: a.Kind, Namespace: a.Namespace, Name: a.Name, Path: a.Path,
			Source: a.Source, Rendered: p.New != nil && a.IsRendered(), Reason: a.NotRendered, Deleted: p.New == nil,
			Pin: a.Pin, Suspended: a.Suspended, Variables: a.Unresolved, Destination: a.Target, Omitted: a.Omitted,
		}
		for _, c := range a.Charts {
			entry.Charts = append(entry.Charts, jsonChart{c.Name, c.Version, c.Unknown, c.Generated, c.LooksUp})
		}
		if a.Parent != nil {
			entry.Parent = a.Parent.FullName()
		}
		if p.New == nil {
			entry.Reason = "the change deletes it"
		} else if a.Err != nil {
			entry.Reason, entry.Broken = a.Err.Error(), true
		}
		out = append(out, entry)
	}
	return escape.JSON(w, out, "")
}

// NotRendered returns a line for each reason why some apps are not rendered.
func NotRendered(apps []*app.App) []string {
	var skipped []diag.Skipped
	for _, a := range apps {
		if reason := cmp.Or(a.NotRendered, a.Omitted); reason != "" && a.Err == nil {
			skipped = append(skipped, diag.Skipped{Path: a.FullName(), Reason: reason})
		}
	}
	return linesByReason(skipped, "not rendered", 3)
}
