package diagnose

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"kmt/internal/diag"
	"kmt/internal/kustomize"
)

// badGenerator explains the faults of a configMapGenerator or secretGenerator.
func (f *failure) badGenerator() error {
	k := f.current()
	if k == nil {
		return nil
	}
	for field, generator := range k.GeneratorEntries() {
		if f.says(`invalid literal source`) != nil {
			for i, literal := range generator.LiteralSources {
				if strings.Index(literal, "=") < 1 {
					return f.errorf(k.Pos(field.Key("literals").Item(i, nil)), "%s: a literal must be KEY=VALUE", field)
				}
			}
		}
		if f.says(`invalid utf8 bytes`) != nil {
			for _, env := range append(generator.EnvSources, generator.EnvSource) {
				if pos, found := firstNotUTF8(f.Inputs.Find(k.Resolve(env))); found {
					return f.errorf(pos, "not UTF-8 text; save the file as UTF-8")
				}
			}
		}
		if m := f.says(`configmap (\S+) illegally repeats the key`); m != nil && m[1] == generator.Name {
			return f.errorf(k.Pos(field), "%s: two of its literals, files or envs have the same key; remove one", field)
		}
		m := f.says(`Kind:"(ConfigMap|Secret)".*?Name:"(.*?)".* (does not exist|exists);`)
		if m == nil || m[2] != generator.Name || m[1] != generator.Kind {
			continue
		}
		if m[3] == "exists" {
			return f.errorf(k.Pos(field), "%s/%s is already defined; set behavior to merge or replace", m[1], m[2])
		}
		return f.errorf(k.Pos(field), "there is no %s/%s to %s; check its name and namespace, or remove behavior", m[1], m[2],
			generator.Behavior)
	}
	if m := f.says(`(?s)(literal sources|file sources:|env source files:) (.*)`); m != nil {
		for field, generator := range k.GeneratorEntries() {
			for list, sources := range map[string][]string{
				"literals": generator.LiteralSources, "files": generator.FileSources, "envs": generator.EnvSources,
			} {
				if list[0] == m[1][0] && len(sources) > 0 && strings.HasPrefix(m[2], fmt.Sprint(sources)) {
					return f.errorf(k.Pos(field.Key(list)), "%s: one of these cannot be read; literals are KEY=VALUE, "+
						"files are [KEY=]FILE, and envs are files of KEY=VALUE lines", field.Key(list))
				}
			}
		}
	}
	return nil
}

func firstNotUTF8(in kustomize.Input) (diag.Position, bool) {
	i := slices.IndexFunc(bytes.Split(in.Data, []byte("\n")), func(line []byte) bool { return !utf8.Valid(line) })
	return diag.Position{File: in.Name, Line: i + 1}, i >= 0
}
