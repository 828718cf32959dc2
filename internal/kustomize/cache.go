package kustomize

import (
	"crypto/sha256"
	"encoding/binary"

	"k8s.io/utils/lru"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A cache lets builds share the serialising of objects that come out alike, as many do from one base.
// It holds the latest few, so memory stays bounded. A nil cache holds none.
type cache struct{ texts *lru.Cache }

const cachedTexts, longestCached = 512, 128 << 10

func newCache() *cache { return &cache{lru.New(cachedTexts)} }

// convert returns what do makes of an input. describe must tell any two inputs apart.
func (c *cache) convert(describe func() []byte, do func() ([]byte, error)) ([]byte, error) {
	if c == nil {
		return do()
	}
	key := sha256.Sum256(describe())
	if text, ok := c.texts.Get(key); ok {
		return text.([]byte), nil
	}
	text, err := do()
	if err == nil && len(text) <= longestCached {
		c.texts.Add(key, text)
	}
	return text, err
}

// appendNode describes all of a tree but its line numbers. It starts with a control character, as no JSON does.
func appendNode(text []byte, node *yaml.Node) []byte {
	for _, number := range []int{int(node.Kind), int(node.Style), len(node.Content)} {
		text = binary.AppendUvarint(text, uint64(number))
	}
	for _, part := range []string{
		node.Tag, node.Value, node.Anchor, node.HeadComment, node.LineComment, node.FootComment,
	} {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	for _, child := range node.Content {
		text = appendNode(text, child)
	}
	return text
}
