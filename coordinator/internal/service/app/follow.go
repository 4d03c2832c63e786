package app

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/fnv"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// followFor stays under the time after which proxies tend to drop a quiet request.
	followFor        = 20 * time.Second
	followScenarios  = 500
	followBytes      = 3 << 20
	maxFollowedWaits = 30
)

// cursor is what a follower has been told. Scenarios end in any order, so it names each.
type cursor struct {
	// Told has a bit for each scenario from the ordinal From on. All before that have been told.
	From uint32
	Told []byte
	// Waits holds the version of the latest pause told, for the first few scenarios.
	Waits   map[uint32]int64
	Summary uint64
}

func (c *cursor) has(ordinal uint32) bool {
	i := ordinal - c.From
	return int(i/8) < len(c.Told) && c.Told[i/8]&(1<<(i%8)) != 0
}

func (c *cursor) add(ordinal uint32) {
	i := ordinal - c.From
	c.Told = append(c.Told, make([]byte, max(0, int(i/8)+1-len(c.Told)))...)
	for c.Told[i/8] |= 1 << (i % 8); len(c.Told) > 0 && c.Told[0] == math.MaxUint8; {
		c.From = c.From + 8
		c.Told = c.Told[1:]
	}
}

// FollowRun keeps nothing between requests, so any coordinator can answer the next one.
func (s *Server) FollowRun(ctx context.Context, r *apiv1.FollowRunRequest) (*apiv1.FollowRunResponse, error) {
	changes, stop := s.news.Listen(r.GetRun())
	defer stop()
	c := &cursor{}
	if len(r.GetCursor()) > 0 && json.Unmarshal(r.GetCursor(), c) != nil {
		return nil, invalid("the cursor is not one that FollowRun gave")
	}
	for deadline := time.After(followFor); ; {
		began := time.Now()
		before := c.Summary
		response, more, err := s.look(ctx, r.GetRun(), c)
		if err != nil || more || response.GetComplete() {
			return response, err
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
		case <-s.draining:
			return response, nil
		}
	}
}

// look moves a cursor on, and says whether there is more to tell at once.
func (s *Server) look(ctx context.Context, run int64, c *cursor) (response *apiv1.FollowRunResponse, more bool, err error) {
	// The run is read first: if it has finished, so have all the scenarios that are read next.
	v, err := s.see(ctx, run, ownScenarios)
	if err != nil {
		return nil, false, err
	}
	response = &apiv1.FollowRunResponse{}
	response.Scenarios, more, err = s.ended(ctx, v, c)
	if err == nil && !v.partial() {
		err = s.addPaused(ctx, run, c, response)
	}
	if err == nil {
		response.Summary, err = s.summary(ctx, v)
	}
	if err != nil {
		return nil, false, err
	}
	sum := fnv.New64a()
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(response.GetSummary())
	_, _ = sum.Write(encoded)
	c.Summary = sum.Sum64()
	response.Complete = v.run.GetFinished() != nil && !more
	response.Cursor, err = json.Marshal(c)
	return response, more, err
}

func (s *Server) ended(ctx context.Context, v runView, c *cursor) (scenarios []*recordv1.Scenario, more bool, err error) {
	ordinals, err := s.store.Ordinals(ctx, v.run.GetId(), recordv1.Phase_PHASE_DONE, c.From)
	ordinals = slices.DeleteFunc(ordinals, c.has)
	for size := 0; err == nil && len(ordinals) > 0 && len(scenarios) < followScenarios && size < followBytes; ordinals = ordinals[1:] {
		c.add(ordinals[0])
		if v.partial() {
			var found []*apiv1.ScenarioSummary
			found, err = s.store.Summaries(ctx, v.run.GetId(), ordinals[0], 1)
			if !v.shows(cmp.Or(found...)) {
				continue
			}
		}
		var scenario *recordv1.Scenario
		scenario, err = s.store.Scenario(ctx, v.run.GetId(), ordinals[0])
		scenarios = append(scenarios, scenario)
		size = size + proto.Size(scenario)
	}
	slices.SortStableFunc(scenarios, func(a, b *recordv1.Scenario) int {
		return view.Last(a.GetAttempts()).GetEnded().AsTime().Compare(view.Last(b.GetAttempts()).GetEnded().AsTime())
	})
	return scenarios, len(ordinals) > 0, err
}

func (s *Server) addPaused(ctx context.Context, run int64, c *cursor, response *apiv1.FollowRunResponse) error {
	timers, err := s.store.Timers(ctx, record.Scope(run), maxFollowedWaits)
	if c.Waits == nil {
		c.Waits = map[uint32]int64{}
	}
	for _, t := range timers {
		if told, known := c.Waits[t.Ordinal]; told == t.Version || !known && len(c.Waits) >= maxFollowedWaits {
			continue
		}
		c.Waits[t.Ordinal] = t.Version
		scenario, err := s.store.Scenario(ctx, run, t.Ordinal)
		if err != nil {
			return err
		}
		if scenario.GetPhase() == recordv1.Phase_PHASE_WAITING {
			response.Scenarios = append(response.Scenarios, scenario)
		}
	}
	return err
}
