package match

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Expectation is what a reply must be like. It is safe for concurrent use.
type Expectation struct {
	root    node
	parts   []string
	unknown bool
}

// Error is a fault in an expectation, or in what says where a value is kept from.
type Error struct {
	// Keys leads to the fault: the keys of objects, and the positions in lists from 0.
	Keys []string
	Err  error
}

func (e *Error) Error() string {
	if len(e.Keys) == 0 {
		return e.Err.Error()
	}
	return strings.Join(e.Keys, ": ") + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Compile reads an expectation of a reply that has the given parts, such as status, headers, json, xml and text.
// It refuses one that cannot fail, with an [*Error]. Compile it at start-up with [Unknown], and again with each run's values.
func Compile(written any, parts ...string) (*Expectation, error) {
	e := &Expectation{}
	s := scope{unknown: &e.unknown}
	all, ok := members(written)
	if !ok || len(all) == 0 {
		return nil, s.fault("say what to check, with one of %s, or a path", strings.Join(parts, ", "))
	}
	var nodes []node
	for _, m := range all {
		part, n, err := s.under(m.Key).part(m, parts)
		if err != nil {
			return nil, err
		}
		e.parts = append(e.parts, part)
		nodes = append(nodes, n)
	}
	e.root = allOf(nodes)
	return e, nil
}

// CompileValue reads an expectation of a single value.
func CompileValue(written any) (*Expectation, error) {
	e := &Expectation{}
	var err error
	e.root, err = scope{unknown: &e.unknown}.value(written)
	return e, err
}

// Checks says whether the expectation looks at a part of the reply, such as status.
func (e *Expectation) Checks(part string) bool { return slices.Contains(e.parts, part) }

// Check returns a [*Mismatch] if the reply is not as expected, and another error if it cannot tell.
func (e *Expectation) Check(reply Reply) error { return e.CheckValue("", reply) }

// CheckValue is [Expectation.Check] for [CompileValue]. Its differences start with the name.
func (e *Expectation) CheckValue(name string, actual any) error {
	if e.unknown {
		return errors.New("the expectation lacks the values of a run")
	}
	at := place{path: name, mismatch: &Mismatch{}, work: new(int)}
	result := at.check(e.root, actual)
	if *at.work > maxWork {
		return fmt.Errorf("the check takes more than the limit of %d comparisons; ask for a smaller reply", maxWork)
	}
	if result != holds {
		at.mismatch.Doubtful = result == doubtful
		return at.mismatch
	}
	return nil
}

// scope is where in an expectation the compiler is.
type scope struct {
	keys []string
	// literal is inside a value, exact under $exactly, and length under $length.
	literal, exact, length bool
	// xml says that keys are XPath, and headers that they are the names of headers.
	xml, headers bool
	// negated is under $not.
	negated bool
	unknown *bool
}

func (s scope) under(key any) scope {
	name, _ := join(key, verbatim)
	s.keys = append(slices.Clip(s.keys), name)
	*s.unknown = *s.unknown || isUnknown(key)
	return s
}

func (s scope) fault(format string, arguments ...any) error {
	return &Error{Keys: s.keys, Err: fmt.Errorf(format, arguments...)}
}

func (s scope) name() string { return s.keys[len(s.keys)-1] }

// part compiles a key at the top, which is a part of the reply or a path into its body.
func (s scope) part(m Member, parts []string) (string, node, error) {
	part := start(m.Key)
	written := m.Value
	label := part
	switch {
	case isJSONPath(part):
		part = bodyOf(parts)
	case strings.HasPrefix(part, "/"):
		part = "xml"
	case !is[string](m.Key):
		return "", nil, s.fault("a value cannot name a part of the reply")
	}
	if !slices.Contains(parts, part) {
		return "", nil, s.fault("the reply has no %s; it has %s%s", part, strings.Join(parts, ", "), nearest(part, parts))
	}
	s.xml = part == "xml"
	s.headers = part == "headers"
	var n node
	var err error
	if label == part {
		n, err = s.wholePart(part, written)
	} else {
		label = ""
		n, err = s.member(m, nil)
	}
	return part, func(at place, reply any) verdict { return at.field(label).check(n, reply.(Reply).part(part)) }, err
}

// wholePart refuses to check only what every reply has.
func (s scope) wholePart(part string, written any) (node, error) {
	if written == nil && part != "json" && part != "key" {
		return nil, s.fault("it has no value")
	}
	all, _ := members(written)
	telling := slices.ContainsFunc(all, func(m Member) bool { return start(m.Key) != "$present" && start(m.Key) != "$type" })
	if len(all) > 0 && !telling && slices.Contains([]string{"status", "headers", "text", "rows", "affected"}, part) {
		return nil, s.fault("every reply has that, so this cannot fail")
	}
	return s.value(written)
}

// bodyOf returns the part that a JSONPath starts at.
func bodyOf(parts []string) string {
	if slices.Contains(parts, "rows") {
		return "rows"
	}
	return "json"
}

func nearest(name string, known []string) string {
	for _, candidate := range known {
		if levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)) <= 2 {
			return "; did you mean " + candidate + "?"
		}
	}
	return ""
}

func (s scope) value(written any) (node, error) {
	if isUnknown(written) {
		*s.unknown = true
		return func(place, any) verdict { return undecided }, nil
	}
	if all, ok := members(written); ok {
		return s.object(all)
	}
	switch written := written.(type) {
	case Literal:
		s.literal = true
		return s.value(written.Value)
	case Parts:
		text, err := join(written, verbatim)
		if err != nil {
			return nil, s.fault("%w", err)
		}
		return s.value(text)
	case []any:
		nodes, err := s.list(written)
		return inOrder(nodes), err
	case Text:
		return s.text(written)
	case json.Number:
		return equalTo(written), s.checkNumber(string(written))
	case nil, bool, string:
		if s.length {
			return nil, s.fault("a length is a number")
		}
		return equalTo(written), nil
	}
	return nil, s.fault("a %T cannot be expected", written)
}

func (s scope) checkNumber(text string) error {
	d, ok := parseDecimal(text)
	if !ok {
		return s.fault("%s is not a decimal number", show(text))
	}
	if s.length && (d.sign < 0 || !d.isWhole()) {
		return s.fault("a length is a whole number, from 0")
	}
	return nil
}

// text lets a cell or a doc string that holds JSON stand for an object or a list.
func (s scope) text(written Text) (node, error) {
	asText := equalTo(written)
	if s.length {
		return asText, s.checkNumber(string(written))
	}
	decoded, _ := DecodeJSON([]byte(written))
	if s.xml || !is[[]any](decoded) && !is[map[string]any](decoded) {
		return asText, nil
	}
	asJSON, err := s.value(Literal{decoded})
	return func(at place, actual any) verdict {
		if typeOf(single(actual)) == "string" {
			return at.check(asText, actual)
		}
		return at.check(asJSON, actual)
	}, err
}

func (s scope) list(written []any) ([]node, error) {
	var nodes []node
	for i, item := range written {
		n, err := s.under(strconv.Itoa(i)).value(item)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func (s scope) isOperator(key any) bool {
	text := start(key)
	return !s.literal && strings.HasPrefix(text, "$") && !strings.HasPrefix(text, "$$") && !isJSONPath(text)
}

func (s scope) object(all Object) (node, error) {
	if len(all) == 0 && !s.literal && !s.exact {
		return nil, s.fault("{} cannot fail; write {$type: object} for any object, or {$exactly: {}} for an empty one")
	}
	var operators []node
	var fields Object
	for _, m := range all {
		if !s.isOperator(m.Key) {
			fields = append(fields, m)
			continue
		}
		if start(m.Key) == "$absent" && len(all) > 1 {
			return nil, s.fault("$absent stands alone")
		}
		n, err := s.under(m.Key).operator(m.Value)
		if err != nil {
			return nil, err
		}
		operators = append(operators, n)
	}
	if len(fields) == 0 && len(all) > 0 {
		return allOf(operators), nil
	}
	n, err := s.fields(fields)
	return allOf(append(operators, n)), err
}

func (s scope) fields(all Object) (node, error) {
	closed := s.exact || len(all) == 0
	if closed && (s.xml || s.headers) {
		return nil, s.fault("name the elements or headers to check; only JSON and rows can be checked as a whole")
	}
	if s.length {
		return nil, s.fault("a length is a number")
	}
	var nodes []node
	var names []string
	for _, m := range all {
		names = append(names, s.under(m.Key).fieldName(m.Key))
	}
	onlyPaths := !closed
	for _, m := range all {
		n, err := s.under(m.Key).member(m, names)
		if err != nil {
			return nil, err
		}
		onlyPaths = onlyPaths && s.isPath(m.Key)
		nodes = append(nodes, n)
	}
	if closed {
		nodes = append(nodes, noOtherThan(names))
	}
	if onlyPaths {
		return allOf(nodes), nil
	}
	return anObject(allOf(nodes)), nil
}

func (s scope) isPath(key any) bool { return !s.literal && isJSONPath(start(key)) }

func (s scope) fieldName(key any) string {
	if !s.literal && strings.HasPrefix(start(key), "$$") {
		return s.name()[1:]
	}
	return s.name()
}

// member compiles one key of an object. checked holds the names of all its keys.
func (s scope) member(m Member, checked []string) (node, error) {
	key, err := s.locator(m.Key)
	if err != nil {
		return nil, s.fault("%w", err)
	}
	n, err := s.value(m.Value)
	name := s.fieldName(m.Key)
	operators, _ := members(m.Value)
	every := !s.literal && slices.ContainsFunc(operators, func(m Member) bool { return start(m.Key) == "$every" })
	return func(at place, actual any) verdict {
		at = at.field(name)
		from := single(actual)
		value := key.find(from)
		result := at.check(n, value)
		if is[Unreadable](value) || is[Absent](value) && result == undecided {
			return result
		}
		if d := key.doubt(from, isNothing(value), checked); d != nil {
			at.report(d.reason)
			if result == holds {
				return doubtful
			}
			return d.verdict
		}
		if !every {
			return result
		}
		if gap := key.gap(from); gap != "" {
			at.report("an item has no " + gap + " for $every to check")
			return min(result, undecided)
		}
		return result
	}, err
}

func (s scope) locator(key any) (locator, error) {
	if _, err := join(key, verbatim); err != nil {
		return nil, err
	}
	switch {
	case s.isPath(key) && (s.xml || s.headers || s.exact):
		return nil, errors.New("a JSONPath cannot stand under xml, headers or $exactly")
	case s.isPath(key):
		return compileJSONPath(key)
	case s.xml:
		if s.literal {
			key = Literal{key}
		}
		return compileXPath(key)
	}
	return namedField{name: s.fieldName(key), fixed: !s.literal && is[string](key)}, nil
}
