package match

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

var (
	operatorNames = []string{
		"$present", "$absent", "$type", "$contains", "$matches", "$length", "$gt", "$gte", "$lt", "$lte",
		"$oneOf", "$any", "$every", "$unordered", "$exactly", "$not",
	}
	lengthOperators = []string{"$gt", "$gte", "$lt", "$lte", "$oneOf", "$not"}
	typeNames       = []string{"string", "number", "integer", "boolean", "array", "object", "null"}
	errEmptyValue   = errors.New("a value in it is empty, so it would check less than it says")
)

func (s scope) operator(operand any) (node, error) {
	name := s.name()
	if !slices.Contains(operatorNames, name) {
		return nil, s.fault("there is no such operator; a field of that name is written $%s%s", name, nearest(name, operatorNames))
	}
	if s.length && !slices.Contains(lengthOperators, name) {
		return nil, s.fault("a length is checked with a number, or with %s", strings.Join(lengthOperators, ", "))
	}
	if is[Unknown](plain(operand)) {
		return s.value(operand)
	}
	*s.unknown = *s.unknown || isUnknown(operand)
	switch name {
	case "$present", "$absent":
		return s.presence(name, plain(operand))
	case "$type":
		return s.ofType(operand)
	case "$contains":
		return s.contains(operand)
	case "$matches":
		return s.matches(operand)
	case "$length":
		return s.ofLength(operand)
	case "$oneOf":
		return s.oneOf(operand)
	case "$any":
		n, err := s.value(operand)
		return anyItem(n), err
	case "$every":
		n, err := s.value(operand)
		return everyItem(n), err
	case "$unordered":
		nodes, err := s.listOperand(operand)
		return paired(nodes, true), err
	case "$exactly":
		s.exact = true
		return s.value(operand)
	case "$not":
		return s.not(operand)
	}
	return s.bound(name, operand)
}

// presence takes null for neither present nor absent.
func (s scope) presence(name string, operand any) (node, error) {
	if operand != true && operand != Text("true") {
		return nil, s.fault("it takes only true; the opposites are $present and $absent")
	}
	return func(at place, actual any) verdict {
		actual = single(actual)
		if name == "$absent" {
			return at.conclude(when(is[Absent](actual)), "nothing", actual)
		}
		all, several := actual.(found)
		if !several {
			all = found{actual}
		}
		present := slices.ContainsFunc(all, func(value any) bool { return !is[Absent](value) && at.scalar(value) != nil })
		return at.conclude(when(present), "a value", actual)
	}, nil
}

func (s scope) ofType(operand any) (node, error) {
	name, _ := textOf(operand)
	if !slices.Contains(typeNames, name) {
		return nil, s.fault(`it takes string, number, integer, boolean, array, object or "null"%s`, nearest(name, typeNames))
	}
	return func(at place, actual any) verdict {
		actual = at.scalar(actual)
		if typeOf(actual) == "" {
			return at.conclude(incomparable(actual), "the type "+name, actual)
		}
		return at.conclude(when(hasType(actual, name)), "the type "+name, actual)
	}, nil
}

func hasType(actual any, name string) bool {
	text, _ := textOf(actual)
	if is[Text](actual) && name == "boolean" {
		_, ok := truths[text]
		return ok
	}
	if (is[Text](actual) || is[json.Number](actual)) && (name == "number" || name == "integer") {
		d, ok := parseDecimal(text)
		return ok && (name == "number" || d.isWhole())
	}
	return typeOf(actual) == name
}

func notEmpty(_ string, value any) (string, error) {
	text, _ := textOf(value)
	if strings.TrimSpace(text) == "" {
		return "", errEmptyValue
	}
	return text, nil
}

// contains looks for texts in a text, or for items in a list.
func (s scope) contains(operand any) (node, error) {
	wanted, isList := plain(operand).([]any)
	if !isList {
		wanted = []any{operand}
	}
	if len(wanted) == 0 {
		return nil, s.fault("an empty list is in everything, so this cannot fail")
	}
	var texts []string
	for _, item := range wanted {
		if _, isText := textOf(item); !isText && !is[Parts](item) {
			continue
		}
		text, err := join(item, notEmpty)
		if err != nil {
			return nil, s.fault("%w", err)
		}
		if text == "" {
			return nil, s.fault("an empty text is in every text, so this cannot fail")
		}
		texts = append(texts, text)
	}
	s.literal = isList && is[Literal](operand)
	nodes, err := s.list(wanted)
	inList := paired(nodes, false)
	return func(at place, actual any) verdict {
		actual = at.scalar(actual)
		if is[found](actual) {
			return at.conclude(incomparable(actual), "one value; $any looks among several", actual)
		}
		if typeOf(actual) != "string" || len(texts) < len(wanted) {
			return at.check(inList, actual)
		}
		whole, _ := textOf(actual)
		result := holds
		for _, text := range texts {
			result = min(result, at.conclude(when(strings.Contains(whole, text)), "a text that contains "+show(text), actual))
		}
		return result
	}, err
}

func inPattern(before string, value any) (string, error) {
	text, err := notEmpty(before, value)
	return "(?:" + regexp.QuoteMeta(text) + ")", err
}

func compilePattern(written any) (*regexp.Regexp, error) {
	text, err := join(written, inPattern)
	if err != nil {
		return nil, err
	}
	return regexp.Compile(text)
}

func (s scope) matches(operand any) (node, error) {
	pattern, err := compilePattern(operand)
	if err != nil {
		return nil, s.fault("%w", err)
	}
	whole, err := regexp.Compile(`^(?s:` + pattern.String() + `)$`)
	if err != nil {
		return nil, s.fault("%w", err)
	}
	samples := []string{"", "a", "7", " ", "\x00Zq 9\n€_-/{}\"<>\t" + strings.Repeat("x", 1001)}
	if !slices.ContainsFunc(samples, func(sample string) bool { return !whole.MatchString(sample) }) {
		return nil, s.fault("it matches any text, so this cannot fail")
	}
	anywhere, err := regexp.Compile(`(?s)` + pattern.String())
	if err != nil {
		return nil, s.fault("%w", err)
	}
	shown := "a text that as a whole matches " + show(pattern.String())
	return func(at place, actual any) verdict {
		actual = at.scalar(actual)
		if typeOf(actual) != "string" {
			return at.conclude(incomparable(actual), shown, actual)
		}
		text, _ := textOf(actual)
		result := when(whole.MatchString(text))
		if result == differs && s.negated && len(anywhere.ReplaceAllLiteralString(text, "")) < len(text) {
			at.report("the pattern is found in a part of the text; put .* around it to rule that out, or ^ and $ to allow it")
			return doubtful
		}
		return at.conclude(result, shown, actual)
	}, nil
}

func (s scope) ofLength(operand any) (node, error) {
	s.length = true
	n, err := s.value(operand)
	return func(at place, actual any) verdict {
		length, ok := lengthOf(actual)
		if !ok {
			return at.conclude(incomparable(actual), "a list, a text or an object", actual)
		}
		*at.work += length / 16
		at.path += " (its length)"
		return at.check(n, json.Number(strconv.Itoa(length)))
	}, err
}

func lengthOf(actual any) (int, bool) {
	if list, ok := items(actual); ok {
		return len(list), true
	}
	if object, ok := actual.(map[string]any); ok {
		return len(object), true
	}
	text, _ := textOf(actual)
	return utf8.RuneCountInString(text), typeOf(actual) == "string"
}

func (s scope) listOperand(operand any) ([]node, error) {
	list, ok := plain(operand).([]any)
	if !ok {
		return nil, s.fault("it takes a list")
	}
	s.literal = is[Literal](operand)
	return s.list(list)
}

func (s scope) oneOf(operand any) (node, error) {
	nodes, err := s.listOperand(operand)
	if err != nil {
		return nil, err
	}
	var choices []string
	for _, choice := range plain(operand).([]any) {
		text, err := join(choice, verbatim)
		if err != nil && plain(choice) != nil {
			return nil, s.fault("it takes single values")
		}
		if is[Parts](choice) {
			choice = text
		}
		choices = append(choices, show(plain(choice)))
	}
	if len(choices) == 0 {
		return nil, s.fault("it needs a value to choose")
	}
	shown := "one of " + strings.Join(choices[:min(len(choices), maxDifferences)], ", ")
	return func(at place, actual any) verdict {
		result := differs
		for _, n := range nodes {
			result = max(result, at.quiet().check(n, actual))
		}
		return at.conclude(result, shown, actual)
	}, nil
}

func (s scope) not(operand any) (node, error) {
	if _, err := join(operand, notEmpty); errors.Is(err, errEmptyValue) {
		return nil, s.fault("%w", err)
	}
	s.negated = !s.negated
	n, err := s.value(operand)
	shown := "what $not rules out"
	if _, ok := textOf(operand); ok || operand == nil {
		shown = show(plain(operand))
	}
	return func(at place, actual any) verdict {
		result := at.quiet().check(n, actual)
		if result == undecided || result == doubtful {
			at.report("$not needs a value that it can compare")
			at.check(n, actual)
			return max(result, incomparable(actual))
		}
		return at.conclude(when(result == differs), "anything but "+shown, actual)
	}, err
}

var bounds = map[string]struct {
	words  string
	orders []int
}{
	"$gt":  {"more than ", []int{1}},
	"$gte": {"at least ", []int{0, 1}},
	"$lt":  {"less than ", []int{-1}},
	"$lte": {"at most ", []int{-1, 0}},
}

func (s scope) bound(name string, operand any) (node, error) {
	if isUnknown(operand) {
		return s.value(operand)
	}
	text, err := join(operand, verbatim)
	if _, ok := order(text, text); err != nil || !ok {
		return nil, s.fault("it takes a number, a date such as 2030-01-31, or a time such as 2030-01-31T12:00:00Z")
	}
	limit := plain(operand)
	if is[Parts](limit) {
		limit = text
	}
	if _, err := s.value(limit); err != nil {
		return nil, err
	}
	if d, _ := parseDecimal(text); s.length && d.sign == 0 && (name == "$gte" || name == "$lt") {
		return nil, s.fault("every length is at least 0, so this checks nothing")
	}
	shown := bounds[name].words + show(limit)
	return func(at place, actual any) verdict {
		actual = at.scalar(actual)
		got, _ := textOf(actual)
		sign, ok := order(got, text)
		if !ok || !sameType(limit, actual) {
			return at.conclude(incomparable(actual), shown, actual)
		}
		return at.conclude(when(slices.Contains(bounds[name].orders, sign)), shown, actual)
	}, nil
}

// order compares two numbers, two dates or two times.
func order(a, b string) (int, bool) {
	if second, ok := parseDecimal(b); ok {
		first, ok := parseDecimal(a)
		return first.compare(second), ok
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if second, err := time.Parse(layout, b); err == nil {
			first, err := time.Parse(layout, a)
			return first.Compare(second), err == nil
		}
	}
	return 0, false
}
