package runs

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// followFor stays under the time after which proxies tend to drop a quiet request.
	followFor       = 20 * time.Second
	followScenarios = 500
	followBytes     = 3 << 20
)

// FollowRun keeps nothing between requests, so any coordinator can answer the next one.
func (s *Service) FollowRun(ctx context.Context, r *apiv1.FollowRunRequest) (*apiv1.FollowRunResponse, error) {
	changes, stop := s.Executor.Listen(r.GetRun())
	defer stop()
	c, err := decodeCursor(r.GetCursor())
	if err != nil {
		return nil, err
	}
	deadline := time.After(followFor)
	for {
		began := time.Now()
		before := c.Summary
		response, more, err := s.look(ctx, r.GetRun(), c)
		if err != nil {
			return nil, err
		}
		if more || response.GetComplete() {
			return response, nil
		}
		// Following a very large run must stay a small share of the work.
		time.Sleep(min(4*time.Since(began), time.Second))
		if response.GetScenarios() != nil || c.Summary != before {
			return response, nil
		}
		select {
		case <-changes:
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-deadline:
			return response, nil
		case <-s.Draining:
			return response, nil
		}
	}
}

// look checks the caller's access, moves a cursor on, and says whether there is more to tell at once.
func (s *Service) look(ctx context.Context, run int64, c *cursor) (*apiv1.FollowRunResponse, bool, error) {
	// The run is read first: if it has finished, so have all the scenarios that are read next.
	v, err := s.Guard.Run(ctx, run, access.OwnScenarios)
	if err != nil {
		return nil, false, err
	}
	f := follower{journal: s.Journal, waits: s.Waits, view: v, cursor: c}
	ended, more, err := f.ended(ctx)
	if err != nil {
		return nil, false, err
	}
	paused, err := f.paused(ctx)
	if err != nil {
		return nil, false, err
	}
	held, err := f.held(ctx)
	if err != nil {
		return nil, false, err
	}
	summary, err := s.summary(ctx, v)
	if err != nil {
		return nil, false, err
	}
	c.setSummary(summary)
	encoded, err := json.Marshal(c)
	if err != nil {
		return nil, false, err
	}
	complete := v.Run.GetFinished() != nil && !more
	return &apiv1.FollowRunResponse{Scenarios: slices.Concat(ended, paused, held), Summary: summary, Cursor: encoded, Complete: complete}, more, nil
}

// follower finds the scenarios of a run that a caller may see and has not been told of, and moves their cursor on.
type follower struct {
	journal *journal.Journal
	waits   *queue.Waits
	view    access.RunView
	cursor  *cursor
}

// ended returns as many as fit into an answer, in the order of their ends, and says whether there are more.
func (f follower) ended(ctx context.Context) (scenarios []*recordv1.Scenario, more bool, err error) {
	run := f.view.Run.GetId()
	ordinals, err := f.journal.Ordinals(ctx, run, recordv1.Phase_PHASE_DONE, f.cursor.From)
	if err != nil {
		return nil, false, err
	}
	size := 0
	for _, ordinal := range slices.DeleteFunc(ordinals, f.cursor.has) {
		if len(scenarios) >= followScenarios || size >= followBytes {
			more = true
			break
		}
		f.cursor.add(ordinal)
		shown, err := f.shows(ctx, ordinal)
		if err != nil {
			return nil, false, err
		}
		if !shown {
			continue
		}
		scenario, err := f.journal.Scenario(ctx, run, ordinal)
		if err != nil {
			return nil, false, err
		}
		scenarios = append(scenarios, scenario)
		size += proto.Size(scenario)
	}
	end := func(s *recordv1.Scenario) time.Time { return view.Last(s.GetAttempts()).GetEnded().AsTime() }
	slices.SortStableFunc(scenarios, func(a, b *recordv1.Scenario) int { return end(a).Compare(end(b)) })
	return scenarios, more, nil
}

func (f follower) shows(ctx context.Context, ordinal uint32) (bool, error) {
	if !f.view.Partial {
		return true, nil
	}
	found, err := f.journal.Summaries(ctx, f.view.Run.GetId(), ordinal, 1)
	if err != nil {
		return false, err
	}
	return len(found) > 0 && f.view.Shows(found[0].Teams), nil
}

// paused returns none to somebody who sees only a part of the run.
func (f follower) paused(ctx context.Context) ([]*recordv1.Scenario, error) {
	if f.view.Partial {
		return nil, nil
	}
	run := f.view.Run.GetId()
	pending, err := f.waits.Timers(ctx, queue.Scope(run), maxFollowedWaits)
	if err != nil {
		return nil, err
	}
	var scenarios []*recordv1.Scenario
	for _, t := range pending {
		isNew := f.cursor.addWait(t)
		if !isNew {
			continue
		}
		scenario, err := f.journal.Scenario(ctx, run, t.Ordinal)
		if err != nil {
			return nil, err
		}
		if scenario.GetPhase() == recordv1.Phase_PHASE_WAITING && scenario.GetHold() == nil {
			scenarios = append(scenarios, scenario)
		}
	}
	return scenarios, nil
}

// held returns the holds that are new among the first few. Waits, however many, do not crowd them out.
func (f follower) held(ctx context.Context) ([]*recordv1.Scenario, error) {
	all, err := f.journal.Held(ctx, f.view.Run.GetId(), maxFollowedWaits)
	if err != nil {
		return nil, err
	}
	told := f.cursor.Holds
	f.cursor.Holds = map[uint32]uint32{}
	var scenarios []*recordv1.Scenario
	for _, summary := range all {
		if !f.view.Shows(summary.Teams) {
			continue
		}
		f.cursor.Holds[summary.Ordinal] = summary.Hold
		if told[summary.Ordinal] == summary.Hold {
			continue
		}
		scenario, err := f.journal.Scenario(ctx, summary.Run, summary.Ordinal)
		if err != nil {
			return nil, err
		}
		if scenario.GetHold().GetNumber() == summary.Hold {
			scenarios = append(scenarios, scenario)
		}
	}
	return scenarios, nil
}
