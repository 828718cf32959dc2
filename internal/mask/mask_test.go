package mask

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"kmt/internal/manifest"
)

func object(t *testing.T, text string) *manifest.Object {
	t.Helper()
	o := manifest.New(nil)
	if err := json.Unmarshal([]byte(text), &o.Object); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestPairHidesValuesAndKeepsWhichKeysChanged(t *testing.T) {
	before := object(t, `{"kind":"Secret","data":{"same":"b25l","changed":"b25l","removed":"b25l","emptied":"b25l"}}`)
	after := object(t, `{"kind":"Secret","stringData":{"same":"one","changed":"two","added":"two","emptied":""}}`)
	gotBefore, gotAfter := Pair(before, MergeStringData(after))
	want := "map[changed:*** (before) emptied:*** (before) removed:*** same:***] map[added:*** changed:*** (after) " +
		"emptied:*** (after) same:***]"
	if got := fmt.Sprint(gotBefore.Object["data"], gotAfter.Object["data"]); got != want {
		t.Errorf("got %s", got)
	}
	if manifest.Get[string](after.Object, "stringData", "same") != "one" {
		t.Error("its argument was edited")
	}
}

func TestPairHidesValuesWhereverASecretHasThem(t *testing.T) {
	for _, text := range []string{
		`{"kind":"secret","data":{"k":"hunter22"}}`,
		`{"kind":"Sceret","apiVersion":"v1","data":{"k":"hunter22"}}`,
		`{"kind":"Secret hunter22"}`,
		`{"kind":"ConfigMap","stringData":{"k":"hunter22"}}`,
		`{"kind":"Secret","apiVersion":"kubernetes.io/v1","data":{"k":"hunter22"}}`,
		`{"kind":"Secret","apiVersion":"v1","spec":{"k":"hunter22"}}`,
		`{"kind":"Secret","stringdata":{"k":"hunter22"}}`,
		`{"kind":"Secret","stringData":["hunter22"]}`,
		`{"kind":"Secret","hunter22":null}`,
		`{"kind":"Secret","type":{"stringData":{"k":"hunter22"}}}`,
		`{"kind":"Secret","type":"Opaque hunter22"}`,
		`{"kind":"Secret","immutable":"hunter22"}`,
		`{"kind":"Secret","metadata":{"name":"db hunter22"}}`,
		`{"kind":"Secret","metadata":{"stringData":{"k":"hunter22"}}}`,
		`{"kind":"Secret","metadata":{"labels":{"stringData":{"k":"hunter22"}}}}`,
		`{"kind":"Secret","metadata":{"labels":{"k":"p@ hunter22"}}}`,
		`{"kind":"Secret","metadata":{"finalizers":[{"k":"hunter22"}],"ownerReferences":[{"k":"hunter22"}],
			"managedFields":["hunter22"]}}`,
		`{"kind":"Secret","metadata":{"managedFields":[{"manager":"m","fieldsV1":{"f:data":{"f:hunter22":{}}}}]},
			"data":{"hunter22":""}}`,
		`{"kind":"Secret","metadata":{"annotations":{"copy":"hunter22"}}}`,
		`{"kind":"Secret","metadata":{"annotations":{"helm.sh/hook":"install hunter22"}}}`,
		`{"kind":"Secret","data":{"KEY":"LS0t","hunter22":"PQ==","-----END KEY-----":""}}`,
		`{"kind":"Secret","data":{"URL: db://a:hunter22@b?c":"eA=="}}`,
		`{"kind":"Secret","data":{"hunter22aB3xY9kQ2mZ7":"eA=="}}`,
		`{"kind":"Secret","data":{"k":{"nested":"hunter22"}}}`,
		`{"kind":"Secret","data":{"hunter.pass":""}}`,
	} {
		o := object(t, text)
		_, got := Pair(nil, o)
		if id, _ := Identity(o); strings.Contains(fmt.Sprint(got.Object, id), "hunter") {
			t.Errorf("%s is shown as %v %v", text, id, got.Object)
		}
	}
}

func TestPairShowsWhatIsSafe(t *testing.T) {
	for _, text := range []string{
		`{"apiVersion":"v1","kind":"Secret","type":"helm.sh/release.v1","immutable":true}`,
		`{"kind":"Secret","metadata":{"name":"${APP}-db","labels":{"app.kubernetes.io/name":"db","empty":""},
			"finalizers":["a.example/b"]}}`,
		`{"kind":"Secret","metadata":{"annotations":{"argocd.argoproj.io/sync-options":"Prune=false, Replace=true"}}}`,
		`{"kind":"Secret","metadata":{"ownerReferences":[{"kind":"Certificate","name":"a","controller":true}]}}`,
		`{"apiVersion":"aws.example/v1","kind":"Secret","metadata":{"annotations":{"a":"b c"}},
			"spec":{"deletionPolicy":"Delete"}}`,
		`{"apiVersion":"v1","kind":"ConfigMap","data":{"a b":"c"}}`,
	} {
		if _, got := Pair(nil, object(t, text)); !reflect.DeepEqual(got, object(t, text)) {
			t.Errorf("%s is shown as %v", text, got.Object)
		}
	}
	keys := manifest.Fields{"SMTP_HOST": "", "tls.crt": "", "awsS3AccessKeyId": "eA==", "OAUTH2CLIENTSECRET": "eA==",
		"key-20240101": "eA==", "0": "eA=="}
	_, got := Pair(nil, manifest.New(manifest.Fields{"kind": "Secret", "data": keys}))
	for key := range keys {
		if manifest.Get[string](got.Object, "data", key) != Hidden {
			t.Errorf("the key %s is not shown: %v", key, got.Object)
		}
	}
}

// A change that masking hid would be a wrong "no changes".
func TestMaskedSecretsDifferIfTheOriginalsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{
		"data", "metadata", "labels", "annotations", "name", "type", "managedFields", "manager", "a", "a b", "", Hidden,
	}
	var value func(depth int) any
	value = func(depth int) any {
		switch kind := random.IntN(4 + 2*depth); kind {
		case 0:
			return nil
		case 1:
			return []any{value(max(0, depth-1))}
		case 2, 3:
			return words[random.IntN(len(words))]
		}
		fields := manifest.Fields{}
		for range random.IntN(4) {
			fields[words[random.IntN(len(words))]] = value(depth - 1)
		}
		return fields
	}
	for range 20000 {
		before := manifest.New(manifest.Fields{"kind": "Secret", "data": value(2), "metadata": value(3)})
		after := before.Clone()
		manifest.Walk(after.Object, nil, func(at manifest.Path, found any) bool {
			if fields, ok := found.(manifest.Fields); ok && len(at) > 0 && random.IntN(4) == 0 {
				fields[words[random.IntN(len(words))]] = value(0)
			}
			return true
		})
		if a, b := Pair(before, after); reflect.DeepEqual(a, b) != reflect.DeepEqual(before, after) {
			t.Fatalf("%v and %v\nare shown as %v and %v", before.Object, after.Object, a.Object, b.Object)
		}
	}
}

func TestRedactorShowsOnlyWhatIsSafe(t *testing.T) {
	var r Redactor
	r.AddSecrets(object(t, `{"kind":"Secret","metadata":{"name":"shop"},"data":{"old":"c3dvcmRmaXNo"},"stringData":{
		"password":"correct horse","user":"shop","symbols":"p@$$w0rd&x",
			"host":"10.0.0.1","notes":"This must be\nsecondline"}}`))
	for message, want := range map[string]string{
		`got "correct horse" for data.password`:      `got "***" for data.password`,
		`Secret "shop" is invalid: must be a string`: `Secret "shop" is invalid: must be a string`,
		`got "p@$$w0rd\u0026x", and 10.0.0.1 at 1`:   `got "***", and *** at 1`,
		`got "This must be\nsecondline"`:             `got "This must ***"`,
		"stringData.swordfish: unknown field":        "stringData.***: unknown field",
		"cannot decode `swordfi...`":                 "cannot decode `***...`",
		"got Y29ycmVjdCBob3JzZQ==":                   "got ***",
		"never seen: 9fKq2Lx7Zp4Rw8Tn":               "never seen: ***",
	} {
		if got := r.Text(message); got != want {
			t.Errorf("%q becomes %q, want %q", message, got, want)
		}
	}
}

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://ci:pw@host:6443/api": refused`:  `Get "https://host:6443/api": refused`,
		"https://token@host/a and http://b:p/w@c/d":   "https://host/a and http://c/d",
		"https://host/a?token=x&ref=v1&sig=y: failed": "https://host/a?***&ref=v1&***: failed",
		"ssh://git@host/repo, https://host:8443/a@v1": "ssh://git@host/repo, https://host:8443/a@v1",
		"https://[::1]:6443/a@b":                      "https://[::1]:6443/a@b",
	} {
		if got := URLs(text); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}
