package report

import (
	"io"

	"kmt/internal/diff"
	"kmt/internal/escape"
	"kmt/internal/manifest"
)

// diffVersion changes only if a program that reads the present format would misread the new one.
const diffVersion = 1

// These types are described by schemas/diff.schema.json.
type (
	jsonDiff struct {
		Version      int                 `json:"version"`
		Cluster      *Cluster            `json:"cluster,omitempty"`
		Old          string              `json:"old,omitempty"`
		New          string              `json:"new,omitempty"`
		Differs      bool                `json:"differs"`
		Fails        bool                `json:"fails"`
		Incomplete   bool                `json:"incomplete"`
		NotCompared  []manifest.Skipped  `json:"notCompared"`
		SawDeletions bool                `json:"deletionsLookedFor"`
		Counts       map[diff.Action]int `json:"counts"`
		Overlays     []Overlay           `json:"overlays,omitzero"`
		Objects      []jsonObject        `json:"objects"`
		Orphans      []jsonID            `json:"orphans"`
		Notes        []string            `json:"notes"`
		Errors       []string            `json:"errors"`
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
		OldNamespace string      `json:"oldNamespace,omitempty"`
		OldName      string      `json:"oldName,omitempty"`
		Guess        bool        `json:"guess,omitempty"`
		Source       string      `json:"source,omitempty"`
		Overlays     []string    `json:"overlays,omitempty"`
		Apply        *jsonMethod `json:"apply,omitempty"`
		NotValidated string      `json:"notValidated,omitempty"`
		Fields       []string    `json:"fields"`
		Restarts     []string    `json:"restarts"`
		Notes        []jsonNote  `json:"notes"`
		Error        string      `json:"error,omitempty"`
		Diff         string      `json:"diff"`
	}
	jsonMethod struct {
		Mode    string `json:"mode"`
		Manager string `json:"fieldManager"`
		Tool    string `json:"tool,omitempty"`
	}
	jsonNote struct {
		Kind  string `json:"kind"`
		Text  string `json:"text"`
		Field string `json:"field,omitempty"`
	}
)

// JSON writes a diff for programs. Its lists are never null.
func JSON(w io.Writer, d *Diff) error {
	out := jsonDiff{
		Version: diffVersion, Cluster: d.Cluster, Old: d.Old, New: d.New,
		Differs: d.Differs(), Fails: d.Fails(), SawDeletions: d.SawDeletions, Counts: d.Counts(),
		Incomplete: len(d.Errors)+len(d.Skipped) > 0, NotCompared: append([]manifest.Skipped{}, d.Skipped...),
		Objects: []jsonObject{}, Orphans: []jsonID{}, Notes: d.remarks(), Errors: append([]string{}, d.Errors...),
	}
	for _, action := range diff.Actions() {
		out.Counts[action] += 0
	}
	if d.Review != nil {
		out.Overlays = append([]Overlay{}, d.Review.Overlays...)
	}
	for _, section := range d.Sections {
		for i := range section.Changes {
			out.Objects = append(out.Objects, newJSONObject(&section.Changes[i], section.Overlays))
		}
	}
	for _, id := range d.Orphans {
		out.Orphans = append(out.Orphans, jsonID(id))
	}
	return escape.JSON(w, out, "  ")
}

func newJSONObject(c *diff.Change, overlays []string) jsonObject {
	o := jsonObject{
		Action: c.Action, APIVersion: c.APIVersion(), jsonID: jsonID(c.ID), OldNamespace: c.OldID.Namespace, OldName: c.OldID.Name,
		Guess: c.Guess, Overlays: overlays, NotValidated: c.Unvalidated, Error: c.Error, Diff: unifiedText(c),
		Fields: fieldNames(c), Restarts: append([]string{}, c.Restart...), Notes: []jsonNote{},
	}
	if c.Pos != (manifest.Position{}) {
		o.Source = c.Pos.String()
	}
	if c.Method != (diff.Method{}) {
		o.Apply = new(jsonMethod(c.Method))
	}
	for _, note := range c.Notes {
		o.Notes = append(o.Notes, jsonNote{Kind: note.Kind, Text: note.Text, Field: note.Field.String()})
	}
	return o
}
