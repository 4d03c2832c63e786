package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Limits on what composite steps make of one scenario. Its steps are limited as written ones are.
const (
	MaxDepth         = 20
	maxScenarioBytes = 32 << 20
	// maxExpandedBytes is for all the scenarios of one planner.
	maxExpandedBytes = 1 << 30
)

// ErrComposite marks the faults that keep a composite step from being used.
var ErrComposite = errors.New("the composite step cannot be used")

var errTooLarge = fmt.Errorf("%w: the selection passes %d MiB here, once it is expanded; split it into several runs", ErrComposite, maxExpandedBytes>>20)

// Fault is why a step of a plan cannot run. The step is in the plan, with no binding.
type Fault struct {
	Step *recordv1.Step
	Err  error
}

// Expand binds the steps of a scenario, and puts the steps of each composite step in its place. The scenario gets their tags.
func (p *Planner) Expand(scenario *recordv1.Plan) []Fault {
	written := scenario.GetSteps()
	for {
		x := &expansion{planner: p, tags: slices.Clip(scenario.GetTags()), preferred: Preferred(scenario.GetTags())}
		x.steps = make([]*recordv1.Step, 0, len(written))
		for i, step := range written {
			x.addWritten(step, len(written)-i-1)
		}
		scenario.Tags = x.tags
		// A preference that a composite step brings holds for the steps before it too.
		if len(Preferred(x.tags)) == len(x.preferred) {
			scenario.Steps = x.steps
			p.expandedBytes += x.bytes
			return x.faults
		}
		for _, step := range written {
			step.ChosenTeam = ""
		}
	}
}

// Try returns a scenario that has only one use of a composite step, with each <name> as its value.
// It shows what is wrong with the step, whatever values it gets.
func (p *Planner) Try(e *catalog.Entry) (*recordv1.Plan, []Fault) {
	d := e.Composite
	use := composite.Use{}
	for _, name := range d.Names {
		use.Values = append(use.Values, "<"+name+">")
	}
	if d.TakesTable() {
		use.Table = &stepv1.Table{}
	}
	if d.TakesDocString() {
		use.DocString = &stepv1.DocString{}
	}
	step := &recordv1.Step{Text: d.Heading, Line: d.Line, Table: use.Table, DocString: use.DocString, Bindings: []*recordv1.Binding{e.Binding()}}
	x := &expansion{planner: p, preferred: Preferred(d.Tags), valuesUnknown: true, room: gherkin.MaxScenarioSteps}
	if err := x.open(step, nil, e, use); err != nil {
		x.steps = nil
		x.faults = nil
		x.refuse(step, err)
	}
	return &recordv1.Plan{Stage: recordv1.Stage_STAGE_SCENARIOS, Uri: d.URI, Line: d.Line, Name: d.Heading, Tags: x.tags, Steps: x.steps}, x.faults
}

// expansion builds the steps of one scenario.
type expansion struct {
	planner   *Planner
	preferred []string
	// valuesUnknown says that the values are made up, so they need not fit.
	valuesUnknown bool

	steps  []*recordv1.Step
	tags   []string
	faults []Fault
	// uses is the number of the latest use of a composite step, and room the most steps that there may be once the present one is added.
	uses  uint32
	room  int
	bytes int
}

// addWritten adds a step that some more follow. If it cannot be expanded, it stands in the plan itself.
func (x *expansion) addWritten(step *recordv1.Step, following int) {
	steps := len(x.steps)
	faults := len(x.faults)
	x.room = gherkin.MaxScenarioSteps - following
	parents := step.GetParents()
	if err := x.add(step, parents); err != nil {
		x.steps = x.steps[:steps]
		x.faults = x.faults[:faults]
		step.Parents = parents
		x.refuse(step, err)
	}
}

func (x *expansion) refuse(step *recordv1.Step, err error) {
	step.Bindings = nil
	step.Lends = nil
	x.steps = append(x.steps, step)
	x.faults = append(x.faults, Fault{step, err})
}

// add returns an error only for what ends the whole expansion of a written step.
func (x *expansion) add(step *recordv1.Step, parents []*recordv1.Parent) error {
	step.Parents = parents
	if err := x.bind(step); err != nil {
		x.refuse(step, err)
		return nil
	}
	if !Owner(step).GetComposite() {
		x.steps = append(x.steps, step)
		return nil
	}
	step.Parents = nil
	return x.open(step, parents, x.planner.catalog.Entry(Owner(step)), useOf(step, len(parents)+1))
}

func useOf(step *recordv1.Step, depth int) composite.Use {
	use := composite.Use{Table: reference.PinTable(step.GetTable(), depth), DocString: reference.PinDocString(step.GetDocString(), depth)}
	for _, value := range reference.Arguments(step) {
		use.Values = append(use.Values, reference.Pin(value, depth))
	}
	return use
}

func (x *expansion) bind(step *recordv1.Step) error {
	if err := x.planner.Bind(step); err != nil {
		return err
	}
	published := step.GetInner().GetPublisher() != ""
	if !published {
		if err := x.planner.prefer(step, x.preferred); err != nil {
			return err
		}
	}
	owner := Owner(step)
	if round := Round(step); round != nil && step.GetWait() != nil {
		return fmt.Errorf(`%w with "within": that repeats all steps of %q, and this one waits`, ErrComposite, round.GetStep().GetText())
	}
	if published && builtin.IsFault(owner) {
		return fmt.Errorf("%w: team %s has published it, so it cannot hold a step that breaks a service", ErrComposite, step.GetInner().GetPublisher())
	}
	if builtin.InCoordinator(owner) && !x.valuesUnknown {
		if err := builtin.Vet(step); err != nil {
			return err
		}
	}
	if err := x.request(step); err != nil {
		return err
	}
	if owner.GetComposite() {
		if err := registry.CheckTrailing(x.planner.catalog.Entry(owner).Pattern, step.GetTable() != nil, step.GetDocString() != nil); err != nil {
			return fmt.Errorf("%w: %s", ErrComposite, strings.ReplaceAll(err.Error(), "\n", "; "))
		}
	}
	if owner == nil || step.GetInner() == nil || x.valuesUnknown {
		return nil
	}
	if err := reference.Misfit(step); err != nil {
		return fmt.Errorf("%w: %w", ErrComposite, err)
	}
	if err := checkUnreadNumbers(step); err != nil {
		return err
	}
	return x.checkDecimalComma(step)
}

// checkUnreadNumbers refuses a number such as 1.250 that a heading has taken as text, in a language with a decimal comma, and that becomes a fraction.
func checkUnreadNumbers(step *recordv1.Step) error {
	for i, value := range reference.Arguments(step) {
		numbers := number.Find(value)
		if !isFraction(Owner(step).GetArguments()[i]) || len(numbers) != 1 || numbers[0].Written != value {
			continue
		}
		if slices.ContainsFunc(step.GetParents(), func(parent *recordv1.Parent) bool { return takesAsText(parent.GetStep(), value) }) {
			if err := numbers[0].Doubt(); err != nil {
				return err
			}
		}
	}
	return nil
}

func isFraction(a *stepv1.Argument) bool {
	return slices.Contains([]string{"float", "double", "bigdecimal"}, a.GetParameterType())
}

// takesAsText says whether a step has a value that was written in it, in a language with a decimal comma, and not read as a number.
func takesAsText(step *recordv1.Step, value string) bool {
	return number.HasDecimalComma(step.GetLanguage()) && slices.ContainsFunc(Owner(step).GetArguments(), func(a *stepv1.Argument) bool {
		text, _ := pattern.Text(a)
		return text == value && !isFraction(a)
	})
}

// checkDecimalComma keeps a fraction that a composite step passes on from a host that may convert it again.
func (x *expansion) checkDecimalComma(step *recordv1.Step) error {
	converted := slices.ContainsFunc(step.GetParents(), func(parent *recordv1.Parent) bool { return Owner(parent.GetStep()).GetDecimalComma() })
	if !converted {
		return nil
	}
	arguments := reference.Arguments(step)
	for i, a := range Owner(step).GetArguments() {
		if strings.Contains(a.GetGroup().GetValue(), pattern.Hole) && strings.Contains(arguments[i], ".") {
			if err := x.planner.catalog.Entry(Owner(step)).CheckFraction(a.GetParameterType(), arguments[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// open adds the steps of a composite step.
func (x *expansion) open(step *recordv1.Step, above []*recordv1.Parent, e *catalog.Entry, use composite.Use) error {
	x.uses++
	parents := append(slices.Clip(above), &recordv1.Parent{Number: x.uses, Step: step, First: true})
	if err := x.planner.checkUse(parents, e); err != nil {
		return err
	}
	for _, tag := range e.Composite.Tags {
		if !slices.Contains(x.tags, tag) {
			x.tags = append(x.tags, tag)
		}
	}
	for i, written := range e.Composite.Steps {
		if i == 1 {
			parents = later(parents)
		}
		inner, err := e.Composite.Fill(written, use)
		if err != nil {
			return chainError(parents, "at %s:%d, %v", e.Composite.URI, written.GetLine(), err)
		}
		inner.Line = step.GetLine()
		inner.Element = step.GetElement()
		if e.Team() != catalog.Project {
			inner.Inner.Publisher = e.Team()
		}
		if err := x.add(inner, parents); err != nil {
			return err
		}
		if err := x.checkSize(inner, parents); err != nil {
			return err
		}
	}
	return nil
}

// later returns the parents of the steps after the first.
func later(parents []*recordv1.Parent) []*recordv1.Parent {
	brief := make([]*recordv1.Parent, len(parents))
	for i, parent := range parents {
		brief[i] = parent
		if !parent.GetFirst() {
			continue
		}
		step := proto.CloneOf(parent.GetStep())
		step.Table = nil
		step.DocString = nil
		brief[i] = &recordv1.Parent{Number: parent.GetNumber(), Step: step}
	}
	return brief
}

func (x *expansion) checkSize(inner *recordv1.Step, parents []*recordv1.Parent) error {
	x.bytes += proto.Size(inner)
	if len(x.steps) > x.room {
		return chainError(parents, "the scenario would have more than %d steps", gherkin.MaxScenarioSteps)
	}
	if x.bytes > maxScenarioBytes {
		return chainError(parents, "the scenario would have more than %d MiB", maxScenarioBytes>>20)
	}
	if x.planner.expandedBytes+x.bytes > maxExpandedBytes {
		return errTooLarge
	}
	return nil
}

// checkUse looks at the last of some parents, which uses a pattern.
func (p *Planner) checkUse(parents []*recordv1.Parent, e *catalog.Entry) error {
	same := func(parent *recordv1.Parent) bool {
		owner := Owner(parent.GetStep())
		return owner.GetTeam() == e.Team() && owner.GetDefinitionId() == e.GetId()
	}
	if slices.ContainsFunc(parents[:len(parents)-1], same) {
		return chainError(parents, "it uses itself")
	}
	if len(parents) > MaxDepth {
		return chainError(parents, "composite steps lie more than %d deep", MaxDepth)
	}
	if flaw := p.flaw(e); flaw != "" {
		return chainError(parents, "%s", flaw)
	}
	return nil
}

// flaw says why a composite step would not do what its text says, or is empty.
func (p *Planner) flaw(e *catalog.Entry) string {
	d := e.Composite
	for _, tag := range d.Tags {
		if doubt, message := MisspeltLock(tag); doubt == Certainly {
			return message
		}
	}
	published := e.Team() != catalog.Project
	if published && Preferred(d.Tags) != nil {
		return "a team's composite step cannot prefer a team. Put [team] in front of its steps"
	}
	for _, suspect := range d.Suspects {
		line := &composite.Step{Step: &recordv1.Step{Text: suspect.Text, Language: d.Steps[0].GetLanguage()}}
		// A parameter may stand for a word or for a number.
		for _, values := range [][]string{d.Names, slices.Repeat([]string{"1"}, len(d.Names))} {
			step, err := d.Fill(line, composite.Use{Values: values})
			if err == nil && p.Matches(step.GetText(), step.GetLanguage()) {
				return suspect.Error.Error()
			}
		}
	}
	if d.Doubt != nil && !p.Matches(d.Steps[0].GetText(), d.Steps[0].GetLanguage()) {
		return d.Doubt.Error()
	}
	return ""
}

// chainError names each composite step on the way to a fault.
func chainError(parents []*recordv1.Parent, format string, args ...any) error {
	var chain strings.Builder
	for _, parent := range parents {
		owner := Owner(parent.GetStep())
		fmt.Fprintf(&chain, "\n  %s  %s", owner.GetPattern(), registry.Place(owner.GetLocation()))
	}
	return fmt.Errorf("%w: %s. The way there:%s", ErrComposite, fmt.Sprintf(format, args...), chain.String())
}
