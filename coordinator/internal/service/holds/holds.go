// Package holds continues a scenario that is held after a failure, or lets it end. It judges today's text against today's teams,
// and writes its decision into the scenario's journal. Whoever executes the run then goes on. The package checks nobody's access.
package holds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/internal/link"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Request names one hold of one scenario.
type Request struct {
	Run     int64
	Ordinal uint32
	// Hold is the number of the hold that the sender saw. A request for any other is refused.
	Hold uint32
	By   string

	// Files holds today's text: the scenario's file under the name that it has in the run, and the .steps files that count.
	// With none, the scenario keeps the text that it has.
	Files []selection.File
	// Checked says that a person has checked a step which may have had its effect.
	Checked bool
}

// Teams finds those of a run as they are now, in one copy of its environment.
type Teams interface {
	CatalogOf(ctx context.Context, run *recordv1.Run, copyNumber uint32) (*catalog.Catalog, error)
}

// Holds answers the requests, for served runs and for local ones, whether or not their process lives.
type Holds struct {
	Store    *queue.Holds
	Runs     *runs.Runs
	Overruns *queue.Overruns
	// Served has the teams of served runs, and Local those of the others.
	Served, Local Teams
	// MaxWait, unless it is negative, bounds the waits that an edit gives a served scenario.
	MaxWait time.Duration
	Now     func() time.Time
}

// Continue tries the failed step again, and goes on. It returns a refusal in plain words, or nil once that is in the record.
// The caller then wakes a served run, or resumes a local one whose process is gone.
func (h *Holds) Continue(ctx context.Context, r Request) error {
	held, err := h.read(ctx, r)
	if err != nil {
		return err
	}
	hold := held.Scenario().GetHold()
	if held.Run.GetCancelled() || !h.Now().Before(hold.GetUntil().AsTime()) {
		return r.ending(held.Run)
	}
	if hold.GetUnsettled() && !r.Checked {
		return r.refuse("%q %s. Check that first, and then continue with --unsettled", hold.GetFailed().GetStep().GetText(), riskOf(hold))
	}
	if err := h.checkOverruns(ctx, r, held.Run); err != nil {
		return err
	}
	to, err := h.planRest(ctx, r, held)
	if err != nil {
		return err
	}
	to.By = r.By
	to.AcceptedUnknown = hold.GetUnsettled()
	return h.explain(ctx, r, h.Store.Continue(held, to))
}

func riskOf(hold *recordv1.Hold) string {
	if hold.GetHadEffect() {
		return "had an effect before it failed, and would have it twice"
	}
	return "may have had its effect, and could have it twice"
}

// End lets the scenario clean up, and end as it failed.
func (h *Holds) End(ctx context.Context, r Request) error {
	held, err := h.read(ctx, r)
	if err != nil {
		return err
	}
	return h.explain(ctx, r, h.Store.End(held, r.By))
}

func (r Request) refuse(format string, args ...any) error {
	return refusal.New(connect.CodeFailedPrecondition, "scenario %d of run %d: %w", r.Ordinal, r.Run, fmt.Errorf(format, args...))
}

func (r Request) ending(run *recordv1.Run) error {
	if run.GetCancelled() {
		return r.refuse("the run was cancelled, so it ends as it failed")
	}
	return r.refuse("its hold is over, so it ends as it failed")
}

// read refuses a scenario that is not in the hold which the request names, and says what has become of that.
func (h *Holds) read(ctx context.Context, r Request) (queue.Snapshot, error) {
	s, err := h.Store.Read(ctx, r.Run, r.Ordinal)
	if err != nil {
		return s, fmt.Errorf("scenario %d of run %d: %w", r.Ordinal, r.Run, err)
	}
	all := view.Last(s.Scenario().GetAttempts()).GetHolds()
	i := slices.IndexFunc(all, func(hold *recordv1.Hold) bool { return hold.GetNumber() == r.Hold })
	switch {
	case i < 0 && s.Scenario().GetHold() != nil:
		return s, r.refuse("it is in its hold %d, and not in %d", len(all), r.Hold)
	case i < 0:
		return s, r.refuse("it is not held")
	case all[i].GetContinued() && s.Scenario().GetHold() != nil:
		return s, r.refuse("%s has continued it already, and it has failed again since. Look at that failure first", somebody(all[i]))
	case all[i].GetContinued():
		return s, r.refuse("%s has continued it already", somebody(all[i]))
	case all[i].GetBy() != "":
		return s, r.refuse("%s has given it up", all[i].GetBy())
	case all[i].GetEnded() != nil:
		return s, r.refuse("its hold is over: %s", all[i].GetReason())
	}
	return s, nil
}

func somebody(hold *recordv1.Hold) string { return cmp.Or(hold.GetBy(), "somebody") }

// explain says what has come first, if the store has refused a decision.
func (h *Holds) explain(ctx context.Context, r Request, refused error) error {
	if errors.Is(refused, queue.ErrOverrunning) {
		return r.refuse("%w", refused)
	}
	if !errors.Is(refused, queue.ErrNotHeld) {
		return refused
	}
	s, err := h.read(ctx, r)
	if err != nil {
		return err
	}
	return r.ending(s.Run)
}

// checkOverruns keeps a step from running beside its own earlier try.
func (h *Holds) checkOverruns(ctx context.Context, r Request, run *recordv1.Run) error {
	overruns, err := h.Overruns.OfRun(ctx, r.Run)
	if err != nil {
		return err
	}
	overruns = slices.DeleteFunc(overruns, func(o queue.Overrun) bool { return o.Ordinal != r.Ordinal })
	pool := &link.Pool{}
	defer pool.Close()
	running := runner.StillRunning(ctx, h.Overruns, dispatch.NewMesh(pool, nil), overruns)
	if len(running) == 0 {
		return nil
	}
	return r.refuse("%s, may still be running. Continue when it has returned. If you know that it does nothing more, 'stepmesh release %d' says so",
		running[0].Describe(run.GetProject()), r.Run)
}

func (h *Holds) catalogOf(ctx context.Context, r Request, held queue.Snapshot) (*catalog.Catalog, error) {
	teams := h.Local
	if held.Run.GetServed() {
		teams = h.Served
	}
	c, err := teams.CatalogOf(ctx, held.Run, held.Scenario().GetPlan().GetCopy())
	if errors.Is(err, environments.ErrStopped) {
		return nil, r.refuse("%w. Give it up with --end. If they keep their state, 'stepmesh resume %d' starts them, and it can then be continued", err, r.Run)
	}
	return c, err
}
