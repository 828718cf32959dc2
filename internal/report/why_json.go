package report

import (
	"io"
	"path/filepath"

	"kmt/internal/diag"
	"kmt/internal/escape"
	"kmt/internal/history"
	"kmt/internal/mask"
	"kmt/internal/provenance"
	"kmt/internal/why"
)

// whyVersion changes only if a program that reads the present format would misread the new one.
const whyVersion = 1

// These types are described by schemas/why.schema.json.
type (
	jsonAnswer struct {
		Version  int           `json:"version"`
		Object   jsonID        `json:"object"`
		Removed  *jsonStep     `json:"removed,omitempty"`
		Fields   []jsonHistory `json:"fields"`
		Warnings []jsonWarning `json:"warnings"`
	}
	jsonHistory struct {
		Field   string      `json:"field"`
		Changes []jsonWrite `json:"changes"`
	}
	jsonPlace struct {
		File string `json:"file"`
		Line int    `json:"line,omitzero"`
	}
	jsonStep struct {
		jsonPlace
		Step history.Kind `json:"step"`
		By   string       `json:"by,omitzero"`
	}
	jsonWrite struct {
		jsonStep
		Action   provenance.Action `json:"action"`
		Old      *any              `json:"old,omitempty"`
		New      *any              `json:"new,omitempty"`
		Masked   bool              `json:"masked,omitzero"`
		Template string            `json:"template,omitzero"`
		From     []jsonSource      `json:"from,omitempty"`
	}
	jsonSource struct {
		jsonPlace
		Object jsonID `json:"object"`
		Field  string `json:"field"`
	}
)

// WhyJSON writes an answer for programs.
func WhyJSON(w io.Writer, a *why.Answer, warnings []diag.Diagnostic) error {
	out := jsonAnswer{
		Version: whyVersion, Object: jsonID(a.Object), Fields: []jsonHistory{}, Warnings: jsonWarnings(warnings),
	}
	if a.Removal != nil {
		out.Removed = new(jsonStepOf(*a.Removal))
	}
	for _, field := range a.Fields {
		changes := make([]jsonWrite, len(field.Changes))
		for i, c := range field.Changes {
			changes[i] = jsonWriteOf(c)
		}
		out.Fields = append(out.Fields, jsonHistory{field.Path.String(), changes})
	}
	return escape.JSON(w, out, "  ")
}

func jsonPlaceOf(pos diag.Position) jsonPlace { return jsonPlace{filepath.ToSlash(pos.File), pos.Line} }

func jsonStepOf(c why.Change) jsonStep { return jsonStep{jsonPlaceOf(c.Pos), c.Step, c.By} }

func jsonWriteOf(c why.Change) jsonWrite {
	isHidden := func(value any) bool { return value == any(why.Placeholder(mask.Hidden)) }
	write := jsonWrite{
		jsonStep: jsonStepOf(c), Action: c.Action, Masked: isHidden(c.Old) || isHidden(c.New), Template: c.Template,
	}
	if c.Action != provenance.Added {
		write.Old = &c.Old
	}
	if c.Action != provenance.Removed {
		write.New = &c.New
	}
	for _, source := range c.Sources {
		write.From = append(write.From, jsonSource{jsonPlaceOf(source.Pos), jsonID(source.Object), source.Path.String()})
	}
	return write
}
