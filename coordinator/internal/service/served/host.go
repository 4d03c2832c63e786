package served

import (
	"context"
	"errors"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/internal/link"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// host gives the runner's pool its runs.
type host struct{ executor *Executor }

func (h host) Open(ctx context.Context, id int64) (*runner.Job, func(), error) {
	run, err := h.executor.Runs.Get(ctx, id)
	if errors.Is(err, database.ErrNotFound) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	if !run.GetServed() {
		return nil, nil, nil
	}
	run, keyLost, err := h.executor.Runs.ForExecution(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	teams, err := h.executor.Environments.ForRunner(ctx, run)
	if err != nil {
		if !run.GetCancelled() && run.GetFinished() == nil {
			return nil, nil, err
		}
		// A run must be able to end though its environment is gone. Its clean-up is then reported as not delivered.
		teams = runner.Copy{Mesh: dispatch.NewMesh(&link.Pool{}, nil)}
	}
	o := &observer{run: run, exporter: h.executor.Export(ctx, run), meters: h.executor.meters, news: h.executor.news}
	return &runner.Job{Run: run, KeyLost: keyLost, Copies: []runner.Copy{teams}, Observer: o}, o.exporter.Close, nil
}

func (h host) Changed(run int64) { h.executor.Tell(run) }

func (h host) Finish(ctx context.Context, run int64) error { return h.executor.Finish(ctx, run) }

// observer passes what the runner observes of one run on to the traces, the metrics and the followers.
type observer struct {
	run      *recordv1.Run
	exporter *tracing.Exporter
	meters   *meters
	news     *timers.News
	// told holds the reason that was last told of each scenario.
	told sync.Map
}

func (o *observer) Rested(s *recordv1.Scenario) {
	o.exporter.Note(s.GetPlan().GetOrdinal())
	o.meters.count(o.run, s)
	o.news.Tell(o.run.GetId())
}

// HeldUp tells once, or coordinators that are all blocked would keep waking each other.
func (o *observer) HeldUp(h *apiv1.Holdup) {
	before, _ := o.told.Swap(h.GetOrdinal(), h.GetReason())
	if before != h.GetReason() {
		o.news.Tell(o.run.GetId())
	}
}
