package match

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Source says where in a reply a value is. It is safe for concurrent use.
type Source struct {
	name    string
	part    string
	find    func(any) any
	pattern *regexp.Regexp
	unknown bool
}

// CompileSource reads where a value is kept from, in a reply that has the given parts. Its error is an [*Error].
// That is a JSONPath, an XPath, header:NAME, column:NAME, regex:PATTERN, the name of a part,
// or an object with one of those under "from" and a pattern under "regex".
func CompileSource(written any, parts ...string) (*Source, error) {
	source := &Source{}
	s := scope{unknown: &source.unknown}
	all, ok := members(written)
	if !ok {
		all = Object{{"from", written}}
	}
	if !ok && strings.HasPrefix(start(written), "regex:") {
		all = Object{{"regex", withoutPrefix(written, "regex:")}}
	}
	if len(all) == 0 {
		return nil, s.fault("say where the value is")
	}
	if !slices.ContainsFunc(all, func(m Member) bool { return start(m.Key) == "from" }) {
		all = append(Object{{"from", "text"}}, all...)
	}
	for _, m := range all {
		source.unknown = source.unknown || isUnknown(m.Value)
		var err error
		switch start(m.Key) {
		case "from":
			err = source.setPlace(m.Value, parts)
		case "regex":
			err = source.setPattern(m.Value)
		default:
			return nil, s.under(m.Key).fault("the keys here are from and regex")
		}
		if err != nil {
			return nil, s.fault("%w", err)
		}
	}
	return source, nil
}

func (s *Source) setPlace(written any, parts []string) error {
	name, err := join(written, verbatim)
	if err != nil {
		return fmt.Errorf("say where the value is: %w", err)
	}
	s.name = name
	fixed := start(written)
	_, after, _ := strings.Cut(name, ":")
	after = strings.TrimSpace(after)
	switch {
	case isJSONPath(fixed):
		s.part = bodyOf(parts)
		var path *jsonPath
		path, err = compileJSONPath(written)
		s.find = path.find
	case strings.HasPrefix(fixed, "/") || strings.HasPrefix(fixed, "xpath:"):
		s.part = "xml"
		var path *xPath
		path, err = compileXPath(withoutPrefix(written, "xpath:"))
		s.find = path.find
	case strings.HasPrefix(fixed, "header:") && after != "":
		s.part = "headers"
		s.find = func(part any) any {
			headers, _ := part.(Headers)
			return headers.values(after)
		}
	case strings.HasPrefix(fixed, "column:") && after != "":
		s.part = "rows"
		s.find = func(rows any) any { return column(rows, after) }
	case fixed == name && slices.Contains(parts, name) && name != "headers" && name != "xml":
		s.part = name
		s.find = func(part any) any { return part }
	default:
		return fmt.Errorf("%s is no place in this reply; write $.field, /element, header:NAME, column:NAME or regex:PATTERN", show(name))
	}
	if !slices.Contains(parts, s.part) {
		return fmt.Errorf("the reply has no %s; it has %s", s.part, strings.Join(parts, ", "))
	}
	return err
}

func column(rows any, name string) any {
	list, _ := items(rows)
	if len(list) != 1 {
		return Unreadable("expected 1 row, actual " + count(len(list), "row"))
	}
	value := fieldOf(list[0], name)
	if is[Absent](value) {
		return Unreadable("there is no such column; the row is " + show(list[0]))
	}
	return value
}

func (s *Source) setPattern(written any) error {
	pattern, err := compilePattern(written)
	if err != nil {
		return err
	}
	if pattern.String() == "" {
		return errors.New("the regular expression is empty")
	}
	if pattern.NumSubexp() > 1 {
		return errors.New("the regular expression has several groups; write (?:…) for those that are not the value")
	}
	s.pattern = pattern
	return nil
}

// Extract returns the one value that the source finds, as a plain value. Nothing, null, an empty text and several are errors.
// No error shows what was found, as it may be about to become a secret.
func (s *Source) Extract(reply Reply) (any, error) {
	if s.unknown {
		return nil, errors.New("the path lacks the values of a run")
	}
	value := reply.part(s.part)
	if !is[Unreadable](value) {
		value = s.find(value)
	}
	if reason, ok := value.(Unreadable); ok {
		return nil, fmt.Errorf("%s: %s", s.name, reason)
	}
	if s.pattern != nil {
		return s.search(value)
	}
	value = single(value)
	if e, ok := value.(element); ok {
		value = e.content()
	}
	if value == "" || value == Text("") {
		return nil, fmt.Errorf("%s finds an empty text", s.name)
	}
	switch value := value.(type) {
	case nil, Absent:
		return nil, fmt.Errorf("%s finds %s", s.name, show(value))
	case found:
		return nil, fmt.Errorf("%s finds %d values, and one is needed", s.name, len(value))
	}
	return copyWith(value, func(number string) string { return number }), nil
}

// search takes the same value in several places for one, as a mail often has its link twice.
func (s *Source) search(value any) (any, error) {
	all, ok := value.(found)
	if !ok {
		all = found{value}
	}
	kept := ""
	for _, item := range all {
		if e, ok := item.(element); ok {
			item = e.content()
		}
		text, ok := textOf(item)
		if !ok {
			return nil, fmt.Errorf("%s finds %s, and the regular expression needs a text", s.name, show(item))
		}
		matches := s.pattern.FindAllStringSubmatch(text, maxValues)
		if len(matches) == maxValues {
			return nil, fmt.Errorf("%s matches too often in %s", s.pattern, s.name)
		}
		for _, groups := range matches {
			next := groups[len(groups)-1]
			if kept != "" && next != "" && next != kept {
				return nil, fmt.Errorf("%s finds different values in %s, and one is needed", s.pattern, s.name)
			}
			if next != "" {
				kept = next
			}
		}
	}
	if kept == "" {
		return nil, fmt.Errorf("%s finds nothing in %s", s.pattern, s.name)
	}
	return kept, nil
}
