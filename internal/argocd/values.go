package argocd

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/helm"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
	"kmt/internal/mask"
	"kmt/internal/memo"
	"kmt/internal/repo"
)

// values are those of a Helm source, as far as kmt can have them.
type values struct {
	*part
	chart *helm.Chart
	all   helm.Values
	// unknown has a fingerprint of each file that kmt cannot read in full, by its name.
	unknown   map[string]string
	lacksKeys bool
	// layers are in the order of merging.
	layers []layer
}

// A layer is the values of one file or option. pos finds the line of one that it has.
type layer struct {
	values helm.Values
	pos    func(manifest.Path) diag.Position
}

// A valuesFile is one that has been read. name is for messages.
type valuesFile struct {
	name string
	data []byte
}

func helmOption(keys ...string) manifest.Path { return manifest.Keys("helm").Key(keys...) }

// valuesNames returns the paths of its values files and of its file parameters.
func (p *part) valuesNames() (names []string) {
	if p.Helm != nil {
		names = slices.Clone(p.Helm.ValueFiles)
		for _, parameter := range p.Helm.FileParameters {
			names = append(names, parameter.Path)
		}
	}
	return names
}

// refOf returns the source that a path starts with, as in $values/prod.yaml, or nil.
func refOf(refs []*part, name string) *part {
	first, _, _ := strings.Cut(name, "/")
	if i := slices.IndexFunc(refs, func(ref *part) bool { return ref.Ref != "" && "$"+ref.Ref == first }); i >= 0 {
		return refs[i]
	}
	return nil
}

// inlineValues returns valuesObject, which takes the place of values.
func (p *part) inlineValues() string {
	if p.Helm.ValuesObject != nil && p.Helm.ValuesObject.Raw != nil {
		return string(p.Helm.ValuesObject.Raw)
	}
	return p.Helm.Values
}

// readValues merges them as the repo server has helm do: files, then inline values, then parameters. It returns nil if
// the app has failed.
func (p *part) readValues(chart *helm.Chart) *values {
	v := &values{part: p, chart: chart, unknown: map[string]string{}}
	if p.Helm == nil || v.addFiles() && v.addInline() && v.addParameters() {
		return v
	}
	return nil
}

func (v *values) addFiles() bool {
	var files []valuesFile
	var found [][]valuesFile
	isNamed := map[string]bool{}
	for i, name := range v.Helm.ValueFiles {
		matches, err := v.read(name, true)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || !v.Helm.IgnoreMissingValueFiles) {
			return v.refuse(helmOption("valueFiles").Item(i, nil), name, err)
		}
		found = append(found, matches)
		if len(matches) == 1 && !isGlob(name) {
			isNamed[matches[0].name] = true
		}
	}
	// A file counts once, and where it is named rather than where a glob finds it.
	for i, matches := range found {
		for _, f := range matches {
			if !slices.ContainsFunc(files, func(other valuesFile) bool { return other.name == f.name }) &&
				(!isGlob(v.Helm.ValueFiles[i]) || !isNamed[f.name]) {
				files = append(files, f)
			}
		}
	}
	for _, f := range files {
		more, second, err := helm.ReadValuesFile(f.name, f.data)
		if err != nil {
			v.node.failWith(err)
			return false
		} else if second.File != "" {
			v.node.Warnings = append(v.node.Warnings, second.Warningf(diag.DroppedDocument,
				"an Argo CD with helm 3 drops the values from here on, and one with helm 4 does not; join the documents"))
		}
		v.add(f.name, more, func(at manifest.Path) diag.Position {
			chunk := manifest.Whole(f.name, f.data)
			node, _ := manifest.Follow(chunk.Node(), at)
			return chunk.PosOf(node)
		})
	}
	return true
}

func (v *values) add(name string, more helm.Values, pos func(manifest.Path) diag.Position) {
	more, ciphertexts := helm.WithoutCiphertext(more)
	if ciphertexts != nil {
		v.unknown[name], v.node.Placeholder = app.Fingerprint(ciphertexts), helm.Placeholder
	}
	v.all, v.layers = helm.Merge(v.all, more), append(v.layers, layer{more, pos})
}

func (v *values) addInline() bool {
	field := helmOption("values")
	if v.Helm.ValuesObject != nil {
		field = helmOption("valuesObject")
	}
	more, _, err := helm.ReadValuesFile("", []byte(v.inlineValues()))
	if d := diag.Of(err); err != nil {
		v.fail(field, "line %d: %s", d.Pos.Line, d.Message)
		return false
	}
	v.add(field.String(), more, func(at manifest.Path) diag.Position {
		return v.definition(slices.Concat(field, at)).Written()
	})
	return true
}

// bareComma matches one that Argo CD escapes.
var bareComma = memo.Regexp(`\\?,`)

// addParameters applies those of --set, then of --set-string, then of --set-file.
func (v *values) addParameters() bool {
	v.all = helm.Clone(v.all) // the layers keep their own
	set := func(field manifest.Path, s helm.Setting) (ok bool) {
		own := helm.Values{}
		err := cmp.Or(helm.Set(v.all, s), helm.Set(own, s))
		if err != nil {
			v.fail(field, "%s", err)
		}
		v.layers = append(v.layers, layer{own, func(manifest.Path) diag.Position { return v.definition(field).Written() }})
		return err == nil
	}
	for _, isString := range []bool{false, true} {
		for i, parameter := range v.Helm.Parameters {
			text := v.expand(parameter.Value)
			isSecret := v.node.vault.Redact(text) != text
			if !strings.HasPrefix(text, "{") || !strings.HasSuffix(text, "}") {
				text = bareComma().ReplaceAllString(text, `\,`)
			}
			if parameter.ForceString == isString && !set(helmOption("parameters").Item(i, nil),
				helm.Setting{Path: parameter.Name, Text: text, IsString: isString, IsSecret: isSecret && !mask.HasToken(text)}) {
				return false
			}
		}
	}
	for i, parameter := range v.Helm.FileParameters {
		field := helmOption("fileParameters").Item(i, nil)
		files, err := v.read(parameter.Path, false)
		if err != nil {
			return v.refuse(field, parameter.Path, err)
		}
		if len(files) > 0 && !set(field, helm.Setting{Path: parameter.Name, Text: string(files[0].data), IsLiteral: true}) {
			return false
		}
	}
	return true
}

func (v *values) refuse(field manifest.Path, name string, err error) (ok bool) {
	switch d := diag.Of(err); {
	case errors.Is(err, fs.ErrNotExist):
		v.failAs(app.MissingPath, field, name+" does not exist")
	case d.Pos.File != "":
		v.node.failWith(d)
	default:
		v.node.failWith(d.At(v.definition(field).Written()))
	}
	return false
}

func isGlob(name string) bool {
	return strings.ContainsAny(name, "*?[") && !strings.Contains(name, "://")
}

// read returns the file at a path or, with mayGlob, each that matches. It returns none if kmt cannot have it.
func (v *values) read(written string, mayGlob bool) (files []valuesFile, _ error) {
	n, r, dir, name := v.node, v.revision, v.dir, written
	if ref := refOf(v.part.chart.refs, written); ref != nil && ref.revision != nil {
		_, name, _ = strings.Cut(written, "/")
		r, name = ref.revision, "/"+name
	}
	name = v.expand(name)
	scheme, _ := url.Parse(name)
	switch {
	case n.isUnknown(name) || r != nil && r.tree == nil || scheme != nil && scheme.Scheme != "" && !kustfile.IsHTTP(name):
		v.unknown[mask.Message(written)], v.lacksKeys = app.Fingerprint(n.Spec, n.changesTo(v.leads)), true
		return nil, nil
	case kustfile.IsHTTP(name):
		data, err := n.fetcher().File(n.ctx, name)
		return []valuesFile{{mask.URLs(name), data}}, err
	case r == nil:
		return v.readPackaged(name)
	case path.IsAbs(name):
		dir = r.root
	}
	abs := filepath.Join(dir, name)
	if !repo.Within(r.root, abs) {
		return nil, errors.New(written + " is outside the repository")
	}
	names := []string{repo.Relative(r.root, abs)}
	if pattern := names[0]; mayGlob && isGlob(name) {
		names = slices.DeleteFunc(slices.Clone(n.index(r.tree, r.root).Files), func(name string) bool {
			return !doublestar.MatchUnvalidated(pattern, name)
		})
		// A directory's own files come before those below it.
		slices.SortStableFunc(names, func(a, b string) int {
			return slices.Compare(strings.Split(path.Dir(a), "/"), strings.Split(path.Dir(b), "/"))
		})
	}
	for _, name := range names {
		abs := filepath.Join(r.root, name)
		target, _ := r.tree.Follow(abs)
		if target.Err != nil || n.checkout.IsIgnored(r.tree, target.Path) {
			return nil, fs.ErrNotExist
		} else if err := r.confine(target, n.checkout.Show(abs)); err != nil {
			return nil, err
		}
		data, err := r.tree.ReadFound(target.Path, true)
		if err != nil {
			return nil, err
		}
		files = append(files, valuesFile{filepath.FromSlash(n.checkout.Show(target.Path)), data})
	}
	if files == nil {
		return nil, fs.ErrNotExist
	}
	return files, nil
}

func (v *values) readPackaged(name string) ([]valuesFile, error) {
	data, found := v.chart.File(name)
	if !found {
		return nil, fs.ErrNotExist
	}
	return []valuesFile{{path.Join(v.chart.Name, name), data}}, nil
}

// placeOf returns the line that sets a value, or none. It takes nil for both.
func (v *values) placeOf(at manifest.Path) (pos diag.Position) {
	for i := 0; v != nil && at != nil && i < len(v.layers); i++ {
		if _, steps := at.Lookup(v.layers[i].values); steps == len(at) {
			pos = cmp.Or(v.layers[i].pos(at), pos)
		}
	}
	return pos
}
