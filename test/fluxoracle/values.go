package main

import (
	"context"
	"fmt"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
)

type helmRelease struct {
	Metadata struct{ Namespace string }
	Spec     struct {
		Values     map[string]any
		ValuesFrom []meta.ValuesReference
	}
}

// mergeValues returns those under the key v, in Go's syntax, which tells an integer from a float as a template can.
func mergeValues(j job) (string, error) {
	r := j.HelmRelease
	values, err := chartutil.ChartValuesFromReferences(context.Background(), logr.Discard(), reader{cluster: j.Cluster},
		r.Metadata.Namespace, r.Spec.Values, r.Spec.ValuesFrom...)
	return fmt.Sprintf("%#v", values["v"]), err
}
