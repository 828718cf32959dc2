package predict

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diff"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// addWarnings warns where the result of an update is not what the manifest says.
func (it *item) addWarnings() {
	if it.Live == nil || it.After == nil {
		return
	}
	if it.Live.GetDeletionTimestamp() != nil {
		it.Note(diff.Warning, nil, "the live object is being deleted")
	}
	if it.Desired.Is(kinds.Secret) {
		it.noteKeptKeys()
	}
	if !it.Method.ServerSide {
		it.noteLostPorts()
	}
	if it.After != it.Live {
		it.noteOtherOwners()
	}
}

// noteOrder warns of an object that comes before a new one that it needs. Flux and Argo CD put them in order.
func (p *predictor) noteOrder(it *item, needed manifest.ID) {
	if p.byID[needed].place > it.place && it.Method.Tool() == "" {
		it.Note(diff.Warning, nil, "it comes before %s, so the first kubectl apply will refuse it; "+
			"pipe the input through kmt sort", needed)
	}
}

// noteKeptKeys finds keys that an apply removes from stringData, where the server never kept them.
func (it *item) noteKeptKeys() {
	var applied manifest.Fields
	_ = json.Unmarshal([]byte(it.Live.Annotation(manifest.LastApplied)), &applied) // absent after a server-side apply
	keys := slices.Collect(maps.Keys(manifest.Get[manifest.Fields](applied, "stringData")))
	for _, entry := range ownerEntries(it.Live) {
		for key := range manifest.Get[manifest.Fields](entry.fields, "f:stringData") {
			if entry.manager == it.Method.Manager {
				keys = append(keys, strings.TrimPrefix(key, "f:"))
			}
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		wanted := manifest.Get[any](it.Desired.Object, "stringData", key) != nil ||
			manifest.Get[any](it.Desired.Object, "data", key) != nil
		if !wanted && manifest.Get[any](it.After.Object, "data", key) != nil {
			it.Note(diff.Warning, manifest.Keys("data", key),
				"key %q is gone from stringData, but the apply leaves it in data; remove it with kubectl patch", key)
		}
	}
}

// noteLostPorts finds ports that a client-side apply takes for one, because it merges them by number alone.
func (it *item) noteLostPorts() {
	kept := portsOf(it.After)
	for _, wanted := range portsOf(it.Desired) {
		if !slices.ContainsFunc(kept, func(p port) bool {
			return p.name == wanted.name && p.list.String() == wanted.list.String()
		}) {
			it.Note(diff.Warning, wanted.list,
				"a client-side apply merges %s by number alone, and drops %s; apply with --server-side", wanted.list, wanted.name)
		}
	}
}

type port struct {
	list manifest.Path
	name string // as in 53/UDP
}

func portsOf(o *manifest.Object) []port {
	var ports []port
	collect := func(spec any, from manifest.Path, pattern, number string) {
		for at, fields := range manifest.Find[manifest.Fields](spec, from, pattern) {
			name := fmt.Sprintf("%v/%s", fields[number], cmp.Or(manifest.Get[string](fields, "protocol"), "TCP"))
			ports = append(ports, port{list: at[:len(at)-1], name: name})
		}
	}
	if o.Is(kinds.Service) {
		collect(o.Object, nil, "spec/ports", "port")
	}
	for _, pod := range kinds.PodSpecs(o) {
		collect(pod.Spec, pod.Path, "containers/ports", "containerPort")
		collect(pod.Spec, pod.Path, "initContainers/ports", "containerPort")
	}
	return ports
}
