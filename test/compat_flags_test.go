package test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A recordedFlag is a line of flags.jsonl. Every command has at least one, for --help.
type recordedFlag struct {
	Command   string `json:"command"`
	Name      string `json:"name"`
	Shorthand string `json:"shorthand,omitempty"`
	Type      string `json:"type"`
	Default   string `json:"default,omitempty"`
	Hidden    bool   `json:"hidden,omitempty"`
	// Values are those of a choice.
	Values []string `json:"values,omitempty"`
}

func (r release) testFlags(t *testing.T) {
	byCommand := map[string][]recordedFlag{}
	for _, flag := range readLines[recordedFlag](t, filepath.Join(r.dir, "flags.jsonl")) {
		byCommand[flag.Command] = append(byCommand[flag.Command], flag)
	}
	for command, flags := range byCommand {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			p := newProbe(t, kmtPath, command)
			for _, want := range flags {
				got, found := p.flag(want.Name)
				if !found {
					t.Errorf("--%s is gone", want.Name)
					continue
				}
				for _, value := range want.Values {
					if out := p.try(want.Name, value); out.code != 0 {
						t.Errorf("--%s=%s: %s", want.Name, value, out.stderr)
					}
				}
				// A flag may gain values or a shorthand, and a hidden one may be shown.
				got.Values = want.Values
				if want.Shorthand == "" {
					got.Shorthand = ""
				}
				if want.Hidden {
					got.Hidden, got.Default, got.Type = true, "", strings.TrimPrefix(got.Type, "repeatable ")
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("--%s (-released +now):\n%s", want.Name, diff)
				}
			}
		})
	}
}

// A probe learns about one command of a binary from the outside.
type probe struct {
	t                  *testing.T
	kmt, command, help string
	shown              map[string]recordedFlag
}

var (
	helpFlag = regexp.MustCompile(`(?m)^  (?:-(\w), | {4})--([\w-]+)(.*(?:\n {8,}\S.*)*)`)
	// This is pflag's form. "(default: ...)" is prose.
	helpDefault = regexp.MustCompile(`\(default\s+(?:"(.*)"|(\S+))\)$`)
)

func newProbe(t *testing.T, kmt, command string) probe {
	p := probe{t: t, kmt: kmt, command: command, shown: map[string]recordedFlag{}}
	// For an unknown subcommand, cobra prints the help of its parent.
	p.help = run(t, "", kmt, p.args("--help")...).stdout
	if !regexp.MustCompile(`Usage:\n  ` + command + `\s`).MatchString(p.help) {
		t.Fatalf("%s is not a command:\n%s", command, p.help)
	}
	for _, m := range helpFlag.FindAllStringSubmatch(p.help, -1) {
		flag := recordedFlag{Command: command, Name: m[2], Shorthand: m[1]}
		if preset := helpDefault.FindStringSubmatch(m[3]); preset != nil {
			flag.Default = preset[1] + preset[2]
		}
		p.shown[flag.Name] = flag
	}
	return p
}

func (p probe) args(more ...string) []string {
	return append(strings.Fields(p.command)[1:], more...)
}

// try parses a flag. With --help, the command itself never runs.
func (p probe) try(name, value string) outcome {
	return run(p.t, "", p.kmt, p.args("--"+name+"="+value, "--help")...)
}

// complete returns what a shell is offered for the last of args.
func (p probe) complete(args ...string) (words []string) {
	out := run(p.t, "", p.kmt, append([]string{"__complete"}, p.args(args...)...)...)
	for line := range strings.Lines(out.stdout) {
		if word, _, _ := strings.Cut(strings.TrimSpace(line), "\t"); !strings.HasPrefix(word, ":") {
			words = append(words, word)
		}
	}
	return words
}

// flag takes a flag's type from how it parses, since help may show any word in place of the type, or hide the flag.
func (p probe) flag(name string) (_ recordedFlag, found bool) {
	flag, shown := p.shown[name]
	if !shown {
		flag = recordedFlag{Command: p.command, Name: name, Hidden: true}
	}
	// Only a plain string can be a lone quote, and each other type refuses it in its own words.
	switch out := p.try(name, `"`); {
	case out.code == 0:
		flag.Type = "string"
		// Of the flags that were given, completion offers only the repeatable ones again.
		if slices.Contains(p.complete("--"+name+"=x", "--"+name), "--"+name) {
			flag.Type = "repeatable string"
		}
	case strings.Contains(out.stderr, "unknown flag"):
		return flag, false
	case strings.Contains(out.stderr, "ParseBool"):
		flag.Type = "bool"
	case strings.Contains(out.stderr, "ParseInt"):
		flag.Type = "int"
	case strings.Contains(out.stderr, "quoted-field"):
		flag.Type = "comma-separated strings"
	default:
		flag.Type, flag.Values = "choice", p.complete("--"+name, "")
	}
	return flag, true
}
