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
	{code: validate.UnknownField, severity: diag.Error, object: serverWouldRefuse, input: appProblems},
	{code: "duplicate-field", severity: diag.Error, input: duplicateFields},
	{code: validate.WrongType, severity: diag.Error, object: serverWouldRefuse, input: appProblems},
	{code: validate.MissingField, severity: diag.Error, object: serverWouldRefuse, severalPerField: true},
	{code: validate.InvalidValue, severity: diag.Error, object: invalidValues, input: appProblems},
	{code: validate.SelectorMismatch, severity: diag.Error, object: serverWouldRefuse},
	{code: validate.MissingVolume, severity: diag.Error, object: serverWouldRefuse},
	{code: validate.FailedRule, severity: diag.Error, object: serverWouldRefuse, severalPerField: true},
	{code: "duplicate-item", severity: diag.Warning, object: duplicateItems},
	{code: "duplicate-object", severity: diag.Error, input: duplicateObjects},
	{code: "unknown-kind", severity: diag.Error, object: unknownKind},
	{code: "removed-api", severity: diag.Error, object: removedAPI},
	{code: "deprecated-api", severity: diag.Warning, object: deprecatedAPI},
	{code: "patch-no-match", severity: diag.Error, input: unmatchedPatches, needsHistory: true},
	{code: "image-no-match", severity: diag.Error, input: unmatchedImages, needsHistory: true},
	{code: "replacement-no-match", severity: diag.Error, input: unmatchedReplacements, needsHistory: true},
	{code: "no-effect", severity: diag.Warning, input: idleEntries, needsHistory: true},
	{code: "doubled-tag", severity: diag.Error, object: doubledTags, needsHistory: true},
	{code: "missed-hash", severity: diag.Error, input: missedHashes, needsHistory: true},
	{code: "stale-name", severity: diag.Error, input: staleNames, needsHistory: true},
	{code: "namespace-missed", severity: diag.Error, input: missedNamespaces, needsHistory: true},
	{code: "binding-moved", severity: diag.Error, input: movedBindings, needsHistory: true},
	{code: "foreign-selector", severity: diag.Error, input: foreignSelectors, needsHistory: true},
	{code: diag.ListReplaced, severity: diag.Error, object: replacedLists, needsHistory: true},
	{code: "merge-lost", severity: diag.Error, object: lostMerges, needsHistory: true},
	{code: "leftover-directive", severity: diag.Error, object: leftoverDirectives},
	{code: "cluster-scoped", severity: diag.Warning, object: misplacedNamespace, needsHistory: true,
		severalPerField: true},
	{code: "item-lost", severity: diag.Error, object: lostItems, needsHistory: true, severalPerField: true},
	{code: "port-lost", severity: diag.Error, object: lostPorts, needsHistory: true, severalPerField: true},
	{code: app.MissingPath, severity: diag.Error, input: appProblems},
	{code: app.MissingSource, severity: diag.Error, input: appProblems},
	{code: app.MissingDependency, severity: diag.Error, input: appProblems},
	{code: app.DependencyCycle, severity: diag.Error, input: appProblems},
	{code: app.SharedObject, severity: diag.Error, input: appProblems, severalPerField: true},
	{code: app.UnsetVariable, severity: diag.Error, input: appProblems, severalPerField: true},
	{code: app.NotDecrypted, severity: diag.Error, input: appProblems},
	{code: app.MetadataDropped, severity: diag.Error, input: appProblems},
	{code: app.MissingKey, severity: diag.Error, input: appProblems, severalPerField: true},
	{code: app.DuplicateApp, severity: diag.Error, input: appProblems, severalPerField: true},
	{code: "reordered", severity: diag.Warning, object: reorderedLists, needsHistory: true},
	{code: "unlisted-file", severity: diag.Warning, input: unlistedFiles},
	{code: "env-file-syntax", severity: diag.Warning, input: envFileSyntax, needsHistory: true},
	{code: "escaped-string", severity: diag.Warning, object: escapedStrings, needsHistory: true},
}

// Rules returns the names of the rules.
func Rules() (names []string) {
	for _, r := range rules {
		names = append(names, string(r.code))
	}
	return names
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
