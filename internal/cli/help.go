package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A flagGroup is a heading of a command's help.
type flagGroup string

// The groups. A flag that is in none is the command's own.
const (
	ownFlags        flagGroup = "Flags"
	outputFlags     flagGroup = "Output flags"
	repositoryFlags flagGroup = "Repository flags"
	checkFlagGroup  flagGroup = "Check flags"
	applyFlags      flagGroup = "Apply flags"
	buildFlagGroup  flagGroup = "Build flags"
	helmFlags       flagGroup = "Helm flags"
	pluginFlags     flagGroup = "Plugin flags"
	connectionFlags flagGroup = "Connection flags, as for kubectl"
)

// flagGroups has those that people need most first.
var flagGroups = []flagGroup{
	ownFlags, outputFlags, repositoryFlags, checkFlagGroup, applyFlags, buildFlagGroup, helmFlags, pluginFlags,
	connectionFlags,
}

const groupAnnotation = "kmt-group"

// add puts in the group the flags that define gives a command, unless a group inside it has taken them.
func (g flagGroup) add(cmd *cobra.Command, define func()) {
	had := map[string]bool{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { had[flag.Name] = true })
	define()
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !had[flag.Name] && flag.Annotations[groupAnnotation] == nil {
			must(cmd.Flags().SetAnnotation(flag.Name, groupAnnotation, []string{string(g)}))
		}
	})
}

// A FlagGroup is some flags of a command, under their heading.
type FlagGroup struct {
	Title string
	Flags *pflag.FlagSet
}

// FlagGroups returns those of a command that have a flag to show.
func FlagGroups(cmd *cobra.Command) (groups []FlagGroup) {
	for _, group := range flagGroups {
		set := pflag.NewFlagSet("", pflag.ContinueOnError)
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if append(flag.Annotations[groupAnnotation], string(ownFlags))[0] == string(group) {
				set.AddFlag(flag)
			}
		})
		if set.HasAvailableFlags() {
			groups = append(groups, FlagGroup{string(group), set})
		}
	}
	return groups
}

// printUsage takes the place of cobra's, which lists all flags in one run.
func printUsage(cmd *cobra.Command) error {
	const width = 110
	var b strings.Builder
	b.WriteString("Usage:\n")
	if cmd.Runnable() {
		fmt.Fprintf(&b, "  %s\n", cmd.UseLine())
	}
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&b, "  %s [command]\n", cmd.CommandPath())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&b, "\nExamples:\n%s\n", cmd.Example)
	}
	if cmd.HasAvailableSubCommands() {
		b.WriteString("\nAvailable Commands:\n")
		for _, child := range cmd.Commands() {
			if child.IsAvailableCommand() || child.Name() == "help" {
				fmt.Fprintf(&b, "  %-*s %s\n", child.NamePadding(), child.Name(), child.Short)
			}
		}
	}
	for _, group := range append(FlagGroups(cmd), FlagGroup{"Global flags", cmd.InheritedFlags()}) {
		if group.Flags.HasAvailableFlags() {
			fmt.Fprintf(&b, "\n%s:\n%s", group.Title, group.Flags.FlagUsagesWrapped(width))
		}
	}
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&b, "\nUse \"%s [command] --help\" for more information about a command.\n", cmd.CommandPath())
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), b.String())
	return err
}
