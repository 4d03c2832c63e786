package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/local"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

type continueCommand struct {
	*settings
	console              *console
	scenarios, unsettled []uint
	end, sameText        bool
	detach               bool
	// failure is the number of the hold whose unknown outcome has been checked.
	failure uint32
	// here is nil for a run of a shared coordinator.
	here *wiring.Coordinator
}

func newContinue(c *console) *cobra.Command {
	command := &cobra.Command{
		Use: "continue RUN", Short: "Try the failed step of held scenarios again, and go on",
		Long: "Go on with the scenarios that 'stepmesh run --hold' has kept open, against today's teams and today's\n" +
			"text. Steps that have passed do not run again. Such a pass is marked, and opens no gate.",
		Example: `  stepmesh continue 12
  stepmesh continue 12 --scenario 3 --end`,
		Args: cobra.ExactArgs(1),
	}
	k := &continueCommand{settings: newSettings(command), console: c}
	k.flags.UintSliceVar(&k.scenarios, "scenario", nil, "only those with these `ordinals`")
	k.flags.BoolVar(&k.end, "end", false, "give up: clean up, and end as failed")
	k.flags.UintSliceVar(&k.unsettled, "unsettled", nil, "also these `ordinals`, though the step of each may have had its effect")
	k.flags.Uint32Var(&k.failure, "failure", 1, "with --unsettled: the `number` of the scenario's failure that you have checked")
	k.flags.BoolVar(&k.sameText, "same-text", false, "keep the scenario's text, whatever has become of its file")
	k.flags.BoolVar(&k.detach, "detach", false, "with --server: do not wait for the scenarios")
	k.serverFlag()
	k.timerFlags()
	command.MarkFlagsMutuallyExclusive("end", "unsettled")
	command.MarkFlagsMutuallyExclusive("end", "same-text")
	command.RunE = func(command *cobra.Command, args []string) error { return k.run(command.Context(), args[0]) }
	return command
}

func (k *continueCommand) run(ctx context.Context, arg string) error {
	id, err := runNumber(arg)
	if err != nil {
		return err
	}
	if err := k.load(); err != nil {
		return err
	}
	if k.Server != "" {
		server, err := k.client(k.console)
		if err != nil {
			return err
		}
		return k.goOn(ctx, server, id)
	}
	if k.detach {
		return errors.New("--detach needs a shared coordinator; give --server")
	}
	k.here, err = k.openExisting(ctx)
	if err != nil {
		return err
	}
	defer k.here.Close()
	return k.goOn(access.Direct(ctx), k.here.API, id)
}

func (k *continueCommand) goOn(ctx context.Context, from *api.Services, id int64) error {
	found, err := from.Runs.GetRun(ctx, &apiv1.GetRunRequest{Run: id})
	if err != nil {
		return err
	}
	h := heldRun{console: k.console, from: from, run: found.GetSummary().GetRun(), settings: k.settings}
	if k.here != nil && h.run.GetServed() {
		return fmt.Errorf("run %d belongs to a shared coordinator; give --server", id)
	}
	held, err := h.held(ctx, k.scenarios)
	if err != nil {
		return err
	}
	for _, ordinal := range k.unsettled {
		if !slices.ContainsFunc(held, func(s *recordv1.Scenario) bool { return uint(s.GetPlan().GetOrdinal()) == ordinal }) {
			return fmt.Errorf("--unsettled names scenario %d, which is not among those to continue", ordinal)
		}
	}
	going, left := k.decideEach(ctx, h, held)
	if k.detach {
		return left
	}
	return gravest([]error{left, k.follow(ctx, h, going)})
}

// takeOver returns nil unless the run is one of this record whose process is gone.
func (k *continueCommand) takeOver(ctx context.Context, id int64) (*local.Execution, error) {
	if k.here == nil {
		return nil, nil
	}
	// A process whose life cannot be told keeps its run.
	abandoned, _ := k.here.Executor.Abandoned(ctx)
	if !slices.Contains(abandoned, id) {
		return nil, nil
	}
	execution, err := k.here.Executor.Resume(ctx, id, environments.Site{})
	if errors.Is(err, local.ErrLive) {
		return nil, nil
	}
	return execution, err
}

func (k *continueCommand) finishRun(ctx context.Context, execution *local.Execution) error {
	k.console.note("The run's process is gone, so this one finishes the run.")
	first, second := interrupts(ctx)
	return followOwn(first, second, k.console, k.settings, k.here, execution, nil)
}

// decideEach returns the scenarios that go on. The error says that some do not, each of which has been told of.
func (k *continueCommand) decideEach(ctx context.Context, h heldRun, held []*recordv1.Scenario) (going []*recordv1.Scenario, err error) {
	for _, s := range held {
		d := decision{end: k.end, sameText: k.sameText}
		// Somebody else may have continued it meanwhile, to an outcome that nobody has checked.
		d.checked = slices.Contains(k.unsettled, uint(s.GetPlan().GetOrdinal())) && s.GetHold().GetNumber() == k.failure
		if s.GetHold().GetUnsettled() && !d.end && !d.checked {
			k.console.note(fmt.Sprintf("%s: scenario %d stays held.\n%s", plan.Place(s.GetPlan()), s.GetPlan().GetOrdinal(), h.advice(s)))
			err = gravest([]error{err, errNotPassed})
			continue
		}
		if refusal := h.decide(ctx, s, d); refusal != nil {
			k.console.note(refusal.Error())
			err = fmt.Errorf("not all that was asked of run %d has been done", h.run.GetId())
			continue
		}
		k.console.note(d.taken(s))
		going = append(going, s)
	}
	return going, err
}

// taken says that a decision is in the record.
func (d decision) taken(s *recordv1.Scenario) string {
	p := s.GetPlan()
	if d.end {
		return report.Line(fmt.Sprintf("%s: scenario %d cleans up, and ends as it failed.", plan.Place(p), p.GetOrdinal()))
	}
	text := fmt.Sprintf("%s: scenario %d goes on.", plan.Place(p), p.GetOrdinal())
	if s.GetHold().GetCalledUnrepeatable() {
		text += " Its failed step is not repeatable, and runs again from its start."
	}
	return report.Line(text)
}

// follow shows scenarios until each has ended or is held again. All must pass. If the run's process is gone, this one takes its place.
func (k *continueCommand) follow(ctx context.Context, h heldRun, going []*recordv1.Scenario) error {
	f, err := newFollower(h, []*recordv1.Report{{Format: "pretty"}})
	if err != nil {
		return err
	}
	var result error
	began := time.Now()
	for len(going) > 0 {
		execution, err := k.takeOver(ctx, h.run.GetId())
		if err != nil {
			return err
		}
		if execution != nil {
			return k.finishRun(ctx, execution)
		}
		time.Sleep(min(max(time.Since(began)/10, 50*time.Millisecond), 5*time.Second))
		var rest []*recordv1.Scenario
		for _, before := range going {
			now, err := h.scenario(ctx, before.GetPlan().GetOrdinal())
			if err != nil {
				return err
			}
			if !f.showChange(before, now) {
				rest = append(rest, now)
			} else if verdict.OfScenario(now) != verdict.Passed {
				result = errNotPassed
			}
		}
		going = rest
	}
	return result
}

// showChange shows what is new of a continued scenario, and says whether it has ended or is held again.
func (f *follower) showChange(before, now *recordv1.Scenario) (over bool) {
	switch {
	case now.GetPhase() == recordv1.Phase_PHASE_DONE:
		f.Ended(now)
		return true
	case now.GetHold() != nil:
		f.Waiting(now)
		return true
	case now.GetPhase() == recordv1.Phase_PHASE_WAITING && (before.GetHold() != nil || !dueOf(before).Equal(dueOf(now))):
		f.Waiting(now)
	}
	return false
}

func dueOf(s *recordv1.Scenario) time.Time { return view.Current(s).GetDue().AsTime() }
