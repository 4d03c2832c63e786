package runner

import (
	"context"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// setUpSecrets holds the fingerprints of the secrets that a run's before-run hooks have had.
type setUpSecrets struct {
	// held is a lock. It is held across calls to the record, and testing/synctest cannot see a goroutine wait for a mutex.
	held         chan struct{}
	read         bool
	fingerprints mask.Prints
}

func newSetUpSecrets() *setUpSecrets { return &setUpSecrets{held: make(chan struct{}, 1)} }

func (s *setUpSecrets) lock()   { s.held <- struct{}{} }
func (s *setUpSecrets) unlock() { <-s.held }

// hideSetUpSecrets makes the scenario hide what a team has masked for the whole run.
func (w *worker) hideSetUpSecrets(ctx context.Context) error {
	if w.state.Scenario().GetPlan().GetStage() == recordv1.Stage_STAGE_SET_UP {
		return nil
	}
	w.setUp.lock()
	defer w.setUp.unlock()
	if !w.setUp.read {
		fingerprints, err := w.record.Spans.SetUpFingerprints(context.WithoutCancel(ctx), w.Run.GetId())
		if err != nil {
			return err
		}
		w.setUp.fingerprints = fingerprints
		w.setUp.read = true
	}
	w.state.Hide(w.setUp.fingerprints)
	return nil
}

// commitEnd commits the end of the scenario. If that is a team's set-up, which may join a run late, its secrets are read before the next call.
func (w *worker) commitEnd(change queue.Change) error {
	if w.state.Scenario().GetPlan().GetStage() == recordv1.Stage_STAGE_SET_UP {
		w.setUp.lock()
		defer w.setUp.unlock()
		w.setUp.read = false
	}
	return w.commit(change)
}

// endLoggedCall follows an event that the engine has handled. The secrets of a call that
// is lost, or whose handler still runs, are never known, so it stays open.
func (w *worker) endLoggedCall(event engine.Event) {
	switch e := event.(type) {
	case engine.Answered:
		if !e.Result.GetAbandoned() {
			w.logged.end(w.state.Fingerprints)
		}
	case engine.NotStarted:
		w.logged.end(w.state.Fingerprints)
	}
	w.logged = nil
}

// giveUp ends a scenario whose secrets cannot be read. Its clean-up is not sent, as it would lack them.
func (w *worker) giveUp(ctx context.Context) error {
	if sent, team := w.state.Outstanding(); sent != nil && !w.inCoordinator() {
		// Its handler may still be running, and keeps the scenario's locks until it has returned.
		w.overruns = append(w.overruns, queue.Overrunning{Team: team, Sent: sent})
	}
	w.state.GiveUp("the run was given up, as the key to its secrets is lost; no clean-up was sent", w.record.Now())
	return w.end(ctx, queue.Change{Phase: recordv1.Phase_PHASE_DONE, Ended: w.state.Scenario(), SecretsLost: true})
}
