package catalog

import (
	"errors"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Broken returns the patterns that do not compile, and so match nothing.
func (c *Catalog) Broken() []*Entry {
	return slices.DeleteFunc(c.Entries(), func(e *Entry) bool { return e.Err == nil })
}

// UndefinedType names the parameter type that a broken pattern lacks, if that is its fault.
func (e *Entry) UndefinedType() string {
	if syntax, ok := errors.AsType[*pattern.SyntaxError](e.Err); ok {
		return syntax.UndefinedType
	}
	return ""
}

// Fault says in one line why a pattern is broken.
func (e *Entry) Fault() string {
	if name := e.UndefinedType(); name != "" {
		return "unknown parameter type {" + name + "}"
	}
	return strings.Join(strings.Fields(e.Err.Error()), " ")
}

// Rivals says whether two patterns would make a step ambiguous by both matching it.
func Rivals(a, b *Entry) bool {
	if a.Team() == b.Team() {
		return a != b && a.Accepts(b.GetKeywordType()) && (a.group.ids[b.GetId()] || b.group.ids[a.GetId()])
	}
	// If one of the teams has both from a library, any conflict between them is inside that team.
	if a.GetShared() && b.GetShared() && (a.group.shared[b.GetSource()] || b.group.shared[a.GetSource()]) {
		return false
	}
	return a.Accepts(b.GetKeywordType()) && !a.yields(b) && !b.yields(a)
}

// Twin says whether another team has the same pattern from a shared library.
func (e *Entry) Twin(other *Entry) bool {
	return e.GetShared() && other.GetShared() && e.Team() != other.Team() && e.GetSource() == other.GetSource() && e.GetKeywordType() == other.GetKeywordType()
}

// Duplicates returns each set of rival patterns that stand for the same regular expression.
func (c *Catalog) Duplicates() [][]*Entry {
	same := map[string][]*Entry{}
	var order []string
	for _, e := range c.Entries() {
		if e.Err == nil {
			regex := e.Compiled.Regex()
			same[regex] = append(same[regex], e)
			if len(same[regex]) == 2 {
				order = append(order, regex)
			}
		}
	}
	var sets [][]*Entry
	for _, regex := range order {
		set := slices.DeleteFunc(slices.Clone(same[regex]), func(e *Entry) bool {
			return !slices.ContainsFunc(same[regex], func(other *Entry) bool { return Rivals(e, other) })
		})
		if len(set) > 0 {
			sets = append(sets, set)
		}
	}
	return sets
}
