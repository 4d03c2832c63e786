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
)

// jsonFormat is that of REST, and of a value in the session.
type jsonFormat struct{}

func (jsonFormat) firstRow() int { return 0 }

func (jsonFormat) check(path string, writing bool) error {
	parsed, err := jsonpath.Parse(path)
	if err == nil && writing && parsed.Query().Singular() == nil {
		return errors.New("a path that sets a value has only names and positions, as in $.lines[0].price")
	}
	return err
}

func (jsonFormat) write(settings []setting, header http.Header) ([]byte, error) {
	var root any
	for _, s := range settings {
		var leaf any = s.value.Text
		if s.value.Kind != "" {
			leaf = json.RawMessage(s.value.Text)
			if s.value.Kind == number && !decimal.MatchString(s.value.Text) || s.value.Kind == boolean && s.value.Text != "true" && s.value.Text != "false" || !json.Valid([]byte(s.value.Text)) {
				return nil, fmt.Errorf("%v, for %s, is not a %s as JSON writes it", s.value, s.path, s.value.Kind)
			}
		}
		var err error
		if root, err = put(root, jsonpath.MustParse(s.path).Query().Segments(), leaf); err != nil {
			return nil, fmt.Errorf("setting %s: %w", s.path, err)
		}
	}
	if header.Set("Accept", "application/json"); root == nil {
		return nil, nil
	}
	header.Set("Content-Type", "application/json")
	return json.Marshal(root)
}

func put(into any, path []*spec.Segment, leaf any) (out any, err error) {
	if len(path) == 0 {
		return leaf, nil
	}
	object, isObject := into.(map[string]any)
	array, isArray := into.([]any)
	switch step := path[0].Selectors()[0].(type) {
	case spec.Name:
		if into == nil {
			object, isObject = map[string]any{}, true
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
	return nil, errors.New("it does not fit with the paths of the other fields")
}

func (jsonFormat) read(body []byte) (func(string) []*value, error) {
	var root any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	// A body that is not JSON has no fields, and the check that wants one shows it.
	_ = decoder.Decode(&root)
	return func(path string) (found []*value) {
		for _, item := range jsonpath.MustParse(path).Select(root) {
			switch item := item.(type) {
			case nil:
			case string:
				found = append(found, &value{Text: item})
			case json.Number:
				found = append(found, &value{item.String(), number})
			case bool:
				found = append(found, &value{strconv.FormatBool(item), boolean})
			default:
				written, _ := json.Marshal(item)
				found = append(found, &value{Text: string(written)})
			}
		}
		return found
	}, nil
}
