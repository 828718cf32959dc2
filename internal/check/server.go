package check

import (
	"slices"
	"strings"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// serverWouldRefuse serves every rule that package validate names.
func serverWouldRefuse(o *checkedObject) {
	ofThisRule := func(fault validate.Fault) bool { return fault.Code == o.in.rule.code }
	if !slices.ContainsFunc(o.faults, ofThisRule) {
		return
	}
	directives := o.directives()
	for _, fault := range o.faults {
		// Fields next to a leftover directive are part of a patch, so they may be incomplete.
		besideDirective := func(at manifest.Path) bool {
			return at.Covers(fault.Path) || len(at) > 1 && at[:len(at)-1].Covers(fault.Path)
		}
		if !ofThisRule(fault) || o.isEncryption(fault) || o.mayBeVariable(fault) ||
			slices.ContainsFunc(directives, besideDirective) {
			continue
		}
		// Of two fields that conflict, the one that was set later is to blame.
		from := o.Locate(fault.Path)
		if fault.Code == validate.UnknownField {
			from = o.LocateKey(fault.Path)
		}
		if fault.ConflictsWith != nil && !from.Approximate {
			if other := o.Locate(fault.ConflictsWith); other.Layer > from.Layer {
				from = other
			}
		}
		o.reportFrom(from, fault.Path, fault.Message)
	}
}

// isEncryption reports whether a fault is only the work of SOPS, which is undone before the server sees the object.
func (o *checkedObject) isEncryption(fault validate.Fault) bool {
	if manifest.Get[string](o.Fields(), "sops", "mac") == "" {
		return false
	}
	value, _ := fault.Path.Lookup(o.Fields())
	// A Secret's type is where a fault in the form of its values is reported.
	ofContent := o.Is(kinds.Secret) && fault.Code == validate.InvalidValue && fault.Path.String() == "type"
	return fault.Path.String() == "sops" || strings.HasPrefix(manifest.Get[string](value), "ENC[") || ofContent
}
