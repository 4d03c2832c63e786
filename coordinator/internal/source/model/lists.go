package model

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stepmesh/stepmesh/internal/spelling"
)

func isQuote(r rune) bool { return r == '"' || r == '“' || r == '”' }

// endsInWord tells an inch mark, as in 13", from a quote that opens.
func endsInWord(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return unicode.IsLetter(last) || unicode.IsNumber(last)
}

// outside returns where a separator first stands outside quotes and brackets, or -1, and whether those are all closed.
func outside(text, separator string) (at int, closed bool) {
	depth := 0
	quoted := false
	for i, r := range text {
		switch {
		case isQuote(r) && (quoted || !endsInWord(text[:i])):
			quoted = !quoted
		case quoted:
		case depth == 0 && strings.HasPrefix(text[i:], separator):
			return i, true
		case r == '[' || r == '(':
			depth++
		case r == ']' || r == ')':
			depth = max(depth-1, 0)
		}
	}
	return -1, depth == 0 && !quoted
}

func cut(text, separator string) (before, after string, found bool) {
	at, _ := outside(text, separator)
	if at < 0 {
		return text, "", false
	}
	return text[:at], text[at+len(separator):], true
}

// uncommented drops a comment at the end of a line. Its # stands between spaces, so #1 and C# are names.
func uncommented(text string) string {
	text, _, _ = cut(tidy(text)+" ", " # ")
	return strings.TrimSpace(text)
}

func tidy(text string) string { return strings.Join(strings.FieldsFunc(text, blank), " ") }

var quotes = regexp.MustCompile(`^["“]([^"“”]*)["”]$`)

func unquoted(text string) string {
	if found := quotes.FindStringSubmatch(strings.TrimFunc(text, blank)); found != nil {
		return found[1]
	}
	return tidy(text)
}

// entry is a name, a colon and a list, which may run over several lines.
type entry struct {
	name  string
	start line
	items []line
	// rest is what follows the last comma.
	rest line
}

func (r *reader) entries(lines []line) []*entry {
	var all []*entry
	for _, l := range lines {
		if len(all) > 0 && len(all[len(all)-1].rest.text) > maxItemBytes {
			break
		}
		if at, _ := outside(l.text+" ", " # "); at >= 0 {
			l.text = l.text[:at]
		}
		name, items, colon := cut(l.text, ":")
		if last := len(all) - 1; last >= 0 && all[last].continues(l, colon) {
			all[last].add(l.number, l.text)
			continue
		}
		if !colon {
			r.fail(l.number, `expected a name, a colon and a list, but found %.60q; a list goes on only after a comma`, l.text)
			continue
		}
		all = append(all, &entry{name: unquoted(name), start: l})
		all[len(all)-1].add(l.number, items)
	}
	for _, e := range all {
		if _, closed := outside(e.rest.text, ","); !closed {
			r.fail(e.rest.number, "a bracket or a quote is not closed in %.60q; close it, or put the name in quotes", tidy(e.rest.text))
		} else if tidy(e.rest.text) != "" {
			e.items = append(e.items, e.rest)
		}
		if i := slices.IndexFunc(e.items, func(item line) bool { return len(item.text) > maxItemBytes }); i >= 0 {
			r.fail(e.items[i].number, "%.60q is longer than the limit of %d bytes; shorten it", e.items[i].text, maxItemBytes)
			return nil
		}
	}
	return all
}

func (e *entry) continues(l line, colon bool) bool {
	_, closed := outside(e.rest.text, ",")
	return (!closed || tidy(e.rest.text) == "") && (!colon || l.indent > e.start.indent)
}

func (e *entry) add(number int, text string) {
	if tidy(e.rest.text) == "" {
		e.rest = line{number: number}
	}
	text = e.rest.text + " " + text
	for {
		item, after, found := cut(text, ",")
		e.rest.text = item
		if !found {
			return
		}
		e.items = append(e.items, e.rest)
		e.rest = line{number: number}
		text = after
	}
}

var onceMark = regexp.MustCompile(`(?i)\(\s*S\s*\)$`)

func (r *reader) readCategories(lines []line) {
	for _, e := range r.entries(lines) {
		c := &Category{Name: e.name, Line: e.start.number}
		for _, item := range e.items {
			written := strings.TrimFunc(item.text, blank)
			name := unquoted(onceMark.ReplaceAllString(written, ""))
			if tidy(name) == "" || name == unfilled {
				r.fail(item.number, `%s has a choice with no name; remove a comma, or name it and give it a value such as "" under "Values:"`, c.Name)
			}
			c.Choices = append(c.Choices, &Choice{Name: name, Value: name, Once: onceMark.MatchString(written), Line: item.number})
		}
		r.addCategory(c)
	}
}

func (r *reader) readValues(lines []line) {
	given := map[*Choice]bool{}
	for _, e := range r.entries(lines) {
		column := r.column(e.name)
		if column < 0 {
			r.fail(e.start.number, "%s", r.noCategory(e.name))
			continue
		}
		c := r.Categories[column]
		for _, item := range e.items {
			if len(r.faults) == maxFaults {
				return
			}
			name, value, found := c.assignment(item.text)
			switch i := c.find(name); {
			case !found:
				r.fail(item.number, `expected a choice, = and its value, but found %.60q; put a value with a comma in quotes`, tidy(item.text))
			case i < 0:
				r.fail(item.number, "%s", c.noChoice(name))
			case given[c.Choices[i]]:
				r.fail(item.number, "%q has two values; make a choice of each", name)
			default:
				given[c.Choices[i]] = true
				c.Choices[i].Value = value
			}
		}
	}
}

const maxEquals = 10

// assignment splits "choice = value". A choice may have an = of its own.
func (c *Category) assignment(text string) (name, value string, found bool) {
	tries := 0
	for i := 0; i < len(text) && tries < maxEquals; i++ {
		if text[i] != '=' {
			continue
		}
		tries++
		if c.find(unquoted(text[:i])) >= 0 {
			return unquoted(text[:i]), unquoted(text[i+1:]), true
		}
	}
	name, _, found = cut(text, "=")
	return unquoted(name), "", found
}

// find returns the choice with a name, or failing that with the name in another case or spacing, or -1.
func (c *Category) find(name string) int {
	if i := slices.IndexFunc(c.Choices, func(choice *Choice) bool { return choice.Name == name }); i >= 0 {
		return i
	}
	name = key(name)
	return slices.IndexFunc(c.Choices, func(choice *Choice) bool { return strings.EqualFold(key(choice.Name), name) })
}

func (m *Model) noCategory(name string) string {
	return "there is no category " + suggest(name, spelling.Nearest(name, m.Names()))
}

func (c *Category) noChoice(name string) string {
	return c.Name + " has no choice " + suggest(name, spelling.Nearest(name, c.names()))
}

func suggest(name, nearest string) string {
	return `"` + name + `"; the nearest is "` + nearest + `"`
}
