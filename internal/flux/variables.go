package flux

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/app"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// A variable is what is known of one name. Its exported fields decide what a substitution gives.
type variable struct {
	Value    string
	IsSecret bool
	// Sealed is set if the value is encrypted, or made in the cluster. It differs wherever that may.
	Sealed string

	// standsFor is the Sealed of the variable that this one, from .kmt.yaml, takes the place of.
	standsFor string
	from      *object
	field     manifest.Path
}

// variables are those of one app.
type variables struct {
	ByName map[string]variable
	// IsOpen says that a source which is only in the cluster could set any name. With MayBeOpen it is an optional one.
	IsOpen, MayBeOpen bool
	// IsLenient says that the controller takes an unset variable for an empty one.
	IsLenient bool
}

var (
	variableName = memo.Regexp(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)
	// Before 1.9, kustomize-controller was strict only with a feature gate.
	olderController = memo.Regexp(`kustomize-controller:v(?:0\.\d+|1\.[0-8])\.`)

	externalSecretKind = schema.GroupKind{Group: "external-secrets.io", Kind: "ExternalSecret"}
	sealedSecretKind   = schema.GroupKind{Group: "bitnami.com", Kind: "SealedSecret"}
)

// variablesOf gathers an app's variables. It returns nil if Flux would substitute nothing, not even a default.
func (p *pass) variablesOf(n *node) (*variables, *fault) {
	post := n.spec.PostBuild
	if post == nil {
		return nil, nil
	}
	v := &variables{ByName: map[string]variable{}, IsLenient: p.isLenient()}
	for i, from := range post.SubstituteFrom {
		id := manifest.ID{Kind: from.Kind, Namespace: n.def.GetNamespace(), Name: from.Name}
		if p.isAbsent(id) && from.Optional {
			continue
		} else if p.isAbsent(id) {
			return nil, n.def.faultf(inSpec("postBuild", "substituteFrom").Item(i, nil), "%s", absence(id))
		}
		found, isComplete := p.supplied(id)
		found, isComplete = p.withLive(id, found, isComplete)
		for _, name := range slices.Sorted(maps.Keys(found)) {
			if !variableName().MatchString(name) {
				if id.GroupKind() == kinds.Secret {
					name = "one"
				}
				return nil, n.def.faultf(inSpec("postBuild", "substituteFrom").Item(i, nil),
					"each key of %s must be a variable's name, of letters, digits and _, and %s is not", id, name)
			}
		}
		maps.Copy(v.ByName, found)
		v.MayBeOpen = v.MayBeOpen || !isComplete
		// One that a live cluster lacks has been passed over, so this one is there, or cannot be read.
		v.IsOpen = v.IsOpen || !isComplete && (!from.Optional || found != nil || p.Wanted.Live != nil)
	}
	for name, value := range p.config.Vars {
		if known, isSet := v.ByName[name]; len(post.SubstituteFrom) > 0 && (!isSet || known.Sealed != "") {
			given := p.variable(value, false, p.settings, manifest.Keys("vars", name))
			given.standsFor = known.Sealed
			v.ByName[name] = given
		}
	}
	for _, name := range slices.Sorted(maps.Keys(post.Substitute)) {
		field := inSpec("postBuild", "substitute", name)
		if !variableName().MatchString(name) {
			return nil, n.def.faultf(field, "a variable's name has only letters, digits and _")
		}
		v.ByName[name] = p.variable(post.Substitute[name], false, n.def, field)
	}
	if len(v.ByName) == 0 && !v.MayBeOpen && post.SubstituteStrategy != "Always" {
		return nil, nil
	}
	return v, nil
}

func (p *pass) variable(value string, isSecret bool, from *object, field manifest.Path) variable {
	if strings.Contains(value, Ciphertext) {
		return variable{Sealed: fingerprint(value)}
	}
	return variable{
		Value: strings.ReplaceAll(p.vault.Reveal(value), "\n", ""), IsSecret: isSecret || mask.HasToken(value),
		from: from, field: field,
	}
}

// supplied returns the variables of a ConfigMap or Secret, or nil if nothing here makes it. isComplete says that it has
// no others.
func (p *pass) supplied(id manifest.ID) (found map[string]variable, isComplete bool) {
	o, isSecret := p.lookup(id), id.GroupKind() == kinds.Secret
	if o == nil {
		if maker := p.lookup(madeBy(id)); maker != nil && isSecret {
			return sealedKeys(maker)
		}
		return nil, false
	}
	return p.variablesIn(o), true
}

func (p *pass) variablesIn(o *object) map[string]variable {
	found, isSecret := map[string]variable{}, o.Is(kinds.Secret)
	for _, list := range []string{"data", "stringData"} {
		for name, value := range manifest.Get[manifest.Fields](o.Object.Object, list) {
			text := manifest.Get[string](value)
			if decoded, err := base64.StdEncoding.DecodeString(p.vault.Reveal(text)); isSecret && list == "data" && err == nil {
				text = string(decoded)
			}
			found[name] = p.variable(text, isSecret, o, manifest.Keys(list, name))
			if isSecret && o.owner != nil && o.owner.HoldsUnresolved(text) {
				found[name] = variable{Sealed: fingerprint(text)}
			}
		}
	}
	// An encrypted env file has SOPS's own notes among its keys.
	if _, isEncrypted := found["sops_mac"]; isEncrypted {
		maps.DeleteFunc(found, func(name string, _ variable) bool { return strings.HasPrefix(name, "sops_") })
	}
	return found
}

// madeBy returns the ID under which a pass keeps the object that makes a Secret in the cluster.
func madeBy(secret manifest.ID) manifest.ID {
	secret.Group = "made by"
	return secret
}

// secretMadeBy returns the Secret that an ExternalSecret or a SealedSecret makes.
func secretMadeBy(o *object) (id manifest.ID, found bool) {
	id = manifest.ID{Kind: kinds.Secret.Kind, Namespace: o.GetNamespace(), Name: o.GetName()}
	if name := o.text("target", "name"); name != "" {
		id.Name = name
	}
	return id, o.Is(externalSecretKind) || o.Is(sealedSecretKind)
}

// sealedKeys returns the keys that an ExternalSecret or a SealedSecret gives its Secret, as far as it names them.
func sealedKeys(o *object) (found map[string]variable, isComplete bool) {
	found = map[string]variable{}
	for name, value := range manifest.Get[manifest.Fields](o.spec("encryptedData")) {
		found[name] = variable{Sealed: fingerprint(value)}
	}
	template := o.spec("target", "template")
	if o.Is(sealedSecretKind) {
		template = o.spec("template")
	}
	templated := manifest.Get[manifest.Fields](template, "data")
	sealed := variable{Sealed: fingerprint(o)}
	for name := range templated {
		found[name] = sealed
	}
	isReplaced := len(templated) > 0 && manifest.Get[string](template, "mergePolicy") != "Merge"
	for _, name := range manifest.Find[string](o.spec(), nil, "data/secretKey") {
		if !isReplaced {
			found[name] = sealed
		}
	}
	return found, manifest.Get[any](template, "templateFrom") == nil && (isReplaced || o.spec("dataFrom") == nil)
}

// isLenient goes by the controller's Deployment, if the cluster renders it.
func (p *pass) isLenient() bool {
	controller := p.lookup(manifest.ID{
		Group: "apps", Kind: "Deployment", Namespace: systemName, Name: "kustomize-controller",
	})
	if controller == nil {
		return false
	}
	var words string
	mask.EachText(controller.spec("template", "spec", "containers"), func(text string) { words += text + " " })
	const gate = "StrictPostBuildSubstitutions="
	return strings.Contains(words, gate+"false") || olderController().MatchString(words) && !strings.Contains(words, gate)
}

// inherited returns the variables that stayed unresolved in another app, and that a text from it brings along.
func inherited(from *object, text string) []string {
	if from == nil || from.owner == nil {
		return nil
	}
	isUnused := func(name string) bool { return !app.Mentions(text, name) }
	return slices.DeleteFunc(slices.Clone(from.owner.Unresolved), isUnused)
}
