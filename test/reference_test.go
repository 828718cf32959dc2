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
	const tableHead = "\n| Flag | Default | Meaning |\n|---|---|---|\n"
	commands := commandsBelow(root)[1:]
	rows := map[string][]string{}
	for _, cmd := range commands {
		rows[cmd.CommandPath()] = flagRows(cmd)
	}
	buildRows := slices.DeleteFunc(slices.Clone(rows["kmt build"]), func(row string) bool {
		return !slices.Contains(rows["kmt sort"], row)
	})

	var page strings.Builder
	page.WriteString("# Commands and flags\n\n<!-- make docs writes this page from the commands' help. -->\n\n" +
		"Each command's `--help` has examples.\n")
	for _, cmd := range commands {
		own := rows[cmd.CommandPath()]
		builds := !slices.ContainsFunc(buildRows, func(row string) bool { return !slices.Contains(own, row) })
		about := cmd.Long
		if about == "" {
			about = cmd.Short + "."
		}
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n\n%s\n", cmd.CommandPath(), cmd.UseLine(), plainMarkdown(about))
		if builds {
			own = slices.DeleteFunc(own, func(row string) bool { return slices.Contains(buildRows, row) })
			page.WriteString("\nIt also takes the [build flags](#build-flags).\n")
		}
		if len(own) > 0 {
			page.WriteString(tableHead + strings.Join(own, ""))
		}
	}
	return page.String() + "\n## Build flags\n" + tableHead + strings.Join(buildRows, "")
}

func flagRows(cmd *cobra.Command) (rows []string) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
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
