package check

import (
	"cmp"
	"fmt"
	"strings"

	"kmt/internal/manifest"
)

// itemKeys are the fields that tell the items of one list apart. Every item should have the first.
type itemKeys []string

func (keys itemKeys) areOfPorts() bool { return len(keys) == 2 && keys[1] == "protocol" }

// written returns "" for a key that the item lacks.
func written(item manifest.Fields, key string) string {
	if item[key] == nil {
		return ""
	}
	return fmt.Sprint(item[key])
}

// of returns the same text for two items that Kubernetes takes for one, as in 53/TCP.
func (keys itemKeys) of(item manifest.Fields) string {
	if keys.areOfPorts() {
		return written(item, keys[0]) + "/" + cmp.Or(written(item, keys[1]), "TCP")
	}
	var values []string
	for _, key := range keys {
		values = append(values, written(item, key))
	}
	return strings.TrimRight(strings.Join(values, "/"), "/")
}

// fit reports whether an item has every key that another, which may leave some out, has.
func (keys itemKeys) fit(partial, item manifest.Fields) bool {
	if keys.areOfPorts() {
		return keys.of(partial) == keys.of(item)
	}
	for _, key := range keys {
		if value := written(partial, key); value != "" && value != written(item, key) {
			return false
		}
	}
	return true
}
