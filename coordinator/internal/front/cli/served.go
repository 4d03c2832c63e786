package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/local"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// served is a run that a shared coordinator executes.
type served struct {
	// ctx ends when the command should give up on the coordinator.
	ctx    context.Context
	server *api.Services
	latest atomic.Pointer[apiv1.RunSummary]
}

func (s *served) id() int64 { return s.latest.Load().GetRun().GetId() }

func (s *served) Summary(context.Context) (*apiv1.RunSummary, error) { return s.latest.Load(), nil }

func (s *served) Cancel() error {
	_, err := s.server.Runs.CancelRun(s.ctx, &apiv1.CancelRunRequest{Run: s.id()})
	return err
}

func (s *served) Drive(ctx context.Context, watcher local.Watcher) error {
	news := &apiv1.FollowRunResponse{}
	for !news.GetComplete() {
		var err error
		news, err = s.server.Runs.FollowRun(ctx, &apiv1.FollowRunRequest{Run: s.id(), Cursor: news.GetCursor()})
		if err != nil {
			return err
		}
		s.latest.Store(news.GetSummary())
		for _, scenario := range news.GetScenarios() {
			if scenario.GetPhase() == recordv1.Phase_PHASE_DONE {
				watcher.Ended(scenario)
			} else {
				watcher.Waiting(scenario)
			}
		}
		for _, holdup := range news.GetSummary().GetProgress().GetHoldups() {
			watcher.HeldUp(holdup)
		}
	}
	return nil
}

func (s *served) Groups(ctx context.Context) ([]*apiv1.ErrorGroup, error) {
	return errorGroups(ctx, s.server, s.id(), "")
}

func (s *served) Report(ctx context.Context, w io.Writer, format string) error {
	return fetchReport(ctx, s.server, s.id(), w, format)
}

func fetchReport(ctx context.Context, from *api.Services, run int64, w io.Writer, format string) error {
	report, err := from.Runs.GetReport(ctx, &apiv1.GetReportRequest{Run: run, Format: format})
	if err != nil {
		return err
	}
	_, err = w.Write(report.GetContent())
	return err
}

// followServed shows a served run to its end. The end of cancel cancels it, and the end of ctx leaves it to go on.
func followServed(cancel, ctx context.Context, c *console, given *settings, server *api.Services, summary *apiv1.RunSummary, reports []*recordv1.Report, load *loadFlags) error {
	s := &served{ctx: ctx, server: server}
	s.latest.Store(summary)
	f, err := newFollower(heldRun{console: c, from: server, run: summary.GetRun(), settings: given}, reports)
	if err != nil {
		return err
	}
	stopOffering := f.offerChoices(ctx)
	defer stopOffering()
	if err := f.drive(cancel, ctx, s, "the coordinator"); err != nil {
		return fmt.Errorf("%w\nRun %d goes on; 'stepmesh follow %[2]d' shows it", err, s.id())
	}
	summary, err = f.conclude(ctx, s)
	if err != nil {
		return err
	}
	if summary.GetRun().GetLoad() != nil {
		return f.concludeLoad(ctx, s, server, load)
	}
	return exitOf(summary)
}

// starting is the flags of a command that starts a run on a shared coordinator.
type starting struct {
	detach bool
	key    string
	// load is nil for an ordinary run.
	load *loadFlags
	// over holds the settings that the flags belong to.
	over *settings
}

func (o *starting) addFlags(s *settings) {
	o.over = s
	s.flags.BoolVar(&o.detach, "detach", false, "with --server: print the run's number, and do not wait for it")
	s.flags.StringVar(&o.key, "key", "", "with --server: an idempotency `key`; the same one again follows the first run")
}

// start follows the run that submit starts. A first Ctrl-C lets submit end, so that it knows which run to cancel.
func (o *starting) start(ctx context.Context, c *console, server *api.Services, reports []*recordv1.Report,
	submit func(ctx context.Context, key string) (*apiv1.RunSummary, []string, error),
) error {
	first, second := interrupts(ctx)
	summary, warnings, err := submit(second, cmp.Or(o.key, rand.Text()))
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		c.note(warning)
	}
	c.note(fmt.Sprintf("Run %d is at %s", summary.GetRun().GetId(), summary.GetUrl()))
	removeOldReports(reports)
	if o.detach {
		c.print(fmt.Sprintln(summary.GetRun().GetId()))
		return nil
	}
	return followServed(first, second, c, o.over, server, summary, reports, o.load)
}
