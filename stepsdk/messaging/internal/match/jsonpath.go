package match

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

var errQuoted = errors.New("a value in a path brings its own quotes, so write none around it")

func isJSONPath(text string) bool {
	return text == "$" || strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$[")
}

type jsonPath struct {
	text string
	// fixed is the text less its values.
	fixed string
	query *spec.PathQuery
}

func compileJSONPath(written any) (*jsonPath, error) {
	text, err := join(written, inJSONPath)
	if err != nil {
		return nil, err
	}
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return nil, err
	}
	return &jsonPath{text, fixedText(written), parsed.Query()}, nil
}

func inJSONPath(before string, value any) (string, error) {
	if inString(before, true) {
		return "", errQuoted
	}
	if strings.HasSuffix(before, ".") {
		return "", errors.New("a value that names a field stands between brackets, as in $.prices[<name>]")
	}
	written, err := json.Marshal(value)
	return string(written), err
}

// blankStrings returns a path of the same length, in which each string's content and closing quote are spaces.
// The opening quote is one too, once the string is closed.
func blankStrings(path string, backslashes bool) string {
	out := []byte(path)
	opened := -1
	escaped := false
	for i, c := range []byte(path) {
		if opened < 0 {
			if c == '"' || c == '\'' {
				opened = i
			}
			continue
		}
		out[i] = ' '
		if c == path[opened] && !escaped {
			out[opened] = ' '
			opened = -1
		}
		escaped = backslashes && c == '\\' && !escaped
	}
	return string(out)
}

func inString(before string, backslashes bool) bool {
	return strings.ContainsAny(blankStrings(before, backslashes), `"'`)
}

// find gives nothing only where the path's last step has a place to look in.
func (p *jsonPath) find(root any) any {
	segments := p.query.Segments()
	all, err := p.selectExactly(root, len(segments))
	if err != nil {
		return Unreadable(err.Error())
	}
	if len(all) == 0 {
		parents, _ := p.selectExactly(root, len(segments)-1)
		if !slices.ContainsFunc(parents, func(parent any) bool { return canHold(parent, segments[len(segments)-1]) }) {
			return Unreadable(fmt.Sprintf("%v finds %s", spec.Query(true, segments[:len(segments)-1]...), show(found(parents))))
		}
	}
	if p.query.Singular() == nil {
		return found(all)
	}
	if len(all) == 0 {
		return Absent{}
	}
	return all[0]
}

func canHold(parent any, segment *spec.Segment) bool {
	_, isObject := parent.(map[string]any)
	_, isList := parent.([]any)
	if segment.IsDescendant() {
		return isObject || isList
	}
	switch segment.Selectors()[0].(type) {
	case spec.Name:
		return isObject
	case spec.Index, spec.SliceSelector:
		return isList
	}
	return isObject || isList
}
