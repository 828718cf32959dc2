package predict

import (
	"cmp"
	"slices"
	"strings"

	"kmt/internal/argocd/api"
	"kmt/internal/diff"
	"kmt/internal/flux"
	"kmt/internal/kinds"
	"kmt/internal/manifest"
)

// A claim is a sign in managedFields that something applies an object.
type claim struct {
	method diff.Method
	time   string
	// share counts the fields of the manifest that it owns.
	share int
}

// methodOf returns how a field manager applies. The controllers force conflicts.
func methodOf(manager string, serverSide bool) diff.Method {
	m := diff.Method{Manager: manager, ServerSide: serverSide}
	switch {
	case manager == fluxManager && serverSide:
		m.Tool = diff.Flux
	case manager == argoManager, manager == "argocd-application-controller":
		m.Tool = diff.ArgoCD
	case manager == "helm", manager == helmControllerManager:
		m.Tool = diff.Helm
	}
	m.Force = serverSide && m.Tool != "" && manager != "helm"
	return m
}

// detect tells how a live object is applied. It returns the zero claim if nothing shows that. rival is set if the
// applier is a tool, and something else has applied the manifest since. Either object may be nil.
func detect(live, desired *manifest.Object) (applier, rival claim) {
	if live == nil {
		return applier, rival
	}
	entries := slices.DeleteFunc(ownerEntries(live), func(entry ownerEntry) bool { return entry.subresource != "" })
	var wanted manifest.Fields
	if desired != nil {
		wanted = desired.Object
	}
	tool := toolClaim(live, entries, wanted)
	other := otherClaim(live, entries, wanted, tool)
	switch {
	case tool == claim{}:
		return other, rival
	case other == claim{} || 2*other.share < tool.share || other.share == 0:
	case 2*tool.share < other.share && flux.HasMark(live, "ssa", "merge"): // Flux adds to another's object
		return other, rival
	case other.time > tool.time, other.time == "" && other.method.ServerSide: // an apply that changes nothing has no time
		rival = other
	}
	return tool, rival
}

// toolClaim returns the newest claim of Flux, Argo CD or Helm that is not for a few fields only.
func toolClaim(live *manifest.Object, entries []ownerEntry, wanted manifest.Fields) claim {
	var claims []claim
	hasLastApplied := live.Annotation(manifest.LastApplied) != ""
	isHelms := live.Annotation(releaseName) != "" || live.Annotation(helmHook) != "" || live.Is(kinds.CRD)
	for _, entry := range entries {
		c := claim{methodOf(entry.manager, entry.isApply()), entry.time, countShared(entry.fields, wanted)}
		switch tool := c.method.Tool; {
		case tool == "" && entry.ownsAnnotation(releaseName) && !strings.HasPrefix(entry.manager, "kubectl"):
			c.method.Tool = diff.Helm // under the name of another program
		case tool == "", tool == diff.Helm && !isHelms:
			continue
		case entry.isApply():
		case tool == diff.Helm:
			// helm-controller corrects drift with a patch, however it applies.
			if slices.ContainsFunc(entries, func(e ownerEntry) bool { return e.isApply() && e.manager == entry.manager }) {
				continue
			}
		case entry.ownsAnnotation(manifest.LastApplied):
			c.share = max(c.share, countLastApplied(live, wanted))
		// Argo CD also writes to Applications that are not its to apply, and creates RBAC before it applies that.
		case !hasLastApplied &&
			(entry.fields["f:status"] == nil || entry.ownsAnnotation(api.TrackingID) || live.Is(kinds.CRD)):
			c.method.Replace = true
		default:
			continue
		}
		claims = append(claims, c)
	}
	var newest claim
	for _, c := range claims {
		isSmall := slices.ContainsFunc(claims, func(other claim) bool { return 2*c.share < other.share })
		if !isSmall && c.time >= newest.time {
			newest = c
		}
	}
	return newest
}

// otherClaim returns that of kubectl, or of any other program that applies server-side.
func otherClaim(live *manifest.Object, entries []ownerEntry, wanted manifest.Fields, tool claim) claim {
	var clientSide claim
	if live.Annotation(manifest.LastApplied) != "" {
		i := slices.IndexFunc(entries, ownerEntry.isClientSide)
		clientSide = claim{method: methodOf(kubectlClientSide, false), share: countLastApplied(live, wanted)}
		if i >= 0 {
			clientSide.time = entries[i].time
		}
		// kubectl create --save-config and kubectl edit write the annotation too.
		if i >= 0 && !strings.HasPrefix(entries[i].manager, "kubectl-") {
			clientSide.method = methodOf(entries[i].manager, false)
		}
		if clientSide.method.Tool != "" {
			clientSide = claim{}
		}
	}
	serverSide := mainApplier(entries, wanted)
	// A controller that sets a field or two of an object does not replace what applies it.
	isContested := clientSide.time != "" || tool != claim{}
	isWhole := serverSide.method.Manager == kubectlServerSide || 2*serverSide.share > countFields(wanted)
	if serverSide != (claim{}) && (serverSide.time > clientSide.time || clientSide.time == "") &&
		(isWhole || !isContested) {
		return serverSide
	}
	return clientSide
}

// mainApplier returns the server-side applier of the manifest that is no tool, or the zero claim. Controllers apply
// fields of objects that are not theirs, so one other than kubectl counts only if it owns much of what the manifest
// sets.
func mainApplier(entries []ownerEntry, wanted manifest.Fields) (main claim) {
	isCandidate := func(entry ownerEntry) bool { return entry.isApply() && methodOf(entry.manager, true).Tool == "" }
	if !slices.ContainsFunc(entries, isCandidate) {
		return main
	}
	shares := make([]int, len(entries))
	for i := range entries {
		shares[i] = countShared(entries[i].fields, wanted)
	}
	most := slices.Max(shares)
	largest := slices.MaxFunc(entries, func(a, b ownerEntry) int { return countKeys(a.fields) - countKeys(b.fields) })
	for i, entry := range entries {
		counts := entry.manager == kubectlServerSide || most > 0 && 2*shares[i] >= most ||
			most == 0 && entry.manager == largest.manager && main.method.Manager != kubectlServerSide
		if isCandidate(entry) && counts && cmp.Or(shares[i]-main.share, cmp.Compare(entry.time, main.time)) >= 0 {
			main = claim{methodOf(entry.manager, true), entry.time, shares[i]}
		}
	}
	return main
}

// countShared counts the owned fields that a manifest sets. A list counts as one.
func countShared(owned, desired manifest.Fields) int { return countCommon(owned, desired, "f:") }

// countLastApplied is countShared for a client-side apply, which owns only the fields that it has changed.
func countLastApplied(live *manifest.Object, desired manifest.Fields) int {
	if !slices.ContainsFunc(ownerEntries(live), func(e ownerEntry) bool { return !e.isClientSide() }) {
		return 0 // there is no other claim to weigh it against, and the annotation is slow to parse
	}
	return countCommon(lastApplied(live), desired, "")
}

// countFields counts as countShared would for the owner of a whole manifest.
func countFields(desired manifest.Fields) int { return countCommon(desired, desired, "") }

func countCommon(theirs, desired manifest.Fields, prefix string) int {
	var count func(theirs, desired manifest.Fields, unowned ...string) int
	count = func(theirs, desired manifest.Fields, unowned ...string) (sum int) {
		for key, value := range desired {
			child, isCommon := theirs[prefix+key]
			below := manifest.Get[manifest.Fields](child)
			switch fields, isMapping := value.(manifest.Fields); {
			case slices.Contains(unowned, key):
			case key == "metadata":
				sum += count(below, fields, "name", "namespace")
			case isMapping && len(below) > 0:
				sum += count(below, fields)
			case isCommon:
				sum++
			}
		}
		return sum
	}
	return count(theirs, desired, "apiVersion", "kind")
}

func countKeys(fields manifest.Fields) int {
	count := len(fields)
	for _, child := range fields {
		count += countKeys(manifest.Get[manifest.Fields](child))
	}
	return count
}
