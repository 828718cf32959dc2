package randomtree

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	jsonyaml "sigs.k8s.io/yaml"
)

// The generator composes YAML in flow style, which needs no indenting. This file turns it into what people write.

// block returns documents in block style.
func block(documents ...string) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, document := range documents {
		var node yaml.Node
		if err := yaml.Unmarshal([]byte(document), &node); err != nil {
			panic(fmt.Errorf("%w in %s", err, document))
		}
		restyle(&node)
		must(encoder.Encode(&node))
	}
	must(encoder.Close())
	return text.String()
}

// restyle drops flow style and needless double quotes. Single quotes stay.
func restyle(node *yaml.Node) {
	node.Style &^= yaml.FlowStyle | yaml.DoubleQuotedStyle
	if node.Tag == "!!merge" {
		node.Tag = ""
	}
	for _, child := range node.Content {
		restyle(child)
	}
}

func asJSON(document string) string {
	data, err := jsonyaml.YAMLToJSON([]byte(document))
	must(err)
	return string(data) + "\n"
}

// inline returns documents as one YAML string.
func inline(documents ...string) string { return strconv.Quote(block(documents...)) }

// write adds a file for a kustomization, and returns the path by which that refers to it.
func (g *generator) write(l *layer, stem, extension, text string) string {
	name := g.numbered(stem) + extension
	if g.mayLeave && g.chance(30) {
		g.tree.LoadAnywhere = true
		g.tree.Files["outside/"+name] = text
		return "../outside/" + name
	}
	g.tree.Files[l.dir+"/"+name] = text
	return name
}

func (g *generator) writeYAML(l *layer, stem string, documents ...string) string {
	return g.write(l, stem, ".yaml", block(documents...))
}

// writeObjects adds a file of objects, in one of the forms that kustomize reads.
func (g *generator) writeObjects(l *layer, documents []string) string {
	wrapped := mapping("apiVersion: v1, kind: List", "items: "+list(documents...))
	switch g.below(16) {
	case 11:
		return g.write(l, "flow", ".yaml", strings.Join(documents, "\n---\n")+"\n")
	case 12:
		return g.write(l, "commented", ".yaml", "# A comment.\n---\n"+block(documents...)+"---\n# An empty document.\n")
	case 13:
		return g.writeYAML(l, "list", wrapped)
	case 14:
		last := mapping("apiVersion: v1, kind: List", "items: "+list(documents[0]))
		return g.writeYAML(l, "list", append([]string{last}, documents[1:]...)...)
	case 15:
		if len(documents) == 1 {
			wrapped = documents[0]
		}
		return g.write(l, "objects", ".json", asJSON(wrapped))
	}
	return g.writeYAML(l, "objects", documents...)
}
