// Package schemas embeds what kmt knows of kinds that kustomize does not.
package schemas

import "embed"

// Kinds holds kinds/*.yaml: KindRules documents, a file to a project.
//
//go:embed kinds/*.yaml
var Kinds embed.FS

// Kubernetes lists the merge keys that Kubernetes has gained since kustomize's builtin schema was made.
//
//go:embed kubernetes.yaml
var Kubernetes []byte
