package test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"kmt/internal/testenv"
)

// sarifSchema returns the standard's own, of which go-sarif has a copy in its source.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	module := run(t, "", "go", "list", "-m", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3")
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(module.stdout), "pkg/report/v210/sarif/schema.go"))
	must(t, err)
	_, text, _ := strings.Cut(string(source), "`")
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text[:strings.LastIndex(text, "`")]))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(t, compiler.AddResource("sarif.json", document))
	schema, err := compiler.Compile("sarif.json")
	must(t, err)
	return schema
}

func TestSARIFIsValid(t *testing.T) {
	t.Parallel()
	schema := sarifSchema(t)
	check := func(c checkout, code int, command string) *sarif.Run {
		c.expect(code, `out=$PWD/.git/out; `+command+` -o sarif >"$out"`)
		data, err := os.ReadFile(filepath.Join(c.dir, ".git", "out"))
		must(t, err)
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(string(data)))
		must(t, err)
		must(t, schema.Validate(document))
		log, err := sarif.FromBytes(data)
		must(t, err)
		return log.Runs[0]
	}

	c := newCheckout(t, "my app/a#1.yaml", "\n"+configMap("m", "one}, '[x](y){0}': {"), "fine.yaml", configMap("m", "one"))
	if got := check(c, 0, "kmt check fine.yaml"); len(got.Results) > 0 || !*got.Invocations[0].ExecutionSuccessful {
		t.Errorf("a clean file gives %+v", got)
	}
	// A file is named from the top of the work tree, wherever kmt runs.
	found := check(c, 1, "cd 'my app' && kmt check .").Results[0]
	place := found.Locations[0].PhysicalLocation
	if *place.ArtifactLocation.URI != "my%20app/a%231.yaml" || *place.Region.StartLine < 2 || found.Level != "error" ||
		*found.RuleID != "unknown-field" || !strings.Contains(*found.Message.Text, `\[x\](y){{0}}`) {
		t.Errorf("got %s at %s:%d", *found.Message.Text, *place.ArtifactLocation.URI, *place.Region.StartLine)
	}
	if got := check(c, 2, "kmt check absent.yaml fine.yaml").Invocations[0]; *got.ExecutionSuccessful ||
		len(got.ToolExecutionNotifications) != 1 {
		t.Errorf("a missing file gives %+v", got)
	}

	all := check(c, 1, "kmt check --enable-helm --all "+filepath.Join(testenv.Root(), "examples", "faults"))
	if len(all.Results) < 20 {
		t.Errorf("the examples give only %d results", len(all.Results))
	}
	for _, result := range all.Results {
		isItsRule := func(rule *sarif.ReportingDescriptor) bool { return *rule.ID == *result.RuleID }
		if i := slices.IndexFunc(all.Tool.Driver.Rules, isItsRule); i < 0 ||
			*all.Tool.Driver.Rules[i].ShortDescription.Text == "" {
			t.Errorf("%s is not described", *result.RuleID)
		}
	}
}
