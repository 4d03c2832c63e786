package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// published says whether a pattern is a team's, and not a project's.
func published(e *catalog.Entry) bool { return e.Team() != catalog.Project }

// composites checks composite steps by themselves, whether or not a scenario uses them.
func (k *checker) composites(entries []*catalog.Entry) {
	for _, e := range entries {
		k.trying = e
		k.definition(e)
		trial := k.scope.Try(e)
		if trial.Refusal != nil {
			f := k.refusal(e)
			k.affect(f, e)
			k.review.markHeading(f, e)
		}
		k.steps(trial.Expansion, nil)
		k.references(trial.Plan)
	}
	k.trying = nil
}

// definition checks all but the steps.
func (k *checker) definition(e *catalog.Entry) {
	d := e.Composite
	note := func(line uint32, f *catalogv1.Finding) {
		f.File = d.URI
		f.Line = line
		f = k.add(patternSubject(e)+"\x00"+f.GetMessage(), f)
		k.affect(f, e)
		k.review.mark(f, line)
	}
	for _, warning := range d.Warnings {
		note(uint32(warning.Line), &catalogv1.Finding{Severity: Warning, Kind: "placeholder", Message: warning.Message})
	}
	for _, tag := range d.Tags {
		if f := k.preferTag(tag); f != nil {
			note(d.Line, f)
		}
		// A tag that is certainly a misspelt lock keeps the step from being expanded.
		switch doubt, message := plan.MisspeltLock(tag); doubt {
		case plan.Probably:
			note(d.Line, &catalogv1.Finding{Severity: Warning, Kind: "lock-tag", Message: message})
		case plan.Possibly:
			note(d.Line, &catalogv1.Finding{Severity: Suggestion, Kind: "lock-tag", Message: message})
		}
	}
}

// refusal returns the finding that keeps a composite step from being expanded. It stands at the step that has to be mended.
func (k *checker) refusal(e *catalog.Entry) *catalogv1.Finding {
	culprit := k.scope.Culprit(e)
	f := compositeFault(k.scope.Try(culprit).Refusal)
	f.File = culprit.Composite.URI
	f.Line = culprit.Composite.Line
	return k.add(patternSubject(culprit), f)
}

// compositeFault puts the chain of composite steps that an error ends in on one line.
func compositeFault(err error) *catalogv1.Finding {
	message, chain, found := strings.Cut(err.Error(), ". The way there:\n  ")
	f := &catalogv1.Finding{Severity: Error, Kind: "composite", Message: message}
	if found {
		f.Advice = "The way there: " + strings.ReplaceAll(strings.ReplaceAll(chain, "\n  ", " → "), "  ", " at ")
	}
	return f
}

// unusable reports a step that cannot use a composite step, or cannot be part of one.
func (k *checker) unusable(p *recordv1.Plan, step *recordv1.Step, err error) {
	if e := k.scope.Refused(step); e != nil && k.scope.Try(e).Refusal != nil {
		k.reach(k.refusal(e), p, step)
		return
	}
	k.aboutStep(k.lineSubject(p, step)+"\x00"+err.Error(), p, step, compositeFault(err))
}

// repeated reports a step that "within" repeats with others, and that must not run twice. The fault lies with the "within".
func (k *checker) repeated(p *recordv1.Plan, step *recordv1.Step, e *catalog.Entry) {
	round := plan.Round(step)
	if round == nil || e.Composite != nil || e.GetRepeatable() {
		return
	}
	f := &catalogv1.Finding{
		Severity: Error, Kind: "not-repeatable", Patterns: describe(e), Advice: notRepeatableAdvice,
		Message: fmt.Sprintf(`"within" repeats all steps of a composite step, and %q is not marked as repeatable`, k.scope.Text(step)),
	}
	use := composites.Use(step, slices.Index(step.GetParents(), round))
	k.aboutStep(k.lineSubject(p, use)+"\x00"+patternSubject(e), p, use, f)
}

// openChoice says whether a project's composite step leaves it to its scenarios to choose among the teams that share a library.
func (k *checker) openChoice(step *recordv1.Step, rivals []*catalog.Entry) bool {
	return k.trying != nil && twins(rivals) && step.GetInner().GetPublisher() == ""
}

// dropSettled forgets that a step of a composite step is ambiguous, if all the scenarios that have it prefer a team.
func (k *checker) dropSettled() {
	k.order = slices.DeleteFunc(k.order, func(key string) bool {
		kind, subject, _ := strings.Cut(key, "\x00")
		if kind != "ambiguous" || k.found[key].GetScenarios() != nil || k.owners[subject] == nil {
			return false
		}
		delete(k.found, key)
		return true
	})
}
