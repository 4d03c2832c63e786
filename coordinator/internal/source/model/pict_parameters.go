package model

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

var (
	pictWeight   = regexp.MustCompile(`^(.*)\([\s\pZ]*0*([1-9]\d{0,8})[\s\pZ]*\)$`)
	pictOrder    = regexp.MustCompile(`^[^@]*@ ?\d+$`)
	pictSubModel = regexp.MustCompile(`^\{([^}]*)\} ?(?:@ ?(\d+))? ?(?:#.*)?$`)
	// pictColonInValue fits a line such as "Time, 10:00, 11:00".
	pictColonInValue = regexp.MustCompile(`^[^:]*,[^:]*[^:\s]:\S`)
)

// readParameters puts the results, whose names start with $, after the inputs.
func (r *reader) readParameters(lines []line) {
	for i, l := range lines {
		if i > 0 && continues(lines[i-1].text, l.text) {
			r.fail(l.number, "the line may go on with the list above, or be a parameter; join the two lines, or put a colon after its name")
			continue
		}
		r.readParameter(l)
	}
	var inputs, results []*Category
	for _, c := range r.Categories {
		if strings.HasPrefix(c.Name, "$") {
			results = append(results, c)
		} else {
			inputs = append(inputs, c)
		}
	}
	r.Categories = slices.Concat(inputs, results)
	r.Inputs = len(inputs)
	if r.Inputs == 0 && r.faults == nil {
		r.fail(1, `the model has no parameters; write lines such as "Size: small, large"`)
	}
}

// continues says that two lines look like one list that was wrapped.
func continues(first, second string) bool {
	open := strings.HasSuffix(first, ",") || strings.HasSuffix(first, ":")
	return open && strings.Contains(first, ":") && !strings.Contains(second, ":")
}

func (r *reader) readParameter(l line) {
	name, values, found := strings.Cut(l.text, ":")
	if !found {
		name, values, found = strings.Cut(l.text, ",")
	}
	switch {
	case !found:
		r.fail(l.number, "expected a parameter, a colon and its values, but found %.60q; a comment starts with #", l.text)
		return
	case pictColonInValue.MatchString(l.text):
		r.fail(l.number, "the name may end at the first comma or at the first colon; put a colon and a space after it")
		return
	case pictOrder.MatchString(tidy(name)):
		r.fail(l.number, "an order for one parameter, as in %q, is not supported; write a sub-model such as { A, B, C } @ 3", name)
		return
	}
	c := &Category{Name: strings.TrimFunc(name, blank), Line: l.number}
	c.Choices = r.readChoices(values, l.number)
	r.addCategory(c)
}

// readChoices takes a value that is listed twice as one.
func (r *reader) readChoices(values string, line int) []*Choice {
	var choices []*Choice
	read := map[string]bool{}
	listed := map[string]bool{}
	for value := range strings.SplitSeq(values, ",") {
		value = strings.TrimFunc(value, blank)
		if read[value] || r.choices+len(choices) > maxChoices {
			continue
		}
		read[value] = true
		for _, choice := range r.readValue(value, line) {
			if names := choice.Name + "|" + strings.Join(choice.aliases, "|"); !listed[names] {
				listed[names] = true
				choices = append(choices, choice)
			}
		}
	}
	return choices
}

// readValue returns one choice, or all those of an earlier parameter that is named in angle brackets.
func (r *reader) readValue(text string, line int) []*Choice {
	if strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">") {
		name := text[1 : len(text)-1]
		if column := r.column(name); column >= 0 {
			return r.Categories[column].Choices
		}
		if nearest := spelling.Nearest(name, r.Names()); nearest != "" && spelling.Slip(name, nearest) {
			r.remark(line, "%s is taken as a value: %s", text, r.noCategory(name))
		}
	}
	choice := &Choice{Line: line, weight: 1}
	if found := pictWeight.FindStringSubmatch(text); found != nil {
		text = found[1]
		choice.weight, _ = strconv.Atoi(found[2])
	}
	names := strings.Split(text, "|")
	for _, alias := range names[1:] {
		choice.aliases = append(choice.aliases, strings.TrimFunc(alias, blank))
	}
	choice.Name = strings.TrimFunc(names[0], blank)
	choice.negative = strings.HasPrefix(choice.Name, "~")
	choice.Value = strings.TrimFunc(strings.TrimPrefix(choice.Name, "~"), blank)
	return []*Choice{choice}
}

func (r *reader) readSubModel(l line) {
	found := pictSubModel.FindStringSubmatch(tidy(l.text))
	if found == nil || tidy(found[1]) == "" {
		r.fail(l.number, "expected a sub-model such as { A, B, C } @ 2, but found %.60q", l.text)
		return
	}
	var columns []int
	for name := range strings.SplitSeq(found[1], ",") {
		column := r.column(name)
		if column < 0 {
			r.remark(l.number, "the sub-model is left out: %s", r.noCategory(tidy(name)))
			return
		}
		columns = append(columns, column)
	}
	slices.Sort(columns)
	columns = slices.Compact(columns)
	order, _ := strconv.Atoi(found[2])
	highest := min(len(columns), solve.MaxStrength)
	switch last := slices.Max(columns); {
	case last >= r.Inputs:
		r.fail(l.number, "%s is a result, which is combined with nothing; take it out of the sub-model", r.Categories[last].Name)
	case found[2] != "" && (order < 1 || order > highest):
		r.fail(l.number, "the order is %s; write a number from 1 to %d", found[2], highest)
	case len(r.subModels) == maxSubModels:
		r.fail(l.number, "the model passes the limit of %d sub-models here; split it", maxSubModels)
	default:
		r.subModels = append(r.subModels, solve.Group{Columns: columns, Strength: order})
	}
}
