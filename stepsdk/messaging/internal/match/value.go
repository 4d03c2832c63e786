// Package match checks a reply against what a step expects, and takes values out of one. It does no I/O.
//
// Values are nil, bool, string, [json.Number], []any and map[string]any.
// An expectation may also hold [Literal], [Text], [Unknown], [Parts] and [Object].
// A reply may also hold [Text], [Headers], [Unreadable] and what [Reply.SetBody] puts there.
// docs/reference/no-code-expect.md has the rules.
package match

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Literal is a value from a parameter or the session. Nothing in it is an operator, a path or a pattern.
type Literal struct{ Value any }

// Text is a value with no type: a table's cell, a doc string, a header, or the content of XML.
type Text string

// Unknown stands for a value that only a run will give. It lets the rest be checked at start-up.
type Unknown struct{}

// Parts is a text with values in it. A string is a fixed part, and a [Literal], [Text] or [Unknown] is a value.
// Each value is escaped for the pattern or the path that it stands in.
type Parts []any

// Object serves in the place of a map, where the order counts or a key holds a value.
type Object []Member

// Member is one of an [Object]. Its key is a string, [Parts], [Literal], [Text] or [Unknown].
type Member struct{ Key, Value any }

// Unreadable stands in a reply for what cannot be judged, and says why. Every check of it fails, also under $not.
type Unreadable string

// Absent stands in a reply for a value that is not there.
type Absent struct{}

// found holds the values of a path that may find any number of them.
type found []any

// members returns those of a map, in the order of their keys, or those of an [Object].
func members(written any) (Object, bool) {
	switch written := written.(type) {
	case Object:
		return written, true
	case map[string]any:
		var all Object
		for _, key := range slices.Sorted(maps.Keys(written)) {
			all = append(all, Member{key, written[key]})
		}
		return all, true
	}
	return nil, false
}

// plain takes a value out of its [Literal].
func plain(written any) any {
	if literal, ok := written.(Literal); ok {
		return plain(literal.Value)
	}
	return written
}

// isUnknown also looks into the parts of a text.
func isUnknown(written any) bool {
	switch written := plain(written).(type) {
	case Unknown:
		return true
	case Parts:
		return slices.ContainsFunc(written, isUnknown)
	}
	return false
}

// textOf returns the text of a string, a number or a boolean.
func textOf(value any) (string, bool) {
	switch value := plain(value).(type) {
	case string:
		return value, true
	case Text:
		return string(value), true
	case json.Number:
		return string(value), true
	case bool:
		return strconv.FormatBool(value), true
	}
	return "", false
}

// join makes a text of fixed parts and values. It escapes each value, and tells the escape what has come before.
func join(written any, escape func(before string, value any) (string, error)) (string, error) {
	parts, ok := written.(Parts)
	if !ok {
		parts = Parts{written}
	}
	var out strings.Builder
	for _, part := range parts {
		if fixed, ok := part.(string); ok {
			out.WriteString(fixed)
			continue
		}
		value := plain(part)
		if isUnknown(value) {
			value = json.Number("1")
		}
		if _, ok := textOf(value); !ok {
			return "", fmt.Errorf("%s cannot stand in a text", show(value))
		}
		escaped, err := escape(out.String(), value)
		if err != nil {
			return "", err
		}
		out.WriteString(escaped)
	}
	return out.String(), nil
}

func verbatim(_ string, value any) (string, error) {
	text, _ := textOf(value)
	return text, nil
}

// fixedText returns a text less its values.
func fixedText(written any) string {
	text, _ := join(written, func(string, any) (string, error) { return "", nil })
	return text
}

// start returns the fixed text that a key or a path begins with.
func start(written any) string {
	if parts, ok := written.(Parts); ok && len(parts) > 0 {
		written = parts[0]
	}
	fixed, _ := written.(string)
	return fixed
}

// withoutPrefix takes off something that [start] begins with.
func withoutPrefix(written any, prefix string) any {
	rest := strings.TrimPrefix(start(written), prefix)
	if parts, ok := written.(Parts); ok {
		return append(Parts{rest}, parts[1:]...)
	}
	return rest
}
