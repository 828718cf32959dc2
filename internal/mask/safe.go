package mask

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"kmt/internal/manifest"
	"kmt/internal/memo"
)

// safeAnnotations say how a Secret is deployed.
// Any other could be a copy of it: kubectl, kapp, Rancher and OpenShift all keep one.
var safeAnnotations = []string{
	"argocd.argoproj.io/compare-options", "argocd.argoproj.io/hook", "argocd.argoproj.io/hook-delete-policy",
	"argocd.argoproj.io/sync-options", "argocd.argoproj.io/sync-wave", "argocd.argoproj.io/tracking-id",
	"cert-manager.io/certificate-name", "cert-manager.io/issuer-group", "cert-manager.io/issuer-kind",
	"cert-manager.io/issuer-name", "config.kubernetes.io/depends-on",
	"helm.sh/hook", "helm.sh/hook-delete-policy", "helm.sh/hook-weight", "helm.sh/resource-policy",
	"kubernetes.io/service-account.name", "kubernetes.io/service-account.uid",
	"kustomize.toolkit.fluxcd.io/force", "kustomize.toolkit.fluxcd.io/prune", "kustomize.toolkit.fluxcd.io/reconcile",
	"kustomize.toolkit.fluxcd.io/ssa", "kustomize.toolkit.fluxcd.io/substitute",
	"meta.helm.sh/release-name", "meta.helm.sh/release-namespace",
}

// The fields of a Secret, and those of its metadata that hold one word or number.
var (
	secretFields = []string{
		"apiVersion", "kind", "metadata", "type", "immutable", "data", "stringData",
		"labels", "annotations", "finalizers", "ownerReferences", "managedFields",
	}
	metadataScalars = []string{
		"name", "namespace", "generateName", "uid", "resourceVersion", "generation", "selfLink",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	}
	managerFields = []string{"apiVersion", "fieldsType", "manager", "operation", "subresource", "time"}
	ownerFields   = []string{"apiVersion", "kind", "name", "uid", "controller", "blockOwnerDeletion"}
)

// extension matches the endings of files that go into Secrets. Any other, as in hunter.pass, could end a password.
const extension = `\.(?:ca|cer|cfg|conf|crt|der|env|gpg|ini|jks|json|key|p12|` +
	`pem|pfx|properties|pub|sh|toml|txt|xml|ya?ml)`

var (
	optionList = memo.Regexp(`^[\w./:=-]*(, ?[\w./:=-]+)*$`)
	// A key that has no value must look like a name: as SMTP_HOST or as ca.crt.
	plainlyAName = memo.Regexp(`^(?:[A-Z]+\d?(?:_[A-Z]+\d?)+|[a-z_-]*` + extension +
		`|\.docker\w+|username|password|token)$`)
	fileName = memo.Regexp(`^[\w./-]*` + extension +
		`$|^(?:[\w./-]*/)?(?:id_[a-z0-9]+|credentials|kubeconfig)$`)
	alphanumeric = memo.Regexp(`[A-Za-z0-9]+`)
	syllable     = memo.Regexp(`[A-Z]?[a-z]+|[A-Z]+|[0-9]+`)
)

// IsFileName reports whether text, which may be a Secret's value, is plainly the path of a file.
func IsFileName(text string) bool { return fileName().MatchString(text) }

// isSafeValue reports whether the whole value at a path in a Secret is known to be no secret.
func isSafeValue(at []string, value any) bool {
	text, isText := value.(string)
	switch where := strings.Join(at[:min(len(at), 2)], "."); {
	case where == "apiVersion", where == "kind":
		return isWord(value)
	case where == "type":
		return isText && content.IsLabelKey(text) == nil && !looksRandom(text)
	case where == "immutable":
		return value == true || value == false
	case where == "metadata.labels":
		return len(at) == 3 && isText && content.IsLabelValue(text) == nil
	case where == "metadata.annotations":
		return len(at) == 3 && isText && slices.Contains(safeAnnotations, at[2]) && optionList().MatchString(text)
	case len(at) != 2 || at[0] != "metadata":
		return false
	case at[1] == "finalizers":
		return isListOf(value, func(item any) bool { return content.IsLabelKey(manifest.Get[string](item)) == nil })
	case at[1] == "ownerReferences":
		return isListOf(value, isOwner)
	}
	return slices.Contains(metadataScalars, at[1]) && isWord(value)
}

// isWord reports whether a value is a scalar with no white space. YAML joins a stray indented line to the one above.
func isWord(value any) bool {
	switch value := value.(type) {
	case string:
		return manifest.FirstWord(value) == value
	case nil, bool, int64:
		return true
	}
	return false
}

func isListOf(value any, isSafe func(item any) bool) bool {
	items, isList := value.([]any)
	return isList && !slices.ContainsFunc(items, func(item any) bool { return !isSafe(item) })
}

func isOwner(item any) bool {
	fields, isMapping := item.(manifest.Fields)
	for key, value := range fields {
		if !slices.Contains(ownerFields, key) || !isWord(value) {
			return false
		}
	}
	return isMapping
}

// safeKeys returns those keys of the mapping at a path that are known to be keys. A slip turns a value into a key:
// an env file is cut at the first = of each line, and a line with none is all key, as is {password:value}.
func safeKeys(at []string, fields manifest.Fields) map[string]bool {
	where := strings.Join(at, ".")
	qualified := where == "metadata.labels" || where == "metadata.annotations"
	isValid := func(key string) bool {
		if qualified {
			return content.IsLabelKey(strings.ToLower(key)) == nil && !looksRandom(key)
		}
		return isKey(key) || key == "$patch" || IsFileName(key) && !looksRandom(key)
	}
	allValid := true
	for key := range fields {
		allValid = allValid && isValid(key)
	}
	safe := map[string]bool{}
	for key, value := range fields {
		// All that a line of base64 leaves for a value is its padding.
		isEmpty := value == nil || !qualified && (value == "" || value == "=" || value == "PQ==")
		isField := slices.Contains(secretFields, key) || slices.Contains(metadataScalars, key)
		safe[key] = isField || isValid(key) && (!isEmpty || allValid && plainlyAName().MatchString(key))
	}
	return safe
}

func isKey(key string) bool { return len(validation.IsConfigMapKey(key)) == 0 && !looksRandom(key) }

// looksRandom reports whether text holds a run of letters and digits that reads as a token or as base64, and
// not as words.
func looksRandom(text string) bool {
	const shortest, longestWord, longestNumber, shortestMeanWord = 12, 24, 8, 2.6
	for _, run := range alphanumeric().FindAllString(text, -1) {
		if len(run) < shortest {
			continue
		}
		words := syllable().FindAllString(run, -1)
		tooLong := func(word string) bool { return len(word) > longestWord || word[0] <= '9' && len(word) > longestNumber }
		if float64(len(run)) < shortestMeanWord*float64(len(words)) || slices.ContainsFunc(words, tooLong) {
			return true
		}
	}
	return false
}
