package helm

import (
	"cmp"
	"path"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// An Object is one that a chart renders.
type Object struct {
	*manifest.Object
	// Template is its file, from the name of the chart on.
	Template string
}

var (
	sourceComment = memo.Regexp(`(?m)^# Source: (.+)$`)
	crdFile       = memo.Regexp(`^(?:charts/[^/]+/)*crds/`)
)

func isCRDFile(name string) bool { return crdFile().MatchString(name) }

// IsInCRDs reports whether it is from a crds directory, which is no template and no part of the release.
func (o Object) IsInCRDs() bool {
	_, name, _ := strings.Cut(o.Template, "/")
	return isCRDFile(name)
}

// HookOf returns the events that run an object, or "".
func HookOf(o *manifest.Object) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(o.Annotation("helm.sh/hook"), ",", " ")), ", ")
}

// IsTest reports whether helm test runs an object.
func IsTest(o *manifest.Object) bool { return strings.Contains(HookOf(o), "test") }

func parseOutput(output []byte) (objects []Object, _ error) {
	text, err := manifest.Text("", output)
	chunks, template := manifest.Split("", text), ""
	if err == nil {
		err = manifest.CheckLimits(chunks...)
	}
	for i := 0; err == nil && i < len(chunks); i++ {
		// Only the first document of a file in crds has the comment.
		if m := sourceComment().FindStringSubmatch(chunks[i].Text); m != nil {
			template = path.Clean(strings.TrimSpace(m[1]))
		}
		var docs []manifest.Document
		docs, err = chunks[i].Documents()
		for _, o := range manifest.Objects(docs) {
			o.Pos = diag.Position{File: template}
			objects = append(objects, Object{o, template})
		}
	}
	if err != nil {
		return nil, refusal(cmp.Or(template, "its output") + ": " + diag.Of(err).Message)
	}
	return objects, nil
}
