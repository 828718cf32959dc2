package order

import (
	"fmt"
	"strconv"
	"strings"

	"kmt/internal/manifest"
)

const (
	dependsOnKey = "config.kubernetes.io/depends-on"
	syncWaveKey  = "argocd.argoproj.io/sync-wave"
)

// annotation reads an unquoted number as text, as kustomize does.
func annotation(object *manifest.Object, key string) string {
	value := manifest.Get[any](object.Object, "metadata", "annotations", key)
	if value == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(value))
}

func syncWave(object *manifest.Object) (int, error) {
	text := annotation(object, syncWaveKey)
	if text == "" {
		return 0, nil
	}
	wave, err := strconv.Atoi(text)
	if err != nil {
		return 0, object.Pos.Errorf("%s: %s is %q, not a whole number", object.ID(), syncWaveKey, text)
	}
	return wave, nil
}

func dependsOn(object *manifest.Object) ([]manifest.ID, error) {
	var targets []manifest.ID
	for entry := range strings.SplitSeq(annotation(object, dependsOnKey), ",") {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		target, ok := parseTarget(entry)
		if !ok {
			return nil, object.Pos.Errorf(
				"%s: %s: %q is neither GROUP/KIND/NAME nor GROUP/namespaces/NAMESPACE/KIND/NAME (the core group is empty)",
				object.ID(), dependsOnKey, entry)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func parseTarget(text string) (id manifest.ID, ok bool) {
	switch parts := strings.Split(text, "/"); {
	case len(parts) == 3:
		id = manifest.ID{Group: parts[0], Kind: parts[1], Name: parts[2]}
	case len(parts) == 5 && parts[1] == "namespaces" && parts[2] != "":
		id = manifest.ID{Group: parts[0], Namespace: parts[2], Kind: parts[3], Name: parts[4]}
	}
	return id, id.Kind != "" && id.Name != ""
}
