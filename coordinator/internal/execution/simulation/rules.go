package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// handlerRules are checked whenever a handler begins. Each returns what is wrong, or nothing.
var handlerRules = []struct {
	name  string
	check func(*world, *handler) string
}{
	{"nothing is done twice", runsOnce},
	{"commit, then call", isCommitted},
	{"steps go in order, and keep their session", followsItsSteps},
	{"before-run hooks come first", followsSetUp},
	{"a wait never ends early", hasWaited},
	{"a lock is held while a handler may run", hasItsLocks},
	{"a row is in one scenario at a time", hasItsRows},
	{"out stays out", usesNoRowThatIsOut},
	{"a cap holds while a handler may run", isUnderTheCap},
	{"a fresh value lasts for one attempt", hasItsFreshValue},
}

func hasItsFreshValue(w *world, h *handler) string {
	// A hook has no step.
	if h.request.GetStep() == nil {
		return ""
	}
	word := h.request.GetStep().GetDocString().GetContent()
	if word == "" || word[0] == '$' {
		return "with no fresh value"
	}
	for _, earlier := range w.account.handlers {
		if earlier.request.GetStep() == nil {
			continue
		}
		sameAttempt := earlier.place == h.place && earlier.attempt == h.attempt
		other := earlier.request.GetStep().GetDocString().GetContent()
		if sameAttempt != (word == other) {
			return fmt.Sprintf("with %s, and %s had %s", word, earlier, other)
		}
	}
	return ""
}

func runsOnce(w *world, h *handler) string {
	for _, earlier := range w.account.handlers {
		if earlier.host == h.host && earlier.request.GetExecution().GetId() == h.request.GetExecution().GetId() {
			return "and this instance has run that id before"
		}
		if earlier.place != h.place || earlier.repeatable {
			continue
		}
		if earlier.attempt == h.attempt && earlier.what == h.what && !earlier.forgiven {
			return fmt.Sprintf("after %s", earlier)
		}
		if (earlier.attempt < h.attempt || earlier.forgiven) && earlier.running() {
			return fmt.Sprintf("while %s still runs", earlier)
		}
	}
	return ""
}

func isCommitted(w *world, h *handler) string {
	recorded, err := w.admin.Journal.Scenario(context.Background(), h.run, h.ordinal)
	if err != nil {
		return err.Error()
	}
	if _, tries := triesOf(recorded, h); len(tries) == 0 {
		return "and the journal does not have it as sent"
	}
	return ""
}

// triesOf returns what a journal has of a handler's execution, with their step.
func triesOf(recorded *recordv1.Scenario, h *handler) (of *recordv1.StepRecord, tries []*recordv1.Try) {
	if len(recorded.GetAttempts()) < h.attempt {
		return nil, nil
	}
	for _, step := range allRecords(recorded.GetAttempts()[h.attempt-1]) {
		for _, try := range step.GetTries() {
			if h.is(try) {
				of = step
				tries = append(tries, try)
			}
		}
	}
	return of, tries
}

func (h *handler) is(try *recordv1.Try) bool {
	sent := try.GetSent().GetExecution()
	return sent.GetId() == h.request.GetExecution().GetId() && sent.GetStartupId() == h.host.name
}

// sentences returns what must pass for some steps to.
func sentences(steps []step) []string {
	var all []string
	for _, step := range steps {
		all = append(all, step.sentence)
		if step.script.handsOnAs != "" {
			all = append(all, step.script.handsOnAs)
		}
	}
	return all
}

func followsItsSteps(w *world, h *handler) string {
	written := w.scenarioAt(h.place)
	if written.find(h.what) < 0 {
		return ""
	}
	all := sentences(written.steps)
	if written.steps[written.find(h.what)].within > 0 && h.request.GetSession()[sessionKey(h.what)] != nil {
		return "with what an earlier try put in the session"
	}
	for _, earlier := range all[:slices.Index(all, h.what)] {
		if w.account.firstPass(h.place, h.attempt, earlier) == nil {
			return fmt.Sprintf("and %q has not passed", earlier)
		}
		if h.request.GetSession()[sessionKey(earlier)] == nil {
			return fmt.Sprintf("without what %q put in the session", earlier)
		}
	}
	return ""
}

// hookPassed says whether a run-level hook has passed in a run.
func (w *world) hookPassed(run int64, id string) bool {
	return len(w.account.where(func(h *handler) bool { return h.run == run && h.what == id && h.passed() })) > 0
}

func followsSetUp(w *world, h *handler) string {
	if w.scenarioAt(h.place) == nil || !slices.Contains(hooksOf[h.team()], beforeRun) {
		return ""
	}
	if !w.hookPassed(h.run, hookID(h.team(), beforeRun)) {
		return "and its team's has not passed"
	}
	return ""
}

func hasWaited(w *world, h *handler) string {
	written := w.scenarioAt(h.place)
	i := written.find(h.what)
	if i < 0 || written.steps[i].after == 0 {
		return ""
	}
	earlier := sentences(written.steps[:i])
	previous := w.account.firstPass(h.place, h.attempt, earlier[len(earlier)-1])
	if previous == nil {
		// That breaks another rule.
		return ""
	}
	if waited := time.Since(previous.ended); waited < written.steps[i].after {
		return fmt.Sprintf("only %s after the step before it", waited)
	}
	return ""
}

func (s *scenario) excludes(other *scenario) bool {
	if s == nil || other == nil || s == other {
		return false
	}
	if slices.Contains(s.tags, "@exclusive") || slices.Contains(other.tags, "@exclusive") {
		return true
	}
	return slices.ContainsFunc(s.tags, func(tag string) bool { return slices.Contains(other.tags, tag) })
}

// hasItsLocks also finds two scenarios that take turns, as a lock is for the whole scenario.
func hasItsLocks(w *world, h *handler) string {
	written := w.scenarioAt(h.place)
	begun := false
	for _, earlier := range w.account.handlers {
		if earlier.place == h.place {
			begun = true
		}
		if !written.excludes(w.scenarioAt(earlier.place)) {
			continue
		}
		w.reach("lock is handed over")
		if earlier.running() {
			return fmt.Sprintf("while %s still runs", earlier)
		}
		if begun {
			return fmt.Sprintf("and %s has run in the middle of its scenario", earlier)
		}
	}
	return ""
}

func isUnderTheCap(w *world, h *handler) string {
	if h.team() != ledger {
		return ""
	}
	running := w.account.where(func(other *handler) bool { return other.team() == ledger && other.running() })
	if len(running) >= w.teams.cap {
		return fmt.Sprintf("beside %v", running)
	}
	return ""
}
