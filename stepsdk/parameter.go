package stepsdk

import (
	"errors"
	"reflect"
	"strings"

	"github.com/stepmesh/stepmesh/internal/duration"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

// ParameterType gives {name} a meaning in the team's Cucumber Expressions.
//
// The transform gets the text of each outermost group of the regular expression,
// or the whole text if it has no group. A group that took no part is empty.
func ParameterType[V any](team *Team, name, regex string, transform func(groups ...string) (V, error)) {
	p := &stepv1.ParameterType{Name: name, RegularExpressions: []string{regex}, Location: execution.Caller()}
	if transform == nil {
		team.glue().Reject(p.GetLocation(), errors.New("the parameter type's transform is nil"))
	}
	team.glue().AddType(p, glue.Transform{Result: reflect.TypeFor[V](), Apply: func(g *stepv1.Group) (reflect.Value, error) {
		var groups []string
		for _, child := range g.GetChildren() {
			groups = append(groups, child.GetValue())
		}
		if groups == nil {
			groups = []string{g.GetValue()}
		}
		value, err := transform(groups...)
		return reflect.ValueOf(&value).Elem(), err
	}})
}

// declareDuration gives {duration} to a team that uses it and has not declared its own.
func (t *Team) declareDuration(p *stepv1.Pattern) {
	if strings.Contains(p.GetSource(), "{duration}") {
		t.glue().AddFallbackType(&stepv1.ParameterType{
			Name: "duration", RegularExpressions: []string{duration.Regex}, Location: p.GetLocation(),
		}, glue.Transform{Result: durationType, Apply: func(g *stepv1.Group) (reflect.Value, error) {
			d, err := duration.Parse(g.GetValue())
			return reflect.ValueOf(d), err
		}})
	}
}
