package events

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// field is one that where names in an event's JSON or headers. If it is misnamed, no event fits, and a count of none means nothing.
type field struct {
	path []string
	// text is the value that it must have. It is empty if an operator or a list stands there.
	text string
	// fromScenario says that the value is no constant of the file.
	fromScenario bool

	// seen says that some event has had the field.
	seen bool
	// instead is what an event had in its place.
	instead string
}

// fieldsOf lists the fields that a part of where names, below a path.
func fieldsOf(written any, path []string) []*field {
	switch value := written.(type) {
	case match.Object:
		return membersOf(value, path)
	case match.Literal:
		return []*field{{path: path, text: template.TextOf(value.Value), fromScenario: true}}
	case match.Text:
		return []*field{{path: path, text: string(value), fromScenario: true}}
	case []any, match.Parts, match.Unknown:
		return []*field{{path: path}}
	}
	return []*field{{path: path, text: template.TextOf(written)}}
}

func membersOf(object match.Object, path []string) []*field {
	var fields []*field
	for _, member := range object {
		name, isName := member.Key.(string)
		switch {
		case name == "$absent":
		case isName && !strings.HasPrefix(name, "$"):
			fields = append(fields, fieldsOf(member.Value, append(slices.Clip(path), name))...)
		default:
			fields = append(fields, &field{path: path})
		}
	}
	return fields
}

// noteFields takes in the JSON of an event that does not fit.
func noteFields(fields []*field, body any) {
	ruledOut := slices.ContainsFunc(fields, func(f *field) bool { return f.rulesOut(body) })
	for _, f := range fields {
		parent, rest := descend(body, f.path)
		if len(rest) == 0 {
			f.seen = true
			continue
		}
		if name := similarName(parent, rest[0]); name != "" {
			f.instead = fmt.Sprintf("one has %q", name)
		} else if f.fromScenario && !ruledOut && holds(body, f.text) {
			f.instead = "one has its value in another field"
		}
	}
}

// noteHeaders takes in the headers of an event that does not fit.
func noteHeaders(fields []*field, headers match.Headers) {
	names := slices.Sorted(maps.Keys(headers))
	for _, f := range fields {
		if len(f.path) == 0 {
			continue
		}
		f.seen = f.seen || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, f.path[0]) })
		if name := match.SimilarName(f.path[0], names); name != "" {
			f.instead = fmt.Sprintf("one has the header %q", name)
		}
	}
}

// misnamed returns an error for a field that no event has had, if one had something in its place.
func misnamed(fields []*field) error {
	for _, f := range fields {
		if !f.seen && f.instead != "" {
			return fmt.Errorf("no event has the field %s, but %s; correct the name, or say in where which kind of event is meant", strings.Join(f.path, "."), f.instead)
		}
	}
	return nil
}

func (f *field) rulesOut(body any) bool {
	value, rest := descend(body, f.path)
	return len(rest) == 0 && f.text != "" && template.TextOf(value) != f.text
}

// descend follows a path as far as it leads.
func descend(value any, path []string) (reached any, rest []string) {
	for i, name := range path {
		object, _ := value.(map[string]any)
		next, found := object[name]
		if !found {
			return value, path[i:]
		}
		value = next
	}
	return value, nil
}

func similarName(parent any, name string) string {
	object, _ := parent.(map[string]any)
	return match.SimilarName(name, slices.Sorted(maps.Keys(object)))
}

func holds(value any, text string) bool {
	switch value := value.(type) {
	case map[string]any:
		return holds(slices.Collect(maps.Values(value)), text)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return holds(item, text) })
	}
	return template.TextOf(value) == text
}
