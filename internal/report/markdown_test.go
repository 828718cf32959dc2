package report

import (
	"errors"
	"fmt"
	"html"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/manifest"
)

// asHTML returns the report, and what GitHub's dialect of Markdown makes of it.
func asHTML(t *testing.T, d *diff.Result, maxBytes int) (source, page string) {
	t.Helper()
	var text, out strings.Builder
	if err := Markdown(&text, Diff{Result: d}, maxBytes); err != nil {
		t.Fatal(err)
	}
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := renderer.Convert([]byte(text.String()), &out); err != nil {
		t.Fatal(err)
	}
	return text.String(), out.String()
}

// everywhere returns a review with text in each place where users' text can stand.
func everywhere(text string) *diff.Result {
	id := manifest.ID{Kind: "Kind", Name: text}
	change := diff.Change{
		ID: id, OldID: manifest.ID{Name: text + "old"}, Action: diff.Failed, Error: text, Restart: []string{text},
		Unvalidated: text,
		Fate: diff.Fate{
			From: text, Kept: text, Risk: text, AtOnce: text, Hook: text, Waiting: text, NotApplied: text, Recreated: text,
			Hidden: text,
		},
		Old:          manifest.New(manifest.Fields{text: text, "file": "a\n"}),
		New:          manifest.New(manifest.Fields{text: text + "new", "file": text + "\n"}),
		Consequences: []diff.Consequence{{Kind: diff.DataLoss, Text: text, Overlays: []string{text}}},
		Images:       []diff.Image{{Field: manifest.Keys("image"), Old: text, New: text + "new"}},
		Fields:       []manifest.Path{manifest.Keys(text)}, Notes: []diff.Note{{Text: text}},
		Hunks: []diff.Hunk{{Within: text, Lines: []diff.Line{{Op: ' ', Text: text}, {Op: '+', Text: text}}}},
	}
	said := []diag.Diagnostic{diag.Of(errors.New(text))}
	return &diff.Result{
		Old: text, New: text, Notes: said, Warnings: said, Errors: said, Orphans: []manifest.ID{id},
		Review: &diff.Review{Overlays: []diff.Overlay{
			{Path: text, App: text, Class: diff.Apps, Status: diff.OverlayRepaired, Reason: text},
		}},
		Sections: []diff.Section{{Overlays: []string{text}, Changes: []diff.Change{change}},
			{Overlays: []string{text, text}, Changes: []diff.Change{change}}},
	}
}

var codeContent = regexp.MustCompile(`(<code[^>]*>)[^<]*`)

// staysInCode fails if text changes anything of a report but the content of its code.
func staysInCode(t *testing.T, text string) {
	t.Helper()
	_, plain := asHTML(t, everywhere("plain"), 1<<20)
	source, page := asHTML(t, everywhere(text), 1<<20)
	if got := codeContent.ReplaceAllString(page, "$1"); got != codeContent.ReplaceAllString(plain, "$1") {
		t.Fatalf("%q changes the page outside its code:\n%s\nfrom:\n%s", text, got, source)
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("```\n</details>|`")
	f.Fuzz(func(t *testing.T, text string) {
		if text != "" && len(text) < 1000 {
			staysInCode(t, text)
		}
	})
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	pieces := []string{"`", "```", "````", "~~~", "|", `\`, `\|`, "\n", "\n\n", "\r", " ", "    ", "</details>", "</code>",
		"<!--", "<b>",
		"[a](b)", "**", "_", "# ", "@team", "&lt;", "www.example.com", "\x1b[2J", "\u2028", "\xff", "é", "a",
		strings.Repeat("word ", 18)}
	random := rand.New(rand.NewPCG(1, 1))
	for range 600 {
		var text string
		for range 1 + random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		staysInCode(t, text)
	}
	_, page := asHTML(t, everywhere("a|`b`\\|<c>"), 1<<20)
	if want := "failed <code>Kind/a|`b`\\|<c></code>"; !strings.Contains(html.UnescapeString(page), want) {
		t.Errorf("want %s in:\n%s", want, page)
	}
}

func changeOf(action diff.Action, name string, lines int) diff.Change {
	hunk := diff.Hunk{Lines: slices.Repeat([]diff.Line{{Op: '+', Text: "a line of " + name + " é"}}, lines)}
	return diff.Change{ID: manifest.ID{Kind: "ConfigMap", Name: name}, Action: action, Hunks: []diff.Hunk{hunk}}
}

func TestMarkdownFitsAndSaysWhatItCut(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 100 {
		d := &diff.Result{Sections: []diff.Section{{}},
			Errors: slices.Repeat([]diag.Diagnostic{diag.Of(errors.New("an error"))}, random.IntN(2)*random.IntN(300))}
		for i := range random.IntN(60) {
			d.Sections[0].Changes = append(d.Sections[0].Changes, changeOf(diff.Changed, fmt.Sprint("m", i), 1<<random.IntN(9)))
		}
		d.Sections[0].Changes = append(d.Sections[0].Changes, changeOf(diff.Removed, "gone", 1))
		whole, _ := asHTML(t, d, 1<<30)
		limit := max(leastMarkdown, []int{random.IntN(5000), random.IntN(len(whole)), len(whole) + 1}[random.IntN(3)])
		source, page := asHTML(t, d, limit)
		switch cut := strings.Contains(page, "<strong>Cut to fit"); {
		case len(source) > limit:
			t.Fatalf("%d bytes, over the limit of %d", len(source), limit)
		case cut == (source == whole), cut && limit > len(whole):
			t.Fatalf("the notice is wrong at %d bytes of %d:\n%s", limit, len(whole), source)
		case strings.Count(page, "<details>") != strings.Count(page, "</details>"):
			t.Fatalf("a block is left open:\n%s", source)
		case !strings.Contains(source, "\n\n**Needs attention**\n\n```diff\n- ConfigMap/gone "):
			t.Fatalf("the deletion is not the first row:\n%s", source)
		}
	}
}

func TestMarkdownCutsTheHugeDiffAndNotTheSmallOnes(t *testing.T) {
	d := &diff.Result{Sections: []diff.Section{{Changes: []diff.Change{changeOf(diff.Created, "huge", 10000),
		changeOf(diff.Changed, "small", 5)}}}}
	source, _ := asHTML(t, d, 65536)
	cut := fmt.Sprintf("… lines cut: %d\n", 10000-strings.Count(source, "+a line of huge"))
	if strings.Count(source, "+a line of small") != 5 || !strings.Contains(source, cut) ||
		!strings.Contains(source, "(diffs cut short: 1)") || len(source) < 65000 {
		t.Errorf("%d bytes, ending:\n%s", len(source), source[len(source)-600:])
	}
}
