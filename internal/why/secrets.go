package why

import (
	"maps"
	"reflect"
	"slices"

	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/provenance"
)

// A viewer decides what may be shown of objects.
type viewer struct {
	showsAll bool
	masked   map[*provenance.Object][]maskedVersion
	copied   map[copiedKey]bool
}

func newViewer(q Question) *viewer {
	return &viewer{q.ShowSecrets, map[*provenance.Object][]maskedVersion{}, map[copiedKey]bool{}}
}

// A maskedVersion is one version of a Secret, as a diff would show it.
type maskedVersion struct {
	*manifest.Object
	cut func(manifest.Path) manifest.Path
}

// maskedVersions returns nil for an object that never was or held a Secret. One that cannot be decoded may have been.
func (v *viewer) maskedVersions(o *provenance.Object) []maskedVersion {
	if masked, isKnown := v.masked[o]; isKnown || v.showsAll {
		return masked
	}
	versions := o.Versions()
	maySecret := func(version *manifest.Object) bool { return version.Object == nil || mask.IsSecret(version) }
	v.masked[o] = nil
	hide := maskAsSecret
	if !slices.ContainsFunc(versions, maySecret) {
		if !slices.ContainsFunc(versions, mask.EmbedsSecret) {
			return nil
		}
		hide = maskAsItIs
	}
	for _, version := range versions {
		v.masked[o] = append(v.masked[o], hide(version))
	}
	return v.masked[o]
}

func maskAsItIs(o *manifest.Object) maskedVersion {
	shown, _ := mask.Pair(o, nil)
	return maskedVersion{shown, mask.Paths(o)}
}

// maskAsSecret masks an object even if a patch has given it another kind.
func maskAsSecret(o *manifest.Object) maskedVersion {
	const telltale = "stringData"
	secret := o
	if !mask.IsSecret(o) {
		secret = manifest.New(manifest.Fields{telltale: nil})
		maps.Copy(secret.Object, o.Object)
	}
	shown, _ := mask.Pair(secret, nil)
	if secret != o {
		delete(shown.Object, telltale)
	}
	return maskedVersion{shown, mask.Paths(secret)}
}

// path hides the end of a path from the first key on that may be part of a Secret's value.
// An item whose name was copied from a Secret goes by its index.
func (v *viewer) path(o *provenance.Object, layer int, path manifest.Path) manifest.Path {
	path = slices.Clone(path)
	for i, step := range path {
		if step.Name != "" && slices.Contains(v.copiedSecrets(o, o.FieldAt(layer, path[:i+1].Key("name")).History()), true) {
			path[i].Name = ""
		}
	}
	if masked := v.maskedVersions(o); masked != nil {
		if shown := masked[layer].cut(path); len(shown) < len(path) {
			return shown.Key(mask.Hidden)
		}
	}
	return mask.TokensInPath(path)
}

// identity is mask.Identity, with the latest of the object's names that was not copied from a Secret.
func (v *viewer) identity(o *provenance.Object) (id manifest.ID, version string) {
	id, version = mask.Identity(o.Object)
	if o.SourcesBefore(len(o.Layers())) == nil {
		return id, version
	}
	for key, part := range map[string]*string{"name": &id.Name, "namespace": &id.Namespace} {
		if path := manifest.Keys("metadata", key); v.isCopied(o, o.History(path)) {
			*part = slices.Concat(v.earlier(o, path), []string{mask.Hidden})[0]
		}
	}
	return id, version
}

// earlier returns the strings that a field has held and that may be shown, the latest first.
func (v *viewer) earlier(o *provenance.Object, path manifest.Path) (values []string) {
	for _, c := range slices.Backward(v.writes(o, o.History(path))) {
		if text, isText := c.New.(string); isText {
			values = append(values, text)
		}
	}
	return values
}

func (v *viewer) isSecret(o *provenance.Object, layer int, path manifest.Path, value any) bool {
	masked := v.maskedVersions(o)
	if masked == nil {
		return false
	}
	shown, steps := path.Lookup(masked[layer].Object.Object)
	return steps < len(path) || !reflect.DeepEqual(shown, value)
}

// A Placeholder stands for a hidden value, or for a mapping or a list whose fields have histories of their own.
type Placeholder string

func (v *viewer) value(o *provenance.Object, layer int, path manifest.Path, value any, isCopied bool) any {
	switch {
	case len(manifest.Get[manifest.Fields](value)) > 0:
		return Placeholder("{...}")
	case len(manifest.Get[[]any](value)) > 0:
		return Placeholder("[...]")
	case isCopied || mask.HasToken(manifest.Get[string](value)) || v.isSecret(o, layer, path, value):
		return Placeholder(mask.Hidden)
	}
	return value
}

// copiedSecrets reports for each change of a field whether the value after it may hold some of a Secret's.
func (v *viewer) copiedSecrets(o *provenance.Object, changes []provenance.Change) []bool {
	copied, holds := make([]bool, len(changes)), false
	for i, c := range changes {
		switch {
		case c.IsLiteral:
			holds = false
		case c.Step.Kind.IsPatch(): // it has copied or moved the value, from anywhere in the object
			holds = holds || slices.ContainsFunc(o.SourcesBefore(c.Layer), v.holdsSecret)
		default:
			holds = holds || slices.ContainsFunc(c.Sources, v.holdsSecret)
		}
		copied[i] = holds
	}
	return copied
}

type copiedKey struct {
	object *provenance.Object
	path   string
}

func (v *viewer) holdsSecret(source provenance.Source) bool {
	o, key := source.Object, copiedKey{source.Object, source.Path.String()}
	if holds, isKnown := v.copied[key]; isKnown {
		return holds
	}
	value, _ := source.Path.Lookup(o.Fields())
	holds := v.isSecret(o, o.Root().Layer, source.Path, value)
	if !holds && o.SourcesBefore(len(o.Layers())) != nil {
		for field := range o.FieldsOf(o.Root().Layer) {
			holds = holds || source.Path.Covers(field.Path) && v.isCopied(o, field.History())
		}
	}
	v.copied[key] = holds
	return holds
}

func (v *viewer) isCopied(o *provenance.Object, changes []provenance.Change) bool {
	return len(changes) > 0 && v.copiedSecrets(o, changes)[len(changes)-1]
}
