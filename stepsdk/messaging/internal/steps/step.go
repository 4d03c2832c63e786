package steps

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// step is a heading and its actions.
type step struct {
	heading     heading
	node        *template.Node
	tasks       []*task
	description string
	examples    []string
	timeout     time.Duration
	repeatable  bool
}

func (f *File) addStep(written string, n *template.Node) error {
	s := &step{node: n}
	var errs []error
	var err error
	s.heading, err = readHeading(written)
	if err != nil {
		errs = append(errs, n.Errorf("%w", err))
	}
	errs = append(errs, f.checkUnique(s))
	f.steps = append(f.steps, s)

	actions := n
	if n.Kind == template.Mapping {
		actions = n.Get("actions")
	}
	if actions == nil || actions.Kind != template.List || len(actions.Items) == 0 {
		fault := n.Errorf(`a step is a list of actions, each after a dash as in "- call: api GET /users", or has that list under actions`)
		return errors.Join(append(errs, fault)...)
	}
	if n.Kind == template.Mapping {
		errs = append(errs, s.readOptions(n))
	}
	// A value that is no boolean is reported below.
	mayRepeat, _ := n.Get("repeatable").Bool(true)
	for _, item := range actions.Items {
		compiled, err := f.compileTask(item, s.heading.names, !mayRepeat)
		s.tasks = append(s.tasks, compiled)
		errs = append(errs, err)
	}
	errs = append(errs, s.decideRepeatable(n.Get("repeatable")))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return s.checkUses()
}

func (f *File) checkUnique(s *step) error {
	for _, other := range f.steps {
		if s.heading.pattern != nil && other.heading.expression == s.heading.expression {
			return s.node.Errorf("the step on line %d has the same sentence", other.node.Line)
		}
	}
	return nil
}

func (s *step) readOptions(n *template.Node) error {
	errs := []error{n.CheckKeys("actions", "description", "examples", "repeatable", "timeout")}
	var err error
	s.description, err = n.Get("description").Scalar()
	errs = append(errs, err)
	s.timeout, err = readTimeout(n.Get("timeout"))
	return errors.Join(append(errs, err, s.readExamples(n.Get("examples")))...)
}

func (s *step) readExamples(n *template.Node) error {
	if n == nil || s.heading.pattern == nil {
		return nil
	}
	if n.Kind != template.List {
		return n.Errorf("examples is a list of sentences")
	}
	var errs []error
	for _, item := range n.Items {
		if found, _ := s.heading.pattern.Match(item.Text); found == nil {
			errs = append(errs, item.Errorf("the example %q does not match the heading", item.Text))
		}
		s.examples = append(s.examples, item.Text)
	}
	return errors.Join(errs...)
}

func (s *step) decideRepeatable(written *template.Node) error {
	undoes := slices.ContainsFunc(s.tasks, func(t *task) bool { return len(t.undos) > 0 })
	changes := slices.ContainsFunc(s.tasks, func(t *task) bool { return t.action == nil || !t.action.ReadsOnly() })
	var err error
	s.repeatable, err = written.Bool(!undoes && !changes)
	if s.repeatable && undoes {
		return written.Errorf("a step with an undo cannot be repeatable, as each try would leave something to undo")
	}
	return err
}

// uses returns the references of the step's actions and their undos.
func (s *step) uses() []template.Use {
	var all []template.Use
	for _, t := range s.tasks {
		all = append(all, t.uses...)
		all = append(all, t.undoUses()...)
	}
	return all
}

func (s *step) refersTo(source template.Source, names ...string) bool {
	return slices.ContainsFunc(s.uses(), func(use template.Use) bool { return use.Source == source && slices.Contains(names, use.Name) })
}

func (s *step) checkUses() error {
	var errs []error
	for i, name := range s.heading.names {
		if name != unused && !s.refersTo(template.Argument, name) {
			errs = append(errs, s.node.Errorf("no action has <%s>, so the step would pass with any value. If that is meant, write {_:%s}", name, s.heading.types[i]))
		}
	}
	return errors.Join(errs...)
}

func (s *step) needOf(names ...string) stepv1.Need {
	if s.refersTo(template.Data, names...) {
		return stepv1.Need_NEED_REQUIRED
	}
	return stepv1.Need_NEED_NONE
}

func (f *File) publish(team *stepsdk.Team, s *step, timeout time.Duration) {
	p := &stepv1.Pattern{
		Source: s.heading.expression, Kind: stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION,
		Location:    &stepv1.Location{File: s.node.File, Line: uint32(s.node.Line)},
		Description: s.description, Examples: s.examples, Repeatable: s.repeatable,
		Table: s.needOf(template.Table, template.TableRow, template.TableFields), DocString: s.needOf(template.DocString),
	}
	p.Needs, p.Provides = f.sessionKeys(s)
	if limit := cmp.Or(s.timeout, timeout); limit > 0 {
		p.Timeout = durationpb.New(limit)
	}
	handler := func(e *execution.Execution) error {
		sent := e.Request().GetStep()
		if err := registry.CheckTrailing(p, sent.GetTable() != nil, sent.GetDocString() != nil); err != nil {
			return err
		}
		return f.run((*stepsdk.T)(e), s, sent)
	}
	(*glue.Team)(team).AddStep(p, func([]pattern.Parameter, map[string]glue.Transform) (execution.Handler, error) { return handler, nil })
}
