package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

func (k *checker) scenario(s *gherkin.Scenario) {
	if s.Plan.GetSteps() == nil {
		k.add(fmt.Sprint("empty ", s.Definition.Id), &catalogv1.Finding{
			Severity: Warning, Kind: "empty-scenario", File: s.Plan.GetUri(), Line: uint32(s.Definition.Location.Line),
			Message: "this scenario has no step, so it passes and tests nothing",
		})
	}
	unfilled := k.placeholders(s)
	p := proto.CloneOf(s.Plan)
	for i, step := range p.GetSteps() {
		err := k.planner.Bind(step)
		switch owner := plan.Owner(step); {
		case errors.Is(err, pattern.ErrTooSlow):
			k.aboutStep(err.Error(), p, step, &catalogv1.Finding{Severity: Error, Kind: "slow-pattern", Message: err.Error()})
		case errors.Is(err, number.ErrTwoReadings):
			k.aboutStep(stepSubject(p, step), p, step, &catalogv1.Finding{Severity: Error, Kind: "number", Message: err.Error()})
		case err != nil:
			k.aboutStep(stepSubject(p, step), p, step, &catalogv1.Finding{Severity: Error, Kind: "wait", Message: err.Error()})
		case owner != nil:
			k.owned(p, step, k.catalog.Entry(owner))
		case !unfilled[i]:
			k.unowned(p, step)
		}
	}
	k.stateAcrossWaits(p)
	k.missingKeys(p)
	k.references(p)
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
		k.aboutStep(stepSubject(p, step), p, step, &catalogv1.Finding{
			Severity: Error, Kind: "unfilled", Message: "a test has no expected result", Advice: plan.UnfilledAdvice,
		})
		return
	}
	if rivals := k.entries(step.GetBindings()); rivals != nil {
		k.markReported(rivals)
		k.aboutStep(stepSubject(p, step), p, step, &catalogv1.Finding{
			Severity: Error, Kind: "ambiguous", Message: fmt.Sprintf("ambiguous step %q", step.GetText()),
			Sentence: step.GetText(), Patterns: describe(rivals...), Advice: rewordAdvice,
		})
		return
	}
	f := &catalogv1.Finding{
		Severity: Error, Kind: "undefined", Message: fmt.Sprintf("undefined step %q", step.GetText()),
		Patterns: describe(k.entries(step.GetAdvice().GetNearest())...), Advice: strings.Join(step.GetAdvice().GetHints(), " "),
	}
	if team := k.chosen.OwedBy(step); team != "" {
		f.Message += ", owed by team " + team
	}
	if f.Patterns != nil {
		f.Message += "; the nearest patterns:"
	}
	k.aboutStep(stepSubject(p, step), p, step, f)
}

func (k *checker) owned(p *recordv1.Plan, step *recordv1.Step, e *catalog.Entry) {
	k.owners[stepSubject(p, step)] = e
	// The rows of an outline share a line, and so a finding.
	note := func(severity, kind, message, advice string) {
		k.aboutStep(fmt.Sprint(p.GetUri(), step.GetLine()), p, step,
			&catalogv1.Finding{Severity: severity, Kind: kind, Message: message, Patterns: describe(e), Advice: advice})
	}
	if !k.catalog.Team(e.Team()).Online() {
		k.aboutStep(e.Team(), p, step, &catalogv1.Finding{
			Severity: Error, Kind: "offline", Message: fmt.Sprintf("team %s, which owns this step, is offline", e.Team()), Advice: contact(e),
		})
	}
	if err := registry.CheckTrailing(e.Pattern, step.GetTable() != nil, step.GetDocString() != nil); err != nil {
		note(Error, "table-or-doc-string", strings.ReplaceAll(err.Error(), "\n", "; "), "")
	}
	if step.GetWait().GetWithin() != nil && !e.GetRepeatable() {
		note(Error, "not-repeatable", `"within" repeats a step, and this one is not marked as repeatable`, `Use "after", or ask the team to mark it.`)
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

// stateAcrossWaits finds a team that keeps state, and has a step on each side of a wait.
func (k *checker) stateAcrossWaits(p *recordv1.Plan) {
	var begun, atRisk []string
	var pause *recordv1.Step
	for _, step := range p.GetSteps() {
		if step.GetWait() != nil {
			atRisk = slices.Clone(begun)
			pause = step
		}
		e := k.catalog.Entry(plan.Owner(step))
		if e == nil || !e.Manifest.GetKeepsState() {
			continue
		}
		begun = append(begun, e.Team())
		if slices.Contains(atRisk, e.Team()) {
			k.aboutStep(fmt.Sprint(p.GetUri(), pause.GetLine(), e.Team()), p, pause, &catalogv1.Finding{
				Severity: Warning, Kind: "state-across-wait",
				Message: fmt.Sprintf("team %s keeps this scenario's state in its process, and needs it after this wait", e.Team()),
				Advice:  `If the team restarts during the wait, the scenario ends as "state lost".`,
			})
		}
	}
}
