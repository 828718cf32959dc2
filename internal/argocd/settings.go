package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"

	"kmt/internal/argocd/api"
	"kmt/internal/diag"
	"kmt/internal/kinds"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// The keys of argocd-cm and argocd-cmd-params-cm that change what is rendered.
const (
	buildOptionsKey = "kustomize.buildOptions"
	trackingKey     = "application.resourceTrackingMethod"
	labelKey        = "application.instanceLabelKey"
	globbingKey     = "applicationsetcontroller.enable.new.git.file.globbing"
	// operatorKey is the name of the first in the operator's ArgoCD object.
	operatorKey = "kustomizeBuildOptions"
)

var settingKeys = []string{buildOptionsKey, trackingKey, labelKey, globbingKey, operatorKey}

// settings are those of one Argo CD. The zero value has its defaults.
type settings struct {
	buildOptions, tracking, label string
	newGlobbing                   bool
}

func (s *settings) set(key, value string) {
	switch key {
	case buildOptionsKey, operatorKey:
		s.buildOptions = value
	case trackingKey:
		s.tracking = value
	case labelKey:
		s.label = value
	case globbingKey:
		s.newGlobbing = value == "true"
	}
}

// readSettings takes them from files, since argocd-cm is often a patch on a remote base, or made by a chart. If the
// files disagree, they become leads, so that each entry point can use the one that it renders.
func (s *side) readSettings() {
	for _, key := range settingKeys {
		var values []string
		var files []*file
		for _, f := range s.mentions(key) {
			if found := f.valuesOf(key); found != nil {
				values, files = append(values, found...), append(files, f)
			} else if _, err := f.docs(); err != nil && namesSettings().MatchString(f.text.Text) &&
				!strings.Contains(f.text.Text, "{{") {
				d := diag.Of(err)
				s.note(d.Pos.Warningf("argocd-settings", "%s; so kmt has not taken %s from this file", d.Message, key))
			}
		}
		slices.SortStableFunc(values, func(a, b string) int { return len(b) - len(a) })
		if values != nil {
			s.fromFiles.set(key, values[0]) // the longest options allow the most
		}
		for i := 0; len(slices.Compact(slices.Clone(values))) > 1 && i < len(files); i++ {
			s.leads[files[i].path] = files[i]
		}
	}
}

// valuesOf finds a key in the ConfigMap, a patch or generator for it, a chart's values, or the operator's object.
func (f *file) valuesOf(key string) (values []string) {
	for _, chunk := range f.chunks(key) {
		document, _ := chunk.Decode() // what does not parse sets nothing
		kind, name := manifest.Get[string](document, "kind"), manifest.Get[string](document, "metadata", "name")
		if kind == kinds.CRD.Kind || kind == kinds.ConfigMap.Kind && !isSettings(name) {
			continue
		}
		manifest.Walk(document, nil, func(at manifest.Path, value any) bool {
			text, isText := value.(string)
			switch literal, isLiteral := strings.CutPrefix(text, key+"="); {
			case isLiteral:
				values = append(values, strings.Trim(literal, `"'`))
			case len(at) > 0 && at[len(at)-1].Key == key && (isText || value == true):
				values = append(values, fmt.Sprint(value))
			case strings.HasSuffix(manifest.Get[string](value, "path"), "/"+key):
				values = append(values, manifest.Get[string](value, "value"))
			case strings.Contains(text, "\n") && strings.Contains(text, key) && len(text) < len(chunk.Text)-1:
				values = append(values, (&file{text: manifest.Chunk{Text: text}}).valuesOf(key)...) // a patch, or values
			}
			return true
		})
	}
	return values
}

var namesSettings = memo.Regexp(`(?m)^\s*name:\W*argocd-(?:cmd-params-)?cm\b`)

func isSettings(name string) bool { return name == "argocd-cm" || name == "argocd-cmd-params-cm" }

// renderedIn returns the settings with those of an argocd-cm among some objects.
func (s settings) renderedIn(objects []*manifest.Object) settings {
	for _, o := range objects {
		if o.GetName() == "argocd-cm" && o.Is(kinds.ConfigMap) {
			for _, key := range []string{buildOptionsKey, trackingKey, labelKey} {
				s.set(key, manifest.Get[string](o.Object, "data", key))
			}
		}
	}
	return s
}

// apply adds the build options to the user's flags, but for those that would run a program.
func (s settings) apply(opts kustomize.Options) kustomize.Options {
	words := strings.Fields(strings.ReplaceAll(s.buildOptions, "=", " "))
	for i, word := range words {
		value := strings.Join(words[i+1:min(i+2, len(words))], "")
		switch strings.ReplaceAll(word, "_", "-") {
		case "--load-restrictor":
			opts.LoadAnywhere = opts.LoadAnywhere || strings.HasSuffix(strings.ToLower(value), "none")
		case "--reorder":
			if order := krusty.ReorderOption(value); order == krusty.ReorderOptionNone || order == krusty.ReorderOptionLegacy {
				opts.Reorder = cmp.Or(opts.Reorder, order)
			}
		case "--enable-managedby-label":
			opts.ManagedByLabel = opts.ManagedByLabel || value != "false"
		}
	}
	return opts
}

func (s settings) ownerLabels() []string {
	if strings.HasSuffix(s.tracking, "label") {
		return []string{cmp.Or(s.label, "app.kubernetes.io/instance")}
	}
	return nil
}

func (s settings) ownerAnnotations() []string {
	if s.tracking == "label" {
		return nil
	}
	return []string{api.TrackingID}
}
