package runner

import (
	"context"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// setUpSecrets holds the prints of the secrets that a run's before-run hooks have had.
type setUpSecrets struct {
	mu     sync.Mutex
	read   bool
	prints mask.Prints
}

// hideSetUpSecrets makes the scenario hide what a team has masked for the whole run.
func (w *worker) hideSetUpSecrets(ctx context.Context) error {
	if w.state.Scenario().GetPlan().GetStage() == recordv1.Stage_STAGE_SET_UP {
		return nil
	}
	setUp := &w.setUp
	setUp.mu.Lock()
	defer setUp.mu.Unlock()
	if !setUp.read {
		prints, err := w.store.SetUpPrints(context.WithoutCancel(ctx), w.Run.GetId())
		if err != nil {
			return err
		}
		setUp.prints = prints
		setUp.read = true
	}
	w.state.Hide(setUp.prints)
	return nil
}

// commitEnd commits the end of the scenario. If that is a team's set-up, which may join a run late, its secrets are read before the next call.
func (w *worker) commitEnd(change record.Change) error {
	if w.state.Scenario().GetPlan().GetStage() == recordv1.Stage_STAGE_SET_UP {
		w.setUp.mu.Lock()
		defer w.setUp.mu.Unlock()
		w.setUp.read = false
	}
	return w.commit(change)
}

// endVisit follows an event that the engine has handled. The secrets of a call that
// is lost, or whose handler still runs, are never known, so its visit does not end.
func (w *worker) endVisit(event engine.Event) {
	switch e := event.(type) {
	case engine.Answered:
		if !e.Result.GetAbandoned() {
			w.visit.end(w.state.Fingerprints)
		}
	case engine.NotStarted:
		w.visit.end(w.state.Fingerprints)
	}
	w.visit = nil
}
