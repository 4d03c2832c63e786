package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// chooseHold makes about half of the runs hold, and some of those trials.
func (w *world) chooseHold(spec *recordv1.Run) {
	if w.chance(0.5) {
		return
	}
	spec.Hold = durationpb.New(pick(w.scheduler, 2*time.Second, 10*time.Second))
	spec.Trial = spec.GetServed() && w.chance(0.4)
}

// maxContinues keeps people from continuing a scenario for ever.
const maxContinues = 3

// noteHold has up to two people look at a scenario that is held. They may come too late, or in each other's way.
func (w *world) noteHold(at place) {
	w.reach("scenario is held")
	if w.account.continues[at] >= maxContinues {
		return
	}
	length := w.runs[at.run-1].spec.GetHold().AsDuration()
	for range w.random.IntN(3) {
		w.after(w.between(0, length), func() { w.lookAtHold(at) })
	}
}

// lookAtHold judges a scenario now, and brings the decision to the store a while later.
func (w *world) lookAtHold(at place) {
	seen, err := w.admin.Holds.Read(context.Background(), at.run, at.ordinal)
	if !w.ok(err) || seen.Scenario().GetHold() == nil {
		return
	}
	delay := w.between(0, pick(w.scheduler, 10*time.Millisecond, 3*time.Second))
	if w.chance(0.15) {
		w.after(delay, func() { w.decide(at, "gives up", w.admin.Holds.End(seen, "user")) })
		return
	}
	today := w.edit(w.scenarioAt(at))
	steps, _ := today.write()
	to, err := plan.New(w.runs[at.run-1].catalog).Continue(seen.Failure(), &recordv1.Plan{Tags: today.tags, Steps: steps})
	if !w.ok(err) {
		return
	}
	to.By = "user"
	w.after(delay, func() { w.continueWith(at, seen, today, to) })
}

// edit may add a step, whose team is often new to the scenario or to its run.
func (w *world) edit(written *scenario) scenario {
	today := *written
	if w.chance(0.4) {
		today.added++
		today.steps = append(slices.Clone(today.steps), payment(w, pick(w.scheduler, bank, browser, audit), fmt.Sprint("e", today.added)))
	}
	return today
}

func (w *world) continueWith(at place, seen queue.Snapshot, today scenario, to *recordv1.Continued) {
	hold := seen.Scenario().GetHold()
	if !w.decide(at, fmt.Sprintf("continues, with %d steps added,", today.added), w.admin.Holds.Continue(seen, to)) {
		return
	}
	*w.scenarioAt(at) = today
	w.account.continues[at]++
	if hold.GetUnsettled() {
		w.reach("an unknown outcome is continued")
	}
	for _, h := range w.account.where(func(h *handler) bool { return h.place == at }) {
		accepted := hold.GetUnsettled() && slices.ContainsFunc(hold.GetFailed().GetTries(), h.is)
		h.forgiven = h.forgiven || !h.passed() || accepted
	}
	// A step that was handed on has passed only once its second owner has.
	for _, h := range w.account.where(func(h *handler) bool { return h.place == at && h.script.handsOnAs != "" }) {
		settled := slices.ContainsFunc(w.account.runsOf(at, h.attempt, h.script.handsOnAs), func(second *handler) bool { return !second.forgiven })
		h.forgiven = h.forgiven || !settled
	}
}

// decide follows the store's answer to a person, and says whether it has taken the decision.
func (w *world) decide(at place, what string, answer error) bool {
	if errors.Is(answer, queue.ErrNotHeld) || errors.Is(answer, queue.ErrOverrunning) {
		w.log("user", "%s %s and is refused: %v", what, at, answer)
		w.reach("a decision on a hold is refused")
		return false
	}
	w.log("user", "%s %s", what, at)
	if w.runs[at.run-1].spec.GetServed() {
		w.spreadNews(nil, at.run)
	}
	return w.ok(answer)
}

// allRecords returns an attempt's steps, with those that a continuation has replaced.
func allRecords(attempt *recordv1.Attempt) []*recordv1.StepRecord {
	var all []*recordv1.StepRecord
	for _, hold := range view.Continuations(attempt) {
		all = append(append(all, hold.GetFailed()), hold.GetOthers()...)
	}
	return append(all, attempt.GetSteps()...)
}

// keptStillWhileHeld wants nothing sent in a hold, which lasts its time unless something has ended it. A lost request of the failed step may still arrive.
func keptStillWhileHeld(w *world, e ending) string {
	for _, hold := range view.Last(e.recorded.GetAttempts()).GetHolds() {
		ended := hold.GetEnded().AsTime()
		during := w.account.where(func(h *handler) bool {
			step, tries := triesOf(e.recorded, h)
			return h.place == e.place && h.began.After(hold.GetBegan().AsTime()) && h.began.Before(ended) && (step == nil || view.Last(tries).GetResult() != nil)
		})
		if during != nil {
			return fmt.Sprintf("%s began in hold %d", during[0], hold.GetNumber())
		}
		if hold.GetBy() != "" || hold.GetContinued() || !ended.Before(hold.GetBegan().AsTime().Add(w.runs[e.run-1].spec.GetHold().AsDuration())) {
			continue
		}
		if w.runs[e.run-1].spec.GetTrial() {
			w.reach("a trial's hold ends early")
		} else if w.calm {
			return fmt.Sprintf("hold %d ended early: %s", hold.GetNumber(), hold.GetReason())
		}
	}
	return ""
}

// endsAsItFailed wants each continuation in the record, and nothing but clean-up after a hold that nobody has continued.
func endsAsItFailed(w *world, e ending) string {
	attempts := e.recorded.GetAttempts()
	last := view.Last(attempts)
	if slices.ContainsFunc(attempts, func(a *recordv1.Attempt) bool { return a != last && a.GetHolds() != nil }) {
		return "it was retried after a hold"
	}
	if n := len(view.Continuations(last)); n != w.account.continues[e.place] || e.marked != (n > 0) {
		return fmt.Sprintf("it was continued %d times, and the record has %d, marked %v", w.account.continues[e.place], n, e.marked)
	}
	if e.marked && e.passed {
		w.reach("a continued scenario passes")
	}
	hold := view.Last(last.GetHolds())
	mustBeHeld := w.calm && !e.passed && !w.ranOutOfVouchers(e) && w.scenarioAt(e.place) != nil && w.runs[e.run-1].spec.GetHold() != nil
	if hold == nil || hold.GetContinued() {
		if mustBeHeld {
			return "its last failure was not held"
		}
		return ""
	}
	if e.passed || view.Acceptable(last.GetSteps()[hold.GetPosition()].GetStatus()) {
		return "nobody has continued its last hold"
	}
	for _, h := range w.account.where(func(h *handler) bool { return h.place == e.place && h.began.After(hold.GetEnded().AsTime()) }) {
		if _, tries := triesOf(e.recorded, h); h.what != hookID(h.team(), after) && view.Last(tries).GetResult() != nil {
			return fmt.Sprintf("%s began after its hold had ended", h)
		}
	}
	return ""
}
