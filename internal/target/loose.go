package target

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/manifest"
	"kmt/internal/parallel"
	"kmt/internal/provenance"
	"kmt/internal/repo"
)

// addUnread finds the changes that no target reads. If everything is wanted, plain manifests become targets.
func (s *Selection) addUnread(wants Wants) error {
	unread, err := s.Checkout.Unread(s.coverage)
	if err != nil {
		return err
	}
	hasApps := len(s.Groups) > 0
	pairs, err := parallel.Map(unread, func(u repo.Unread) (loose, error) {
		if wants != Everything || !u.IsLoose || s.Excludes(s.rules, u.Abs) {
			return loose{}, nil
		}
		return s.readLoose(u.Abs), nil
	})
	if err != nil {
		return err
	}
	var files []app.Pair
	var names []string
	for i, p := range pairs {
		skipped := unread[i].Skipped
		if p.Latest() != nil {
			files, names = append(files, p.Pair), append(names, p.Latest().Path)
			s.add(Pair{Old: ofApp(p.Old), New: ofApp(p.New)}, true)
			continue
		}
		if hasApps {
			skipped.Reason = strings.Replace(skipped.Reason, "no overlay", "no app or overlay", 1)
		}
		skipped.Reason += p.fault
		s.Unread = append(s.Unread, skipped)
	}
	if files != nil {
		s.Groups = append(s.Groups, files)
		s.Notes = append(s.Notes, diag.Notef("Rendered by no app or overlay, and so taken as if applied by hand: %s.",
			diag.Some(names, 5)))
	}
	return nil
}

// A loose is both sides of a file. It has neither if one is no manifest, and may then have words for that.
type loose struct {
	app.Pair
	fault string
}

func (s *Selection) readLoose(abs string) (l loose) {
	name := s.Show(abs)
	for _, side := range []struct {
		tree *repo.Tree
		app  **app.App
		when string
	}{{s.New, &l.New, "does"}, {s.Old, &l.Old, "did"}} {
		data, err := side.tree.Read(abs)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var docs []manifest.Document
		if err == nil {
			docs, err = manifest.Parse(filepath.FromSlash(name), data)
		}
		if err == nil {
			*side.app = fileApp(name, data, docs)
		} else if line := diag.Of(err).Pos.Line; line > 0 && manifest.LooksLikeManifest(data) {
			return loose{fault: fmt.Sprintf(", and line %d %s not parse", line, side.when)}
		} else {
			return loose{}
		}
	}
	if (l.Old == nil || l.Old.Objects == nil) && (l.New == nil || l.New.Objects == nil) {
		return loose{}
	}
	return l
}

func fileApp(name string, data []byte, docs []manifest.Document) *app.App {
	return &app.App{
		Cluster: &app.Cluster{}, Kind: app.File, Path: name, Objects: manifest.Objects(docs),
		Trace: func() *provenance.Trace {
			trace := &provenance.Trace{Files: map[string][]byte{}}
			trace.AddFile(filepath.FromSlash(name), data, docs)
			return trace
		},
	}
}
