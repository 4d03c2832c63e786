package stepsdk

import (
	"errors"
	"fmt"
	"reflect"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
)

// signature is a step's function, taken apart.
type signature struct {
	function reflect.Value
	// captured holds the types of the arguments that come from the text.
	captured []reflect.Type
	// trailing fills the arguments that come from a table or a doc string.
	trailing []filler
	pattern  *stepv1.Pattern
}

// filler makes one argument of a step's function.
type filler func(*stepv1.Step) (reflect.Value, error)

// binder checks a function's shape, and notes in the pattern what it takes.
func binder(p *stepv1.Pattern, function any) glue.Binder {
	p.Table = stepv1.Need_NEED_NONE
	p.DocString = stepv1.Need_NEED_NONE
	s := &signature{function: reflect.ValueOf(function), pattern: p}
	if err := s.inspect(); err != nil {
		return func([]pattern.Parameter, map[string]glue.Transform) (execution.Handler, error) { return nil, err }
	}
	return s.bind
}

func (s *signature) inspect() error {
	if s.function.Kind() != reflect.Func || s.function.IsNil() {
		return errors.New("it needs a function, such as func(t *stepsdk.T) error")
	}
	f := s.function.Type()
	switch {
	case f.NumIn() == 0 || f.In(0) != reflect.TypeFor[*T]():
		return fmt.Errorf("the function's first argument must be a *stepsdk.T, but it is a %v", f)
	case f.NumOut() > 1 || f.NumOut() == 1 && f.Out(0) != reflect.TypeFor[error]():
		return fmt.Errorf("the function must return an error or nothing, but it is a %v", f)
	case f.IsVariadic():
		return errors.New("the function may not be variadic")
	}
	for i := 1; i < f.NumIn(); i++ {
		if err := s.inspectArgument(f.In(i)); err != nil {
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return nil
}

func (s *signature) inspectArgument(t reflect.Type) error {
	var need *stepv1.Need
	var fill filler
	var err error
	switch {
	case t == reflect.TypeFor[DocString]():
		need = &s.pattern.DocString
		fill = fillDocString
	case t == reflect.TypeFor[Table]():
		need = &s.pattern.Table
		fill = fillTable
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		need = &s.pattern.Table
		fill, err = rowsFiller(t)
	case len(s.trailing) > 0:
		return errors.New("a table or doc string must come after the other arguments")
	default:
		s.captured = append(s.captured, t)
		return nil
	}
	if *need == stepv1.Need_NEED_REQUIRED {
		return errors.New("a step has at most one table and one doc string")
	}
	*need = stepv1.Need_NEED_REQUIRED
	s.trailing = append(s.trailing, fill)
	return err
}

func (s *signature) bind(parameters []pattern.Parameter, types map[string]glue.Transform) (execution.Handler, error) {
	if len(parameters) != len(s.captured) {
		return nil, fmt.Errorf("the pattern captures %d argument(s), but the function takes %d after its *stepsdk.T",
			len(parameters), len(s.captured))
	}
	var fillers []filler
	for i, parameter := range parameters {
		convert, err := argumentConverter(s.captured[i], parameter, types)
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+2, err)
		}
		fillers = append(fillers, func(step *stepv1.Step) (reflect.Value, error) { return convert(step.GetArguments()[i]) })
	}
	fillers = append(fillers, s.trailing...)
	return func(e *execution.Execution) error { return s.call(e, fillers) }, nil
}

func (s *signature) call(e *execution.Execution, fillers []filler) error {
	step := e.Request().GetStep()
	if err := s.fits(step); err != nil {
		return err
	}
	arguments := make([]reflect.Value, 1, 1+len(fillers))
	arguments[0] = reflect.ValueOf((*T)(e))
	for _, fill := range fillers {
		argument, err := fill(step)
		if err != nil {
			return err
		}
		arguments = append(arguments, argument)
	}
	for _, returned := range s.function.Call(arguments) {
		if !returned.IsNil() {
			return returned.Interface().(error)
		}
	}
	return nil
}

// fits also fails a table that the step does not take: its rows would look checked.
func (s *signature) fits(step *stepv1.Step) error {
	if got := len(step.GetArguments()); got != len(s.captured) {
		return fmt.Errorf("the step takes %d argument(s), and was sent %d", len(s.captured), got)
	}
	return registry.CheckTrailing(s.pattern, step.GetTable() != nil, step.GetDocString() != nil)
}
