package reference

import (
	"cmp"
	"fmt"
	"strings"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Resolve returns a step that has one owner as that owner receives it. Its errors may show secrets.
func (v *Values) Resolve(step *recordv1.Step) (*stepv1.Step, error) {
	binding := step.GetBindings()[0]
	resolved := &stepv1.Step{
		Text: cmp.Or(binding.GetText(), step.GetText()), KeywordType: step.GetKeywordType(), Arguments: binding.GetArguments(),
	}
	var err error
	if _, written := Holes(step); written != nil {
		err = v.fillArguments(resolved, step, written)
		if err != nil {
			return nil, err
		}
	}
	if doc := step.GetDocString(); doc != nil {
		resolved.DocString = &stepv1.DocString{MediaType: doc.GetMediaType()}
		resolved.DocString.Content, err = v.expand(doc.GetContent(), step.GetFresh())
		if err != nil {
			return nil, err
		}
	}
	resolved.Table, err = v.expandTable(step.GetTable(), step.GetFresh())
	return resolved, err
}

func (v *Values) expand(text string, fresh bool) (string, error) {
	punched, references := Punch(text, fresh)
	values, err := v.lookUpAll(references)
	return Fill(punched, values), err
}

func (v *Values) expandTable(table *stepv1.Table, fresh bool) (*stepv1.Table, error) {
	if table == nil {
		return nil, nil
	}
	expanded := &stepv1.Table{}
	for _, row := range table.GetRows() {
		cells := make([]string, len(row.GetCells()))
		for i, cell := range row.GetCells() {
			var err error
			cells[i], err = v.expand(cell, fresh)
			if err != nil {
				return nil, err
			}
		}
		expanded.Rows = append(expanded.Rows, &stepv1.Row{Cells: cells})
	}
	return expanded, nil
}

// fillArguments rebuilds the text and the arguments from left to right.
func (v *Values) fillArguments(step *stepv1.Step, planned *recordv1.Step, written []string) (err error) {
	binding := planned.GetBindings()[0]
	values := make([]string, len(written))
	for i, text := range written {
		values[i], err = v.expand(text, planned.GetFresh())
		if err != nil {
			return err
		}
	}
	punched := step.GetText()
	text := ""
	copied := 0
	valuesFrom := func(offset int) []string { return values[strings.Count(punched[:offset], pattern.Hole):] }
	step.Arguments = nil
	for i, a := range binding.GetArguments() {
		group := a.GetGroup()
		start := int(a.GetGroup().GetStart())
		if group.Value != nil && strings.Contains(group.GetValue(), pattern.Hole) {
			group, err = fit(a, binding.GetArgumentRegexes()[i], valuesFrom(start))
			if err != nil {
				return fmt.Errorf("%s: %w", written[len(written)-len(valuesFrom(start))], err)
			}
		}
		// A group inside lookaround may overlap the one before it, and adds no text.
		if group.Value != nil && start >= copied {
			text += Fill(punched[copied:start], valuesFrom(copied))
			group = moved(group, len(text)-int(group.GetStart()))
			text += group.GetValue()
			copied = start + len(a.GetGroup().GetValue())
		}
		step.Arguments = append(step.Arguments, &stepv1.Argument{Group: group, ParameterType: a.GetParameterType()})
	}
	step.Text = text + Fill(punched[copied:], valuesFrom(copied))
	return nil
}

// Misfit returns an error if a step that has one owner has an argument which is known before it runs, and does not fit.
func Misfit(step *recordv1.Step) error {
	binding := step.GetBindings()[0]
	if binding.GetArgumentRegexes() == nil {
		return nil
	}
	for i, argument := range Arguments(step) {
		a := binding.GetArguments()[i]
		value, references := Punch(argument, true)
		if references != nil || !strings.Contains(a.GetGroup().GetValue(), pattern.Hole) {
			continue
		}
		whole := &stepv1.Argument{ParameterType: a.GetParameterType(), Group: &stepv1.Group{Value: &value}}
		if _, err := fit(whole, binding.GetArgumentRegexes()[i], nil); err != nil {
			return err
		}
	}
	return nil
}

// fit returns the group that an argument has once its holes are filled.
func fit(a *stepv1.Argument, regex string, values []string) (*stepv1.Group, error) {
	text, _ := pattern.Text(a)
	text = Fill(text, values)
	if a.GetParameterType() == "string" {
		inner := pattern.Escape(text)
		return &stepv1.Group{Value: new(`"` + inner + `"`), Children: []*stepv1.Group{{Value: &inner, Start: 1}, {}}}, nil
	}
	parameter, err := pattern.Regexp(`^(` + regex + `)$`)
	if err != nil {
		return nil, err
	}
	match, err := parameter.Match(text)
	switch {
	case err != nil:
		return nil, err
	case match != nil:
		return match.Arguments[0].GetGroup(), nil
	case a.GetParameterType() != "":
		return nil, fmt.Errorf("the value %q does not fit {%s}", text, a.GetParameterType())
	default:
		return nil, fmt.Errorf("the value %q does not fit (%s)", text, regex)
	}
}

func moved(g *stepv1.Group, by int) *stepv1.Group {
	copied := &stepv1.Group{Value: g.Value}
	if g.Value != nil {
		copied.Start = uint32(int(g.GetStart()) + by)
	}
	for _, child := range g.GetChildren() {
		copied.Children = append(copied.Children, moved(child, by))
	}
	return copied
}

// Keys returns the session keys that a step's references read, given the keys that are known to exist.
func Keys(step *recordv1.Step, known func(key string) bool) []string {
	var keys []string
	for _, r := range In(step) {
		if r.InSession() {
			key, _ := SplitKey(Unpinned(r.Path), known)
			keys = append(keys, key)
		}
	}
	return keys
}
