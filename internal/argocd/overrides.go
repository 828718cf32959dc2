package argocd

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"kmt/internal/argocd/api"
	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/provenance"
	"kmt/internal/validate"
)

// mergeOverrides applies the files beside a source that tools such as Image Updater write. It reports whether they are
// sound.
func (p *part) mergeOverrides() bool {
	n, tree := p.node, p.revision.tree
	// The last is the name of an app outside Argo CD's own namespace.
	for _, suffix := range []string{"", "-" + n.ID.Name, "-" + n.ID.Namespace + "_" + n.ID.Name} {
		name := ".argocd-source" + suffix + ".yaml"
		if strings.ContainsAny(name, `/\`) || !n.index(tree, p.revision.root).hasOverrides {
			continue
		}
		target, links := tree.Follow(filepath.Join(p.dir, name))
		if target.Err != nil || target.Mode.IsDir() {
			continue
		}
		p.looked = append(append(p.looked, links...), target.Path)
		err := p.revision.confine(target, n.checkout.Show(filepath.Join(p.dir, name)))
		if err == nil {
			err = p.merge(n.read(tree, target.Path, true))
		}
		if err != nil {
			n.failWith(err)
			return false
		}
	}
	return true
}

// merge takes a JSON merge patch, which cannot change where the source is.
func (p *part) merge(f *file) error {
	if f.readErr != nil {
		return f.readErr
	}
	p.node.keep(f.name, f.data)
	for _, chunk := range manifest.Split(f.name, f.text.Text) {
		patch, err := chunk.Decode()
		if err != nil {
			return err
		} else if patch == nil {
			continue
		}
		at := func(field manifest.Path) diag.Position {
			node, _ := manifest.Follow(chunk.Node(), field)
			return chunk.PosOf(node)
		}
		if wrong := validate.Decode(patch, &api.Source{}); wrong != nil {
			return at(wrong.Path).Errorf("%s", strings.TrimPrefix(wrong.Path.String()+": "+wrong.Message, ": "))
		}
		doc := manifest.Document{Chunk: chunk, Object: manifest.New(manifest.Get[manifest.Fields](patch))}
		p.overrides = append(p.overrides, &object{
			Object: doc.Object, traced: sync.OnceValue(func() *provenance.Object { return provenance.Plain(doc) }),
		})
		for _, unknown := range validate.Shape[api.Source](patch) {
			p.node.report(p.node.def, unknown.Path, unknown.Code, "%s", unknown.Message)
			p.node.reported().Pos = at(unknown.Path)
		}
		before, _ := json.Marshal(p.Source) // both were decoded from JSON
		text, _ := json.Marshal(patch)
		after, err := jsonpatch.MergePatch(before, text)
		// Argo CD decodes this over what it has, so a null removes nothing.
		var merged api.Source
		if err == nil {
			_ = json.Unmarshal(before, &merged)
			err = json.Unmarshal(after, &merged)
		}
		if err != nil {
			return at(nil).Errorf("this does not apply to the source: %w", err)
		}
		merged.RepoURL, merged.TargetRevision, merged.Path, merged.Chart = p.RepoURL, p.TargetRevision, p.Path, p.Chart
		p.Source = merged
		break
	}
	return nil
}

// definition returns where a field is written. One that starts with spec or metadata is the Application's, and any
// other is the source's.
func (p *part) definition(field manifest.Path) provenance.Source {
	if field[0].Key == "spec" || field[0].Key == "metadata" {
		return p.node.def.field(field)
	}
	for _, o := range slices.Backward(p.overrides) {
		// A list is replaced whole, and a mapping key by key.
		if _, steps := field.Lookup(o.Object.Object); steps == len(field) || steps > 0 && field[steps].InList ||
			steps > 0 && field[steps-1].InList {
			return o.field(field)
		}
	}
	return p.node.def.field(slices.Concat(p.at, field))
}

// fail takes a field of the source.
func (p *part) fail(field manifest.Path, format string, args ...any) {
	p.failAs(invalid, field, fmt.Sprintf(format, args...))
}

func (p *part) failAs(code diag.Code, field manifest.Path, message string) {
	p.node.report(p.node.def, slices.Concat(p.at, field), code, "%s", message)
	problem := p.node.reported()
	problem.Pos = p.definition(field).Written()
	p.node.failWith(problem.Sentence())
}
