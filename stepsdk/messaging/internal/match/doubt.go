package match

import (
	"slices"
	"strings"

	"github.com/theory/jsonpath/spec"
)

// doubt is a reason why what a key has found, or has not found, proves nothing.
type doubt struct {
	// verdict takes the place of one that is not a pass.
	verdict verdict
	reason  string
}

// locator is the way from a value to what a key names in it.
type locator interface {
	find(from any) any
	// doubt returns nil if the result can be trusted. checked holds the names beside the key.
	doubt(from any, foundNothing bool, checked []string) *doubt
	// gap names a step that one of several items lacks, or is "".
	gap(from any) string
}

// namedField is a key that is no path.
type namedField struct {
	name string
	// fixed says that the file's author wrote the name, so it may be misspelt.
	fixed bool
}

func (f namedField) find(object any) any { return fieldOf(object, f.name) }

func (namedField) gap(any) string { return "" }

func (f namedField) doubt(object any, foundNothing bool, checked []string) *doubt {
	if !foundNothing || !f.fixed {
		return nil
	}
	if d := meantAsPath(f.name, object); d != nil {
		return d
	}
	return misspelt(f.name, []any{object}, checked)
}

func (p *jsonPath) doubt(root any, foundNothing bool, checked []string) *doubt {
	segments := p.query.Segments()
	for i, segment := range segments {
		for _, selector := range segment.Selectors() {
			filter, ok := selector.(*spec.FilterSelector)
			if !ok {
				continue
			}
			parents, _ := p.selectExactly(root, i)
			if d := newFilterCheck(filter, root, foundNothing).doubt(childrenOf(parents, segment)); d != nil {
				return d
			}
		}
	}
	if !foundNothing || len(segments) == 0 {
		return nil
	}
	last := segments[len(segments)-1]
	name, ok := last.Selectors()[0].(spec.Name)
	if !ok || !strings.Contains(p.fixed, string(name)) {
		return nil
	}
	parents, _ := p.selectExactly(root, len(segments)-1)
	if last.IsDescendant() {
		parents = append(parents, childrenOf(parents, last)...)
	}
	return misspelt(string(name), parents, checked)
}

// childrenOf returns all the values that a segment chooses from.
func childrenOf(parents []any, segment *spec.Segment) []any {
	all := spec.Child(spec.Wildcard())
	if segment.IsDescendant() {
		all = spec.Descendant(spec.Wildcard())
	}
	var children []any
	for _, parent := range parents {
		children = append(children, all.Select(parent, nil)...)
	}
	return children
}

func (p *jsonPath) gap(root any) string {
	segments := p.query.Segments()
	for i, segment := range segments {
		// Not everything at any depth can have the next field.
		if segment.IsDescendant() || i > 0 && segments[i-1].IsDescendant() && is[spec.WildcardSelector](segments[i-1].Selectors()[0]) {
			continue
		}
		parents, _ := p.selectExactly(root, i)
		for _, selector := range segment.Selectors() {
			lacks := func(parent any) bool { return len(selector.Select(parent, root)) == 0 }
			if (is[spec.Name](selector) || is[spec.Index](selector)) && slices.ContainsFunc(parents, lacks) {
				return selector.String()
			}
		}
	}
	return ""
}
