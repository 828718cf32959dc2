package diff

import (
	"fmt"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/manifest"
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
}

// A Method is a way to apply an object.
type Method struct {
	ServerSide bool
	Manager    string
	Force      bool
}

// Mode returns "client-side" or "server-side".
func (m Method) Mode() string {
	if m.ServerSide {
		return "server-side"
	}
	return "client-side"
}

// Tool returns the name of the GitOps tool that applies this way, or "".
func (m Method) Tool() string {
	switch m.Manager {
	case "kustomize-controller":
		return "Flux"
	case "argocd-controller", "argocd-application-controller":
		return "Argo CD"
	}
	return ""
}

// A NoteKind sorts notes for programs that read them.
type NoteKind string

// The kinds of note.
const (
	Warning       NoteKind = "warning"        // the apply will not do what the manifest says
	ServerWarning NoteKind = "server-warning" // the server's words, which may quote a Secret
	OtherOwner    NoteKind = "other-owner"
	NotSearched   NoteKind = "not-searched"
)

// A Note is something to know about an outcome that its diff does not show.
type Note struct {
	Kind  NoteKind
	Field manifest.Path // nil if it concerns the whole object
	Text  string
}

// Severity tells the server's warning of a deprecation from any other note.
func (n Note) Severity() diag.Severity {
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
