package argocd

import (
	"kmt/internal/app"
	"kmt/internal/argocd/api"
	"kmt/internal/manifest"
	"kmt/internal/validate"
)

// This file is for a diff with a cluster, where an app's definition need not be in any repository.

// DescribeApplication returns the policies of one. For nil, they are those of one that prunes by itself.
func DescribeApplication(definition *manifest.Object) *app.App {
	if definition == nil {
		policy := manifest.Fields{"syncPolicy": manifest.Fields{"automated": manifest.Fields{"prune": true}}}
		definition = manifest.New(manifest.Fields{"spec": policy})
	}
	n := liveNode(definition)
	n.spec, n.Omitted = &api.Spec{}, "its objects are not rendered"
	_ = validate.Decode(definition.Object["spec"], n.spec) // the server has accepted it
	return &app.App{Pruning: app.Pruning{Stale: n.stale, Cascade: n.cascade}, Hook: HookOf}
}

// DescribeSet returns the policies of an ApplicationSet. For nil, they are the defaults.
func DescribeSet(definition *manifest.Object) *app.App {
	if definition == nil {
		definition = manifest.New(nil)
	}
	var spec api.SetSpec
	_ = validate.Decode(definition.Object["spec"], &spec) // the server has accepted it
	return &app.App{Pruning: liveNode(definition).setPruning(&spec), Freeze: setFreeze(&spec)}
}

func liveNode(definition *manifest.Object) *node {
	return &node{App: &app.App{}, def: &object{Object: definition}, parent: &node{}}
}
