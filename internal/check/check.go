package check

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kmt/internal/build"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
)

// Options say what to check against.
type Options struct {
	// KubeMinor is the N of the cluster's release, 1.N.
	KubeMinor int
	Skip      []Rule
	// CRDs are definitions from outside the input.
	CRDs []*manifest.Object
}

// A Checker checks inputs, several at once if asked, and then draws them together in one report.
type Checker struct {
	opts      Options
	given     definitions
	manifests memo.Map[string, []string] // by folder
}

// New returns a Checker.
func New(opts Options) *Checker { return &Checker{opts: opts, given: definitionsIn(opts.CRDs)} }

// A Part is what one input adds to a report.
type Part struct {
	overlay  string // "" for plain files
	failure  *Failure
	findings []Finding
	checked  int
	files    map[string][]byte
	// silencers keeps a file with many findings from being searched for each.
	silencers memo.Map[string, []string]

	definitions definitions
	// undefined are custom resources whose definition may yet turn up in another input.
	undefined []*subject
	// matched are the entries that matched here. A component's entry need do so in only one overlay.
	matched []cause
}

// Failed returns the Part of an input that could not be read or built.
func Failed(input string, err error) *Part {
	return &Part{failure: &Failure{Input: mask.URLs(input), Err: err}}
}

// Files checks plain manifests. files holds their text, by name.
func (c *Checker) Files(docs []manifest.Document, files map[string][]byte) *Part {
	part := &Part{files: files, definitions: definitionsIn(manifest.Objects(docs))}
	var subjects []*subject
	for _, doc := range docs {
		if doc.Object != nil {
			layer := &build.Layer{Kind: build.Definition, Chunk: doc.Chunk}
			s := &subject{Traced: build.Traced{Object: doc.Object, Layers: []*build.Layer{layer}}, part: part}
			subjects = append(subjects, s)
			duplicateFields(s.add, layer.Pos, layer.Node(), nil)
			c.checkObject(s)
		}
	}
	duplicateObjects(subjects)
	return part
}

// Build checks a built overlay.
func (c *Checker) Build(trace *build.Trace) *Part {
	objects := make([]*manifest.Object, len(trace.Objects))
	subjects := make([]*subject, len(trace.Objects))
	part := &Part{overlay: mask.URLs(trace.Dir), files: trace.Files}
	for i, o := range trace.Objects {
		objects[i], subjects[i] = o.Object, &subject{Traced: o, part: part, kustomizations: trace.Kustomizations}
	}
	part.definitions = definitionsIn(objects)
	for _, s := range subjects {
		c.checkObject(s)
		s.lostPorts()
		s.reorderedLists()
		s.escapedStrings()
	}
	missedHashes(subjects)
	duplicatesInPatches(subjects)
	part.missedAims(trace)
	for _, k := range trace.Kustomizations {
		duplicateFields(part.add, k.Chunk.PosOf, k.Chunk.Node(), nil)
		c.unlistedFiles(part, k)
	}
	return part
}

// Report draws the parts together. A fault that several overlays share is given once.
func (c *Checker) Report(parts []*Part) *Report {
	report := &Report{Unchecked: map[schema.GroupKind]int{}}
	pool, read, matched := pooled(parts), map[string]bool{}, map[cause]bool{}
	for _, part := range parts {
		for _, s := range part.undefined {
			if !s.checkCustom(pool[s.GroupVersionKind().GroupKind()]) {
				report.Unchecked[s.GroupVersionKind().GroupKind()]++
			}
		}
		for name := range part.files {
			read[name] = true
		}
		for _, entry := range part.matched {
			matched[entry] = true
		}
	}
	merged := map[cause]*Finding{}
	for _, part := range parts {
		report.Checked += part.checked
		if part.failure != nil {
			report.Failures = append(report.Failures, *part.failure)
		} else if part.overlay != "" {
			report.Overlays++
		}
		for _, f := range part.findings {
			if f.Rule == UnlistedFile && read[f.Pos.File] || matched[f.cause()] {
				continue
			}
			if merged[f.cause()] == nil {
				merged[f.cause()] = &f
			}
			if first := merged[f.cause()]; part.overlay != "" && !slices.Contains(first.Overlays, part.overlay) {
				first.Overlays = append(first.Overlays, part.overlay)
			}
		}
	}
	for f := range maps.Values(merged) {
		if f.silenced || slices.Contains(c.opts.Skip, f.Rule) {
			report.Silenced++
		} else {
			report.Findings = append(report.Findings, *f)
		}
	}
	slices.SortFunc(report.Findings, compare)
	return report
}

func (p *Part) add(f Finding) {
	f.silenced = f.silenced || p.isSilenced(f.Pos, f.Rule)
	p.findings = append(p.findings, f)
}
