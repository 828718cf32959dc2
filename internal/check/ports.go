package check

import (
	"cmp"
	"fmt"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"kmt/internal/manifest"
)

// lostPorts finds ports that a merge dropped or left unpatched. kustomize goes by number and protocol, but does not know that TCP is the default.
func (s *subject) lostPorts() {
	for _, m := range s.merges() {
		if m.name() != "ports" {
			continue
		}
		for i, written := range m.versions {
			for _, port := range written.items {
				if problem := m.fateOf(port, i == len(m.versions)-1); problem != "" {
					s.reportAt(m.patch().pos, PortLost, m.path, "%s; write the protocol of every port, in the base and in the patch", problem)
				}
			}
		}
	}
}

func (m merge) fateOf(port *yaml.Node, inPatch bool) string {
	key := "port"
	if scalar(port, key) == "" {
		key = "containerPort"
	}
	number, protocol, name := scalar(port, key), cmp.Or(scalar(port, "protocol"), "TCP"), scalar(port, "name")
	namesakes := slices.DeleteFunc(slices.Clone(m.built), func(built any) bool { return fmt.Sprint(manifest.Get[any](built, key)) != number })
	i := slices.IndexFunc(namesakes, func(built any) bool { return cmp.Or(manifest.Get[string](built, "protocol"), "TCP") == protocol })
	switch {
	case len(namesakes) == 0: // the whole list was replaced, which other rules look into
	case i < 0 && (inPatch || name == "" || manifest.Get[string](namesakes[0], "name") != name):
		return fmt.Sprintf("port %s/%s was lost in the merge", number, protocol)
	case i >= 0 && inPatch && scalar(port, "protocol") != manifest.Get[string](namesakes[i], "protocol"): // only one says TCP
		for j := 0; j < len(port.Content); j += 2 {
			field, value := port.Content[j].Value, port.Content[j+1]
			if built := manifest.Get[any](namesakes[i], field); field != "protocol" && field != "<<" && value.Tag != "!!null" && (built == nil || !agrees(value, built)) {
				return fmt.Sprintf("the patch to port %s was ignored", number)
			}
		}
	}
	return ""
}
