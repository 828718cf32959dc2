package diff

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/realname"
)

// An Outcome is what the apply would do to one object. Nothing in it is masked.
type Outcome struct {
	ID      manifest.ID
	Desired *manifest.Object // nil if the object is pruned
	Live    *manifest.Object // the object of that name, if there is one
	Match   realname.Match   // the generation to compare with, if it has generations
	After   *manifest.Object // nil if the object is pruned, or nothing can be told
	Method  Method
	// Unvalidated says why After was computed locally. It is empty if the server was asked, or had no need to be.
	Unvalidated string
	// Err is why the apply would fail, or why there is no telling. NeedsReplace narrows it to an immutable field.
	Err          error
	NeedsReplace bool
	Notes        []Note
	// Fate is what its controller does besides.
	Fate
	// Cover, if set, hides what the controller has put into the object from a Secret.
	Cover *mask.Cover
}

// A Tool is an applier other than kubectl whose steps kmt knows.
type Tool string

// The tools.
const (
	Flux   Tool = "Flux"
	ArgoCD Tool = "Argo CD"
	Helm   Tool = "Helm"
)

// KubectlClientSide is the field manager of a plain kubectl apply.
const KubectlClientSide = "kubectl-client-side-apply"

// A Method is a way to apply an object.
type Method struct {
	ServerSide bool
	// Replace sends the whole object in the place of the live one.
	Replace bool
	Manager string
	Force   bool
	Tool    Tool
}

// Mode returns "client-side" or "server-side".
func (m Method) Mode() string {
	if m.ServerSide {
		return "server-side"
	}
	return "client-side"
}

// String describes the method, as in "a client-side apply by argocd-controller (Argo CD)".
func (m Method) String() string {
	text := "a " + m.Mode() + " apply by " + m.Manager
	if m.Replace {
		text = "a replace by " + m.Manager
	}
	if m.Tool != "" {
		text += " (" + string(m.Tool) + ")"
	}
	return text
}

// A NoteKind sorts notes for programs that read them.
type NoteKind string

// The kinds of note.
const (
	Warning       NoteKind = "warning"        // the apply will not do what the manifest says
	ServerWarning NoteKind = "server-warning" // the server's words, which may quote a Secret
	OtherOwner    NoteKind = "other-owner"
	NotSearched   NoteKind = "not-searched"
	Guessed       NoteKind = "guessed"     // the method is not certain
	SetByHand     NoteKind = "set-by-hand" // and left by the apply
)

// A Note is something to know about an outcome that its diff does not show.
type Note struct {
	Kind  NoteKind
	Field manifest.Path // nil if it concerns the whole object
	Text  string
}

// Severity tells which notes are no warnings.
func (n Note) Severity() diag.Severity {
	if n.Kind == SetByHand {
		return diag.Note
	}
	if n.Kind == ServerWarning && strings.Contains(n.Text, "deprecated") {
		return diag.Deprecation
	}
	return diag.Warning
}

// Note adds a note, unless the outcome has it.
func (o *Outcome) Note(kind NoteKind, field manifest.Path, format string, args ...any) {
	note := Note{Kind: kind, Field: field, Text: fmt.Sprintf(format, args...)}
	if !slices.ContainsFunc(o.Notes, func(n Note) bool { return n.Text == note.Text }) {
		o.Notes = append(o.Notes, note)
	}
}
