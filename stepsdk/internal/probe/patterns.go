package main

import (
	"encoding/json"
	"log"
	"reflect"
	"strings"

	"github.com/stepmesh/stepmesh/registry/pattern"
	"github.com/stepmesh/stepmesh/stepsdk"
)

// extra is a pattern that a test gives the team. Its handler only enters the ledger.
type extra struct {
	Pattern, Needs, Provides, YieldsTo, Deprecated string
}

func addPatterns(team *stepsdk.Team, encoded string) {
	var extras []extra
	if encoded != "" {
		if err := json.Unmarshal([]byte(encoded), &extras); err != nil {
			log.Fatal(err)
		}
	}
	for _, e := range extras {
		team.Step(e.Pattern, handlerFor(e.Pattern), e.options()...)
	}
}

func (e extra) options() []stepsdk.Option {
	var options []stepsdk.Option
	for key := range strings.FieldsSeq(e.Needs) {
		options = append(options, stepsdk.Needs(stepsdk.NewKey[any](key)))
	}
	for key := range strings.FieldsSeq(e.Provides) {
		options = append(options, stepsdk.Provides(stepsdk.NewKey[any](key)))
	}
	if e.YieldsTo != "" {
		options = append(options, stepsdk.YieldTo(e.YieldsTo))
	}
	if e.Deprecated != "" {
		options = append(options, stepsdk.Deprecated(e.Deprecated))
	}
	return options
}

// handlerFor makes a function with one *string for each of a pattern's arguments.
func handlerFor(source string) any {
	compiled, err := pattern.Expression(source, nil)
	if strings.HasPrefix(source, "^") || strings.HasSuffix(source, "$") {
		compiled, err = pattern.Regexp(source)
	}
	in := []reflect.Type{reflect.TypeFor[*stepsdk.T]()}
	if err == nil {
		for range compiled.Parameters() {
			in = append(in, reflect.TypeFor[*string]())
		}
	}
	return reflect.MakeFunc(reflect.FuncOf(in, nil, false), func(arguments []reflect.Value) []reflect.Value {
		entry := []string{"does"}
		for _, a := range arguments[1:] {
			if a.IsNil() {
				entry = append(entry, "(absent)")
			} else {
				entry = append(entry, a.Elem().String())
			}
		}
		enter(arguments[0].Interface().(*stepsdk.T), strings.Join(entry, " "))
		return nil
	}).Interface()
}
