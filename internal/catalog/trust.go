package catalog

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/repo"
)

// trustBase tells the guard of the hosts that the command line names, and the schemas that the base revision does.
func (c *Catalog) trustBase(queries []Query) {
	for _, location := range c.Locations {
		if location.origin != "" {
			c.Fetchers.Old.Trust(location.origin)
		}
	}
	if c.Review == nil || !slices.ContainsFunc(queries, func(q Query) bool { return q.Comment != Comment{} }) {
		return
	}
	for _, path := range c.Review.Search(commentWord).Files(c.Review.Old, commentWord) {
		data, _ := c.Review.Old.ReadFound(path, false) // one that cannot be read names nothing
		for _, comment := range Comments(path, data) {
			if address, _, _ := strings.Cut(comment.Schema, "#"); kustfile.IsHTTP(address) {
				c.Fetchers.Old.Trust(address)
			}
		}
	}
}

// trustReference tells the guard of a $ref that is not the work of the change. from may be nil.
func (c *Catalog) trustReference(from, address *url.URL) {
	switch {
	case c.Review == nil || from == nil:
	case from.Scheme != "file":
		if c.Fetchers.New.Trusts(from.String()) {
			c.Fetchers.Old.Trust(address.String())
		}
	default:
		file, _ := c.Review.New.Follow(pathOf(from))
		before, _ := c.Review.Old.ReadFound(file.Path, false) // a new file had no references
		if !c.Review.ChangedBelow(file.Path) || strings.Contains(manifest.Whole("", before).Text, address.String()) {
			c.Fetchers.Old.Trust(address.String())
		}
	}
}

// confine refuses an address to which a document may not lead. from is nil for what the command line names.
func (c *Catalog) confine(from, address *url.URL) error {
	place := diag.Position{File: nameOf(address)}
	switch {
	case kustfile.IsHTTP(address.String()):
		return nil
	case address.Scheme != "file" || address.Host != "" || address.Path == "":
		return place.Errorf("a schema must be a file, or an http or https URL")
	case from != nil && from.Scheme != "file":
		return place.Errorf("not read, because %s is a download, and may not refer to a file", nameOf(from))
	case c.Review == nil || !c.isInRepository(address) && (from == nil || !c.isInRepository(from)):
		return nil
	}
	file, _ := c.Review.New.Follow(pathOf(address))
	inGit := strings.Contains(strings.ToLower(filepath.ToSlash(strings.TrimPrefix(file.Path, c.Review.Top))), "/.git/")
	if !repo.Within(c.Review.Top, file.Path) || inGit {
		return place.Errorf("not read, because under --base the repository's files may lead only to its own")
	}
	return nil
}

// isInRepository reports whether a change could edit a file, or a link on the way to it.
func (c *Catalog) isInRepository(address *url.URL) bool {
	file, links := c.Review.New.Follow(pathOf(address))
	return slices.ContainsFunc(append(links, file.Path), func(path string) bool { return repo.Within(c.Review.Top, path) })
}
