package check

import (
	"fmt"

	"kmt/internal/manifest"
	"kmt/internal/validate"
)

func (o *checkedObject) isRemoved() bool {
	return o.lifecycle.Removed > 0 && o.lifecycle.Removed <= o.in.kubeMinor
}

// unknownKind finds an apiVersion and kind that the cluster does not have, or does not have yet.
func unknownKind(o *checkedObject) {
	gvk, at := o.GroupVersionKind(), manifest.Keys("apiVersion")
	switch {
	case o.lifecycle.Introduced > o.in.kubeMinor:
		o.report(at, "%s %s needs Kubernetes 1.%d or later", gvk.GroupVersion(), gvk.Kind, o.lifecycle.Introduced)
	case o.misnamed != nil:
		o.report(o.misnamed[0].Path, "%s", o.misnamed[0].Message)
	case o.definition != nil && o.definition.Served(gvk.Version) == nil:
		o.report(at, "the CRD does not serve this version; use %s", o.definition.servedVersions())
	}
}

func removedAPI(o *checkedObject) {
	if o.isRemoved() {
		o.reportVersion("was removed in", o.lifecycle.Removed)
	}
}

func deprecatedAPI(o *checkedObject) {
	if since := o.lifecycle.Deprecated; since > 0 && since <= o.in.kubeMinor && !o.isRemoved() {
		o.reportVersion("is deprecated since", since)
	}
}

func (o *checkedObject) reportVersion(what string, minor int) {
	gvk, advice := o.GroupVersionKind(), ""
	if next := validate.Successor(gvk, o.in.kubeMinor); next.Kind == gvk.Kind {
		advice = "; use " + next.GroupVersion().String()
	} else if next.Kind != "" {
		advice = fmt.Sprintf("; use %s in %s", next.Kind, next.GroupVersion())
	}
	o.report(manifest.Keys("apiVersion"), "%s %s %s Kubernetes 1.%d%s", gvk.GroupVersion(), gvk.Kind, what, minor, advice)
}
