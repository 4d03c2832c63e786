package simulation

import (
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// account is what really happened, apart from what any coordinator believes.
type account struct {
	// handlers is in the order in which they began.
	handlers []*handler
	// claims holds the latest claim on each scenario, until a commit gives it up.
	claims map[place]*queue.Claim
	// continues counts how often the store has let a person continue each scenario.
	continues map[place]int
}

func (a *account) where(matches func(*handler) bool) []*handler {
	var found []*handler
	for _, h := range a.handlers {
		if matches(h) {
			found = append(found, h)
		}
	}
	return found
}

// runsOf returns the handlers that have run for one step or hook of an attempt.
func (a *account) runsOf(at place, attempt int, what string) []*handler {
	return a.where(func(h *handler) bool { return h.place == at && h.attempt == attempt && h.what == what })
}

// firstPass returns the one of those that passed first, or nil.
func (a *account) firstPass(at place, attempt int, what string) *handler {
	var first *handler
	for _, h := range a.runsOf(at, attempt, what) {
		if h.passed() && (first == nil || h.ended.Before(first.ended)) {
			first = h
		}
	}
	return first
}

func (w *world) noteClaim(claim *queue.Claim) {
	if w.account.claims == nil {
		w.account.claims = map[place]*queue.Claim{}
	}
	w.account.claims[placeOf(claim)] = claim
	if claim.Slotless {
		w.reach("claim has no slot")
	}
}

// noteCommit follows a commit that the store has taken.
func (w *world) noteCommit(claim *queue.Claim, change queue.Change) {
	if w.account.claims[placeOf(claim)] != claim {
		w.violate("only the latest claim commits", "%s was committed under an earlier one", placeOf(claim))
	}
	if change.Phase != recordv1.Phase_PHASE_RUNNING {
		delete(w.account.claims, placeOf(claim))
	}
	if change.Ended != nil {
		w.noteRowsLeft(placeOf(claim), change.Ended)
	}
	for _, fact := range change.Facts {
		if fact.GetWithdrawn() != nil {
			w.reach("step is not started")
		}
		if fact.GetHeld() != nil {
			w.noteHold(placeOf(claim))
		}
		if fact.GetAttemptEnded().GetRetry() {
			w.reach("scenario is retried")
		}
	}
}

// noteHandler checks a handler that begins now against all that came before it.
func (w *world) noteHandler(h *handler) {
	for _, rule := range handlerRules {
		if broken := rule.check(w, h); broken != "" {
			w.violate(rule.name, "%s began, %s", h, broken)
		}
	}
	w.account.handlers = append(w.account.handlers, h)
	for _, end := range w.atNextHandler {
		w.after(0, end)
	}
	w.atNextHandler = nil
}
