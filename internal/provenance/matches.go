package provenance

import (
	"sync"

	"kmt/internal/diag"
	"kmt/internal/history"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

// A Match is one run of an entry that chooses its objects.
type Match struct {
	history.Match
	// In is the kustomization that has the entry, or that names the transformer which has it.
	In *kustfile.File

	texts *texts
	edits func() map[*history.Step][]Edit
}

// matches leaves out the remote entries.
func (t *texts) matches(all []history.Match, objects []*Object) (matches []Match) {
	edits := sync.OnceValue(func() map[*history.Step][]Edit {
		edits := map[*history.Step][]Edit{}
		for _, o := range objects {
			for i, layer := range o.Layers() {
				edits[layer.Step] = append(edits[layer.Step], Edit{o, i})
			}
		}
		return edits
	})
	for _, match := range all {
		if match.In.URL != "" {
			continue
		}
		m := Match{match, t.inputs[match.In.Path].Kustomization, t, edits}
		if m.Plugin == nil && m.Step.Kind != history.Replacement || !m.written().text.isRemote {
			matches = append(matches, m)
		}
	}
	return matches
}

// Edits returns what the entry did to each object. Those of a replacement are for all of its targets.
func (m Match) Edits() []Edit { return m.edits()[m.Step] }

// Pos returns the line of the entry, or of one of its keys.
func (m Match) Pos(keys ...string) diag.Position { return m.written(keys...).pos() }

func (m Match) written(keys ...string) writing {
	if m.Step.Kind != history.Replacement {
		return m.texts.entry(m.Key(keys...))
	}
	text := m.texts.of(history.Version{Step: m.Step})
	return m.texts.below(text.whole(), manifest.Keys("targets").Item(m.Index, nil).Key(keys...))
}

// Has reports whether the entry has a key.
func (m Match) Has(key string) bool { return m.written(key).value != nil }

// Text returns the patch or the replacement.
func (m Match) Text() *Text { return m.texts.of(history.Version{Step: m.Step}) }

// IsInApp reports whether the entry is written in the definition of an app.
func (m Match) IsInApp() bool { return m.texts.inDefinition(m.Entry) != nil }

// Path returns the entry's field where it is written: in the definition of an app, a kustomization, a transformer or
// a file of replacements.
func (m Match) Path() manifest.Path {
	path := m.Field
	if m.IsInApp() {
		path = m.texts.inDefinition(m.Entry)
	} else if m.Plugin == nil {
		path = m.In.Edits.InFile(m.Field)
	}
	if m.Step.Kind != history.Replacement {
		return path
	}
	if m.Step.File != nil {
		path = nil
	}
	return path.Key("targets").Item(m.Index, nil)
}

// IsBeside reports whether a step comes from the same kustomization, or the same app, as the entry.
func (m Match) IsBeside(step *history.Step) bool {
	return step.In != nil && step.In.Path == m.Entry.In.Path && step.Plugin == nil && m.Plugin == nil &&
		m.IsInApp() == (m.texts.inDefinition(step.Entry) != nil)
}
