package withschema

import (
	"bytes"
	"path/filepath"
	"slices"

	"kmt/internal/diag"
	"kmt/internal/kustfile"
	"kmt/internal/kustomize"
	"kmt/internal/manifest"
	"kmt/internal/schema"
)

// namingSchemas returns the kustomizations of a stock build that name a schema. kustomize uses only the first one's.
func (c listCheck) namingSchemas() []*kustfile.File {
	return slices.DeleteFunc(c.Inputs.Kustomizations(), func(k *kustfile.File) bool {
		return c.set != nil || k.OpenAPI["path"] == ""
	})
}

// ignoredComponents warns of each generated Component whose schema gave way to another.
func (c listCheck) ignoredComponents() (warnings []diag.Diagnostic) {
	naming := c.namingSchemas()
	if len(naming) < 2 {
		return nil
	}
	files := c.Inputs.Index()
	schemaOf := func(k *kustfile.File) []byte {
		_, data := files.Reader(k)(k.OpenAPI["path"])
		return data
	}
	for _, k := range naming {
		if schema.GeneratedFormat(files[k.Path].Data) > 0 && !bytes.Equal(schemaOf(k), schemaOf(naming[0])) {
			warnings = append(warnings, naming[0].Pos(manifest.Keys("openapi")).Warningf(diag.Schema,
				"kustomize uses only this schema, and ignores the one in %s; merge them into one Component", filepath.Dir(k.Name)))
		}
	}
	return warnings
}

// schemaAfter returns the kustomization that gives kustomize its schema, if k's patches ran before it was read.
func (c listCheck) schemaAfter(k *kustfile.File) *kustfile.File {
	naming, all := c.namingSchemas(), c.Inputs.Kustomizations()
	if len(naming) == 0 || slices.Index(all, k) >= slices.Index(all, naming[0]) {
		return nil
	}
	leadsToIt := func(include *kustomize.Include) bool {
		return include.Role.MayBeKustomization() && (include.IsRemote() || include.Path == naming[0].Dir())
	}
	if slices.ContainsFunc(c.Inputs.Below(k, nil), leadsToIt) {
		return nil
	}
	return naming[0]
}
