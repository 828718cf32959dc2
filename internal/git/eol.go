package git

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"kmt/internal/memo"
)

// LineEndings returns a function that gives a work-tree file the line endings that a commit would.
// Under core.autocrlf or a text attribute, a file can have CRLF on this disk and LF wherever it is deployed.
func (r Repo) LineEndings(ctx context.Context) func(path string, data []byte) ([]byte, error) {
	var byRepo memo.Map[string, map[string]bool]
	return func(path string, data []byte) ([]byte, error) {
		crlf := []byte("\r\n")
		if below, err := filepath.Rel(r.Top, path); err != nil || !filepath.IsLocal(below) || !bytes.Contains(data, crlf) {
			return data, nil
		}
		owner := Repo{Top: filepath.Dir(path), Offline: r.Offline}
		for owner.Top != r.Top && !exists(filepath.Join(owner.Top, ".git")) {
			owner.Top = filepath.Dir(owner.Top)
		}
		normalised, err := byRepo.Get(owner.Top, func() (map[string]bool, error) { return owner.normalised(ctx) })
		if normalised[path] {
			data = bytes.ReplaceAll(data, crlf, []byte("\n"))
		}
		return data, err
	}
}

// normalised returns the files whose CRLF git turns into LF, and does not put back for everyone.
func (r Repo) normalised(ctx context.Context) (map[string]bool, error) {
	setting, _ := r.output(ctx, "config", "--type=bool-or-str", "core.autocrlf") // it fails if unset
	auto := setting == "true\n" || setting == "input\n"
	listing, err := r.output(ctx, "ls-files", "--eol", "-z", "--cached", "--others", "--exclude-standard")
	files := map[string]bool{}
	for record := range strings.SplitSeq(listing, "\x00") {
		// i/INDEX w/WORKTREE attr/ATTRIBUTES, a tab, then the path
		head, path, _ := strings.Cut(record, "\t")
		endings, attributes, _ := strings.Cut(head, "attr/")
		index, _, _ := strings.Cut(endings, " ")
		switch strings.TrimSuffix(strings.TrimSpace(attributes), " eol=lf") {
		case "text":
			files[r.abs(path)] = true
		case "":
			if !auto {
				continue
			}
			fallthrough
		case "text=auto": // git leaves alone a binary file, and one that was committed with CRLF
			files[r.abs(path)] = (index == "i/lf" || index == "i/none" || index == "i/") && !strings.Contains(endings, "w/-text")
		}
	}
	return files, err
}
