package predict

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"kmt/internal/diag"
	"kmt/internal/diff"
	"kmt/internal/flux"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// MethodFlags override what is detected. ServerSide is nil if the flag was not given.
type MethodFlags struct {
	ServerSide *bool
	Manager    string
	Force      bool
}

// override reads the flags as a kubectl command line, except that naming the detected manager keeps its mode.
func (f MethodFlags) override(detected diff.Method) diff.Method {
	method := detected
	switch {
	case f.ServerSide != nil && *f.ServerSide:
		method = methodOf(cmp.Or(f.Manager, kubectlServerSide), true)
	case f.ServerSide != nil, f.Manager != "" && f.Manager != detected.Manager:
		method = methodOf(cmp.Or(f.Manager, kubectlClientSide), false)
	}
	method.Force = method.ServerSide && (method.Force || f.Force)
	return method
}

// liveOrPrevious returns the live object that shows how this one gets applied, or nil.
func (it *item) liveOrPrevious() *manifest.Object { return cmp.Or(it.Live, it.Match.Old) }

// A choice is who applies an object, and how.
type choice struct {
	key    ownerKey
	method diff.Method
}

// chooseMethods gives each item its owner and its method.
func (p *predictor) chooseMethods(ctx context.Context) {
	byInput := map[*Input][]*item{}
	for _, it := range p.items {
		byInput[it.input] = append(byInput[it.input], it)
	}
	// Apps come first, so that none is taken for one that only the cluster has.
	owners := map[*Input]*owner{}
	each(ctx, p, p.inputs, func(input *Input) {
		if a := input.App; a != nil && a.IsDefined() {
			o := p.ownerOf(ctx, keyOfApp(a.Kind, a.ID), input)
			p.mu.Lock()
			defer p.mu.Unlock()
			owners[input] = o
		}
	})
	each(ctx, p, p.pending(), func(it *item) {
		var rival claim
		it.claim, rival = detect(it.liveOrPrevious(), it.Desired)
		if rival != (claim{}) && owners[it.input] == nil {
			p.settleRivalry(ctx, it, rival)
		}
	})
	for _, input := range p.inputs {
		if o := owners[input]; o != nil {
			p.inCharge = append(p.inCharge, o)
			o.takeAll(byInput[input])
		} else {
			p.chooseByCluster(ctx, byInput[input])
		}
	}
}

// takeAll is for an app that was rendered. Its live objects show only what its definition does not say.
func (o *owner) takeAll(items []*item) {
	isOurs := func(it *item) bool { return it.claim.method.Tool == o.tool }
	counts := map[choice]int{}
	for _, it := range items {
		if isOurs(it) {
			counts[choice{method: it.claim.method}]++
		}
	}
	usual := cmp.Or(mostCommon(counts).method, defaultMethod(o.tool))
	for _, it := range items {
		it.owner, it.Method = o, usual
		if isOurs(it) {
			it.Method = it.claim.method
		}
	}
	o.items = append(o.items, items...)
}

func defaultMethod(tool diff.Tool) diff.Method {
	switch tool {
	case diff.Flux:
		return methodOf(fluxManager, true)
	case diff.ArgoCD:
		return methodOf(argoManager, false)
	case diff.Helm:
		return methodOf(helmControllerManager, true)
	}
	return methodOf(kubectlClientSide, false)
}

// chooseByCluster takes each object's method from its live counterpart. A new object goes the way that most others do.
func (p *predictor) chooseByCluster(ctx context.Context, items []*item) {
	choices, counts := make([]choice, len(items)), map[choice]int{}
	for i, it := range items {
		if m := it.claim.method; m.Manager != "" {
			choices[i] = choice{p.keyOfLive(ctx, m.Tool, it.liveOrPrevious()), m}
			counts[choices[i]]++
		}
	}
	usual := mostCommon(counts)
	for i := 0; usual.method.Manager == "" && i < len(items); i++ {
		if tool := toolNeededBy(items[i].Desired); tool != "" {
			usual = choice{ownerKey{tool: tool}, defaultMethod(tool)}
		}
	}
	usual.method = cmp.Or(usual.method, defaultMethod(""))
	for i, it := range items {
		c := cmp.Or(choices[i], usual)
		if c.key.name == "" && c.key.tool == usual.key.tool { // hooks and CRDs have no marks
			c.key = usual.key
		}
		it.Method = p.opts.Method.override(c.method)
		if tool := it.Method.Tool; tool != "" && tool != c.key.tool {
			c.key = ownerKey{tool: tool}
		}
		it.owner = p.ownerOf(ctx, c.key, nil)
		it.owner.items = append(it.owner.items, it)
		if !slices.Contains(p.inCharge, it.owner) {
			p.inCharge = append(p.inCharge, it.owner)
		}
		if choices[i] == (choice{}) && it.Live != nil && p.opts.Method.Manager == "" {
			it.noteGuess()
		}
	}
	p.noteMix(items)
}

// toolNeededBy returns the tool that alone could apply an object, or "".
func toolNeededBy(o *manifest.Object) diff.Tool {
	switch {
	case flux.IsEncrypted(o):
		return diff.Flux
	case o.GetName() == "" && o.Annotation(argoHook) != "":
		return diff.ArgoCD
	}
	return ""
}

// mostCommon returns the zero choice if there is none. A named owner goes before one of the same tool with no name.
func mostCommon(counts map[choice]int) (most choice) {
	if len(counts) == 0 {
		return most
	}
	byTool := map[diff.Tool]int{}
	for c, count := range counts {
		byTool[c.key.tool] += count
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(counts)), func(a, b choice) int {
		return cmp.Or(byTool[a.key.tool]-byTool[b.key.tool], min(len(a.key.name), 1)-min(len(b.key.name), 1),
			counts[a]-counts[b], cmp.Compare(a.method.Manager, b.method.Manager),
			cmp.Compare(a.method.String(), b.method.String()),
			cmp.Compare(a.key.name, b.key.name), cmp.Compare(a.key.namespace, b.key.namespace))
	})
}

// settleRivalry is for a tool's object that something else has applied since: as a hotfix, or to take it over.
func (p *predictor) settleRivalry(ctx context.Context, it *item, rival claim) {
	tool, live := it.claim.method.Tool, it.liveOrPrevious()
	o := p.ownerOf(ctx, p.keyOfLive(ctx, tool, live), nil)
	ids, hasInventory := o.recorded(ctx)
	switch {
	case o.isGone, hasInventory && !slices.Contains(ids, live.ID()):
		it.claim = rival
	case o.live != nil:
	case tool == diff.Flux && p.opts.Method == (MethodFlags{}):
		// Flux takes over kubectl's fields, so it removes all that kubectl would.
		it.Note(diff.Guessed, nil, "%s has applied it since Flux did; if that was no hotfix, pass %s", rival.method.Manager,
			flagsFor(rival.method))
	case p.opts.Method == (MethodFlags{}):
		it.Note(diff.Guessed, nil, "%s has applied it since %s did; if that was only a hotfix, pass %s",
			rival.method.Manager, tool, flagsFor(it.claim.method))
		it.claim = rival
	}
}

func flagsFor(m diff.Method) string {
	flags := "--server-side=false"
	if m.ServerSide {
		flags = "--server-side"
	}
	if m.Manager != kubectlClientSide && m.Manager != kubectlServerSide {
		flags += " --field-manager " + m.Manager
	}
	return flags
}

// noteGuess is for a live object with no sign of an apply. Whatever applies it, kmt cannot see what that removes.
func (it *item) noteGuess() {
	for _, entry := range ownerEntries(it.Live) {
		if entry.isApply() && entry.subresource == "" && entry.manager != it.Method.Manager {
			it.Note(diff.Guessed, nil, "kmt cannot tell how it is applied; if that is by %s, pass %s", entry.manager,
				flagsFor(methodOf(entry.manager, true)))
			return
		}
	}
	// A server-side apply of a name alone leaves no record.
	if it.Method.Tool == "" && (countFields(it.Desired.Object) > 0 || ownerEntries(it.Live) != nil) {
		it.Note(diff.Guessed, nil, "no apply has left its record there, so the method is a guess, and fields that the "+
			"manifest has dropped are not shown as removed")
	}
}

// noteMix warns if no one command applies the objects in the ways that are predicted.
func (p *predictor) noteMix(items []*item) {
	examples := map[string]string{}
	for _, it := range items {
		// Argo CD has options for each object, and leaves no mark on a CRD that it need not change.
		way := cmp.Or(string(it.Method.Tool), it.Method.String())
		if o := it.owner; o.tool == diff.Helm && o.kind == "" && o.name != "" { // an upgrade refuses another's objects
			way = "Helm's release " + o.name
		}
		if examples[way] == "" && it.Err == nil && !it.Desired.Is(kinds.CRD) && p.opts.Selects(it.Desired) {
			examples[way] = way + " for " + it.name()
		}
	}
	ways, advice := slices.Sorted(maps.Values(examples)), ""
	if slices.ContainsFunc(items, func(it *item) bool { return it.Method.Tool == "" }) {
		advice = ". To predict one, pass --server-side or --server-side=false"
	}
	if len(ways) > 1 {
		p.opts.Log.Add(diag.Position{}.Warningf("mixed-apply", "no one command applies in these ways: %s%s",
			strings.Join(ways, "; "), advice))
	}
}
