package flux

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/envsubst"

	"kmt/internal/mask"
)

func newSubstituter(v variables) *substituter {
	return &substituter{
		variables: &v, vault: &mask.Vault{},
		used: map[string]bool{}, unresolved: map[string]bool{}, unset: map[string]string{},
	}
}

// With every value known, to take the expressions one at a time gives what Flux gets from the whole text.
func TestSubstitutionAgreesWithEnvsubst(t *testing.T) {
	values := map[string]string{"A": "a-b.A", "B": "${A}$$", "E": ""}
	pieces := []string{
		"${A}", "${B}", "${E}", "${U}", "${A", "${U", "${E", "${#", "$", "$$", "{", "}", "}", "}",
		":=", ":-", "=", ":1", ":2",
		"^^", ",", "#", "%%", "/", "//", "*", "a", "A", " ", "\n", `\`, `"`, "é",
	}
	random, agreed := rand.New(rand.NewPCG(1, 1)), 0
	for range 50_000 {
		var text string
		for range random.IntN(7) {
			text += pieces[random.IntN(len(pieces))]
		}
		isLenient := random.IntN(2) == 0
		want, wantErr := envsubst.Eval(text, func(name string) (string, bool) {
			value, isSet := values[name]
			return value, isSet || isLenient
		})
		s := newSubstituter(variables{ByName: map[string]variable{}, IsLenient: isLenient})
		for name, value := range values {
			s.ByName[name] = variable{Value: value, IsSecret: name == "A"}
		}
		got, _, err := s.expand(text)
		if fails := err != nil || len(s.unset) > 0 && !isLenient; fails != (wantErr != nil) ||
			!fails && s.vault.Reveal(got) != want || strings.Contains(strings.ToLower(got), "b.a") {
			t.Fatalf("%q (lenient %v): got %q, %v, unset %v; want %q, %v", text, isLenient, got, err, s.unset, want, wantErr)
		} else if !fails && got != text {
			agreed++
		}
	}
	if agreed < 5000 {
		t.Errorf("only %d texts were changed", agreed)
	}
}

func TestValuesThatAreNotKnown(t *testing.T) {
	known := map[string]variable{"SET": {Value: "v"}, "SEALED": {Sealed: "x"}}
	closed, open := variables{ByName: known}, variables{ByName: known, IsOpen: true, MayBeOpen: true}
	optional, lenient := variables{ByName: known, MayBeOpen: true}, variables{ByName: known, IsLenient: true}
	for _, test := range []struct {
		vars                          variables
		text, want, unresolved, unset string
	}{
		{closed, "${SET} ${SEALED}", "v ${SEALED}", "SEALED", ""},
		{closed, "${SEALED:=d}", "${SEALED:=d}", "SEALED", ""},
		{closed, "${SET:=${SEALED}}", "v", "", ""},
		{closed, "${X:=${SEALED}}", "${X:=${SEALED}}", "SEALED", ""},
		{closed, "${X} ${Y:=d}", "${X} d", "", "X"},
		{lenient, "a${X}b", "ab", "", "X"},
		{open, "${X} ${Y:=d} ${SET}", "${X} ${Y:=d} v", "X Y", ""},
		{optional, "${X} ${Y:=d}", "${X} d", "X", ""},
	} {
		s := newSubstituter(test.vars)
		got, _, err := s.expand(test.text)
		unresolved, unset := slices.Sorted(maps.Keys(s.unresolved)), slices.Sorted(maps.Keys(s.unset))
		if err != nil || got != test.want || strings.Join(unresolved, " ") != test.unresolved ||
			strings.Join(unset, " ") != test.unset {
			t.Errorf("%+v: got %q, %v, unresolved %v, unset %v", test, got, err, unresolved, unset)
		}
	}
}
