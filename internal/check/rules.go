package check

import (
	"kmt/internal/app"
	"kmt/internal/diag"
	"kmt/internal/validate"
)

// A rule finds one class of problem. To add one, write its function in a file of its own and give it a row in rules.
type rule struct {
	code     diag.Code
	severity diag.Severity
	summary  string
	// object runs for each object, once it is known which schema that has. input runs for each build or set of files.
	object func(*checkedObject)
	input  func(*checkedInput)
	// severalPerField is set if two messages about one field are two problems.
	// For other rules they are one problem, seen in two overlays.
	severalPerField bool
	// needsHistory skips the rule on a build that krusty did.
	needsHistory bool
}

// rules is in the order of the manual.
var rules = []rule{
	{code: validate.UnknownField, severity: diag.Error, object: serverWouldRefuse, input: appProblems,
		summary: "A field is not in the schema"},
	{code: "duplicate-field", severity: diag.Error, input: duplicateFields,
		summary: "A mapping has the same key twice"},
	{code: validate.WrongType, severity: diag.Error, object: serverWouldRefuse, input: appProblems,
		summary: "A value has the wrong type"},
	{code: validate.MissingField, severity: diag.Error, object: serverWouldRefuse, severalPerField: true,
		summary: "A required field is missing"},
	{code: validate.InvalidValue, severity: diag.Error, object: invalidValues, input: appProblems,
		summary: "The API server would refuse a value"},
	{code: validate.SelectorMismatch, severity: diag.Error, object: serverWouldRefuse,
		summary: "A workload's selector does not match its pods"},
	{code: validate.MissingVolume, severity: diag.Error, object: serverWouldRefuse,
		summary: "A container mounts a volume that its pod lacks"},
	{code: validate.FailedRule, severity: diag.Error, object: serverWouldRefuse, severalPerField: true,
		summary: "A validation rule of the CRD fails"},
	{code: "duplicate-item", severity: diag.Warning, object: duplicateItems,
		summary: "A list has two items with the same key"},
	{code: "duplicate-object", severity: diag.Error, input: duplicateObjects,
		summary: "An object is defined twice"},
	{code: "unknown-kind", severity: diag.Error, object: unknownKind,
		summary: "The API group has no such kind or version"},
	{code: "removed-api", severity: diag.Error, object: removedAPI,
		summary: "Kubernetes no longer serves the API version"},
	{code: "deprecated-api", severity: diag.Warning, object: deprecatedAPI,
		summary: "A later Kubernetes release removes the API version"},
	{code: "patch-no-match", severity: diag.Error, input: unmatchedPatches, needsHistory: true,
		summary: "A patch matches no object"},
	{code: "image-no-match", severity: diag.Error, input: unmatchedImages, needsHistory: true,
		summary: "An images entry matches no image"},
	{code: "replacement-no-match", severity: diag.Error, input: unmatchedReplacements, needsHistory: true,
		summary: "A replacement matches no target"},
	{code: "no-effect", severity: diag.Warning, input: idleEntries, needsHistory: true,
		summary: "An entry of a kustomization changes nothing"},
	{code: "doubled-tag", severity: diag.Error, object: doubledTags, needsHistory: true,
		summary: "An image gets two tags"},
	{code: "missed-hash", severity: diag.Error, input: missedHashes, needsHistory: true,
		summary: "A reference lacks the hash of a generated name"},
	{code: "stale-name", severity: diag.Error, input: staleNames, needsHistory: true,
		summary: "A reference keeps the old name of a renamed object"},
	{code: "namespace-missed", severity: diag.Error, input: missedNamespaces, needsHistory: true,
		summary: "A field keeps the old namespace"},
	{code: "binding-moved", severity: diag.Error, input: movedBindings, needsHistory: true,
		summary: "A binding's subject is moved to the wrong namespace"},
	{code: "foreign-selector", severity: diag.Error, input: foreignSelectors, needsHistory: true,
		summary: "Labels are added to a selector of other workloads' pods"},
	{code: diag.ListReplaced, severity: diag.Error, object: replacedLists, needsHistory: true,
		summary: "A patch replaces a list that it seems meant to merge"},
	{code: "merge-lost", severity: diag.Error, object: lostMerges, needsHistory: true,
		summary: "A custom schema stops built-in lists from merging"},
	{code: "leftover-directive", severity: diag.Error, object: leftoverDirectives,
		summary: "A patch directive is left in the output"},
	{code: "cluster-scoped", severity: diag.Warning, object: misplacedNamespace, needsHistory: true,
		severalPerField: true, summary: "A cluster-scoped object is given a namespace"},
	{code: "item-lost", severity: diag.Error, object: lostItems, needsHistory: true,
		severalPerField: true, summary: "A merge drops an item of a list"},
	{code: "port-lost", severity: diag.Error, object: lostPorts, needsHistory: true,
		severalPerField: true, summary: "A merge drops a port"},
	{code: app.MissingPath, severity: diag.Error, input: appProblems,
		summary: "An app's path does not exist"},
	{code: app.MissingSource, severity: diag.Error, input: appProblems,
		summary: "An app's source is not defined"},
	{code: app.MissingDependency, severity: diag.Error, input: appProblems,
		summary: "An app depends on one that is not defined"},
	{code: app.DependencyCycle, severity: diag.Error, input: appProblems,
		summary: "Apps depend on each other in a cycle"},
	{code: app.SharedObject, severity: diag.Error, input: appProblems, severalPerField: true,
		summary: "An object is deployed twice"},
	{code: app.UnsetVariable, severity: diag.Error, input: appProblems, severalPerField: true,
		summary: "A Flux variable has no value"},
	{code: app.NotDecrypted, severity: diag.Error, input: appProblems,
		summary: "An encrypted object is deployed without decryption"},
	{code: app.MetadataDropped, severity: diag.Error, input: appProblems,
		summary: "A value that is not a string makes the controller drop labels or annotations"},
	{code: app.MissingKey, severity: diag.Error, input: appProblems, severalPerField: true,
		summary: "A template or an app needs a key that is missing"},
	{code: app.DuplicateApp, severity: diag.Error, input: appProblems, severalPerField: true,
		summary: "Two apps have the same name"},
	{code: "reordered", severity: diag.Warning, object: reorderedLists, needsHistory: true,
		summary: "A patch changes the order of a list in which order matters"},
	{code: "unlisted-file", severity: diag.Warning, input: unlistedFiles,
		summary: "A manifest beside a kustomization is not listed in it"},
	{code: "env-file-syntax", severity: diag.Warning, input: envFileSyntax, needsHistory: true,
		summary: "kustomize reads a line of an env file differently from a shell"},
	{code: "escaped-string", severity: diag.Warning, object: escapedStrings, needsHistory: true,
		summary: "A multi-line value is printed as one escaped line"},
}

// Rules returns the names of the rules.
func Rules() (names []string) {
	for _, r := range rules {
		names = append(names, string(r.code))
	}
	return names
}

// A Description is what other programs show of a rule.
type Description struct {
	Code     diag.Code
	Severity diag.Severity
	Summary  string
}

// Describe returns one for each rule.
func Describe() (all []Description) {
	for _, r := range rules {
		all = append(all, Description{r.code, r.severity, r.summary})
	}
	return all
}

// historyRules returns the names of the rules that need the history of a build.
func historyRules() (names []string) {
	for _, r := range rules {
		if r.needsHistory {
			names = append(names, string(r.code))
		}
	}
	return names
}
