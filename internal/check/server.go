package check

import (
	"fmt"
	"slices"

	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// checkObject asks whether the API server would take the object, and applies the rules that need its schema.
func (c *Checker) checkObject(s *subject) {
	s.leftoverDirectives()
	gvk := s.GroupVersionKind()
	faults, builtin := validate.Builtin(s.Object)
	if removed := s.checkVersion(c.opts.KubeMinor); builtin || removed {
		s.part.checked++
		s.reportFaults(faults)
		s.lostMerges()
		s.misplacedNamespace(nil)
		return
	}
	definition := s.part.definitions[gvk.GroupKind()]
	if definition == nil {
		definition = c.given[gvk.GroupKind()]
	}
	if misnamed := validate.Misnamed(gvk); misnamed != nil && definition == nil {
		s.part.checked++
		s.report(UnknownKind, misnamed[0].Path, "%s", misnamed[0].Message)
	} else if definition == nil || !s.checkCustom(definition) {
		s.part.undefined = append(s.part.undefined, s)
	}
}

// checkVersion reports an API version that release 1.minor frowns on, and returns whether it refuses it.
func (s *subject) checkVersion(minor int) (refused bool) {
	gvk, at := s.GroupVersionKind(), manifest.Keys("apiVersion")
	life := validate.LifecycleOf(gvk)
	advice := ""
	if next := life.Replacement; next.Kind == gvk.Kind {
		advice = "; use " + next.GroupVersion().String()
	} else if next.Kind != "" {
		advice = fmt.Sprintf("; use %s in %s", next.Kind, next.GroupVersion())
	}
	switch {
	case life.Removed > 0 && life.Removed <= minor:
		s.report(RemovedAPI, at, "%s %s was removed in Kubernetes 1.%d%s", gvk.GroupVersion(), gvk.Kind, life.Removed, advice)
		return true
	case life.Introduced > minor:
		s.report(UnknownKind, at, "%s %s needs Kubernetes 1.%d or later", gvk.GroupVersion(), gvk.Kind, life.Introduced)
		return true
	case life.Deprecated > 0 && life.Deprecated <= minor:
		s.report(DeprecatedAPI, at, "%s %s is deprecated since Kubernetes 1.%d%s", gvk.GroupVersion(), gvk.Kind, life.Deprecated, advice)
	}
	return false
}

// checkCustom checks a custom resource, and reports whether there was a schema to do it with. d may be nil.
func (s *subject) checkCustom(d *definition) (checked bool) {
	s.replacedLists(d)
	s.misplacedNamespace(d)
	if d == nil {
		return false
	}
	switch schema, served := d.schema(s.GroupVersionKind().Version); {
	case !served:
		s.report(UnknownKind, manifest.Keys("apiVersion"), "the CRD does not serve this version; use %s", d.servedVersions())
	case schema == nil:
		return false
	default:
		s.reportFaults(schema.Validate(s.Object, nil))
	}
	s.part.checked++
	return true
}

func (s *subject) reportFaults(faults []validate.Fault) {
	if len(faults) == 0 {
		return
	}
	directives := s.directives()
	for _, fault := range faults {
		// What stands beside a leftover directive was never meant to be whole.
		if !s.isEncryption(fault) && !slices.ContainsFunc(directives, func(at manifest.Path) bool {
			return at.Covers(fault.Path) || len(at) > 1 && at[:len(at)-1].Covers(fault.Path)
		}) {
			s.reportFrom(s.blame(fault), Rule(fault.Reason), fault.Path, fault.Message)
		}
	}
}

// blame returns the source of a fault. Of two fields that clash, it is the one that was set later.
func (s *subject) blame(fault validate.Fault) source {
	from := s.locate(fault.Path)
	if fault.Rival != nil && !from.approximate {
		if rival := s.locate(fault.Rival); rival.turn > from.turn {
			return rival
		}
	}
	return from
}
