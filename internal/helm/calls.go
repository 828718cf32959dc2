package helm

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"kmt/internal/kinds"
	"kmt/internal/memo"
)

// A template that calls one of these functions gives something else each time. To make a render repeat, kmt gives helm
// a copy of the chart in which each call is replaced by one with a fixed result. To hide the fields that vary would not
// do: that would also hide a real change beside a random password, in a URL or in base64.
//
// Each replacement takes the same arguments, adds no line, and can stand inside a YAML string.
var fixedCalls = map[string]string{
	"randAlpha": "include `kmtfixed.letters`", "randAlphaNum": "include `kmtfixed.letters`",
	"randAscii": "include `kmtfixed.letters`", "randNumeric": "include `kmtfixed.digits`",
	"randBytes": "include `kmtfixed.bytes`", "shuffle": "include `kmtfixed.shuffled`",
	"randInt": "min (include `kmtfixed.largest` 0)", "uuidv4": "(include `kmtfixed.uuid` 0)",
	"now": "(toDate `2006-01-02T15:04:05Z07:00` (include `kmtfixed.now` 0))", "ago": "include `kmtfixed.ago`",
	"bcrypt": "include `kmtfixed.hash`", "htpasswd": fixedPair, "encryptAES": fixedPair,
	"genPrivateKey": "include `kmtfixed.word`", "genCA": fixedCert, "genCAWithKey": fixedCert,
	"genSelfSignedCert": fixedCert, "genSelfSignedCertWithKey": fixedCert, "genSignedCert": fixedCert,
	"genSignedCertWithKey": fixedCert,
}

const (
	// fixedMark is in every replacement.
	fixedMark = "kmtfixed."
	fixedPair = "printf (include `kmtfixed.pair` 0)"
	fixedCert = "dict `Cert` (include `kmtfixed.word` 0) `Key` (include `kmtfixed.word` 0)"

	// generatedWord is what random text becomes.
	generatedWord = "generated"

	fixedResults = `
{{define "kmtfixed.word"}}WORD{{end}}
{{define "kmtfixed.letters"}}{{repeat (int .) "WORD" | trunc (int .)}}{{end}}
{{define "kmtfixed.digits"}}{{repeat (int .) "DIGIT"}}{{end}}
{{define "kmtfixed.bytes"}}{{include "kmtfixed.letters" . | b64enc}}{{end}}
{{define "kmtfixed.shuffled"}}{{if eq DIGIT 1}}{{.}}{{else}}{{swapcase .}}{{end}}{{end}}
{{define "kmtfixed.largest"}}{{if eq DIGIT 1}}9223372036854775807{{else}}-1{{end}}{{end}}
{{define "kmtfixed.uuid"}}00000000-0000-4000-8000-000000000000{{end}}
{{define "kmtfixed.now"}}{{if eq DIGIT 1}}2000-01-01T00:00:00Z{{else}}2033-11-22T13:44:55Z{{end}}{{end}}
{{define "kmtfixed.ago"}}DIGITs{{end}}
{{define "kmtfixed.hash"}}$2a$10$WORD{{sha256sum . | trunc 44}}{{end}}
{{define "kmtfixed.pair"}}%s:WORD%x{{end}}`
)

// fixedTemplate defines the results. The other ones are for finding the fields that they reach.
func fixedTemplate(isOther bool) []byte {
	if isOther {
		return []byte(strings.NewReplacer("WORD", "otherwise", "DIGIT", "2", "00000000-0", "22222222-2").Replace(fixedResults))
	}
	return []byte(strings.NewReplacer("WORD", generatedWord, "DIGIT", "1").Replace(fixedResults))
}

// A call of lookup that is replaced by one of fail has the wrong number of arguments. So helm says if it is reached.
const lookup, lookupTrap, lookupCaught = "lookup", "fail", "wrong number of args for fail"

var mayCall = memo.Regexp(`\b(?:` + strings.Join(slices.Sorted(maps.Keys(fixedCalls)), "|") + `|lookup)\b`)

// callsIn returns those of fixedCalls and of lookup, in order. A text that is no template has none.
func callsIn(text []byte) (calls []*parse.IdentifierNode) {
	if !bytes.Contains(text, []byte("{{")) || !mayCall().Match(text) {
		return nil
	}
	tree, trees := parse.New("\x00"), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(string(text), "", "", trees); err != nil {
		return nil
	}
	for _, tree := range trees {
		for queue := []parse.Node{tree.Root}; len(queue) > 0; queue = append(queue[1:], childrenOf(queue[0])...) {
			if call, isCall := queue[0].(*parse.IdentifierNode); isCall && (fixedCalls[call.Ident] != "" || call.Ident == lookup) {
				calls = append(calls, call)
			}
		}
	}
	slices.SortFunc(calls, func(a, b *parse.IdentifierNode) int { return int(a.Pos - b.Pos) })
	return calls
}

func childrenOf(node parse.Node) (children []parse.Node) {
	ofBranch := func(b parse.BranchNode) []parse.Node { return []parse.Node{b.Pipe, b.List, b.ElseList} }
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			return node.Nodes
		}
	case *parse.PipeNode:
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			children = append(children, node.Cmds[i].Args...)
		}
	case *parse.ActionNode:
		return []parse.Node{node.Pipe}
	case *parse.TemplateNode:
		return []parse.Node{node.Pipe}
	case *parse.ChainNode:
		return []parse.Node{node.Node}
	case *parse.IfNode:
		return ofBranch(node.BranchNode)
	case *parse.RangeNode:
		return ofBranch(node.BranchNode)
	case *parse.WithNode:
		return ofBranch(node.BranchNode)
	}
	return children
}

// replaceCalls takes the calls that callsIn has found in a text.
func replaceCalls(text []byte, calls []*parse.IdentifierNode, fixes, trapsLookup bool) []byte {
	for _, call := range slices.Backward(calls) {
		replacement := fixedCalls[call.Ident]
		if call.Ident == lookup && trapsLookup {
			replacement = lookupTrap
		} else if call.Ident == lookup || !fixes {
			continue
		}
		text = slices.Concat(text[:call.Pos], []byte(replacement), text[int(call.Pos)+len(call.Ident):])
	}
	return text
}

func varies(calls []*parse.IdentifierNode) bool {
	return slices.ContainsFunc(calls, func(call *parse.IdentifierNode) bool { return call.Ident != lookup })
}

// A usage is what a chart may want of the world.
type usage struct {
	calls map[string][]*parse.IdentifierNode // by file
	// varies is for its templates. otherFilesVary is for what they may give to tpl, such as values.yaml.
	varies, otherFilesVary, looksUp bool
	// asksForAPIs says that it uses Capabilities.APIVersions, and groups are the custom ones that it names there.
	asksForAPIs bool
	groups      []string
}

var (
	usesAPIs   = memo.Regexp(`\.APIVersions\b|apiVersions\.has`)
	apiVersion = memo.Regexp(`\b([a-z0-9-]+(?:\.[a-z0-9-]+)+)/(?:v\d|%)`)
)

func (c *Chart) findUsage() usage {
	u := usage{calls: map[string][]*parse.IdentifierNode{}}
	for name, f := range c.files {
		isTemplate := templateFile().MatchString(name)
		if !isTemplate && (strings.HasSuffix(name, ".md") || isCRDFile(name)) || strings.HasSuffix(name, schemaFile) {
			continue
		}
		calls := callsIn(f.Data)
		u.calls[name] = calls
		u.varies, u.otherFilesVary = u.varies || isTemplate && varies(calls), u.otherFilesVary || !isTemplate && varies(calls)
		u.looksUp = u.looksUp || isTemplate && slices.ContainsFunc(calls, func(call *parse.IdentifierNode) bool {
			return call.Ident == lookup
		})
		if !isTemplate || !usesAPIs().Match(f.Data) {
			continue
		}
		u.asksForAPIs = true
		for _, m := range apiVersion().FindAllSubmatch(f.Data, -1) {
			if group := string(m[1]); !kinds.IsBuiltin(group) {
				u.groups = append(u.groups, group)
			}
		}
	}
	slices.Sort(u.groups)
	u.groups = slices.Compact(u.groups)
	return u
}
