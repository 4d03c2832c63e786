package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// scenario checks one, and returns it expanded.
func (k *checker) scenario(s *gherkin.Scenario) *recordv1.Plan {
	if s.Plan.GetSteps() == nil {
		f := k.add(fmt.Sprint("empty ", s.Definition.Id), &catalogv1.Finding{
			Severity: Warning, Kind: "empty-scenario", File: s.Plan.GetUri(), Line: uint32(s.Definition.Location.Line),
			Message: "this scenario has no step, so it passes and tests nothing",
		})
		k.review.mark(f, f.GetLine())
	}
	unfilled := k.placeholders(s)
	k.preferTags(s.Plan)
	x := k.scope.Expand(s.Plan)
	k.steps(x, unfilled)
	k.missingKeys(x.Plan)
	k.references(x.Plan)
	k.testData(x.Plan)
	return x.Plan
}

// steps checks those of a plan. unfilled holds the lines whose steps have a finding for a <name> already.
func (k *checker) steps(x composites.Expansion, unfilled map[uint32]bool) {
	p := x.Plan
	for _, step := range composites.Steps(p) {
		err := x.Faults[step]
		switch owner := plan.Owner(step); {
		case errors.Is(err, pattern.ErrTooSlow):
			k.aboutStep(err.Error(), p, step, &catalogv1.Finding{Severity: Error, Kind: "slow-pattern", Message: err.Error()})
		case errors.Is(err, number.ErrTwoReadings):
			k.aboutStep(k.stepSubject(p, step), p, step, &catalogv1.Finding{Severity: Error, Kind: "number", Message: err.Error()})
		case errors.Is(err, plan.ErrComposite):
			k.unusable(p, step, err)
		case errors.Is(err, builtin.ErrMiswritten):
			k.aboutStep(k.stepSubject(p, step), p, step, &catalogv1.Finding{Severity: Error, Kind: "trace-check", Message: err.Error()})
		case errors.Is(err, builtin.ErrRequest):
			k.aboutStep(k.stepSubject(p, step), p, step, &catalogv1.Finding{Severity: Error, Kind: testDataKind, Message: err.Error()})
		case err != nil:
			k.aboutStep(k.stepSubject(p, step), p, step, &catalogv1.Finding{Severity: Error, Kind: "wait", Message: err.Error()})
		case k.trying != nil && step.GetInner() == nil:
			// This is the made-up use of the composite step.
		case owner != nil:
			k.owned(p, step, k.catalog.Entry(owner))
		case step.GetInner() != nil || !unfilled[step.GetLine()]:
			k.unowned(p, step)
		}
	}
	k.stateAcrossWaits(p)
	k.calendar(p)
}

func (k *checker) entries(bindings []*recordv1.Binding) []*catalog.Entry {
	var entries []*catalog.Entry
	for _, b := range bindings {
		entries = append(entries, k.catalog.Entry(b))
	}
	return entries
}

func (k *checker) unowned(p *recordv1.Plan, step *recordv1.Step) {
	if plan.Unfilled(step) {
		k.aboutStep(k.stepSubject(p, step), p, step, &catalogv1.Finding{
			Severity: Error, Kind: "unfilled", Message: "a test has no expected result", Advice: plan.UnfilledAdvice,
		})
		return
	}
	if step.GetBindings() != nil {
		k.ambiguous(p, step)
		return
	}
	// The step may be defined in a .steps file that could not be read, which has its own error.
	if k.review == nil && slices.ContainsFunc(k.part.Faults, func(fault *gherkin.Error) bool { return composite.IsFile(fault.URI) }) {
		return
	}
	f := &catalogv1.Finding{
		Severity: Error, Kind: "undefined", Message: fmt.Sprintf("undefined step %q", k.scope.Text(step)),
		Patterns: describe(k.entries(step.GetAdvice().GetNearest())...), Advice: strings.Join(step.GetAdvice().GetHints(), " "),
		Snippets: k.part.Snippets(k.scope, p, step),
	}
	if k.trying != nil && step.GetInner().GetPublisher() != "" && k.catalog.LeftOut() != nil {
		// Hiding some teams must not make faults of the steps that the others have built on theirs.
		f.Severity = Suggestion
	}
	if team := k.part.Debtor(k.scope, step); team != "" {
		f.Message += ", owed by team " + team
	}
	if f.Patterns != nil {
		f.Message += "; the nearest patterns:"
	}
	k.aboutStep(k.stepSubject(p, step), p, step, f)
}

func (k *checker) ambiguous(p *recordv1.Plan, step *recordv1.Step) {
	rivals := k.entries(step.GetBindings())
	if k.openChoice(step, rivals) {
		return
	}
	k.markReported(rivals)
	advice := plan.ChoiceAdvice(step)
	if !twins(rivals) {
		advice = strings.TrimSpace(advice + " " + reword(rivals...))
	}
	text := k.scope.Text(step)
	k.aboutStep(k.stepSubject(p, step), p, step, &catalogv1.Finding{
		Severity: Error, Kind: "ambiguous", Message: fmt.Sprintf("ambiguous step %q", text), Sentence: text, Patterns: describe(rivals...), Advice: advice,
	})
}

const notRepeatableAdvice = `Use "after", or ask the team to mark it.`

func (k *checker) owned(p *recordv1.Plan, step *recordv1.Step, e *catalog.Entry) {
	k.owners[k.stepSubject(p, step)] = e
	k.keepsPreference(p, step, e)
	if e.Composite != nil {
		return
	}
	k.repeated(p, step, e)
	// The rows of an outline share a line, and so a finding.
	note := func(severity, kind, message, advice string) {
		k.aboutStep(k.lineSubject(p, step), p, step,
			&catalogv1.Finding{Severity: severity, Kind: kind, Message: message, Patterns: describe(e), Advice: advice})
	}
	if k.trying == nil && !k.catalog.Online(e.Team()) {
		k.aboutStep(e.Team(), p, step, &catalogv1.Finding{
			Severity: Error, Kind: "offline", Message: fmt.Sprintf("team %s, which owns this step, is offline", e.Team()), Advice: contact(e),
		})
	}
	if err := registry.CheckTrailing(e.Pattern, step.GetTable() != nil, step.GetDocString() != nil); err != nil {
		note(Error, "table-or-doc-string", strings.ReplaceAll(err.Error(), "\n", "; "), "")
	}
	if wait.Repeats(step.GetWait()) && !e.GetRepeatable() {
		note(Error, "not-repeatable", `"within" repeats a step, and this one is not marked as repeatable`, notRepeatableAdvice)
	}
	if d := e.GetDeprecation(); d != nil {
		advice := contact(e)
		if d.GetReplacement() != "" {
			advice = fmt.Sprintf("Write %q instead.", d.GetReplacement())
		}
		note(Warning, "deprecated", "the step is deprecated", advice)
	}
}

func contact(e *catalog.Entry) string {
	if e.Manifest.GetContact() == "" {
		return ""
	}
	return "The team's contact is " + e.Manifest.GetContact() + "."
}

// waiter returns the step that has the last wait before a step: that one, or a use of a composite step that begins with it.
func waiter(step *recordv1.Step) *recordv1.Step {
	waits := plan.Waits(step)
	if waits == nil {
		return nil
	}
	if step.GetWait() != nil {
		return step
	}
	has := func(parent *recordv1.Parent) bool {
		return parent.GetFirst() && parent.GetStep().GetWait() == waits[len(waits)-1]
	}
	return composites.Use(step, slices.IndexFunc(step.GetParents(), has))
}

// stateAcrossWaits finds a team that keeps state, and has a step on each side of a wait.
func (k *checker) stateAcrossWaits(p *recordv1.Plan) {
	var begun, atRisk []string
	var pause *recordv1.Step
	for _, step := range p.GetSteps() {
		if waiting := waiter(step); waiting != nil {
			atRisk = slices.Clone(begun)
			pause = waiting
		}
		e := k.catalog.Entry(plan.Owner(step))
		if e == nil || !e.Manifest.GetKeepsState() {
			continue
		}
		begun = append(begun, e.Team())
		if slices.Contains(atRisk, e.Team()) {
			k.aboutStep(k.lineSubject(p, pause)+"\x00"+e.Team(), p, pause, &catalogv1.Finding{
				Severity: Warning, Kind: "state-across-wait",
				Message: fmt.Sprintf("team %s keeps this scenario's state in its process, and needs it after this wait", e.Team()),
				Advice:  `If the team restarts during the wait, the scenario ends as "state lost".`,
			})
		}
	}
}
