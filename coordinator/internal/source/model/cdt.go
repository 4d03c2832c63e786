package model

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

// line is one that holds something, without its indentation.
type line struct {
	number, indent int
	text           string
}

func blank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func newLine(number int, written string) line {
	return line{number, len(written) - len(strings.TrimLeftFunc(written, blank)), strings.TrimFunc(written, blank)}
}

const (
	categories  = "Categories"
	results     = "Results"
	constraints = "Constraints"
	values      = "Values"
	tests       = "Tests"
	outline     = "Scenario Outline"
)

var (
	headings       = []string{categories, results, constraints, values, tests}
	outlineHeading = regexp.MustCompile(`^(?i:Scenario\s+(?:Outline|Template))\s*:`)
	gherkinHeading = regexp.MustCompile(`^(Background|Scenario|Examples?|Scenarios|Rule)\s*:`)
)

// sections sorts a file's lines under their headings.
type sections struct {
	*reader
	under map[string][]line
	// current is the heading that holds, and indent its indentation.
	current string
	indent  int
	// gherkin is the file as far as it is Gherkin. fence is what ends the doc string that is open.
	gherkin  []string
	fence    string
	named    bool
	outlines int
}

func (r *reader) readCDT(lines []string) {
	s := &sections{reader: r, under: map[string][]line{}, gherkin: make([]string, len(lines))}
	for i, written := range lines {
		if s.take(newLine(i+1, written)) {
			s.gherkin[i] = written
		}
	}
	if r.faults != nil {
		return
	}
	r.readCategories(s.under[categories])
	r.Inputs = len(r.Categories)
	if r.Inputs == 0 && r.faults == nil {
		r.fail(1, `the model has no categories; write "Categories:", and under it lines such as "size: small, large"`)
	}
	r.readCategories(s.under[results])
	if r.faults != nil {
		return
	}
	r.readConstraints(s.under[constraints])
	r.readValues(s.under[values])
	r.readTests(s.under[tests])
	r.readScript(lines, s.gherkin, s.outlines > 0)
}

// take files a line, and says whether it is Gherkin.
func (s *sections) take(l line) bool {
	if s.fence != "" {
		if strings.HasPrefix(l.text, s.fence) {
			s.fence = ""
		}
		return true
	}
	switch {
	case l.text == "" || l.text[0] == '#':
		return s.current == outline
	case s.heading(l):
		return false
	case s.startsGherkin(l) || s.current == outline:
		s.takeGherkin(l)
		return true
	case s.current == "":
		return s.preamble(l)
	}
	s.under[s.current] = append(s.under[s.current], l)
	return false
}

func (s *sections) heading(l line) bool {
	name, rest, colon := strings.Cut(uncommented(l.text), ":")
	name = strings.TrimFunc(name, blank)
	i := slices.IndexFunc(headings, func(heading string) bool { return spelling.Slip(name, heading) })
	if i < 0 || rest != "" {
		return false
	}
	if !colon || !strings.EqualFold(name, headings[i]) {
		// Further in, it is a name or a part of a sentence.
		if s.current != "" && l.indent > s.indent {
			return false
		}
		s.fail(l.number, "%q is no heading; did you mean %q?", l.text, headings[i]+":")
	}
	s.name(l, s.Name)
	s.current = headings[i]
	s.indent = l.indent
	return true
}

// name makes a line the feature's, unless an earlier one is.
func (s *sections) name(l line, name string) {
	if !s.named {
		s.named = true
		s.Name = name
		s.gherkin[l.number-1] = "Feature: " + name
	}
}

func (s *sections) startsGherkin(l line) bool {
	return outlineHeading.MatchString(l.text) ||
		(s.current == "" || l.indent <= s.indent) && (gherkinHeading.MatchString(l.text) || s.current != "" && l.text[0] == '@')
}

func (s *sections) takeGherkin(l line) {
	if s.current != outline {
		s.current = outline
		s.indent = l.indent
	}
	switch found := gherkinHeading.FindStringSubmatch(l.text); {
	case !s.named:
		s.named = true
		s.fail(l.number, `the model has no name; start the file with "Model:" and one`)
	case gherkin.OpensDocString(l.text):
		s.fence = l.text[:3]
	case outlineHeading.MatchString(l.text) || found != nil && (found[1] == "Scenario" || found[1] == "Example"):
		s.outlines++
		if s.outlines == 2 {
			s.fail(l.number, "a model has one outline; move this one to another file")
		}
	case found != nil && (found[1] == "Examples" || found[1] == "Scenarios"):
		s.fail(l.number, `a model's examples are generated; to keep rows of your own, write "Tests:" above them`)
	}
}

// preamble reads what stands before the first heading, and says whether it is Gherkin.
func (s *sections) preamble(l line) bool {
	name, rest, _ := strings.Cut(l.text, ":")
	name = strings.TrimFunc(name, blank)
	rest = strings.TrimFunc(rest, blank)
	switch {
	case l.text[0] == '@':
		return true
	case strings.EqualFold(name, "Model") && !s.named:
		s.name(l, cmp.Or(uncommented(rest), s.Name))
	case strings.EqualFold(name, "Strength"):
		s.Strength, _ = strconv.Atoi(uncommented(rest))
		if s.Strength < 1 || s.Strength > solve.MaxStrength {
			s.fail(l.number, "the strength is %q; write a number from 1 to %d", rest, solve.MaxStrength)
		}
	case s.faults == nil:
		s.fail(l.number, `expected "Model:", "Strength:" or "Categories:", but found %.60q; a comment starts with #`, l.text)
	}
	return false
}
