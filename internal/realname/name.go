// Package realname recognises generated names, and pairs an object with its previous generation.
package realname

import (
	"encoding/json"
	"fmt"
	"regexp"

	"sigs.k8s.io/kustomize/api/hasher"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// Label is the label by which users of the realname-diff plugin tie generations together.
const Label = "realname-diff/realname"

var hashedName = regexp.MustCompile(`^(.+)-([2456789bcdfghkmt]{10})$`)

// Stem returns name without a suffix that looks like kustomize's hash. It uses only the name.
func Stem(name string) (stem string, looksHashed bool) {
	if m := hashedName.FindStringSubmatch(name); m != nil {
		return m[1], true
	}
	return name, false
}

// Generated reports whether o's name ends in the hash of its content, and returns the name without it.
func Generated(o *manifest.Object) (stem string, generated bool) {
	if !o.Is(kinds.ConfigMap) && !o.Is(kinds.Secret) {
		return "", false
	}
	m := hashedName.FindStringSubmatch(o.GetName())
	if m == nil {
		return "", false
	}
	// Flux fills in variables after the build, and so may have in any live object of its own.
	if o.IsSubstituted || o.GetUID() != "" && o.Label("kustomize.toolkit.fluxcd.io/name") != "" {
		return m[1], true
	}
	// A live object may have been edited since, but its last-applied copy still has the content that was hashed.
	var applied manifest.Fields
	if hashesTo(o.Object, m[2]) ||
		json.Unmarshal([]byte(o.Annotation(manifest.LastApplied)), &applied) == nil && hashesTo(applied, m[2]) {
		return m[1], true
	}
	return "", false
}

func hashesTo(fields manifest.Fields, suffix string) bool {
	content := manifest.Fields{}
	for _, key := range []string{"kind", "type", "data", "binaryData", "stringData"} {
		if value, ok := fields[key]; ok {
			content[key] = value
		}
	}
	if hash(content) == suffix {
		return true
	}
	if _, ok := content["data"]; ok {
		return false
	}
	// The server drops an empty data, which counts in the hash.
	content["data"] = manifest.Fields{}
	return hash(content) == suffix
}

// hash returns "" for content that kustomize could not have hashed.
func hash(content manifest.Fields) string {
	sum, _ := new(hasher.Hasher).Hash(yaml.NewRNode(nodeOf(content)))
	return sum
}

// nodeOf builds the nodes directly: a trip through YAML text does not keep every string as it is.
func nodeOf(value any) *yaml.Node {
	fields, ok := value.(manifest.Fields)
	if !ok {
		return &yaml.Node{
			Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Style: yaml.DoubleQuotedStyle, Value: fmt.Sprint(value),
		}
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	for key, child := range fields {
		node.Content = append(node.Content, nodeOf(key), nodeOf(child))
	}
	return node
}

// A Family is what ties an object to its other generations. An object that has none has the zero Family.
type Family struct {
	Stem  string // set if the name is generated
	Label string
}

// FamilyOf returns o's family.
func FamilyOf(o *manifest.Object) Family {
	stem, _ := Generated(o)
	return Family{Stem: stem, Label: o.Label(Label)}
}

// An Index names the objects that could be of a family, going by their metadata alone. A key has a stem or a label.
type Index map[Family][]string

// NewIndex indexes objects of one kind and namespace.
func NewIndex(objects []*manifest.Object) Index {
	index := Index{}
	for _, o := range objects {
		if stem, looksHashed := Stem(o.GetName()); looksHashed {
			index[Family{Stem: stem}] = append(index[Family{Stem: stem}], o.GetName())
		}
		if label := o.Label(Label); label != "" {
			index[Family{Label: label}] = append(index[Family{Label: label}], o.GetName())
		}
	}
	return index
}
