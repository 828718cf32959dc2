package check

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// podSelectors are the fields, by kind, that may select any pods. A workload's selector of its own is not among them.
var podSelectors = map[string][]string{
	"Service":             {"spec/selector"},
	"PodDisruptionBudget": {"spec/selector/matchLabels"},
	"NetworkPolicy": {
		"spec/podSelector/matchLabels", "spec/ingress/from/podSelector/matchLabels",
		"spec/egress/to/podSelector/matchLabels",
	},
}

// A selector is one that a kustomization's labels have changed.
type selector struct {
	*checkedObject
	path manifest.Path
	// written is what it would be without them, and added are their keys.
	written, final labels.Set
	added          []string
}

// foreignSelectors finds labels that went into a selector, but not onto the pods that it is for.
func foreignSelectors(in *checkedInput) {
	var pods *podIndex
	for _, o := range in.objects {
		for _, s := range labelledSelectors(o) {
			if pods == nil {
				pods = podsIn(in)
			}
			if len(s.written) == 0 && o.GetKind() == "Service" {
				s.checkCreated(pods)
			} else {
				s.checkNarrowed(pods)
			}
		}
	}
}

func labelledSelectors(o *checkedObject) (found []selector) {
	if !o.HasStep(history.Labels) {
		return nil
	}
	add := func(root manifest.Fields, from manifest.Path, patterns []string) {
		for _, pattern := range patterns {
			for at, pairs := range manifest.Find[manifest.Fields](root, from, pattern) {
				if s := selectorAt(o, at, labelSet(pairs)); s.added != nil {
					found = append(found, s)
				}
			}
		}
	}
	add(o.Fields(), nil, podSelectors[o.GetKind()])
	for _, pod := range o.in.known.PodSpecs(o.Object.Object) {
		add(pod.Spec, pod.Path, kinds.SchedulingSelectors)
	}
	return found
}

func selectorAt(o *checkedObject, at manifest.Path, final labels.Set) selector {
	s := selector{checkedObject: o, path: at, written: maps.Clone(final), final: final}
	for _, key := range slices.Sorted(maps.Keys(final)) {
		values, isAdded := o.Values(at.Key(key)), false
		for i := len(values) - 1; i > 0; i-- {
			if values[i] == values[i-1] {
				continue
			} else if o.Layers()[i].Step.Kind != history.Labels {
				break
			}
			s.written[key], isAdded = values[i-1], true
		}
		if isAdded && s.written[key] != final[key] {
			s.added = append(s.added, key)
		}
		if isAdded && s.written[key] == "" {
			delete(s.written, key)
		}
	}
	return s
}

// checkCreated takes a Service that had no selector. Many bases leave it out for the labels to fill in.
func (s selector) checkCreated(pods *podIndex) {
	const cure = "use labels with includeTemplates in place of includeSelectors or commonLabels"
	switch kind, _ := s.in.known.Lookup(s.ID().GroupKind()); {
	case slices.Contains(kind.Strip, "spec/selector"):
		s.report(diag.Error, "made a selector, which this kind of Service does not have; %s", cure)
	case !s.builtin:
		s.report(diag.Warning, "made a selector, as kustomize takes this for a Service of Kubernetes; %s", cure)
	case manifest.Get[string](s.Fields(), "spec", "type") == "ExternalName":
		s.report(diag.Warning, "made a selector, which an ExternalName Service has no use for; %s", s.removal())
	case pods.hasEndpoints(s.ID()):
		s.report(diag.Error, "made a selector, so Kubernetes no longer leaves this Service's endpoints to you; %s",
			s.removal())
	case !slices.ContainsFunc(pods.selected(s.final, s.GetNamespace()), s.isServedBy):
		s.report(diag.Warning, "made a selector where there was none, and no pod that it selects has the Service's port; "+
			"write the selector that you mean, or %s", s.removal())
	}
}

// isServedBy reports whether a Service without a selector seems to be meant for some pods.
func (s selector) isServedBy(p *pods) bool {
	ports := map[string]bool{}
	for _, port := range manifest.Find[manifest.Fields](p.spec, nil, "containers/ports") {
		ports[fmt.Sprint(port["containerPort"])], ports[manifest.Get[string](port, "name")] = true, true
	}
	for _, port := range manifest.Find[manifest.Fields](s.Fields(), nil, "spec/ports") {
		if ports[fmt.Sprint(port["targetPort"])] || ports[fmt.Sprint(port["port"])] {
			return true
		}
	}
	return len(ports) == 0 || manifest.Get[any](s.Fields(), "spec", "ports") == nil || p.owner.Name == s.GetName()
}

func (s selector) removal() string { return s.patchAfter("{op: remove, path: /spec/selector}") }

func (s selector) checkNarrowed(all *podIndex) {
	namespace, isOwn := s.namespaceOfPods()
	written, final := maps.Clone(s.written), maps.Clone(s.final)
	// Controllers give pods more labels when they run, such as the role of a database.
	isLate := func(key, _ string) bool { return !all.keys[key] && !slices.Contains(s.added, key) }
	maps.DeleteFunc(written, isLate)
	if len(written) > 0 || s.written.Has(appsv1.StatefulSetPodNameLabel) {
		maps.DeleteFunc(final, isLate)
	} else {
		written = s.written
	}
	if len(s.written) == 0 && s.GetKind() == "NetworkPolicy" && s.path[1].Key == "podSelector" {
		s.report(diag.Warning, "went into a selector of all pods, so the policy no longer covers the namespace's others; "+
			"write podSelector: {}, which kustomize leaves alone")
		return
	}
	isMeant := func(p *pods) bool { return p.everHad(written) }
	if slices.ContainsFunc(all.selected(final, namespace), isMeant) && (isOwn || len(written) > 0) {
		return
	}
	cure := "write it with matchExpressions, which kustomize leaves alone"
	if s.GetKind() == "Service" {
		cure = "use labels with includeTemplates in place of includeSelectors or commonLabels, " +
			"or move the Service to a kustomization without them"
	}
	isPreference := slices.Contains(s.path.Keys(), "podAffinityTerm")
	meant := all.selected(s.written, namespace)
	if len(meant) > 0 && len(s.written) > 0 {
		severity := diag.Error
		if isPreference || !isOwn && namespace == "" {
			severity = diag.Warning
		}
		s.report(severity, "went into this selector but not onto the pods of %s, so it no longer selects them; %s",
			meant[0].owner, cure)
		return
	}
	// A preference for the labels that the workload has, and its pods lack, selected nothing to begin with.
	if !isPreference || !labels.ValidatedSetSelector(s.written).Matches(labels.Set(s.GetLabels())) {
		s.report(diag.Warning, "went into this selector of pods outside the build, so it misses them unless they "+
			"have the same; %s", cure)
	}
}

// namespaceOfPods returns where the selector looks, which is "" if that may be anywhere.
func (s selector) namespaceOfPods() (namespace string, isOwn bool) {
	term, _ := s.path[:len(s.path)-2].Lookup(s.Fields())
	if manifest.Get[any](term, "namespaceSelector") == nil && manifest.Get[any](term, "namespaces") == nil {
		return s.GetNamespace(), true
	}
	return manifest.Get[string](term, "namespaceSelector", "matchLabels", "kubernetes.io/metadata.name"), false
}

// report takes a message that can follow the labels and their line.
func (s selector) report(severity diag.Severity, format string, args ...any) {
	var pairs []string
	for _, key := range s.added {
		pairs = append(pairs, key+"="+s.final[key])
	}
	if s.in.isUnknown(s.written.String()) {
		return
	}
	// One line of labels reaches many selectors, so each is reported at its own object.
	from, by := s.Locate(s.path), s.Locate(s.path.Key(s.added[0])).Pos
	if from.Shared {
		from = s.Locate(manifest.Keys("kind"))
	}
	f := finding(from.Pos, s.path, "%s at %s %s", diag.Some(pairs, 2), by, fmt.Sprintf(format, args...))
	f.Severity = severity
	s.add(f)
}
