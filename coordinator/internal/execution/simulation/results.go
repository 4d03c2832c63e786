package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// ending is a scenario of a closed run, as the record has it.
type ending struct {
	place
	recorded *recordv1.Scenario
	// marked says that its summary has it as continued.
	passed, marked bool
}

func (e ending) lastAttempt() int { return len(e.recorded.GetAttempts()) }

// endingRules are checked for each scenario, and for each team's run-level hooks, once all runs are closed.
var endingRules = []struct {
	name  string
	check func(*world, ending) string
}{
	{"nothing is lost", recordsEachHandler},
	{"no result is made up", recordsOnlyRealResults},
	{"a pass is a pass", passedEveryStep},
	{"a pass is a pass", passedInTime},
	{"a pass is a pass", keptItsState},
	{"locks hold across records", keptOtherRecordsOut},
	{"loans hold across records", keptItsRowsFromOtherRecords},
	{"nothing happens in a hold", keptStillWhileHeld},
	{"a hold ends as it failed", endsAsItFailed},
	{"without faults, a scenario ends as it is written", endsAsWritten},
}

func (w *world) checkRun(r *run) {
	ctx := context.Background()
	summaries, err := w.admin.Journal.Summaries(ctx, r.id, 0, 100)
	if !w.ok(err) {
		return
	}
	progress := &apiv1.Progress{}
	for _, summary := range summaries {
		at := place{r.id, summary.Ordinal}
		if summary.Phase != recordv1.Phase_PHASE_DONE {
			w.violate("every scenario ends", "%s is %s in a closed run", at, word(summary.Phase))
		}
		recorded, err := w.admin.Journal.Scenario(ctx, r.id, summary.Ordinal)
		if !w.ok(err) {
			return
		}
		w.log("result", "%s: %s", at, view.StatusName(summary.Status))
		w.reach("ends " + view.StatusName(summary.Status))
		verdict.Count(progress, summary, 1)
		w.checkEnding(ending{place: at, recorded: recorded, passed: verdict.Of(summary) == verdict.Passed, marked: summary.Continued})
	}
	stored, err := w.admin.Runs.Get(ctx, r.id)
	if !w.ok(err) {
		return
	}
	verdict.Conclude(stored, progress)
	if verdict.RunPassed(stored, progress) {
		w.checkPassedRun(r, progress)
	}
}

func (w *world) checkEnding(e ending) {
	for _, rule := range endingRules {
		if broken := rule.check(w, e); broken != "" {
			w.violate(rule.name, "%s ended %s, and %s", e.place, view.StatusName(e.recorded.GetStatus()), broken)
		}
	}
}

func (w *world) checkPassedRun(r *run, progress *apiv1.Progress) {
	w.reach("run passes")
	counts := progress.GetStatuses()
	if len(counts) != 1 || counts[0].GetStatus() != recordv1.Status_STATUS_PASSED || int(counts[0].GetCount()) != len(r.scenarios) {
		w.violate("a pass is a pass", "run %d passed, and not all of its %d scenarios did", r.id, len(r.scenarios))
	}
	for _, h := range w.account.where(func(h *handler) bool { return h.run == r.id }) {
		if slices.Contains(hooksOf[h.team()], afterRun) && !w.hookPassed(r.id, hookID(h.team(), afterRun)) {
			w.violate("a pass is a pass", "run %d passed, and the after-run hook of %s did not", r.id, h.team())
		}
	}
}

// recordsEachHandler wants the result of each handler that may not be repeated, or else an unknown outcome that nothing has retried.
func recordsEachHandler(w *world, e ending) string {
	for _, h := range w.account.where(func(h *handler) bool { return h.place == e.place }) {
		step, tries := triesOf(e.recorded, h)
		if len(tries) == 0 {
			return fmt.Sprintf("the journal has %s as never started", h)
		}
		if h.repeatable || view.Last(tries).GetResult() != nil || h.forgiven && step.GetStatus() == recordv1.Status_STATUS_OUTCOME_UNKNOWN {
			continue
		}
		if step.GetStatus() != recordv1.Status_STATUS_OUTCOME_UNKNOWN || e.recorded.GetStatus() != recordv1.Status_STATUS_OUTCOME_UNKNOWN {
			return fmt.Sprintf("it hides that %s has no result", h)
		}
		if h.attempt != e.lastAttempt() {
			return fmt.Sprintf("it was retried though %s has no result", h)
		}
	}
	return ""
}

func recordsOnlyRealResults(w *world, e ending) string {
	for _, attempt := range e.recorded.GetAttempts() {
		for _, step := range allRecords(attempt) {
			if step.GetStep().GetLends() != nil {
				// The coordinator does it itself.
				continue
			}
			for _, try := range step.GetTries() {
				gave := func(h *handler) bool { return h.is(try) && h.result.GetOutcome() == try.GetResult().GetOutcome() }
				if try.GetResult() != nil && !slices.ContainsFunc(w.account.handlers, gave) {
					return fmt.Sprintf("no handler gave the result of %s", try.GetSent().GetExecution().GetId())
				}
			}
		}
	}
	return ""
}

func passedEveryStep(w *world, e ending) string {
	written := w.scenarioAt(e.place)
	if !e.passed || written == nil {
		return ""
	}
	wanted := sentences(written.steps)
	for _, step := range written.steps {
		if slices.Contains(hooksOf[step.team], before) {
			wanted = append(wanted, hookID(step.team, before), hookID(step.team, after))
		}
	}
	for _, what := range wanted {
		if w.account.firstPass(e.place, e.lastAttempt(), what) == nil {
			return fmt.Sprintf("%q never passed", what)
		}
	}
	return ""
}

// passedInTime allows what the manual does: the limit, a second, and as long as an earlier try of each step took.
func passedInTime(w *world, e ending) string {
	if !e.passed {
		return ""
	}
	var began time.Time
	var allowed time.Duration
	for _, recorded := range view.Last(e.recorded.GetAttempts()).GetSteps() {
		limit := plan.Within(recorded.GetStep()).GetWithin()
		if limit == nil {
			continue
		}
		if round := plan.Round(recorded.GetStep()); round == nil || round.GetFirst() {
			w.reach("within passes")
			began = recorded.GetReached().AsTime()
			allowed = limit.AsDuration() + time.Second
		} else if len(recorded.GetTries()) > 1 {
			w.reach("a later round passes")
		}
		counted := w.account.where(func(h *handler) bool { return h.is(view.Last(recorded.GetTries())) })[0]
		var longest time.Duration
		for _, h := range w.account.runsOf(e.place, counted.attempt, counted.what) {
			if h != counted && !h.running() {
				longest = max(longest, h.ended.Sub(h.began))
			}
		}
		allowed += longest
		if took := counted.ended.Sub(began); took > allowed {
			return fmt.Sprintf("%s passed only after %s", counted, took)
		}
	}
	return ""
}

func keptItsState(w *world, e ending) string {
	if !e.passed {
		return ""
	}
	ran := w.account.where(func(h *handler) bool {
		return h.place == e.place && h.attempt == e.lastAttempt() && h.team() == browser
	})
	for _, h := range ran {
		if h.host != ran[0].host {
			return fmt.Sprintf("%s ran without the state of %s", h, ran[0])
		}
	}
	return ""
}

// endsAsWritten keeps the other rules honest: a coordinator that failed everything would break none of them.
func endsAsWritten(w *world, e ending) string {
	if !w.calm || e.marked || w.ranOutOfVouchers(e) {
		return ""
	}
	shouldPass := true
	if written := w.scenarioAt(e.place); written != nil {
		for _, step := range written.steps {
			if step.within > 0 && step.team == ledger {
				// Its tries queue with those of others, so either end is right.
				return ""
			}
			if step.script.failsAttempts > int(w.runs[e.run-1].spec.GetRetry()) || step.script.trueAfter > step.within {
				shouldPass = false
			}
		}
	}
	if e.passed != shouldPass {
		return "its scripts say otherwise"
	}
	return ""
}
