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
)

func (r *reader) readPICT(lines []string) {
	r.Strength = 2
	r.rulesOnly = true
	var parameters, subModels, rules []line
	steps, outlined := r.pictSteps(lines)
	for i, written := range lines[:outlined] {
		switch l := newLine(i+1, written); {
		case l.text == "" || l.text[0] == '#':
		case rules != nil || pictConstraint.MatchString(l.text):
			rules = append(rules, l)
		case l.text[0] == '{':
			subModels = append(subModels, l)
		default:
			parameters = append(parameters, l)
		}
	}
	r.readParameters(parameters)
	if r.faults == nil {
		for _, l := range subModels {
			r.readSubModel(l)
		}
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
