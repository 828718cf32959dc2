package report

import (
	"io"
	"path/filepath"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/escape"
)

// diffVersion changes only if a program that reads the present format would misread the new one.
const diffVersion = 1

// These types are described by schemas/diff.schema.json.
type (
	jsonDiff struct {
		Version      int                 `json:"version"`
		Cluster      *diff.Cluster       `json:"cluster,omitempty"`
		Old          string              `json:"old,omitempty"`
		New          string              `json:"new,omitempty"`
		Differs      bool                `json:"differs"`
		Fails        bool                `json:"fails"`
		Incomplete   bool                `json:"incomplete"`
		NotCompared  []diag.Skipped      `json:"notCompared"`
		SawDeletions bool                `json:"deletionsLookedFor"`
		Counts       map[diff.Action]int `json:"counts"`
		Overlays     []diff.Overlay      `json:"overlays,omitzero"`
		Objects      []jsonObject        `json:"objects"`
		Orphans      []jsonID            `json:"orphans"`
		Notes        []string            `json:"notes"`
		Warnings     []jsonWarning       `json:"warnings"`
		Errors       []string            `json:"errors"`
		Check        *jsonFindings       `json:"check,omitempty"`
	}
	jsonWarning struct {
		Severity diag.Severity `json:"severity"`
		Code     diag.Code     `json:"code"`
		File     string        `json:"file,omitzero"`
		Line     int           `json:"line,omitzero"`
		Message  string        `json:"message"`
	}
	jsonID struct {
		Group     string `json:"group"`
		Kind      string `json:"kind"`
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	}
	jsonObject struct {
		Action     diff.Action `json:"action"`
		APIVersion string      `json:"apiVersion"`
		jsonID
		OldNamespace string            `json:"oldNamespace,omitempty"`
		OldName      string            `json:"oldName,omitempty"`
		Guess        bool              `json:"guess,omitempty"`
		Source       string            `json:"source,omitempty"`
		Overlays     []string          `json:"overlays,omitempty"`
		Apps         []string          `json:"apps,omitempty"`
		MovedFrom    string            `json:"movedFrom,omitempty"`
		LeftBehind   string            `json:"leftBehind,omitempty"`
		AtOnce       string            `json:"deletedAtOnce,omitempty"`
		Hook         string            `json:"hook,omitempty"`
		Transient    bool              `json:"transient,omitempty"`
		NotApplied   string            `json:"notApplied,omitempty"`
		Recreated    string            `json:"recreated,omitempty"`
		Hidden       string            `json:"ignored,omitempty"`
		Risk         string            `json:"risk,omitempty"`
		Waiting      string            `json:"waiting,omitempty"`
		Apply        *jsonMethod       `json:"apply,omitempty"`
		NotValidated string            `json:"notValidated,omitempty"`
		Fields       []string          `json:"fields"`
		Restarts     []string          `json:"restarts"`
		Consequences []jsonConsequence `json:"consequences,omitempty"`
		Images       []jsonImage       `json:"images,omitempty"`
		Notes        []jsonNote        `json:"notes"`
		Error        string            `json:"error,omitempty"`
		Diff         string            `json:"diff"`
	}
	jsonConsequence struct {
		Kind diff.ConsequenceKind `json:"kind"`
		Text string               `json:"text"`
		Only []string             `json:"onlyIn,omitempty"`
	}
	jsonImage struct {
		Field string `json:"field"`
		Old   string `json:"old,omitempty"`
		New   string `json:"new"`
	}
	jsonMethod struct {
		Mode    string    `json:"mode"`
		Manager string    `json:"fieldManager"`
		Tool    diff.Tool `json:"tool,omitempty"`
		Replace bool      `json:"replace,omitempty"`
	}
	jsonNote struct {
		Kind  diff.NoteKind `json:"kind"`
		Text  string        `json:"text"`
		Field string        `json:"field,omitempty"`
	}
)

// JSON writes a diff for programs. Its lists are never null.
func JSON(w io.Writer, d Diff) error {
	out := jsonDiff{
		Version: diffVersion, Cluster: d.Cluster, Old: d.Old, New: d.New,
		Differs: d.Differs(), Fails: d.Fails(), SawDeletions: d.SawDeletions, Counts: d.Counts(),
		Incomplete: d.Incomplete(), NotCompared: append([]diag.Skipped{}, d.Skipped...),
		Objects: []jsonObject{}, Orphans: []jsonID{}, Notes: remarks(d.Result), Warnings: jsonWarnings(d.Warnings),
		Errors: []string{},
	}
	if d.Check != nil {
		out.Check = newJSONFindings(d.Check)
	}
	for _, err := range d.Errors {
		out.Errors = append(out.Errors, err.Error())
	}
	for _, action := range diff.Actions() {
		if action != diff.Moved && action != diff.LeftBehind { // only apps and files have these
			out.Counts[action] += 0
		}
	}
	byLabel := map[string]diff.Overlay{}
	if d.Review != nil {
		out.Overlays = []diff.Overlay{}
		for _, overlay := range d.Review.Overlays {
			if overlay.Status != diff.OverlayNotRendered { // it has no path to give, and is under notCompared
				out.Overlays, byLabel[overlay.Label()] = append(out.Overlays, overlay), overlay
			}
		}
	}
	for _, section := range d.Sections {
		warnings, _ := objectDiagnostics(section)
		out.Warnings = append(out.Warnings, jsonWarnings(warnings)...)
		var paths, apps []string
		for _, label := range section.Overlays {
			paths = append(paths, byLabel[label].Path)
			if byLabel[label].App != "" {
				apps = append(apps, label)
			}
		}
		if d.Apps > 0 {
			paths, apps = nil, section.Overlays
		}
		for i := range section.Changes {
			out.Objects = append(out.Objects, newJSONObject(&section.Changes[i], paths, apps))
		}
	}
	for _, id := range d.Orphans {
		out.Orphans = append(out.Orphans, jsonID(id))
	}
	return escape.JSON(w, out, "  ")
}

func newJSONObject(c *diff.Change, overlays, apps []string) jsonObject {
	o := jsonObject{
		Action: c.Action, APIVersion: c.APIVersion(), jsonID: jsonID(c.ID), OldNamespace: c.OldID.Namespace,
		OldName: c.OldID.Name, Apps: apps, MovedFrom: c.From, LeftBehind: c.Kept, Risk: c.Risk, Waiting: c.Waiting,
		AtOnce: c.AtOnce, Hook: c.Hook, Transient: c.Transient, NotApplied: c.NotApplied, Recreated: c.Recreated,
		Hidden: c.Hidden,
		Guess:  c.Guess, Overlays: overlays, NotValidated: c.Unvalidated, Error: c.Error, Diff: unifiedText(c),
		Fields: fieldNames(c), Restarts: append([]string{}, c.Restart...), Notes: []jsonNote{},
	}
	if c.Pos != (diag.Position{}) {
		o.Source = c.Pos.String()
	}
	if c.Method.Manager != "" {
		o.Apply = &jsonMethod{Mode: c.Method.Mode(), Manager: c.Method.Manager, Tool: c.Method.Tool,
			Replace: c.Method.Replace}
	}
	for _, one := range c.Consequences {
		o.Consequences = append(o.Consequences, jsonConsequence{one.Kind, one.Text, one.Overlays})
	}
	for _, image := range c.Images {
		o.Images = append(o.Images, jsonImage{image.Field.String(), image.Old, image.New})
	}
	for _, note := range c.Notes {
		o.Notes = append(o.Notes, jsonNote{Kind: note.Kind, Text: note.Text, Field: note.Field.String()})
	}
	return o
}

// remarks returns the notes and warnings. A deprecation says nothing about the change, so it is left out.
func remarks(d *diff.Result) []string {
	isDeprecation := func(d diag.Diagnostic) bool { return d.Severity == diag.Deprecation }
	return linesOf(d.Notes, slices.DeleteFunc(slices.Clone(d.Warnings), isDeprecation))
}

func jsonWarnings(warnings []diag.Diagnostic) []jsonWarning {
	all := []jsonWarning{}
	for _, w := range warnings {
		all = append(all, jsonWarning{w.Severity, w.Code, filepath.ToSlash(w.Pos.File), w.Pos.Line, w.Message})
	}
	return all
}
