package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"

	"kmt/internal/diag"
	"kmt/internal/git"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize/codec"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/source"
)

// A localiser keeps krusty, which takes no client, from contacting any host. It fetches what each file names, and gives
// krusty the file with local names in the place of the URLs.
//
// A remote base becomes a file:// repository, so that krusty still applies its own rules for a clone.
type localiser struct {
	*view
	// files and bases have what each local name stands for.
	files map[string]download
	bases map[string]kustfile.Remote
	// owners has, for each file or directory that leads to the configuration of a plugin, the kustomization that has
	// the plugin. cloneOwner stands in for it in a clone, whose directory is not known ahead.
	owners     map[string]*kustfile.File
	cloneOwner *kustfile.File
}

type download struct {
	url  string
	data []byte
}

// downloadsDir seems to be beside every kustomization.
const downloadsDir = ".kmt-download-"

func newLocaliser(v *view) *localiser {
	return &localiser{
		view: v, files: map[string]download{}, bases: map[string]kustfile.Remote{}, owners: map[string]*kustfile.File{},
	}
}

// downloadAt takes a path from any directory. The localiser may be nil.
func (l *localiser) downloadAt(name string) (d download, found bool) {
	if start := strings.LastIndex(name, downloadsDir); l != nil && start >= 0 {
		d, found = l.files[filepath.ToSlash(name[start:])]
	}
	return d, found
}

// serve keeps the URL's last part, which a generator takes for the key.
func (l *localiser) serve(url string, data []byte) (name string) {
	name = path.Join(fmt.Sprint(downloadsDir, len(l.files)), path.Base("/"+path.Clean("/"+url)))
	l.files[name] = download{url, data}
	return name
}

// base returns a local URL for a remote base, or any other target as it is.
func (l *localiser) base(target string) (string, error) {
	r, isRepository := kustfile.ParseRemote(target)
	if !isRepository {
		return target, nil
	}
	checkout, err := l.opts.Fetcher.Git(l.ctx, repositoryOf(r))
	if err != nil {
		return "", err
	}
	url, err := l.opts.Fetcher.LocalURL(l.ctx, checkout)
	l.bases[url] = r
	url += "//" + r.Path
	if strings.Contains(target, "?") { // kustomize finds cycles by the starts of URLs
		url += "?ref=" + git.SnapshotBranch
	}
	if strings.HasPrefix(strings.ToLower(target), "git::") { // for its warning
		url = "git::" + url
	}
	return url, err
}

// entry returns the local name for one. owner is set if it leads to the configuration of a plugin.
func (l *localiser) entry(file *kustfile.File, e kustfile.Entry, owner *kustfile.File) (string, error) {
	isFile := e.Role != kustfile.Component && kustfile.IsHTTP(e.Target)
	_, isBase := kustfile.ParseRemote(e.Target)
	isBase = isBase && e.Role.MayBeKustomization()
	switch dir, name, err := l.FileSystem.CleanedAbs(file.Join(e.Target)); {
	case isFile || isBase && (err != nil || name == "" || !e.TriesFileFirst()):
	case isBase: // kustomize reads a local file first, but clones the URL that its name reads as if it does not parse
		l.owners[dir.Join(name)] = cmp.Or(owner, l.owners[dir.Join(name)])
		return "./" + e.Target, nil
	default:
		l.owners[dir.Join(name)] = cmp.Or(owner, l.owners[dir.Join(name)])
		return e.Target, nil
	}
	var fileErr error
	if isFile {
		var data []byte
		data, fileErr = l.Download(e.Target)
		if fileErr == nil && owner != nil {
			data, fileErr = l.configuration(data, owner)
		}
		if fileErr == nil && isBase {
			_, err := codec.Read(data)
			isBase = err != nil && !looksLikeFile(e.Target) // it may be the repository's web page
		}
		switch {
		case fileErr == nil && !isBase:
			return l.serve(e.Target, data), nil
		case !isBase || source.IsRefusal(fileErr) && !l.opts.Fetcher.Offline:
			return "", fileErr
		}
	}
	l.cloneOwner = cmp.Or(owner, l.cloneOwner)
	local, err := l.base(e.Target)
	if err != nil && fileErr != nil && looksLikeFile(e.Target) && !errors.Is(fileErr, errIsRepository) {
		return "", fileErr
	}
	return local, err
}

// looksLikeFile reports whether a URL that could be a repository's is meant for a file.
func looksLikeFile(url string) bool {
	location, _, _ := strings.Cut(url, "?")
	return manifest.HasExtension(location)
}

func (l *localiser) ownerOf(path string) *kustfile.File {
	if owner := l.owners[path]; owner != nil || !source.IsInCheckout(path) {
		return owner
	}
	return l.cloneOwner
}

// rewrite returns what krusty is to see of a file. file is nil unless that is a kustomization. The localiser may
// be nil too.
func (l *localiser) rewrite(in Input, file *kustfile.File, data []byte) ([]byte, error) {
	if l == nil {
		return data, nil
	} else if file != nil {
		return l.kustomization(file, data)
	}
	dir, name, _ := l.FileSystem.CleanedAbs(in.Path) // it has just been read
	if owner := l.ownerOf(dir.Join(name)); owner != nil {
		data, err := l.configuration(data, owner)
		if err != nil {
			return nil, diag.Of(err).At(diag.Position{File: in.Name})
		}
		return data, nil
	}
	return data, nil
}

func (l *localiser) kustomization(file *kustfile.File, data []byte) ([]byte, error) {
	above, changes := l.ownerOf(file.Dir()), map[*kustfile.Entry]string{}
	if above != nil && l.opts.Fetcher.IsRestricted() && !l.opts.Plugins && file.ComputesValues() {
		return nil, refusalAt(file.Pos(nil), "this may compute a URL for a plugin, which kmt cannot check in a build by "+
			"krusty; pass --allow-remote if you trust this change, and leave out --offline")
	}
	for _, e := range slices.Concat(file.Entries(), file.ChartEntries()) {
		owner, local, err := above, e.Text, error(nil)
		if e.Role == kustfile.Plugin {
			owner = file
		} else if !e.Role.MayBeKustomization() {
			owner = nil
		}
		if e.Target != "" {
			local, err = l.entry(file, e, owner)
		}
		if err == nil && e.Role == kustfile.Plugin && local == e.Text+e.Target { // any that parses is taken for inline
			var text []byte
			text, err = l.configuration([]byte(local), file)
			local = string(text)
		}
		if err != nil {
			return nil, failureAt(file, e.Field, err)
		} else if local != e.Text+e.Target {
			changes[&e] = local
		}
	}
	for i, chart := range file.Charts() {
		if err := l.PullChart(file.Dir(), chart); err != nil {
			return nil, failureAt(file, file.ChartField(i), err)
		}
	}
	if len(changes) == 0 {
		return data, nil
	}
	return withEntries(file, changes)
}

func refusalAt(pos diag.Position, message string) error {
	return diag.Diagnostic{Pos: pos, Severity: diag.Error, Code: diag.HostRefused, Message: message}
}

func failureAt(file *kustfile.File, field manifest.Path, err error) error {
	d := diag.Of(err)
	if d.Pos.File == "" {
		d.Pos = file.Pos(field)
	}
	if strings.HasPrefix(d.Message, "cannot fetch") {
		d.Message = field[0].Key + ": " + d.Message
	}
	return d
}

// withEntries returns a kustomization in which some entries have other texts.
func withEntries(file *kustfile.File, changes map[*kustfile.Entry]string) ([]byte, error) {
	data, err := file.JSON()
	var document any
	if err == nil {
		err = json.Unmarshal(data, &document)
	}
	for e, local := range changes {
		at := e.Field
		if value, _ := at.Lookup(document); manifest.Get[manifest.Fields](value) != nil {
			at = at.Key("path")
		}
		value, steps := at.Lookup(document)
		if steps < len(at) { // krusty must never see the URL
			return nil, cmp.Or(err, file.Pos(e.Field).Errorf("kmt cannot fetch a URL that is written here"))
		}
		key := strings.TrimSuffix(manifest.Get[string](value), e.Text+e.Target) // a generator's file may have one
		at.Replace(document, key+local)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(document)
}

// configuration localises those of builtin plugins.
func (l *localiser) configuration(data []byte, owner *kustfile.File) ([]byte, error) {
	remote := func(text string) (entries []kustfile.Entry) {
		for _, config := range kustfile.ReadPlugins("", []byte(text)) {
			for i := 0; config.Builtin && i < len(config.Entries); i++ {
				if kustfile.IsHTTP(config.Entries[i].Target) {
					entries = append(entries, config.Entries[i])
				}
			}
		}
		return entries
	}
	for _, config := range kustfile.ReadPlugins("", data) {
		if config.Chart != nil {
			if err := l.PullChart(owner.Dir(), *config.Chart); err != nil {
				return nil, err
			}
		}
	}
	entries := remote(string(data))
	if entries == nil {
		return data, nil
	}
	text := manifest.Whole("", data).Text
	slices.SortFunc(entries, func(a, b kustfile.Entry) int { return len(b.Target) - len(a.Target) })
	for _, e := range entries {
		if err := l.roles.add(e, owner); err != nil {
			return nil, err
		}
		content, err := l.Download(e.Target)
		if err != nil {
			return nil, err
		}
		text = strings.ReplaceAll(text, e.Target, l.serve(e.Target, content))
	}
	if remote(text) != nil {
		return nil, errors.New("write the URL of a plugin on one line, and with no escapes")
	}
	return []byte(text), nil
}

// restoreOrigins puts the URLs back in what buildMetadata has written.
func (l *localiser) restoreOrigins(resources resmap.ResMap) error {
	restore := func(origin *resource.Origin) {
		if r, isLocal := l.bases[origin.Repo]; isLocal {
			origin.Repo, origin.Ref = r.Repo, r.Ref
		}
		if d, isLocal := l.downloadAt(origin.Path); isLocal {
			origin.Path = origin.Path[:strings.LastIndex(origin.Path, downloadsDir)]
			*origin = *origin.Append(d.url)
		}
	}
	for i := 0; len(l.bases)+len(l.files) > 0 && i < resources.Size(); i++ {
		r := resources.GetByIndex(i)
		origin, _ := r.GetOrigin() // one that does not parse is not krusty's
		steps, _ := r.GetTransformations()
		var err error
		if origin != nil {
			restore(origin)
			err = r.SetOrigin(origin)
		}
		if steps != nil {
			err = errors.Join(err, r.ClearTransformations())
		}
		for _, step := range steps {
			restore(step)
			err = errors.Join(err, r.AddTransformation(step))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// restoreMessage puts the URLs back in an error of krusty's.
func (l *localiser) restoreMessage(err error) error {
	var pairs []string
	for url, r := range l.bases {
		pairs = append(pairs, url, mask.URLs(r.Repo), path.Clean(url), mask.URLs(r.Repo)) // krusty first takes it for a path
	}
	for name, d := range l.files {
		pairs = append(pairs, name, mask.URLs(d.url))
	}
	if pairs == nil {
		return err
	}
	return errors.New(strings.NewReplacer(append(pairs, "?ref="+git.SnapshotBranch, "")...).Replace(err.Error()))
}
