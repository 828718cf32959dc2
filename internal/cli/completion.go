package cli

import (
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"kmt/internal/cluster"
	"kmt/internal/kinds"
	"kmt/internal/kustfile"
)

// Someone is waiting at a prompt, so a huge directory or a dead cluster gives up.
const (
	directoryPatience = 500 * time.Millisecond
	clusterPatience   = 3 * time.Second
)

// addCompletions works by name, since an argument or flag means the same in every command that has it.
func addCompletions(cmd *cobra.Command, streams Streams) {
	if strings.Contains(cmd.Use, "[PATH") || strings.Contains(cmd.Use, "[DIR") {
		cmd.ValidArgsFunction = completeOverlays
	}
	for name, complete := range map[string]cobra.CompletionFunc{
		"kustomize":             completeOverlays,
		"against":               completeOverlays,
		clientcmd.FlagContext:   completeContexts,
		clientcmd.FlagNamespace: streams.completeNamespaces,
	} {
		// The namespace of kmt why is that of a built object, and has nothing to do with a cluster.
		if cmd.Flags().Lookup(name) != nil && (name != clientcmd.FlagNamespace || cmd.Name() != "why") {
			must(cmd.RegisterFlagCompletionFunc(name, complete))
		}
	}
}

// completeOverlays offers the directories with a kustomization. Where there is none, the shell offers files.
func completeOverlays(
	_ *cobra.Command, _ []string, typed string,
) (found []cobra.Completion, _ cobra.ShellCompDirective) {
	dir, _ := filepath.Split(typed)
	start, deadline := filepath.Clean(dir)+string(filepath.Separator), time.Now().Add(directoryPatience)
	err := filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		if time.Now().After(deadline) {
			return context.DeadlineExceeded
		}
		if err != nil || !entry.IsDir() || path == start {
			return nil
		}
		below, _ := filepath.Rel(start, path)
		if !strings.HasPrefix(dir+below, typed) || strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if _, ok := kustfile.Find(path); ok {
			found = append(found, dir+below)
		}
		return nil
	})
	if err != nil {
		return nil, cobra.ShellCompDirectiveDefault // a partial list would look complete
	}
	return offer(found, typed), cobra.ShellCompDirectiveDefault
}

func completeContexts(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []string
	if config, err := typedKubeFlags(cmd).rules().Load(); err == nil {
		names = slices.Collect(maps.Keys(config.Contexts))
	}
	return offer(names, typed), cobra.ShellCompDirectiveNoFileComp
}

func (s Streams) completeNamespaces(
	cmd *cobra.Command, _ []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), clusterPatience)
	defer cancel()
	s.In = strings.NewReader("")                            // a prompt for a password would not be seen
	names, _ := namespaceNames(ctx, typedKubeFlags(cmd), s) // completion has nowhere to show an error
	return offer(names, typed), cobra.ShellCompDirectiveNoFileComp
}

func namespaceNames(ctx context.Context, flags *kubeFlags, streams Streams) (names []string, _ error) {
	connection, err := flags.connect(streams)
	if err != nil {
		return nil, err
	}
	resource, err := connection.Client.Resource(ctx, kinds.Namespace.WithVersion("v1"))
	if err != nil {
		return nil, err
	}
	namespaces, err := connection.Client.List(ctx, resource, cluster.Query{MetadataOnly: true})
	for _, namespace := range namespaces {
		names = append(names, namespace.GetName())
	}
	return names, err
}

// typedKubeFlags returns the choice of cluster on the command line so far.
func typedKubeFlags(cmd *cobra.Command) *kubeFlags {
	var flags kubeFlags
	flags.add(&cobra.Command{})
	flags.set.VisitAll(func(flag *pflag.Flag) {
		typed := cmd.Flags().Lookup(flag.Name)
		if typed == nil || !typed.Changed {
			return
		}
		values := []string{typed.Value.String()}
		if list, ok := typed.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			must(flag.Value.Set(value))
		}
	})
	return &flags
}

// offer keeps the words that start with what was typed. A shell ends a word at a tab or a line break.
func offer(words []string, typed string) []cobra.Completion {
	slices.Sort(words)
	return slices.DeleteFunc(words, func(word string) bool {
		return !strings.HasPrefix(word, typed) || strings.ContainsFunc(word, unicode.IsControl)
	})
}
