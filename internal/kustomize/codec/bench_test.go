package codec

import (
	"flag"
	"os"
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

var benchFile = flag.String("bench-file", "", "the objects to benchmark with, such as the output of a large build")

func BenchmarkCodec(b *testing.B) {
	data, err := os.ReadFile(*benchFile)
	if err != nil {
		b.Skip("set -bench-file: ", err)
	}
	nodes, err := Read(data)
	if err != nil {
		b.Fatal(err)
	}
	var docs []Document
	var jsons [][]byte
	for _, node := range nodes {
		doc, _ := NewDocument(node)
		json, _ := doc.JSON()
		docs, jsons = append(docs, doc), append(jsons, json)
	}
	benchmark(b, "Read/codec", [][]byte{data}, Read)
	benchmark(b, "Read/kustomize", [][]byte{data}, new(resource.Factory).RNodesFromBytes)
	benchmark(b, "NewDocument/codec", nodes, NewDocument)
	benchmark(b, "YAML/codec", docs, Document.YAML)
	benchmark(b, "YAML/kustomize", nodes, func(node *yaml.RNode) ([]byte, error) {
		return (&resource.Resource{RNode: *node}).AsYAML()
	})
	benchmark(b, "JSON/codec", docs, Document.JSON)
	benchmark(b, "JSON/kustomize", nodes, (*yaml.RNode).MarshalJSON)
	benchmark(b, "Fields/codec", docs, Document.Fields)
	benchmark(b, "Fields/kustomize", jsons, func(json []byte) (fields map[string]any, err error) {
		return fields, utiljson.Unmarshal(json, &fields)
	})
	benchmark(b, "FromJSON/codec", jsons, FromJSON)
	benchmark(b, "FromJSON/kustomize", jsons, func(json []byte) (*yaml.RNode, error) {
		node := new(yaml.RNode)
		return node, node.UnmarshalJSON(json)
	})
}

func benchmark[T, R any](b *testing.B, name string, inputs []T, f func(T) (R, error)) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			for _, input := range inputs {
				if _, err := f(input); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
