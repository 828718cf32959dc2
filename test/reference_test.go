package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kmt/internal/cli"
	"kmt/internal/testenv"
)

func commandsBelow(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, commandsBelow(child)...)
	}
	return all
}

// TestReference writes docs/reference.md under -update, as make docs does.
func TestReference(t *testing.T) {
	path, want := filepath.Join(testenv.Root(), "docs", "reference.md"), referencePage(cli.NewRoot(cli.Streams{}))
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if diff := cmp.Diff(string(got), want); diff != "" || err != nil {
		t.Errorf("docs/reference.md is stale; run make docs (%v)\n%s", err, diff)
	}
}

func referencePage(root *cobra.Command) string {
	const tableHead = "\n| %s | Default | Meaning |\n|---|---|---|\n"
	commands := commandsBelow(root)[1:]
	rows := map[string][]string{}
	for _, cmd := range commands {
		rows[cmd.CommandPath()] = flagRows(cmd.Flags())
	}
	common := func(a, b string, except []string) []string {
		return slices.DeleteFunc(slices.Clone(rows[a]), func(row string) bool {
			return !slices.Contains(rows[b], row) || slices.Contains(except, row)
		})
	}
	buildRows := common("kmt build", "kmt sort", nil)
	sets := []struct {
		name string
		rows []string
	}{{"build", buildRows}, {"connection", common("kmt diff", "kmt schema merge", buildRows)}}

	var page strings.Builder
	page.WriteString("# Commands and flags\n\n<!-- make docs writes this page from the commands' help. -->\n\n" +
		"Each command's `--help` has examples. Every command takes `--offline`, to use only [the cache](cache.md).\n")
	for _, cmd := range commands {
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n\n%s\n", cmd.CommandPath(), cmd.UseLine(),
			plainMarkdown(orShort(cmd)))
		var shared []string
		for _, set := range sets {
			if !slices.ContainsFunc(set.rows, func(row string) bool { return !slices.Contains(rows[cmd.CommandPath()], row) }) {
				shared = append(shared, set.rows...)
				fmt.Fprintf(&page, "\nIt also takes the [%s flags](#%[1]s-flags).\n", set.name)
			}
		}
		for _, group := range cli.FlagGroups(cmd) {
			own := slices.DeleteFunc(flagRows(group.Flags), func(row string) bool { return slices.Contains(shared, row) })
			if len(own) > 0 {
				page.WriteString(fmt.Sprintf(tableHead, group.Title) + strings.Join(own, ""))
			}
		}
	}
	for _, set := range sets {
		fmt.Fprintf(&page, "\n## %s flags\n"+tableHead+"%s", strings.ToUpper(set.name[:1])+set.name[1:], "Flags",
			strings.Join(set.rows, ""))
	}
	return page.String()
}

func orShort(cmd *cobra.Command) string {
	if cmd.Long == "" {
		return cmd.Short + "."
	}
	return cmd.Long
}

func flagRows(flags *pflag.FlagSet) (rows []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name, preset := strings.TrimSpace("--"+flag.Name+" "+value), ""
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "[]", "0"}, flag.DefValue) {
			preset = "`" + flag.DefValue + "`"
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |\n", name, preset,
			strings.ReplaceAll(plainMarkdown(usage), "\n", " ")))
	})
	return rows
}

func plainMarkdown(text string) string {
	return regexp.MustCompile(`[\\|*_<\[]`).ReplaceAllString(text, `\$0`)
}

func TestEveryHelpHasExamplesThatKmtAccepts(t *testing.T) {
	invocation := regexp.MustCompile(`(?m)(?:^|[|(])\s*kmt\b([^|<>)#\n]*)`)
	for _, cmd := range commandsBelow(cli.NewRoot(cli.Streams{})) {
		help := run(t, "", kmtPath, append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		if help.code != 0 || !strings.Contains(cmd.Example, cmd.CommandPath()) ||
			!strings.Contains(help.stdout, "\nExamples:\n"+cmd.Example) {
			t.Errorf("%s --help shows no example of itself:\n%s%s", cmd.CommandPath(), help.stdout, help.stderr)
		}
		for _, example := range invocation.FindAllStringSubmatch(cmd.Example, -1) {
			if err := accepts(example[1]); err != nil {
				t.Errorf("%s --help: kmt%s: %v", cmd.CommandPath(), example[1], err)
			}
		}
	}
}

func TestHelpGroupsItsFlags(t *testing.T) {
	const most = 21 // kubectl's own, for a connection
	for _, cmd := range commandsBelow(cli.NewRoot(cli.Streams{})) {
		help := run(t, "", kmtPath, append(strings.Fields(cmd.CommandPath())[1:], "--help")...).stdout
		for paragraph := range strings.SplitSeq(help, "\n\n") {
			if n := len(helpFlag.FindAllString(paragraph, -1)); n > most {
				t.Errorf("%s --help lists %d flags in one run", cmd.CommandPath(), n)
			}
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !regexp.MustCompile(`(?m)^  (?:-\w, | {4})--`+flag.Name+` `).MatchString(help) {
				t.Errorf("%s --help lacks --%s", cmd.CommandPath(), flag.Name)
			}
		})
	}
}

func accepts(line string) error {
	args, err := shlex.Split(line)
	if err != nil {
		return err
	}
	cmd, args, err := cli.NewRoot(cli.Streams{}).Find(args)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(args); err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}
