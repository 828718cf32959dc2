package cli

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// commandNamed returns what kmt is under the name of its executable, and the arguments to give that.
// kubectl runs kubectl-NAME for "kubectl NAME", and kubectl_complete-NAME to complete it.
func commandNamed(executable string, streams Streams, args []string) (*cobra.Command, []string) {
	name := strings.TrimSuffix(filepath.Base(executable), ".exe")
	if plugin, ok := strings.CutPrefix(name, "kubectl_complete-"); ok {
		name, args = "kubectl-"+plugin, append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	switch name {
	case "kubectl-kmt":
		return rename(NewRoot(streams), "kmt", "kubectl kmt"), args
	case "kubectl-realname_diff":
		return rename(asRoot(newDiffCommand(streams), streams), "kmt diff", "kubectl realname-diff"), args
	case "kubectl-sort_manifests":
		return rename(asRoot(newSortCommand(streams), streams), "kmt sort", "kubectl sort-manifests"), args
	case "ksort":
		return rename(asRoot(newSortCommand(streams), streams), "kmt sort", "ksort"), args
	}
	return NewRoot(streams), args
}

// rename makes usage lines and examples show what the user types.
func rename(root *cobra.Command, from, to string) *cobra.Command {
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: to}
	typed := regexp.MustCompile(`(?m)(^\s*|[|(] ?)` + from + `\b`)
	for cmd := range allCommands(root) {
		cmd.Example = typed.ReplaceAllString(cmd.Example, "${1}"+to)
	}
	return root
}
