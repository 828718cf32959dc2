package codec

import (
	"encoding/json"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A scalar is what a scalar node becomes in JSON: a string, or else the JSON text of a number, a boolean or null.
type scalar struct {
	text     string
	isString bool
}

// readScalar is not ok if the whole object must go to kustomize. inFlow matters because an empty value or a time
// gains quotes inside brackets or braces, and so becomes a string.
func readScalar(node *yaml.Node, inFlow bool) (value scalar, ok bool) {
	if value, ok := readCommonScalar(node, inFlow); ok {
		return value, true
	}
	data, err := scalarToJSON(node, inFlow)
	if err != nil {
		return scalar{}, false
	}
	if data[0] != '"' {
		return scalar{text: string(data)}, true
	}
	var text string
	err = json.Unmarshal(data, &text)
	return scalar{text: text, isString: true}, err == nil && classify(text)&unsupported == 0
}

// readCommonScalar is ok for the scalars whose value is plain to see, which are nearly all.
func readCommonScalar(node *yaml.Node, inFlow bool) (value scalar, ok bool) {
	stringStyles := yaml.DoubleQuotedStyle | yaml.SingleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle
	text, isPlain := node.Value, node.Style&stringStyles == 0
	switch {
	case node.Style&yaml.TaggedStyle != 0 || !survivesAsBlock(node):
		return scalar{}, false
	case node.Tag == yaml.NodeTagString, node.Tag == "" && (!isPlain || plainTag(text) == yaml.NodeTagString):
		return scalar{text: text, isString: true}, true
	}
	var tag string
	switch {
	case text == "null", text == "~", text == "" && !inFlow:
		text, tag = "null", yaml.NodeTagNull
	case text == "true", text == "false":
		tag = yaml.NodeTagBool
	case isDecimal(text):
		tag = yaml.NodeTagInt
	default:
		return scalar{}, false
	}
	return scalar{text: text}, isPlain && (node.Tag == "" || node.Tag == tag)
}

// survivesAsBlock is false for text that yaml.v3 may write as a block and then reject, or read back differently.
func survivesAsBlock(node *yaml.Node) bool {
	text := node.Value
	if node.Style&yaml.FoldedStyle == 0 {
		return !strings.HasPrefix(text, "\t")
	}
	return strings.TrimLeft(text, " \t\n") == text && !strings.HasSuffix(text, "\n\n") &&
		!strings.Contains(text, "\n ") && !strings.Contains(text, "\n\t")
}

// scalarToJSON asks the libraries, as kustomize would for an object with no other value.
func scalarToJSON(node *yaml.Node, inFlow bool) ([]byte, error) {
	bare := &yaml.Node{Kind: yaml.ScalarNode, Value: node.Value, Tag: node.Tag, Style: node.Style}
	// Floats can be many. They are written just as they are, so the slow step through text changes nothing.
	if node.Style == 0 && node.Tag == yaml.NodeTagFloat && plainTag(node.Value) == yaml.NodeTagFloat {
		var number float64
		if err := bare.Decode(&number); err != nil {
			return nil, err
		}
		return json.Marshal(number)
	}
	object := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "k"}, bare}}
	if inFlow {
		object.Style = yaml.FlowStyle
	}
	data, err := yaml.NewRNode(object).MarshalJSON()
	if err != nil {
		return nil, err
	}
	return data[len(`{"k":`) : len(data)-len(`}`)], nil
}

// isDecimal reports whether text is an integer that fits in an int64, written in the usual way.
func isDecimal(text string) bool {
	const safeDigits = 18
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || len(digits) > safeDigits || digits[0] == '0' && text != "0" {
		return false
	}
	return !strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}

// plainTag returns the tag that yaml.v3 gives to text without quotes. It asks only about text that may not be a string.
func plainTag(text string) string {
	switch {
	case isDecimal(text):
		return yaml.NodeTagInt
	case text == "", len(text) <= len("false") && strings.IndexByte("tTfFnN~.+-", text[0]) >= 0, mayBeNumberOrTime(text):
		return (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).ShortTag()
	}
	return yaml.NodeTagString
}

func mayBeNumberOrTime(text string) bool {
	first := text[0]
	return ('0' <= first && first <= '9' || first == '+' || first == '-' || first == '.') &&
		strings.Trim(text, "0123456789abcdefABCDEFoOxXtTZ+-_.,: ") == ""
}
