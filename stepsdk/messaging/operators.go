package messaging

import (
	"slices"

	"github.com/goccy/go-yaml/ast"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/steps"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// checkSpec lists the fields that a sentence's parameters must equal, or else says what it expects of each field.
type checkSpec struct {
	fields  list
	expects bool
}

func (c *checkSpec) UnmarshalYAML(unmarshal func(any) error) error {
	var written ast.Node
	if err := unmarshal(&written); err != nil {
		return err
	}
	_, c.expects = written.(ast.MapNode)
	if c.expects {
		return nil
	}
	return c.fields.UnmarshalYAML(unmarshal)
}

// addExpectation makes a step of a check whose parameters have names, and whose fields may have operators.
func (s *Service) addExpectation(heading string, written *template.Node) error {
	expression, names, err := steps.ReadHeading(heading)
	if err != nil {
		return s.file.blame(err, "checks", heading)
	}
	matchers, err := s.compileFields(written, names)
	if err != nil {
		return err
	}
	types := parameterTypes(expression)
	s.Team.Step(expression, handlerOf(len(names), false, func(t *stepsdk.T, texts []string, _ stepsdk.Table) error {
		arguments := map[string]any{}
		for i, name := range names {
			argument := &value{Text: texts[i]}
			if slices.Contains(numberTypes, types[i]) {
				argument.Kind = number
			}
			arguments[name] = argument.typed()
		}
		expectations := map[string]*match.Expectation{}
		for _, field := range written.Keys {
			var err error
			expectations[field], err = matchers[field].Fill(action.Scope(t, arguments))
			if err != nil {
				return err
			}
		}
		return s.converse(t, func(c *conversation) error { return c.compareExpectations(expectations) })
	}), s.sentenceOptions("checks", heading, written.Keys)...)
	return nil
}

func (c *conversation) compareExpectations(expectations map[string]*match.Expectation) error {
	return c.compare(sortedKeys(expectations), func(a *arrival, field string) []string {
		if err := expectations[field].CheckValue(field, a.actual(field)); err != nil {
			return []string{err.Error()}
		}
		return nil
	})
}

// compileFields refuses a parameter that no field uses, as it would look checked.
func (s *Service) compileFields(written *template.Node, names []string) (map[string]*action.Matcher[*match.Expectation], error) {
	if len(written.Keys) == 0 {
		return nil, written.Errorf("the check names no field, so it cannot fail")
	}
	compiler := &template.Compiler{Arguments: names}
	matchers := map[string]*action.Matcher[*match.Expectation]{}
	for i, field := range written.Keys {
		at := written.Items[i]
		if err := s.checkField(field); err != nil {
			return nil, at.Errorf("%w", err)
		}
		if at.Kind == template.Null {
			return nil, at.Errorf("%s has no value; for a field that is null or missing, write {$absent: true}", field)
		}
		var err error
		matchers[field], err = action.CompileMatcher(compiler, at, match.CompileValue)
		if err != nil {
			return nil, err
		}
	}
	for _, use := range compiler.Uses {
		if use.Source != template.Argument {
			return nil, use.At.Errorf("a check cannot use %v; give it a parameter", use.Reference)
		}
	}
	for _, name := range names {
		if name != "_" && !slices.ContainsFunc(compiler.Uses, func(use template.Use) bool { return use.Name == name }) {
			return nil, written.Errorf("no field uses <%s>, so it would not be checked", name)
		}
	}
	return matchers, nil
}
