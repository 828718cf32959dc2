package codec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kmt/internal/parallel"
)

// A share counts the inputs that kustomize accepts, and those of them that this package handled itself.
type share struct{ direct, all int }

func (s *share) add(direct bool) {
	s.all++
	if direct {
		s.direct++
	}
}

// A comparison runs this package and kustomize on the same input, and fails the test if they differ.
type comparison struct {
	testing.TB
	reads, documents, trees share
}

func (c *comparison) wantDirect(percent int) {
	c.Helper()
	for name, s := range map[string]share{"Read": c.reads, "NewDocument": c.documents, "FromJSON": c.trees} {
		c.Logf("%s handled %d of %d inputs itself", name, s.direct, s.all)
		if s.all == 0 || 100*s.direct < percent*s.all {
			c.Errorf("want %s to handle at least %d%%", name, percent)
		}
	}
}

// file compares everything that can be done with a file.
func (c *comparison) file(data []byte) {
	nodes := c.read(data)
	// Text that is not a valid object can still be printed.
	if len(nodes) == 0 {
		node, err := parallel.Try(func() (*yaml.RNode, error) { return yaml.Parse(string(data)) })
		if err == nil {
			nodes = append(nodes, node)
		}
	}
	for _, node := range nodes {
		c.document(node)
	}
}

func (c *comparison) read(data []byte) []*yaml.RNode {
	input := bytes.Clone(data)
	want, wantErr := parallel.Try(func() ([]*yaml.RNode, error) { return new(resource.Factory).RNodesFromBytes(data) })
	got, err := parallel.Try(func() ([]*yaml.RNode, error) { return Read(input) })
	if (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) || !bytes.Equal(input, data) {
		c.Fatalf("Read(%.2000q): error %v, want %v\n%s", data, err, wantErr,
			cmp.Diff(want, got, cmp.AllowUnexported(yaml.RNode{})))
	}
	if countDistinct(got) != countDistinct(want) {
		c.Fatalf("Read(%.2000q) does not share the same nodes", data)
	}
	if err == nil {
		_, err := readDirectly(data)
		c.reads.add(err == nil)
	}
	return got
}

func countDistinct(objects []*yaml.RNode) int {
	seen := map[*yaml.Node]bool{}
	for _, object := range objects {
		for _, node := range allNodes(object.Document()) {
			seen[node] = true
		}
	}
	return len(seen)
}

func allNodes(root *yaml.Node) []*yaml.Node {
	nodes := []*yaml.Node{root}
	for i := 0; i < len(nodes); i++ {
		nodes = append(nodes, nodes[i].Content...)
	}
	return nodes
}

func (c *comparison) document(node *yaml.RNode) {
	before := node.Copy()
	wantJSON, wantErr := parallel.Try(node.MarshalJSON)
	doc, err := parallel.Try(func() (Document, error) { return NewDocument(node) })
	if fmt.Sprint(err) != fmt.Sprint(wantErr) {
		c.Fatalf("NewDocument: error %v, want %v, for\n%s", err, wantErr, describe(node))
	}
	if err != nil {
		return
	}
	if node.YNode().Kind == yaml.MappingNode {
		c.documents.add(doc.root != nil)
	}
	if got, err := doc.JSON(); err != nil || !bytes.Equal(got, wantJSON) {
		c.Fatalf("JSON: error %v\n got %s\nwant %s\nfor\n%s", err, got, wantJSON, describe(node))
	}

	var wantFields map[string]any
	wantErr = utiljson.Unmarshal(wantJSON, &wantFields)
	if got, err := doc.Fields(); (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, wantFields) {
		c.Fatalf("Fields: error %v, want %v\n%s", err, wantErr, cmp.Diff(wantFields, got))
	}

	want, wantErr := (&resource.Resource{RNode: *node}).AsYAML()
	got, err := doc.YAML()
	if (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) && !differInRandomOrder(got, want) {
		c.Fatalf("YAML: error %v, want %v\n%s\nfor %.2000s", err, wantErr, cmp.Diff(string(want), string(got)), wantJSON)
	}
	if !reflect.DeepEqual(node, before) {
		c.Fatalf("the node was changed:\n%s", describe(before))
	}
	c.fromJSON(wantJSON)
}

func (c *comparison) fromJSON(data []byte) {
	want := new(yaml.RNode)
	_, wantErr := parallel.Try(func() (any, error) { return nil, want.UnmarshalJSON(data) })
	got, err := parallel.Try(func() (*yaml.RNode, error) { return FromJSON(data) })
	if (err == nil) != (wantErr == nil) {
		c.Fatalf("FromJSON(%.2000q): error %v, want %v", data, err, wantErr)
	}
	if err != nil {
		return
	}
	c.trees.add(got.YNode().Line == 0)
	normalize(got.Document(), yamlV3)
	normalize(want.Document(), yamlV3)
	if !reflect.DeepEqual(got, want) {
		c.Fatalf("FromJSON(%.2000q):\n%s", data, cmp.Diff(want.Document(), got.Document()))
	}
}

// normalize removes positions, and sorts the mappings that the library puts in a random order.
func normalize(node *yaml.Node, lib library) (isRandom bool) {
	node.Line, node.Column = 0, 0
	for _, child := range node.Content {
		isRandom = normalize(child, lib) || isRandom
	}
	if node.Kind != yaml.MappingNode {
		return isRandom
	}
	pairs := slices.Collect(slices.Chunk(node.Content, 2))
	if !hasCycle(pairs, lib) {
		return isRandom
	}
	slices.SortFunc(pairs, func(a, b []*yaml.Node) int { return strings.Compare(a[0].Value, b[0].Value) })
	node.Content = slices.Concat(pairs...)
	return true
}

// hasCycle reports whether no order of the keys agrees with every comparison. TestKeyOrder checks compareKeys itself.
func hasCycle(pairs [][]*yaml.Node, lib library) bool {
	ranks := map[int]bool{}
	for _, a := range pairs {
		rank := 0
		for _, b := range pairs {
			if lib.compareKeys(a[0].Value, b[0].Value) > 0 {
				rank++
			}
		}
		ranks[rank] = true
	}
	return len(ranks) < len(pairs)
}

// differInRandomOrder reports whether two outputs differ only where kustomize's own output varies from run to run.
func differInRandomOrder(a, b []byte) bool {
	var trees [2]yaml.Node
	for i, text := range [][]byte{a, b} {
		if yaml.Unmarshal(text, &trees[i]) != nil || !normalize(&trees[i], yamlV2) {
			return false
		}
	}
	return len(a) == len(b) && reflect.DeepEqual(trees[0], trees[1])
}

func describe(node *yaml.RNode) string {
	text, _ := parallel.Try(node.String)
	tree, _ := json.Marshal(node.Document())
	return fmt.Sprintf("%.3000s\n%.6000s", text, tree)
}
