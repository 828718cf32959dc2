package cli

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"kmt/internal/catalog"
	"kmt/internal/input"
	"kmt/internal/manifest"
)

// liveCRDs is the source that stands for a cluster.
const liveCRDs = "cluster"

// schemaSources are the flags that say what custom resources are checked against.
type schemaSources struct {
	crds, locations []string
	comments        bool
	kube            *kubeFlags

	// paths are the sources on disk. A .kmt.yaml adds only to these, so it never names a cluster.
	paths       []string
	fromCluster bool
}

func (f *schemaSources) add(cmd *cobra.Command, kube *kubeFlags) {
	flags := cmd.Flags()
	f.kube = kube
	flags.StringArrayVar(&f.crds, "crds", nil, "validate custom resources by the CRDs in `SOURCE`, "+
		"but build as stock kustomize does: a file, a directory or cluster (repeatable)")
	flags.StringArrayVar(&f.locations, "schema-location", nil, "validate kinds with no CRD by the JSON Schemas at "+
		"this path or URL, a `TEMPLATE` as for kubeconform (repeatable; the first match is used)")
	flags.BoolVar(&f.comments, "schema-comments", false,
		"validate objects with no CRD by the JSON Schema that their yaml-language-server comment names")
}

// parse checks the flags, and returns where the JSON Schemas are.
func (f *schemaSources) parse(streams Streams, kubeVersion string) (opts catalog.Options, err error) {
	connection := givenIn(f.kube.set)
	f.paths, f.fromCluster = f.crds, slices.Contains(f.crds, liveCRDs)
	switch _, err := os.Stat(liveCRDs); {
	case !f.fromCluster && connection != nil:
		return opts, usagef("%s needs --crds cluster", connection[0])
	case f.fromCluster && connection == nil && err == nil:
		f.fromCluster = false
		streams.say("--crds cluster reads ./cluster, since that exists. For a live cluster, add --context or --kubeconfig.")
	case f.fromCluster:
		f.paths = slices.DeleteFunc(slices.Clone(f.crds), func(path string) bool { return path == liveCRDs })
	}
	opts = catalog.Options{KubeVersion: kubeVersion, ReadsComments: f.comments}
	opts.Locations, err = catalog.ParseLocations(f.locations)
	if err != nil {
		return opts, usagef("--schema-location: %w", err)
	}
	return opts, nil
}

func (f *schemaSources) readCRDs(
	ctx context.Context, streams Streams, loader *input.Loader,
) (given, live []*manifest.Object, err error) {
	given, err = loader.CRDs(ctx, f.paths...)
	if err != nil || !f.fromCluster {
		return given, nil, err
	}
	connection, err := f.kube.connect(streams)
	if err != nil {
		return nil, nil, err
	}
	live, err = connection.Client.CRDs(ctx)
	return given, live, err
}
