package manifest

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
)

// Decode parses a chunk as kubectl does, by YAML 1.1, in which an unquoted yes is a boolean.
// A chunk of comments decodes to nil.
func (c Chunk) Decode() (any, error) {
	if err := CheckLimits(c); err != nil {
		return nil, err
	}
	decoder := yamlv2.NewDecoder(strings.NewReader(c.Text))
	var value, extra any
	if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, c.syntaxError(err)
	}
	// Text after the first value, such as a line indented less than the first, would otherwise be dropped.
	if err := decoder.Decode(&extra); err == nil {
		return nil, c.Pos.Errorf("lines end in a bare carriage return; save the file with LF or CRLF line endings")
	} else if !errors.Is(err, io.EOF) {
		return nil, c.syntaxError(err)
	}
	value, err := jsonValue(value)
	if err != nil {
		pos, _ := c.start()
		return nil, pos.Errorf("%w", err)
	}
	return value, nil
}

// jsonValue gives the result of kubectl's trip from YAML through JSON text, without making the trip.
func jsonValue(value any) (_ any, err error) {
	switch value := value.(type) {
	case map[any]any:
		fields := make(Fields, len(value))
		for key, child := range value {
			if key == nil {
				return nil, errors.New("a mapping key is null; quote it")
			}
			name, ok := key.(string)
			if !ok {
				name = fmt.Sprint(key)
			}
			fields[name], err = jsonValue(child)
			if err != nil {
				return nil, err
			}
		}
		return fields, nil
	case []any:
		for i, item := range value {
			value[i], err = jsonValue(item)
			if err != nil {
				return nil, err
			}
		}
	case int:
		return int64(value), nil
	case uint64:
		return float64(value), nil
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, errors.New("JSON has no .inf or .nan; quote the value")
		}
		if value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
			return int64(value), nil
		}
	}
	return value, nil
}
