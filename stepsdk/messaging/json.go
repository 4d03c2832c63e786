package messaging

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

// jsonFormat is that of REST, and of a value in the session.
type jsonFormat struct{}

func (jsonFormat) firstRow() int { return 0 }

func (jsonFormat) check(path string, writing bool) error {
	parsed, err := jsonpath.Parse(path)
	if err != nil {
		return err
	}
	if writing && parsed.Query().Singular() == nil {
		return errors.New("a path that sets a value has only names and positions, as in $.lines[0].price")
	}
	return nil
}

func (jsonFormat) write(settings []setting, header http.Header) ([]byte, error) {
	var root any
	for _, s := range settings {
		leaf, fits := s.value.asJSON()
		if !fits {
			return nil, fmt.Errorf("%v, for %s, is not a %s as JSON writes it", s.value, s.path, s.value.Kind)
		}
		var err error
		root, err = put(root, jsonpath.MustParse(s.path).Query().Segments(), leaf)
		if err != nil {
			return nil, fmt.Errorf("setting %s: %w", s.path, err)
		}
	}
	header.Set("Accept", "application/json")
	if root == nil {
		return nil, nil
	}
	header.Set("Content-Type", "application/json")
	return json.Marshal(root)
}

func put(into any, path []*spec.Segment, leaf any) (out any, err error) {
	if len(path) == 0 && into == nil {
		return leaf, nil
	}
	if len(path) == 0 {
		return nil, errPathsClash
	}
	object, isObject := into.(map[string]any)
	array, isArray := into.([]any)
	switch step := path[0].Selectors()[0].(type) {
	case spec.Name:
		if into == nil {
			object = map[string]any{}
			isObject = true
		}
		if isObject {
			object[string(step)], err = put(object[string(step)], path[1:], leaf)
			return object, err
		}
	case spec.Index:
		if (into == nil || isArray) && step >= 0 && step <= maxRows {
			array = append(array, make([]any, max(0, int(step)+1-len(array)))...)
			array[step], err = put(array[step], path[1:], leaf)
			return array, err
		}
	}
	return nil, errPathsClash
}

func (jsonFormat) read(p packet) (func(string) []*value, error) {
	// A body that is not JSON has no fields, and the check that wants one shows it.
	body, _ := document.Decode(p.body, p.charset())
	if tooDeep(body) {
		return nil, document.ErrTooDeep
	}
	root := decodeJSON(body)
	return func(path string) (found []*value) {
		for _, item := range jsonpath.MustParse(path).Select(root) {
			found = append(found, valueOf(item))
		}
		return found
	}, nil
}

// malformedJSON lets an empty body pass, which has no fields.
func malformedJSON(p packet) error {
	body, _ := document.Decode(p.body, p.charset())
	_, err := match.DecodeJSON(body)
	if len(bytes.TrimSpace(body)) == 0 || errors.Is(err, document.ErrLimit) {
		return nil
	}
	return err
}

func tooDeep(body []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	for depth := 0; depth <= document.MaxDepth; {
		switch token, err := decoder.Token(); {
		case err != nil:
			return false
		case token == json.Delim('[') || token == json.Delim('{'):
			depth++
		case token == json.Delim(']') || token == json.Delim('}'):
			depth--
		}
	}
	return true
}

// decodeJSON returns nil for what is not JSON.
func decodeJSON(written []byte) (root any) {
	decoder := json.NewDecoder(bytes.NewReader(written))
	decoder.UseNumber()
	_ = decoder.Decode(&root)
	return root
}

func valueOf(item any) *value {
	switch item := item.(type) {
	case nil:
		return nil
	case string:
		return &value{Text: item}
	case json.Number:
		return &value{item.String(), number}
	case bool:
		return &value{strconv.FormatBool(item), boolean}
	}
	written, _ := json.Marshal(item)
	return &value{string(written), structure}
}
