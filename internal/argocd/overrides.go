package argocd

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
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

// expand fills in the variables of Argo CD's build environment. Any other becomes empty.
func (p *part) expand(text string) string {
	n := p.node
	return os.Expand(text, func(name string) string {
		if length, isCommit := map[string]int{
			"ARGOCD_APP_REVISION": 64, "ARGOCD_APP_REVISION_SHORT": 7, "ARGOCD_APP_REVISION_SHORT_8": 8,
		}[name]; isCommit {
			return p.commit(name, length)
		}
		return map[string]string{
			"$": "$", "ARGOCD_APP_NAME": n.ID.Name, "ARGOCD_APP_NAMESPACE": n.spec.Destination.Namespace,
			"ARGOCD_APP_PROJECT_NAME": n.spec.Project, "ARGOCD_APP_SOURCE_REPO_URL": p.RepoURL,
			"ARGOCD_APP_SOURCE_PATH": p.Path, "ARGOCD_APP_SOURCE_TARGET_REVISION": p.TargetRevision,
		}[name]
	})
}

// commit returns the start of the commit's ID. In a review the work tree has none yet, so the variable stays.
func (p *part) commit(variable string, length int) string {
	n, id := p.node, ""
	if p.revision != nil {
		id = p.revision.commit
	}
	if id == "" && p.revision != nil && p.revision.isOwn && n.checkout.Old == nil {
		id = n.checkout.Head()
	}
	if id != "" {
		return id[:min(length, len(id))]
	}
	if !slices.Contains(n.Unresolved, variable) {
		n.Unresolved = append(n.Unresolved, variable)
	}
	if p.isKustomize && n.checkout.Old != nil {
		n.note(diag.Notef("Some apps use ${%s}, and so change with every commit. That is not shown.", variable))
	}
	return "${" + variable + "}"
}

// expandVariables does so in a copy of the options.
func (p *part) expandVariables() {
	if p.Kustomize == nil {
		return
	}
	k := *p.Kustomize
	expandAll := func(pairs map[string]string) map[string]string {
		pairs = maps.Clone(pairs)
		for key, value := range pairs {
			pairs[key] = p.expand(value)
		}
		return pairs
	}
	k.Images, k.CommonLabels = slices.Clone(k.Images), expandAll(k.CommonLabels)
	for i, image := range k.Images {
		k.Images[i] = p.expand(image)
	}
	if k.CommonAnnotationsEnvsubst {
		k.CommonAnnotations = expandAll(k.CommonAnnotations)
	}
	slices.Sort(p.node.Unresolved)
	p.Kustomize = &k
}
