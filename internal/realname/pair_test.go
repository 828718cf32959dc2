package realname

import (
	"fmt"
	"testing"

	"kmt/internal/manifest"
)

// generation returns a generated ConfigMap. One of a higher version was created later.
func generation(version int) *manifest.Object {
	fields := manifest.Fields{"kind": "ConfigMap", "data": manifest.Fields{"version": fmt.Sprint(version)}}
	fields["metadata"] = manifest.Fields{
		"name": "conf-" + hash(fields), "creationTimestamp": fmt.Sprintf("2030-01-0%dT00:00:00Z", version),
	}
	fields["apiVersion"] = "v1"
	return manifest.New(fields)
}

func user(t *testing.T, name string, version int) *manifest.Object {
	t.Helper()
	docs, err := manifest.Parse("test", fmt.Appendf(nil,
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {template: {spec: {volumes: [{configMap: "+
			"{name: %s}}]}}}}",
		name, generation(version).GetName()))
	if err != nil {
		t.Fatal(err)
	}
	return manifest.Objects(docs)[0]
}

func TestPairChoosesTheGenerationInUse(t *testing.T) {
	type users map[string]int // the version that each live Deployment names; a and b are in the input
	for name, test := range map[string]struct {
		desired  int
		live     users
		strategy Strategy
		want     int
		guess    bool
	}{
		"the newest is in use":     {desired: 4, live: users{"a": 3}, want: 3},
		"after a rollback":         {desired: 4, live: users{"a": 1}, want: 1},
		"rolling back":             {desired: 1, live: users{"a": 3}, want: 3},
		"unchanged":                {desired: 2, live: users{"a": 2, "other": 3}, want: 2},
		"one user has yet to move": {desired: 2, live: users{"a": 2, "b": 1}, want: 1},
		"users disagree":           {desired: 4, live: users{"a": 1, "b": 2}, want: 2, guess: true},
		"only a stranger uses one": {desired: 4, live: users{"other": 2}, want: 2},
		"no user, same name":       {desired: 2, want: 2},
		"no user":                  {desired: 4, want: 3, guess: true},
		"latest":                   {desired: 4, live: users{"a": 1}, strategy: Latest, want: 3},
	} {
		old := []*manifest.Object{generation(2), generation(3), generation(1)}
		for name, version := range test.live {
			old = append(old, user(t, name, version))
		}
		desired := []*manifest.Object{generation(test.desired), user(t, "a", test.desired), user(t, "b", test.desired)}
		got := Pair(desired, old, test.strategy, nil)[desired[0].ID()]
		if got.Old == nil || got.Old.ID() != generation(test.want).ID() || got.Guess != test.guess {
			t.Errorf("%s: got %+v, want version %d", name, got, test.want)
		}
	}
}

func TestAnOldGenerationInUseBeatsAnyNumberOfNewerOnes(t *testing.T) {
	old := []*manifest.Object{user(t, "a", 1), user(t, "other", 2)}
	for version := 1; version < 9; version++ {
		old = append(old, generation(version))
	}
	desired := generation(9)
	for want, input := range map[int][]*manifest.Object{1: {desired, user(t, "a", 9)}, 2: {desired}} {
		if got := Pair(input, old, InUse, nil)[desired.ID()]; got.Old == nil || got.Old.ID() != generation(want).ID() {
			t.Errorf("got %+v, want version %d", got, want)
		}
	}
}

func TestANameMustBeTheHashOfTheContent(t *testing.T) {
	o := generation(1)
	if stem, generated := Generated(o); stem != "conf" || !generated {
		t.Errorf("%s is not taken as generated", o.GetName())
	}
	o.SetName(generation(2).GetName())
	if _, generated := Generated(o); generated {
		t.Errorf("%s is taken as generated", o.GetName())
	}
}
