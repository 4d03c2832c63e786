package app

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/record"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const maxGateEntries = 1000

// CheckGate judges the scenarios that a selection or a definition has now.
func (s *Server) CheckGate(ctx context.Context, r *apiv1.CheckGateRequest) (*apiv1.CheckGateResponse, error) {
	if _, err := s.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	o, err := s.withDefinition(ctx, order{project: r.GetProject(), definition: r.GetDefinition(), selection: r.GetSelection()})
	if err != nil {
		return nil, err
	}
	release, err := s.heavyWork.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	chosen, err := s.choose(ctx, r.GetProject(), o.selection)
	if err != nil {
		return nil, err
	}
	r.Environment = cmp.Or(r.GetEnvironment(), o.settings.GetEnvironment())
	return s.Gate(ctx, r, chosen.Plans())
}

// result is a scenario in its latest run under the labels.
type result struct {
	*apiv1.ScenarioSummary
	finished bool
}

// Gate says whether each of some scenarios has passed, as it is written now, in its latest run under the request's labels.
func (a *App) Gate(ctx context.Context, r *apiv1.CheckGateRequest, plans []*recordv1.Plan) (*apiv1.CheckGateResponse, error) {
	if _, err := a.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	} else if err := CheckLabels(r.GetLabels()); err != nil || len(r.GetLabels()) == 0 || len(plans) == 0 {
		return nil, blame(cmp.Or(err, errors.New("a gate needs scenarios, and the label of their runs, as in artifact=v7")))
	}
	latest, err := a.latestResults(ctx, r, plans)
	quarantines, quarantinesErr := a.quarantines(ctx, r.GetProject())
	gate, runs := &apiv1.CheckGateResponse{Open: true, Pending: true, Scenarios: uint32(len(plans))}, map[int64]bool{}
	for _, p := range plans {
		entry := &apiv1.GateEntry{Place: plan.Place(p), Name: p.GetName(), Run: latest[p.GetKey()].GetRun(), Quarantine: quarantines[p.GetKey()]}
		if err = cmp.Or(err, quarantinesErr); err == nil {
			entry.State, err = a.gateState(ctx, p, latest[p.GetKey()])
		}
		status := latest[p.GetKey()].GetStatus()
		excused := r.GetAllowQuarantined() && entry.GetQuarantine() != nil && entry.GetState() == engine.StatusName(status) && !engine.Stopped(status)
		if runs[entry.GetRun()] = true; entry.GetState() == "passed" {
			gate.Passed++
		} else if !excused {
			gate.Open, gate.Pending = false, gate.GetPending() && (entry.GetState() == "missing" || entry.GetState() == "unfinished")
		}
		if len(gate.GetEntries()) < maxGateEntries && (entry.GetState() != "passed" || entry.GetQuarantine() != nil) {
			gate.Entries = append(gate.Entries, entry)
		}
	}
	delete(runs, 0)
	gate.Runs, gate.Pending = slices.Sorted(maps.Keys(runs)), gate.GetPending() && !gate.GetOpen()
	return gate, err
}

func (a *App) latestResults(ctx context.Context, r *apiv1.CheckGateRequest, plans []*recordv1.Plan) (map[string]result, error) {
	labels := report.Labels(r.GetLabels())
	ids, err := a.store.Runs(ctx, record.RunFilter{Project: new(r.GetProject()), Label: labels[0]}, 0, math.MaxInt32)
	var runs []*recordv1.Run
	for _, id := range ids {
		run, runErr := a.store.Run(ctx, id)
		has := report.Labels(run.GetLabels())
		if err = cmp.Or(err, runErr); run.GetLoad() == nil && slices.Contains([]string{"", run.GetEnvironment()}, r.GetEnvironment()) &&
			!slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(has, label) }) {
			runs = append(runs, run)
		}
	}
	// A run may be published long after it was made.
	slices.SortStableFunc(runs, func(a, b *recordv1.Run) int { return b.GetSubmitted().AsTime().Compare(a.GetSubmitted().AsTime()) })
	latest, wanted := map[string]result{}, map[string]bool{}
	for _, p := range plans {
		wanted[p.GetKey()] = true
	}
	for i := 0; err == nil && i < len(runs) && len(wanted) > 0; i++ {
		err = a.store.EachSummary(ctx, runs[i].GetId(), 0, func(s *apiv1.ScenarioSummary) bool {
			if wanted[s.GetKey()] {
				latest[s.GetKey()] = result{s, runs[i].GetFinished() != nil}
			}
			delete(wanted, s.GetKey())
			return true
		})
	}
	return latest, err
}

func (a *App) gateState(ctx context.Context, now *recordv1.Plan, r result) (string, error) {
	switch {
	case r.ScenarioSummary == nil:
		return "missing", nil
	case !r.finished:
		return "unfinished", nil
	case r.GetCutShort():
		return "cut short", nil
	}
	then, err := a.store.Plan(ctx, r.GetRun(), r.GetOrdinal())
	if !plan.SameSteps(now, then) {
		return "changed", err
	}
	return engine.StatusName(r.GetStatus()), err
}
