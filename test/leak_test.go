package test

import (
	"encoding/base64"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kmt/internal/manifest"
)

var leakSeed = flag.Uint64("leak-seed", 1, "the seed of TestNoSecretLeaks")

// A vandal writes overlays whose Secrets hold a marker, and damages them as a slip of the hand would.
type vandal struct{ *rand.Rand }

func (v vandal) pick(from ...string) string { return from[v.IntN(len(from))] }

func (v vandal) letters(alphabet string, count int) string {
	text := make([]byte, count)
	for i := range text {
		text[i] = alphabet[v.IntN(len(alphabet))]
	}
	return string(text)
}

// marker returns what must not get out. Some read as a word, so that looking random is not all that hides them.
func (v vandal) marker() string {
	if v.IntN(2) == 0 {
		return "zq" + v.letters("bcdfghjklmnpqrstvwxz", 8)
	}
	return "Zq" + v.letters("0123456789", 2) + v.letters("abcdefghij", 2) + v.letters("KLMNOPQRST", 1) + "7x9Y2k" +
		v.letters("0123456789", 3)
}

// files returns an overlay.
// The marker takes the place of a random few of the MARKs, in one of the forms that values have.
func (v vandal) files(name, marker string) map[string]string {
	files := map[string]string{
		"secret.yaml": `apiVersion: v1
kind: Secret
metadata:
  labels:
    app: shop
  annotations:
    example.com/copy: MARK
    helm.sh/hook: pre-install
  name: NAME
` + v.pick("type: Opaque\n", "") + v.pick(`stringData:
  password: MARK
  config: |
    MARK
    user = MARK
    url: MARK
  quoted: "MARK"
`, "stringData: {password: 'MARK', other: 'MARK'}\n", "data:\n  password: MARK64\n  # was MARK\n  other: MARK64\n"),
		"kustomization.yaml": `resources:
- secret.yaml
secretGenerator:
- name: NAME-generated
  literals:
  - PASSWORD=MARK
  - TOKEN=MARK
  envs:
  - secret.env
  files:
  - key=token.txt
patches:
- path: patch.yaml
` + v.pick(`- patch: |
    apiVersion: v1
    kind: Secret
    metadata:
      name: NAME
    stringData:
      inline: MARK
`, `- target: {name: NAME-generated}
  patch: |-
    - op: add
      path: /data/added
      value: MARK64
`) + v.pick("", "namespace: NAMESPACE\n", `replacements:
- source: {name: NAME-generated, fieldPath: data.TOKEN, options: {delimiter: "-", index: 0}}
  targets: [{select: {name: NAME-generated}, fieldPaths: [data.PASSWORD]}]
`),
		"patch.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: NAME\nstringData:\n  patched: MARK\n",
		"secret.env": "DB_USER=MARK\nDB_URL=MARK\n" + v.pick("", "", "KEY=-----BEGIN KEY-----\nMARK\n-----END KEY-----\n"),
		"token.txt":  "MARK\n",
	}
	forms := []string{
		"%s", "%s", "%s", "%s==", "ghp_%s", "postgres://app:%s@db/shop?sslmode=require", "two %s words", "p@%s$x", "a/%s+b",
	}
	for _, file := range []string{"secret.yaml", "kustomization.yaml", "patch.yaml", "secret.env", "token.txt"} {
		files[file] = regexp.MustCompile(`MARK(64)?`).ReplaceAllStringFunc(files[file], func(mark string) string {
			value := fmt.Sprintf(v.pick(forms...), v.pick(marker, marker, "plain"))
			if mark == "MARK64" {
				return base64.StdEncoding.EncodeToString([]byte(value))
			}
			return value
		})
		files[file] = strings.ReplaceAll(strings.ReplaceAll(files[file], "NAMESPACE", "default"), "NAME", name)
	}
	return files
}

func (v vandal) damage(text string) string {
	lines := strings.SplitAfter(text, "\n")
	i, j := v.IntN(len(lines)), v.IntN(len(lines))
	switch v.IntN(11) {
	case 0:
		lines = slices.Delete(lines, i, min(len(lines), i+1+v.IntN(2)))
	case 1:
		lines = slices.Insert(lines, j, lines[i])
	case 2:
		lines[i], lines[j] = lines[j], lines[i]
	case 3, 4: // a line, or all from there on
		for last := min(len(lines), i+[]int{1, 3, 99}[v.IntN(3)]); i < last; i++ {
			if j%2 == 0 {
				lines[i] = "  " + lines[i]
			} else {
				lines[i] = strings.TrimPrefix(lines[i], "  ")
			}
		}
	case 5:
		lines[i] = strings.TrimSuffix(lines[i], "\n") + v.pick("", " ", "\r", "\n---\n")
	case 6, 7:
		lines[i] = strings.Replace(lines[i], v.pick(": ", ": ", "=", "- ", " |", ","), v.pick("", " ", ":", "=", ": ", ", "),
			1)
	case 8:
		at := regexp.MustCompile(`^ *|[:=] ?|$`).FindAllStringIndex(lines[i], -1)
		end := at[v.IntN(len(at))][1]
		lines[i] = lines[i][:end] + v.pick(`"`, "'", "[", "{", "*", "&", "!", "!!int ", "\t", "#", "- ", "? ", "\xff", "{{") +
			lines[i][end:]
	default:
		from := v.pick("literals", "envs", "files", "stringData", "data", "patch:", "path:", "value", "Secret", "v1",
			"key=token.txt", "secret.env")
		to := v.pick("literals", "envs", "files", "stringdata", "data", "path:", "patch:", "Secrt", "token.txt", "spec",
			"resources")
		return strings.Replace(text, from, to, 1)
	}
	return strings.Join(lines, "")
}

// spellings returns the marker as it is, and its middle in base64 at each of the three offsets.
func spellings(marker string) []string {
	all := []string{marker[:8], marker[len(marker)-7:]}
	for offset := range 3 {
		all = append(all, base64.StdEncoding.EncodeToString([]byte(marker[offset:offset+6])))
	}
	return all
}

// isNoSecretNow reports whether the damage has made the marker a well-formed name, label, type or key, or has
// moved it to another kind.
// Nothing could tell that from what the author meant, and the manual says that those are shown.
func isNoSecretNow(text []byte, marker string) bool {
	docs, _ := manifest.Parse("", text)
	name := regexp.MustCompile(`^[\w./-]*` + marker + `[\w./-]*$`)
	for _, o := range manifest.Objects(docs) {
		found := slices.ContainsFunc([]string{o.GetKind(), o.GetAPIVersion(), o.GetName(), o.GetNamespace()},
			func(part string) bool {
				return strings.Contains(manifest.FirstWord(part), marker)
			})
		manifest.Walk(o.Object, nil, func(at manifest.Path, value any) bool {
			isShown := manifest.Keys("metadata", "labels").Covers(at) || at.String() == "type"
			isWordKey := len(at) > 0 && marker[0] == 'z' && name.MatchString(at[len(at)-1].Key) && value != nil && value != "" &&
				value != "PQ=="
			found = found || isWordKey || isShown && name.MatchString(manifest.Get[string](value))
			return true
		})
		if found {
			return true
		}
	}
	return false
}

func TestNoSecretLeaks(t *testing.T) {
	t.Parallel()
	const overlays = 300
	v, l := vandal{rand.New(rand.NewPCG(*leakSeed, 0))}, newLab(t)
	c := newCheckout(t, ".gitignore", "built\nplain\nvalid\n")
	c.env = append(c.env, "KUBECONFIG="+l.kubeconfig)
	type file struct{ name, text string }
	markers, damaged := map[string]string{}, map[string]file{}
	var live strings.Builder
	for i := range overlays {
		name := fmt.Sprintf("case%03d", i)
		markers[name] = v.marker()
		files := v.files(name, markers[name])
		for file, text := range files {
			c.write(name+"/"+file, text)
		}
		if i%2 == 0 {
			live.WriteString("---\n" + files["secret.yaml"])
		}
		victim := v.pick("secret.yaml", "secret.yaml", "kustomization.yaml", "kustomization.yaml", "patch.yaml", "secret.env")
		for range 1 + v.IntN(3) {
			files[victim] = v.damage(files[victim])
		}
		damaged[name] = file{victim, files[victim]}
	}
	l.kubectl(t, live.String(), "create", "--save-config", "-f", "-")
	c.expect(0, "git add -A && git commit -qm whole")
	for name, file := range damaged {
		c.write(name+"/"+file.name, file.text)
		if file.name == "secret.yaml" {
			c.write("plain/"+name+".yaml", file.text)
		}
	}

	var outputs []string
	collect := func(commands ...string) {
		for _, command := range commands {
			cmd := exec.Command("bash", "-c", command)
			cmd.Dir, cmd.Env = c.dir, c.env
			out, _ := cmd.CombinedOutput()
			count := len(regexp.MustCompile(`case\d{3}`).FindAll(out, -1))
			if count < overlays/20 || strings.Contains(string(out), "internal error") {
				t.Errorf("%s names only %d cases, or has an internal error:\n%.2000s", command, count, out)
			}
			outputs = append(outputs, command+"\n"+string(out))
		}
	}
	collect("kmt build --all -o built")
	for name, marker := range markers {
		for _, dir := range []string{"built", "plain"} {
			text, _ := os.ReadFile(filepath.Join(c.dir, dir, name+".yaml"))
			if isNoSecretNow(text, marker) {
				delete(markers, name)
			}
			// One file that does not parse stops a diff.
			if docs, err := manifest.Parse("", text); err == nil && len(docs) > 0 {
				c.write("valid/"+dir+"/"+name+".yaml", string(text))
			}
		}
	}
	if len(markers) < overlays*9/10 {
		t.Errorf("only %d cases are left to search for", len(markers))
	}
	const external = `KUBECTL_EXTERNAL_DIFF='sh -c "find $0 $1 -type f -exec cat {} +"' `
	collect("kmt diff --base HEAD", "kmt diff --base HEAD -o summary", "kmt diff --base HEAD -o json",
		"kmt diff --base HEAD -o plan --check", "kmt diff --base HEAD --color always", "kmt check --base HEAD --new -o sarif",
		"kmt diff --base HEAD -o markdown --max-bytes 99999999", external+"kmt diff --base HEAD",
		"kmt check --all", "kmt check --all -o json", "kmt check --all -o github",
		"kmt check plain", "kmt check plain -o json", "kmt check plain -o github",
		"kmt diff valid/plain --against valid/built -o json")
	collect(`for c in case*[0-3]; do for o in $c $c-generated; do for how in "" "-o json" "data"; do
		kmt why $c Secret/$o $how || break; done; done; done`)
	l.kubectl(t, "", "create", "role", "reader", "--verb=get,list", "--resource=secrets")
	l.kubectl(t, "", "create", "rolebinding", "reader", "--role=reader", "--user=viewer")
	for _, flags := range []string{"", "--server-side --show-managed-fields", "--context viewer"} {
		collect("kmt diff valid/plain -o json "+flags, "kmt diff valid/built "+flags,
			"kmt diff valid/built -o plan "+flags)
	}

	for name, marker := range markers {
		for _, output := range outputs {
			command, _, _ := strings.Cut(output, "\n")
			if line := lineWithAny(output, spellings(marker)); line != "" {
				t.Errorf("%s leaks %s of %s:\n%.600s\nfrom:\n%s", command, marker, name, line, damaged[name].text)
				break
			}
		}
	}
}

func lineWithAny(text string, parts []string) string {
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			line, _, _ := strings.Cut(text[strings.LastIndex(text[:at], "\n")+1:], "\n")
			return line
		}
	}
	return ""
}
