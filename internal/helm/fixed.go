package helm

import "strings"

// A replacement is what stands for a call in the copy of a chart that helm is given. It adds no line, and can stand
// inside a YAML string.
type replacement struct {
	// name takes the place of the function's, and then, if set, follows its arguments.
	name, then string
}

// A template that calls one of these functions gives something else each time. To make a render repeat, each call is
// replaced by one whose result depends only on its arguments. To hide the fields that vary would not do: that would
// also hide a real change beside a random password, in a URL or in base64.
var fixedCalls = map[string]replacement{
	"randAlpha": {name: fixedLetters}, "randAlphaNum": {name: fixedLetters}, "randAscii": {name: fixedLetters},
	"randNumeric": {name: "include `kmtfixed.digits`"}, "randBytes": {name: "include `kmtfixed.bytes`"},
	"shuffle": {name: "include `kmtfixed.shuffled`"}, "randInt": {"list", "include `kmtfixed.between` | atoi"},
	"uuidv4": {name: "(include `kmtfixed.uuid` 0)"}, "ago": {name: "include `kmtfixed.ago`"},
	"now":    {name: "(toDate `2006-01-02T15:04:05Z07:00` (include `kmtfixed.now` 0))"},
	"bcrypt": {name: "include `kmtfixed.hash`"}, "htpasswd": {name: fixedPair}, "encryptAES": {name: fixedPair},
	"genPrivateKey": {name: "include `kmtfixed.key`"},
	"genCA":         {"list", fixedCert}, "genCAWithKey": {"list", fixedCert},
	"genSelfSignedCert": {"list", fixedCert}, "genSelfSignedCertWithKey": {"list", fixedCert},
	"genSignedCert": {"list", fixedCert}, "genSignedCertWithKey": {"list", fixedCert},
}

// These calls are replaced too, but make no field a generated one.
var otherCalls = map[string]replacement{
	"keys": {"keys", "sortAlpha | default (include `kmtfixed.none` 0 | fromJsonArray)"},
	// helm's flag only adds to the APIs that it knows, of which many have long been removed.
	hasAPI: {" toString", "include `kmtfixed.has` | eq `true`"},
	// It would refuse a fixed certificate.
	"buildCustomCert": {"list", "include `kmtfixed.custom` | fromJson"},
	// With the wrong number of arguments for this function, helm says if the call is reached.
	lookup: {name: "fail"},
}

const (
	hasAPI, lookup, lookupCaught = ".APIVersions.Has", "lookup", "wrong number of args for fail"

	// fixedMark is in every replacement that a render keeps.
	fixedMark    = "kmtfixed."
	fixedLetters = "include `kmtfixed.letters`"
	fixedPair    = "printf (include `kmtfixed.pair` 0)"
	fixedCert    = "include `kmtfixed.cert` | fromJson"

	// generatedWord is what random text becomes.
	generatedWord = "generated"

	fixedResults = `
{{define "kmtfixed.none"}}[]{{end}}
{{define "kmtfixed.key"}}WORD{{toJson . | sha256sum | trunc 8}}{{end}}
{{define "kmtfixed.cert"}}{{$key := include "kmtfixed.key" .}}{{dict "Cert" $key "Key" $key | toJson}}{{end}}
{{define "kmtfixed.custom"}}{{dict "Cert" (first . | b64dec) "Key" (last . | b64dec) | toJson}}{{end}}
{{define "kmtfixed.letters"}}{{repeat (int .) "WORD" | trunc (int .)}}{{end}}
{{define "kmtfixed.digits"}}{{repeat (int .) "DIGIT"}}{{end}}
{{define "kmtfixed.bytes"}}{{include "kmtfixed.letters" . | b64enc}}{{end}}
{{define "kmtfixed.shuffled"}}{{if eq DIGIT 1}}{{.}}{{else}}{{swapcase .}}{{end}}{{end}}
{{define "kmtfixed.between"}}{{$any := toJson . | adler32sum | atoi | add DIGIT -}}
  {{sub (last .) (first .) | mod $any | add (first .)}}{{end}}
{{define "kmtfixed.uuid"}}00000000-0000-4000-8000-000000000000{{end}}
{{define "kmtfixed.now"}}{{if eq DIGIT 1}}2000-01-01T00:00:00Z{{else}}2033-11-22T13:44:55Z{{end}}{{end}}
{{define "kmtfixed.ago"}}DIGITs{{end}}
{{define "kmtfixed.hash"}}$2a$10$WORD{{sha256sum . | trunc 44}}{{end}}
{{define "kmtfixed.pair"}}%s:WORD%x{{end}}`
)

// fixedTemplate defines the results. The other ones are for finding the fields that they reach.
func fixedTemplate(isOther bool, has string) []byte {
	words := []string{"WORD", generatedWord, "DIGIT", "1"}
	if isOther {
		words = []string{"WORD", "otherwise", "DIGIT", "2", "00000000-0", "22222222-2"}
	}
	return []byte(strings.NewReplacer(words...).Replace(fixedResults) + `{{define "kmtfixed.has"}}` + has + "{{end}}")
}
