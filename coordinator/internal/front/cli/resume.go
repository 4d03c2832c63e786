package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/local"
)

type resumeCommand struct {
	*settings
	console *console
	cancel  bool
}

func newResume(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "resume [RUN...]",
		Short: "Finish the runs whose process is gone",
		Long: "Finish the runs whose process is gone, side by side. Each keeps the teams, settings and\n" +
			"reports that it was started with. No step is done twice, and no wait ends early.",
		Example: `  stepmesh resume
  stepmesh resume 12 --cancel`,
	}
	r := &resumeCommand{settings: newSettings(command), console: c}
	r.flags.BoolVar(&r.cancel, "cancel", false, "cancel the runs, and only clean up")
	r.addressFlags()
	r.timerFlags()
	command.RunE = func(command *cobra.Command, args []string) error { return r.run(command.Context(), args) }
	return command
}

func (r *resumeCommand) run(ctx context.Context, args []string) error {
	if err := r.load(); err != nil {
		return err
	}
	here, err := r.openExisting(ctx)
	if err != nil {
		return err
	}
	defer here.Close()
	// A run that is named and not found may be a served one, so those are told of after an error too.
	ids, err := unfinished(ctx, here.Executor, args)
	if served, _ := here.Executor.Unfinished(ctx, true); served != nil {
		r.console.note(fmt.Sprintf("These runs belong to a shared coordinator, and go on under 'stepmesh serve': %v.", served))
	} else if err == nil && ids == nil {
		r.console.note("Every run has finished.")
	}
	first, second := interrupts(ctx)
	errs := make([]error, len(ids))
	var resuming sync.WaitGroup
	for i, id := range ids {
		resuming.Go(func() { errs[i] = r.resume(first, second, here, id) })
	}
	resuming.Wait()
	here.Notices.Deliver(first)
	return gravest(append(errs, err))
}

func unfinished(ctx context.Context, executor *local.Executor, args []string) ([]int64, error) {
	all, err := executor.Unfinished(ctx, false)
	if err != nil || len(args) == 0 {
		return all, err
	}
	var named []int64
	for _, arg := range args {
		id, _ := strconv.ParseInt(arg, 10, 64)
		if !slices.Contains(all, id) {
			return nil, fmt.Errorf("%s is not the number of an unfinished run; those are %v", arg, all)
		}
		named = append(named, id)
	}
	return named, nil
}

func (r *resumeCommand) resume(first, second context.Context, here *wiring.Coordinator, id int64) error {
	takeOver := here.Executor.Resume
	if r.cancel {
		takeOver = here.Executor.ResumeToCancel
	}
	execution, err := takeOver(first, id, environments.Site{Consul: r.consul, Overrides: r.teams})
	switch {
	case errors.Is(err, local.ErrLive) && !r.cancel:
		r.console.note(fmt.Sprintf("Run %d is left to the process that is executing it.", id))
		return nil
	case errors.Is(err, local.ErrLive):
		return fmt.Errorf("run %d: %w; cancel it there, with Ctrl-C", id, err)
	case err != nil:
		return err
	}
	r.console.note(fmt.Sprintf("Resuming run %d.", id))
	return followOwn(first, second, r.console, r.settings, here, execution, nil)
}

// gravest lets a job that could not be done outweigh a scenario that did not pass.
func gravest(errs []error) error {
	if err := errors.Join(slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return errors.Is(err, errNotPassed) })...); err != nil {
		return err
	}
	return errors.Join(errs...)
}
