package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/source"
)

const schemaFile = "values.schema.json"

// schemas are a chart's, each with all that it refers to inside it. helm would download that by itself, past the guard
// and the cache. One that is left out has nil, and gives the reason.
type schemas struct {
	files   map[string][]byte
	skipped string
}

type schemasKey struct {
	chart   string
	fetcher *source.Fetcher
}

func (r *Renderer) schemasOf(ctx context.Context, fetcher *source.Fetcher, c *Chart) schemas {
	all, _ := r.schemas.Get(schemasKey{c.id, fetcher}, func() (schemas, error) {
		all := schemas{files: map[string][]byte{}}
		for _, name := range c.files.Names() {
			if path.Base(name) != schemaFile {
				continue
			}
			var err error
			all.files[name], err = bundle(c.files[name].Data, func(url string) ([]byte, error) { return fetcher.File(ctx, url) })
			if err != nil {
				all.files[name], all.skipped = nil, err.Error()
			}
		}
		return all, nil
	})
	return all
}

// bundle puts the documents that a schema refers to among its definitions, each with its URL as its ID.
func bundle(data []byte, download func(url string) ([]byte, error)) ([]byte, error) {
	const most = 200
	var root manifest.Fields
	if json.Unmarshal(data, &root) != nil || root == nil {
		return data, nil // helm reports it
	}
	b := bundler{known: map[string]bool{"file:///" + schemaFile: true}}
	b.visit(root, &url.URL{Scheme: "file", Path: "/" + schemaFile})
	// Each draft knows one of these names, or both.
	section := "$defs"
	if strings.Contains(manifest.Get[string](root, "$schema"), "draft-0") {
		section = "definitions"
	}
	added := manifest.Fields{}
	for i := 0; i < len(b.refs); i++ {
		address := b.refs[i].String()
		if b.known[address] || b.refs[i].Host == "json-schema.org" || b.refs[i].Scheme == "urn" {
			continue
		} else if !kustfile.IsHTTP(address) || len(added) == most {
			return nil, fmt.Errorf("it refers to %s", mask.URLs(address))
		}
		text, err := download(address)
		var document manifest.Fields
		if err == nil && (json.Unmarshal(text, &document) != nil || document == nil) {
			err = errors.New(mask.URLs(address) + " is no schema")
		}
		if err != nil {
			return nil, err
		}
		document["$id"], added[fmt.Sprint("kmt-", i)] = address, document
		b.visit(document, b.refs[i])
	}
	if len(added) == 0 && !b.isEdited {
		return data, nil
	}
	maps.Copy(added, manifest.Get[manifest.Fields](root, section))
	root[section] = added
	return json.Marshal(root)
}

type bundler struct {
	// known are the documents that are at hand, and refs all that are referred to.
	known    map[string]bool
	refs     []*url.URL
	isEdited bool
}

func (b *bundler) visit(value any, base *url.URL) {
	for _, item := range manifest.Get[[]any](value) {
		b.visit(item, base)
	}
	fields := manifest.Get[manifest.Fields](value)
	resolve := func(key string) *url.URL {
		text, isText := fields[key].(string)
		text, _, _ = strings.Cut(text, "#")
		if resolved, err := base.Parse(text); isText && err == nil {
			return resolved
		}
		return nil
	}
	if id := resolve("$id"); id != nil {
		base, b.known[id.String()] = id, true
	}
	if draft := resolve("$schema"); draft != nil && draft.Host != "json-schema.org" {
		delete(fields, "$schema")
		b.isEdited = true
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if ref := resolve(key); ref != nil && (key == "$ref" || key == "$dynamicRef" || key == "$recursiveRef") {
			b.refs = append(b.refs, ref)
		}
		b.visit(fields[key], base)
	}
}

// A violation is one line of helm's report on values that break a schema.
type violation struct {
	// keys lead to the value, from the top of a chart or of a dependency.
	keys    []string
	message string
}

var (
	// The first form is that of helm 3.18.5 and later.
	violationLine = memo.Regexp(`^( *)- (?:at '([^']*)'|(\S+)): (.*)`)
	strayKey      = memo.Regexp(`(?i)^additional propert(?:y|ies) '?([^' ,]+)`)
)

// violationsIn leaves out the lines that only gather those below them.
func violationsIn(report string) (all []violation) {
	if !strings.Contains(report, "specifications of the schema") {
		return nil
	}
	indent := -1
	for line := range strings.Lines(report) {
		m := violationLine().FindStringSubmatch(line)
		if m == nil {
			continue
		}
		if len(m[1]) > indent && all != nil {
			all = all[:len(all)-1]
		}
		keys := strings.FieldsFunc(strings.TrimPrefix(m[3], "(root)"), func(r rune) bool { return r == '.' })
		for key := range strings.FieldsFuncSeq(m[2], func(r rune) bool { return r == '/' }) {
			keys = append(keys, strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
		}
		if stray := strayKey().FindStringSubmatch(m[4]); stray != nil {
			keys = append(keys, stray[1])
		}
		all, indent = append(all, violation{keys, m[4]}), len(m[1])
	}
	return all
}

// in finds the value, which may be below the key of a dependency. It returns nil if the release has not set it.
func (v violation) in(values Values) (at manifest.Path, value any) {
	manifest.Walk(values, nil, func(path manifest.Path, found any) bool {
		isHere := at == nil && len(v.keys) > 0 && len(path) >= len(v.keys) && len(path) <= len(v.keys)+1
		for i := 0; isHere && i < len(v.keys); i++ {
			step := path[len(path)-len(v.keys)+i]
			isHere = step.InList && fmt.Sprint(step.Index) == v.keys[i] || !step.InList && step.Key == v.keys[i]
		}
		if isHere {
			at, value = path, found
		}
		return true
	})
	return at, value
}

func (v violation) isAboutAbsence() bool {
	return strings.HasPrefix(v.message, "missing propert") || strings.HasSuffix(v.message, "is required")
}
