package pattern

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// group is a capture group of a regular expression.
type group struct {
	index int
	// start and end bound the group's contents in the expression.
	start, end int
	children   []group
}

func (g group) capture(text string, bounds []int) *stepv1.Group {
	captured := &stepv1.Group{}
	if start := bounds[2*g.index]; start >= 0 {
		captured.Value = new(text[start:bounds[2*g.index+1]])
		captured.Start = uint32(start)
	}
	for _, child := range g.children {
		captured.Children = append(captured.Children, child.capture(text, bounds))
	}
	return captured
}

func countGroups(groups []group) int {
	n := len(groups)
	for _, g := range groups {
		n += countGroups(g.children)
	}
	return n
}

// token finds the parts of a regular expression that bear on its groups: quoted
// stretches, escapes, character classes and parentheses. The two engines share this
// much syntax, and neither tells how groups nest in the text.
var token = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\k<\w+>|\\[1-9]\d*|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]` +
	`|\(\?(?:P?<\w+>|<[=!]|[=!>])|\(\??|\)`)

func tokens(regex string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, bounds := range token.FindAllStringIndex(regex, -1) {
			if !yield(bounds[0], regex[bounds[0]:bounds[1]]) {
				return
			}
		}
	}
}

func captures(opening string) bool {
	return opening == "(" || strings.Contains(opening, "<") && strings.HasSuffix(opening, ">")
}

// captureTree returns the outermost capture groups.
func captureTree(regex string) []group {
	stack := []group{{}}
	count := 0
	for at, t := range tokens(regex) {
		switch {
		case t[0] == '(' && captures(t):
			count++
			stack = append(stack, group{index: count, start: at + len(t)})
		case t[0] == '(':
			stack = append(stack, group{})
		case t == ")" && len(stack) > 1:
			closed := stack[len(stack)-1]
			parent := &stack[len(stack)-2]
			stack = stack[:len(stack)-1]
			closed.end = at
			if closed.index > 0 {
				parent.children = append(parent.children, closed)
			} else {
				parent.children = append(parent.children, closed.children...)
			}
		}
	}
	return stack[0].children
}

// admitHoles lets each outermost group match a hole.
func admitHoles(regex string) string {
	for _, g := range slices.Backward(captureTree(regex)) {
		regex = regex[:g.end] + "|" + Hole + regex[g.end:]
	}
	return regex
}

// widen rewrites lookaround, backreferences and atomic groups so that Go's engine
// reads the expression. The result matches all that the original does, and maybe more.
func widen(regex string) string {
	if _, err := syntax.Parse(regex, syntax.Perl); err == nil {
		return regex
	}
	var out strings.Builder
	var closers []string
	copied := 0
	for at, t := range tokens(regex) {
		replacement := t
		switch {
		case t == "(?=" || t == "(?!" || t == "(?<=" || t == "(?<!":
			replacement = "(?:(?:"
			closers = append(closers, "){0})")
		case t == "(?>":
			replacement = "(?:"
			closers = append(closers, ")")
		case t[0] == '(':
			closers = append(closers, ")")
		case t == ")" && len(closers) > 0:
			replacement = closers[len(closers)-1]
			closers = closers[:len(closers)-1]
		case t == `\b` || t == `\B`:
			// The engines disagree on which letters make a word.
			replacement = ""
		case strings.HasPrefix(t, `\k<`) || t[0] == '\\' && '1' <= t[1] && t[1] <= '9':
			replacement = "(?s:.*)"
		}
		out.WriteString(regex[copied:at] + replacement)
		copied = at + len(t)
	}
	return out.String() + regex[copied:]
}

// optionalGroups tells, by index, which groups a match may leave out.
func optionalGroups(regex string) map[int]bool {
	optional := map[int]bool{}
	var walk func(re *syntax.Regexp, skippable bool)
	walk = func(re *syntax.Regexp, skippable bool) {
		switch re.Op {
		case syntax.OpCapture:
			optional[re.Cap] = skippable
		case syntax.OpQuest, syntax.OpStar, syntax.OpAlternate:
			skippable = true
		case syntax.OpRepeat:
			skippable = skippable || re.Min == 0
		}
		for _, sub := range re.Sub {
			walk(sub, skippable)
		}
	}
	if tree, err := syntax.Parse(widen(regex), syntax.Perl); err == nil {
		walk(tree, false)
	}
	return optional
}
