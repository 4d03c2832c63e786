package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	pictConstraint = regexp.MustCompile(`(?i)^(?:(?:IF|NOT)\b|[\s(])*(?:\[|Is(?:Negative|Positive)\s*\(|$)`)
	pictOutline    = regexp.MustCompile(`^\s*Scenario (?:Outline|Template):`)
	pictWeight     = regexp.MustCompile(`\(\s*\d+\s*\)$`)
)

func (r *reader) readPICT(lines []string) {
	r.Strength = 2
	r.rulesOnly = true
	var rules []line
	steps, outlined := r.pictSteps(lines)
	for i, written := range lines[:outlined] {
		switch l := newLine(i+1, written); {
		case l.text == "" || l.text[0] == '#':
		case rules != nil || pictConstraint.MatchString(l.text):
			rules = append(rules, l)
		case l.text[0] == '{':
			r.fail(l.number, "sub-models are not supported; remove the line, and set the strength of the whole model")
		default:
			r.readParameter(l)
		}
	}
	r.Inputs = len(r.Categories)
	if r.Inputs == 0 && r.faults == nil {
		r.fail(1, `the model has no parameters; write lines such as "Size: small, large"`)
	}
	if r.faults == nil {
		r.readPICTConstraints(rules)
		r.readScript(lines, steps, outlined < len(lines))
	}
}

// pictSteps returns the Gherkin of a file, and where its outline starts. That stands at the end, and in
// comments if PICT itself is to read the file too.
func (r *reader) pictSteps(lines []string) (steps []string, start int) {
	steps = make([]string, len(lines))
	for i, written := range lines {
		steps[i] = cmp.Or(strings.TrimPrefix(strings.TrimLeftFunc(written, blank), "#"), " ")
	}
	start = slices.IndexFunc(steps, func(step string) bool { return pictOutline.MatchString(step) })
	if start < 0 {
		start = len(lines)
	}
	for start > 0 && start < len(lines) && strings.HasPrefix(strings.TrimSpace(steps[start-1]), "@") {
		start--
	}
	if start < len(lines) && newLine(0, lines[start]).text[0] != '#' {
		copy(steps, lines)
	}
	clear(steps[:start])
	if start == len(lines) {
		return append(steps, "", "Feature: "+r.Name), start
	}
	// The heading takes the first empty line, or failing that the first of all.
	steps[max(slices.IndexFunc(lines[:start], func(l string) bool { return tidy(l) == "" }), 0)] = "Feature: " + r.Name
	return steps, start
}

func (r *reader) readParameter(l line) {
	name, values, found := strings.Cut(l.text, ":")
	if !found {
		r.fail(l.number, "expected a parameter, a colon and its values, but found %.60q; a comment starts with #", l.text)
		return
	}
	c := &Category{Name: strings.TrimFunc(name, blank), Line: l.number}
	if strings.HasPrefix(c.Name, "$") {
		r.fail(l.number, `result parameters such as %s are not supported; a .cdt model has "Results:"`, c.Name)
	}
	for value := range strings.SplitSeq(strings.TrimSuffix(values, ","), ",") {
		value = strings.TrimFunc(value, blank)
		switch {
		case value == "":
			r.fail(l.number, "%s has an empty value; name it, or remove a comma", c.Name)
		case value[0] == '<' && value[len(value)-1] == '>':
			if column := r.column(value[1 : len(value)-1]); column < 0 {
				r.fail(l.number, "%s", r.noCategory(value[1:len(value)-1]))
			} else if len(c.Choices) <= maxChoices {
				c.Choices = append(c.Choices, r.Categories[column].Choices...)
			}
			continue
		case value[0] == '~':
			r.fail(l.number, "negative values such as %q are not supported; remove the ~, or mark the choice (S) in a .cdt model", value)
		case strings.Contains(value, "|"):
			r.fail(l.number, "aliases such as %q are not supported; keep one of the names", value)
		case pictWeight.MatchString(value):
			r.fail(l.number, "weights such as %q are not supported; remove the number in brackets", value)
		}
		c.Choices = append(c.Choices, &Choice{Name: value, Value: value, Line: l.number})
	}
	r.addCategory(c)
}
