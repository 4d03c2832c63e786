package match

import (
	"regexp"
	"slices"
	"strings"
)

// predicateField finds the name that a predicate starts by comparing.
var predicateField = regexp.MustCompile(`\[\s*(?:(?:contains|starts-with)\(\s*)?(@?[\pL_][\pL\pN_.-]*)\s*[=<>,]`)

// elementsAt returns nothing for a text that is not a whole path, such as the start of a function's call.
func elementsAt(path string, from any) found {
	p, err := compileXPath(path)
	if err != nil || strings.Contains(blankStrings(path, false), "|") {
		return nil
	}
	all, _ := p.find(from).(found)
	return all
}

// lastStep splits a path into the path to the parents of its last step, and that step.
func lastStep(path string) (parents, step string) {
	slash := lastSlash(path)
	if slash == 0 && !strings.HasPrefix(path, "/") {
		return ".", path
	}
	parents = path[:slash]
	if parents == "" || strings.HasSuffix(parents, "/") {
		parents += "/."
	}
	return parents, path[slash+1:]
}

func (p *xPath) doubt(from any, foundNothing bool, checked []string) *doubt {
	if !foundNothing {
		return nil
	}
	for _, at := range predicateField.FindAllStringSubmatchIndex(blankStrings(p.text, false), -1) {
		name := p.text[at[2]:at[3]]
		items := elementsAt(p.text[:at[0]], from)
		if len(items) > 0 && !slices.Contains(namesIn(items...), name) {
			return &doubt{undecided, "the predicate looks at " + show(name) + ", which no element has"}
		}
	}
	parents, name := lastStep(p.text)
	if !xmlName.MatchString(name) || !strings.Contains(p.fixed, name) {
		return nil
	}
	return misspelt(name, elementsAt(parents, from), checked)
}

func (p *xPath) gap(from any) string {
	path := p.text
	for lastSlash(path) > 0 {
		parents, name := lastStep(path)
		// A step after // may be at any depth.
		if strings.HasSuffix(parents, "/.") {
			path = strings.TrimRight(strings.TrimSuffix(parents, "."), "/")
			continue
		}
		lacks := func(parent any) bool { return !slices.Contains(namesIn(parent), name) }
		if xmlName.MatchString(name) && slices.ContainsFunc(elementsAt(parents, from), lacks) {
			return show(name)
		}
		path = parents
	}
	return ""
}
