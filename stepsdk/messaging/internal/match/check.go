package match

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxWork bounds a check to seconds. One unit is a comparison, or 16 bytes of text that are read.
const maxWork = 20_000_000

// verdict has more than two values, so that $not does not turn a missing field or a wrong type into a pass.
// All of several checks give the least of their verdicts, and any of them the greatest.
type verdict int

const (
	differs verdict = iota
	// undecided is for a value that is missing, or that differs in more than its type.
	undecided
	// doubtful is for one that may be what was meant, but cannot be compared.
	doubtful
	holds
)

// incomparable is the verdict on a value of a type that a check does not take.
func incomparable(actual any) verdict {
	if actual == nil || isNothing(actual) {
		return undecided
	}
	return doubtful
}

func isNothing(actual any) bool { return is[Absent](single(actual)) }

// node is a compiled part of an expectation.
type node func(at place, actual any) verdict

// place is where in a reply a check is.
type place struct {
	path string
	// mismatch takes the differences. It is nil while an operator only tries a value.
	mismatch *Mismatch
	work     *int
}

func (p place) quiet() place { return place{work: p.work} }

func (p place) field(name string) place {
	if p.mismatch == nil {
		return p
	}
	switch {
	case p.path == "":
		p.path = name
	case isJSONPath(name):
		p.path += name[1:]
	default:
		p.path += "." + name
	}
	return p
}

func (p place) item(i int) place {
	if p.mismatch != nil {
		p.path = fmt.Sprintf("%s[%d]", p.path, i)
	}
	return p
}

func (p place) report(text string) {
	if p.mismatch == nil {
		return
	}
	if len(p.mismatch.Differences) == maxDifferences {
		p.mismatch.More++
		return
	}
	switch {
	case namesCredential(p.path):
		// After a colon, the next word would be taken for the credential.
		text = "at " + p.path + ", " + text
	case p.path != "":
		text = p.path + ": " + text
	}
	p.mismatch.Differences = append(p.mismatch.Differences, text)
}

// conclude returns a verdict, and reports one that is not a pass.
func (p place) conclude(v verdict, expected string, actual any) verdict {
	if v == holds || p.mismatch == nil {
		return v
	}
	if len(p.mismatch.Differences) == maxDifferences {
		p.mismatch.More++
		return v
	}
	shown := show(actual)
	if namesCredential(p.path) {
		expected = withoutValues(expected)
		shown = withoutValues(shown)
	}
	p.report("expected " + expected + ", actual " + shown)
	return v
}

func (p place) check(n node, actual any) verdict {
	*p.work++
	if *p.work > maxWork {
		return undecided
	}
	if reason, ok := actual.(Unreadable); ok {
		p.report(string(reason))
		return undecided
	}
	return n(p, actual)
}

// scalar returns the actual value for a check that reads its text.
func (p place) scalar(actual any) any {
	actual = single(actual)
	if e, ok := actual.(element); ok {
		actual = e.content()
	}
	text, _ := textOf(actual)
	*p.work += len(text) / 16
	return actual
}

func when(ok bool) verdict {
	if ok {
		return holds
	}
	return differs
}

// single returns the only value that a path has found. Several stay as they are, and equal nothing.
func single(actual any) any {
	all, ok := actual.(found)
	if !ok || len(all) > 1 {
		return actual
	}
	if len(all) == 0 {
		return Absent{}
	}
	return all[0]
}

func items(actual any) ([]any, bool) {
	if all, ok := actual.(found); ok {
		return all, true
	}
	list, ok := actual.([]any)
	return list, ok
}

func allOf(nodes []node) node {
	return func(at place, actual any) verdict {
		result := holds
		for _, n := range nodes {
			result = min(result, at.check(n, actual))
			if result == differs && at.mismatch == nil {
				break
			}
		}
		return result
	}
}

func equalTo(expected any) node {
	shown := show(expected)
	return func(at place, actual any) verdict {
		actual = at.scalar(actual)
		v := equal(expected, actual)
		if v == holds || at.mismatch == nil {
			return v
		}
		return at.conclude(v, shown+whereTextsPart(expected, actual), actual)
	}
}

// whereTextsPart helps where a text is too long to be shown.
func whereTextsPart(expected, actual any) string {
	want, _ := textOf(expected)
	got, _ := textOf(actual)
	if min(len(want), len(got)) <= maxShownBytes {
		return ""
	}
	same := 0
	for same < min(len(want), len(got)) && want[same] == got[same] {
		same++
	}
	return fmt.Sprintf(" (the first %d bytes agree)", same)
}

func equal(expected, actual any) verdict {
	if _, missing := actual.(Absent); missing {
		return undecided
	}
	if _, several := actual.(found); several {
		return doubtful
	}
	if expected == nil || actual == nil {
		return when(actual == nil && (expected == nil || expected == Text("") || expected == Text("null")))
	}
	want, _ := textOf(expected)
	got, isSingle := textOf(actual)
	if !sameType(expected, actual) {
		if !isSingle || equal(Text(want), actual) == holds || equal(expected, Text(got)) == holds {
			return doubtful
		}
		return undecided
	}
	switch {
	case is[json.Number](expected) || is[json.Number](actual):
		a, wantsNumber := parseDecimal(want)
		b, isNumber := parseDecimal(got)
		if !wantsNumber || !isNumber {
			return undecided
		}
		return when(a == b)
	case is[bool](expected) || is[bool](actual):
		a, wantsTruth := truths[want]
		b, isTruth := truths[got]
		if !wantsTruth || !isTruth {
			return undecided
		}
		return when(a == b)
	}
	return when(want == got)
}

var truths = map[string]bool{"true": true, "1": true, "false": false, "0": false}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

// sameType says whether two single values can be compared. A [Text] can be with any.
func sameType(expected, actual any) bool {
	if _, ok := textOf(actual); !ok {
		return false
	}
	return is[Text](expected) || is[Text](actual) || typeOf(expected) == typeOf(actual)
}

func typeOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string, Text:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any, Headers:
		return "object"
	}
	return ""
}

func inOrder(expected []node) node {
	shown := "a list of " + count(len(expected), "item")
	return func(at place, actual any) verdict {
		list, ok := items(actual)
		if !ok {
			return at.conclude(incomparable(actual), shown, actual)
		}
		result := at.conclude(when(len(list) == len(expected)), shown, list)
		for i := range min(len(list), len(expected)) {
			result = min(result, at.item(i).check(expected[i], list[i]))
		}
		return result
	}
}

// anObject keeps a value of another type from being reported once for each field.
func anObject(fields node) node {
	return func(at place, actual any) verdict {
		actual = single(actual)
		if typeOf(actual) != "object" && !is[element](actual) {
			return at.conclude(incomparable(actual), "an object", actual)
		}
		return at.check(fields, actual)
	}
}

func fieldOf(object any, name string) any {
	if headers, ok := object.(Headers); ok {
		return joined(headers.values(name))
	}
	fields, _ := object.(map[string]any)
	value, ok := fields[name]
	if !ok {
		return Absent{}
	}
	return value
}

// joined makes one value of a header that came several times, as HTTP does.
func joined(values found) any {
	if len(values) == 0 {
		return Absent{}
	}
	var texts []string
	for _, value := range values {
		texts = append(texts, string(value.(Text)))
	}
	return Text(strings.Join(texts, ", "))
}

// noOtherThan fails for a field that is not named.
func noOtherThan(names []string) node {
	return func(at place, actual any) verdict {
		result := holds
		fields, _ := actual.(map[string]any)
		*at.work += len(fields)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if !slices.Contains(names, name) {
				result = at.field(strings.Trim(show(name), `"`)).conclude(differs, "nothing", fields[name])
			}
		}
		return result
	}
}
