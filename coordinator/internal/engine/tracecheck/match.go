package tracecheck

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/internal/mask"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

// selection is what a filter picks from a trace.
type selection struct {
	builtin.Filter
	// scope holds all spans of its component, and types the type of each of their attributes. One with several is a text.
	scope []*span
	types map[string]string
	// met holds the rows that one of those has as written. Such a row has no typing mistake.
	met map[builtin.Row]bool

	matching []*span
	// doubtful holds those that may be meant too, and doubt says why the first of them may.
	doubtful []*span
	doubt    string
}

func (t *trace) pick(f builtin.Filter) *selection {
	p := &selection{Filter: f, types: map[string]string{}, met: map[builtin.Row]bool{}}
	for _, s := range t.spans {
		if f.Component == "" || s.component == f.Component {
			p.addToScope(s)
		}
	}
	for _, s := range p.scope {
		possible, doubt := p.fits(s)
		switch {
		case possible && doubt == "":
			p.matching = append(p.matching, s)
		case possible:
			p.doubtful = append(p.doubtful, s)
			p.doubt = cmp.Or(p.doubt, doubt)
		}
	}
	return p
}

func (p *selection) addToScope(s *span) {
	p.scope = append(p.scope, s)
	for key, value := range s.GetTextAttributes() {
		valueType := typeOf(value)
		if p.types[key] != "" && p.types[key] != valueType {
			valueType = aText
		}
		p.types[key] = valueType
	}
	for _, row := range p.Rows {
		p.met[row] = p.met[row] || s.meets(row)
	}
}

// value returns what a span has for the key of a row.
func (s *span) value(key string) (value string, has bool) {
	switch key {
	case builtin.KeyName:
		return s.GetName(), true
	case builtin.KeyKind:
		if kind := int(s.GetKind()); kind >= 1 && kind <= len(builtin.SpanKinds) {
			return builtin.SpanKinds[kind-1], true
		}
		return builtin.SpanKinds[0], true
	case builtin.KeyStatus:
		if s.GetFailed() {
			return builtin.StatusFailed, true
		}
		return builtin.StatusOK, true
	}
	value, has = s.GetTextAttributes()[key]
	return value, has
}

func (s *span) meets(row builtin.Row) bool {
	value, has := s.value(row.Key)
	return has && value == row.Value && !strings.Contains(value, mask.Hidden)
}

// fits says whether a span of the component may be one that is asked for. It is for certain if there is no doubt.
func (p *selection) fits(s *span) (possible bool, doubt string) {
	if p.Failed && !s.GetFailed() || p.Caller != "" && s.caller() != p.Caller {
		return false, ""
	}
	for _, row := range p.Rows {
		if s.meets(row) {
			continue
		}
		why := p.whyUnsure(s, row)
		if why == "" {
			return false, ""
		}
		doubt = cmp.Or(doubt, why)
	}
	return true, doubt
}

// errorType is the attribute that OpenTelemetry gives only to spans that have failed.
const errorType = "error.type"

// whyUnsure says why a span that does not meet a row may be meant all the same, or is empty.
func (p *selection) whyUnsure(s *span, row builtin.Row) string {
	value, has := s.value(row.Key)
	start, clipped := strings.CutSuffix(value, "…")
	switch {
	case s.cut != "" && (!has || clipped && (strings.HasPrefix(row.Value, start) || strings.Contains(start, mask.Hidden))):
		return "a span was cut: " + s.cut
	case strings.Contains(value, mask.Hidden) && fitsAround(strings.Split(value, mask.Hidden), row.Value):
		return fmt.Sprintf("the %s of a span holds a secret, which is hidden and cannot be compared", row.Key)
	case !has && p.types[row.Key] == "" && (row.Key != errorType || s.GetFailed()):
		return p.unknownKey(row.Key)
	case p.met[row]:
		return ""
	case p.types[row.Value] != "" || slices.Contains([]string{builtin.KeyName, builtin.KeyKind, builtin.KeyStatus}, row.Value):
		return fmt.Sprintf("the row of %s looks like a heading; each row has a name or an attribute, and then its value", row.Key)
	case row.Key == builtin.KeyName && s.GetTextAttributes()[row.Key] == row.Value:
		return "a span has that value in an attribute called name, and the row is about the span's own name"
	case !has:
		return ""
	case s.resembles(row, value):
		return fmt.Sprintf("the %s of a span is almost what the table has, and values are compared as they are written", row.Key)
	case row.Key != builtin.KeyName && !canBe(row.Value, cmp.Or(p.types[row.Key], aText)):
		return fmt.Sprintf("the %s of a span is %s, and what the table has is not. A row takes one value, and no range or pattern", row.Key, p.types[row.Key])
	}
	if row.Key != builtin.KeyName {
		return ""
	}
	if key := s.requestLike(row.Value); key != "" {
		return fmt.Sprintf("a span of such a request has another name; its %s is %s", key, oneLine(s.GetTextAttributes()[key]))
	}
	return ""
}

func (p *selection) unknownKey(key string) string {
	doubt := fmt.Sprintf("no span of %s in this trace has the attribute %s, so it may be mistyped", p.Component, key)
	known := append(slices.Sorted(maps.Keys(p.types)), builtin.KeyName, builtin.KeyKind, builtin.KeyStatus)
	return doubt + "; the nearest is " + oneLine(spelling.Nearest(key, known))
}

// fitsAround says whether a text has some parts in order, from its start to its end, with anything between them.
func fitsAround(parts []string, text string) bool {
	text, begins := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 || !begins {
		return begins && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		_, rest, found := strings.Cut(text, part)
		if !found {
			return false
		}
		text = rest
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}
