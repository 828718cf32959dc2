package argocd

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
	kustomizeedit "sigs.k8s.io/kustomize/kustomize/v5/commands/edit"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"kmt/internal/argocd/api"
	"kmt/internal/kustfile"
	"kmt/internal/manifest"
)

func option(keys ...string) manifest.Path { return manifest.Keys("kustomize").Key(keys...) }

// edit changes a kustomization in place, as the repo server does. So a namespace or a prefix replaces the file's own.
// It returns the option that Argo CD would fail on, if there is one.
func edit(root *kustfile.File, k *api.Kustomize, components []component) (failed manifest.Path, _ error) {
	item := func(list string, i int) manifest.Path { return manifest.Keys(list).Item(i, nil) }
	for field, pair := range map[string]struct {
		own   *string
		value string
	}{
		"namePrefix": {&root.NamePrefix, k.NamePrefix}, "nameSuffix": {&root.NameSuffix, k.NameSuffix},
		"namespace": {&root.Namespace, k.Namespace},
	} {
		if pair.value != "" {
			*pair.own = pair.value
			root.Edits.Add(manifest.Keys(field), option(field))
		}
	}
	for i, patch := range k.Patches {
		root.Edits.Add(item("patches", len(root.Patches)), option("patches").Item(i, nil))
		added := types.Patch{Path: patch.Path, Patch: patch.Patch, Target: patch.Target}
		if patch.Options != nil {
			added.Options = &types.PatchArgs{
				AllowNameChange: patch.Options["allowNameChange"], AllowKindChange: patch.Options["allowKindChange"],
			}
		}
		root.Patches = append(root.Patches, added)
	}
	for _, c := range components {
		if !slices.Contains(root.Components, c.Name) {
			root.Edits.Add(item("components", len(root.Components)), option("components").Item(c.Index, nil))
			root.Components = append(root.Components, c.Name)
		}
	}
	for _, step := range []func(*kustfile.File, *api.Kustomize) (manifest.Path, error){
		setImages, setReplicas, addLabels, addAnnotations,
	} {
		if field, err := step(root, k); err != nil {
			return field, err
		}
	}
	return nil, nil
}

// runEdit returns what kustomize edit makes of some fields.
func runEdit(k types.Kustomization, args ...string) (edited types.Kustomization, _ error) {
	files, name := filesys.MakeEmptyDirInMemory(), konfig.DefaultKustomizationFileName()
	k.FixKustomization()
	text, _ := yaml.Marshal(k) // it was decoded from YAML
	if err := files.WriteFile(name, text); err != nil {
		return edited, err
	}
	deps := provider.NewDefaultDepProvider()
	cmd := kustomizeedit.NewCmdEdit(files, deps.GetFieldValidator(), deps.GetResourceFactory(), io.Discard)
	cmd.SetArgs(args)
	cmd.SetOut(io.Discard)
	cmd.SetErr(io.Discard)
	cmd.SilenceUsage = true
	if err := cmd.Execute(); err != nil {
		return edited, fmt.Errorf("kustomize edit fails: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	text, _ = files.ReadFile(name) // it has just been written
	err := edited.Unmarshal(text)
	return edited, err
}

// place records where each item of a list comes from, once an edit has sorted it by name.
func place(root *kustfile.File, list string, names, own, given []string) {
	for i, name := range names {
		item := manifest.Keys(list).Item(i, nil)
		if from := lastIndex(given, name); from >= 0 {
			root.Edits.Add(item, option(list).Item(from, nil))
		} else {
			root.Edits.Move(item, manifest.Keys(list).Item(lastIndex(own, name), nil))
		}
	}
}

func lastIndex(names []string, name string) int {
	for i, other := range slices.Backward(names) {
		if other == name {
			return i
		}
	}
	return -1
}

func namesOf[T any](items []T, name func(T) string) (names []string) {
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}

//nolint:staticcheck // kustomize edit folds the deprecated field into its successor
func setImages(root *kustfile.File, k *api.Kustomize) (manifest.Path, error) {
	if len(k.Images) == 0 {
		return nil, nil
	}
	own, name := slices.Concat(root.Images, root.ImageTags), func(image types.Image) string { return image.Name }
	edited, err := runEdit(types.Kustomization{Images: own}, append([]string{"set", "image", "--"}, k.Images...)...)
	var given []string
	for i, image := range k.Images {
		if !strings.ContainsAny(image, "=:@") && err != nil {
			return option("images").Item(i, nil), fmt.Errorf("%s needs a tag, a digest, or = and a new name", image)
		}
		at := slices.IndexFunc(edited.Images, func(set types.Image) bool {
			rest, found := strings.CutPrefix(image, set.Name)
			return found && strings.IndexAny(rest, "=:@") == 0 && (rest[0] == '=' || !strings.ContainsAny(rest, "=/"))
		})
		given = append(given, "")
		if at >= 0 {
			given[i] = edited.Images[at].Name
		}
	}
	root.Images, root.ImageTags = edited.Images, nil
	place(root, "images", namesOf(edited.Images, name), namesOf(own, name), given)
	return option("images"), err
}

func setReplicas(root *kustfile.File, k *api.Kustomize) (manifest.Path, error) {
	if len(k.Replicas) == 0 {
		return nil, nil
	}
	args, own, name := []string{"set", "replicas", "--"}, root.Replicas, func(r types.Replica) string { return r.Name }
	for i, replica := range k.Replicas {
		if _, err := strconv.Atoi(replica.Count.String()); err != nil {
			return option("replicas").Item(i, nil).Key("count"), fmt.Errorf("%q is not a number", replica.Count.String())
		}
		args = append(args, replica.Name+"="+replica.Count.String())
	}
	edited, err := runEdit(types.Kustomization{Replicas: own}, args...)
	root.Replicas = edited.Replicas
	place(root, "replicas", namesOf(edited.Replicas, name), namesOf(own, name),
		namesOf(k.Replicas, func(r api.Replica) string { return r.Name }))
	return option("replicas"), err
}

// addPairs runs kustomize edit add for each pair in turn, so that a failure has its key.
func addPairs(
	k types.Kustomization, kind string, pairs map[string]string, flags map[string]bool,
) (_ types.Kustomization, key string, err error) {
	args := []string{"add", kind}
	for flag, isSet := range flags {
		args = append(args, flag+"="+strconv.FormatBool(isSet))
	}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		k, err = runEdit(k, append(slices.Clip(args), "--", key+":"+pairs[key])...)
		if err != nil && strings.Contains(err.Error(), "--force") {
			return k, key, fmt.Errorf("the kustomization has this %s too; set forceCommon%ss to replace it", kind,
				strings.ToUpper(kind[:1])+kind[1:])
		} else if err != nil {
			return k, key, err
		}
	}
	return k, "", nil
}

//nolint:staticcheck // it is the field that Argo CD sets
func addLabels(root *kustfile.File, k *api.Kustomize) (manifest.Path, error) {
	edited, key, err := addPairs(types.Kustomization{CommonLabels: root.CommonLabels, Labels: root.Labels}, "label",
		k.CommonLabels, map[string]bool{
			"--force": k.ForceCommonLabels, "--without-selector": k.LabelWithoutSelector,
			"--include-templates": k.LabelIncludeTemplates,
		})
	if err != nil {
		return option("commonLabels", key), err
	}
	root.CommonLabels, root.Labels = edited.CommonLabels, edited.Labels
	for key := range k.CommonLabels {
		field := manifest.Keys("commonLabels", key)
		for i, label := range root.Labels {
			if _, has := label.Pairs[key]; has && k.LabelWithoutSelector && !label.IncludeSelectors {
				field = manifest.Keys("labels").Item(i, nil).Key("pairs", key)
			}
		}
		root.Edits.Add(field, option("commonLabels", key))
	}
	return nil, nil
}

func addAnnotations(root *kustfile.File, k *api.Kustomize) (manifest.Path, error) {
	edited, key, err := addPairs(types.Kustomization{CommonAnnotations: root.CommonAnnotations}, "annotation",
		k.CommonAnnotations, map[string]bool{"--force": k.ForceCommonAnnotations})
	root.CommonAnnotations = edited.CommonAnnotations
	for key := range k.CommonAnnotations {
		root.Edits.Add(manifest.Keys("commonAnnotations", key), option("commonAnnotations", key))
	}
	return option("commonAnnotations", key), err
}
