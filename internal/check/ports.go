package check

import (
	"cmp"
	"fmt"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/manifest"
	"kmt/internal/provenance"
)

// lostPorts finds ports that a merge dropped or left unpatched.
// kustomize merges by number and protocol, but does not know that TCP is the default.
func lostPorts(o *checkedObject) {
	for _, m := range o.Merges() {
		if m.Name() != "ports" {
			continue
		}
		for i, written := range m.Versions {
			for _, port := range written.Items {
				if problem := outcomeOf(m, port, i == len(m.Versions)-1); problem != "" {
					o.add(finding(m.Patch().Pos, m.Path, "%s; write the protocol of every port, in the base and in the patch",
						problem))
				}
			}
		}
	}
}

func outcomeOf(m provenance.Merge, port *yaml.Node, inPatch bool) string {
	key := "port"
	if manifest.Scalar(port, key) == "" {
		key = "containerPort"
	}
	number, protocol, name := manifest.Scalar(port, key), cmp.Or(manifest.Scalar(port, "protocol"), "TCP"),
		manifest.Scalar(port, "name")
	namesakes := slices.DeleteFunc(slices.Clone(m.Built), func(built any) bool {
		return fmt.Sprint(manifest.Get[any](built, key)) != number
	})
	i := slices.IndexFunc(namesakes, func(built any) bool {
		return cmp.Or(manifest.Get[string](built, "protocol"), "TCP") == protocol
	})
	switch {
	case len(namesakes) == 0: // the whole list was replaced, which other rules look into
	case i < 0 && (inPatch || name == "" || manifest.Get[string](namesakes[0], "name") != name):
		return fmt.Sprintf("port %s/%s was lost in the merge", number, protocol)
	// only one says TCP
	case i >= 0 && inPatch && manifest.Scalar(port, "protocol") != manifest.Get[string](namesakes[i], "protocol"):
		for j := 0; j < len(port.Content); j += 2 {
			field, value := port.Content[j].Value, port.Content[j+1]
			if built := manifest.Get[any](namesakes[i], field); field != "protocol" && field != "<<" && value.Tag != "!!null" &&
				(built == nil || !isWrittenAs(built, value)) {
				return fmt.Sprintf("the patch to port %s was ignored", number)
			}
		}
	}
	return ""
}

// isWrittenAs compares only scalars.
func isWrittenAs(built any, node *yaml.Node) bool {
	var written any
	return node.Kind != yaml.ScalarNode || node.Value == fmt.Sprint(built) ||
		node.Decode(&written) == nil && fmt.Sprint(written) == fmt.Sprint(built)
}
