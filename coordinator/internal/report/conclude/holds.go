package conclude

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/chores"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/notify"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/results"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// holdsEvery is how often the record is asked for new holds.
	holdsEvery = 500 * time.Millisecond
	// spanDelay is a little more than OpenTelemetry's exporters hold a span by default. The deepest cause may be known only then.
	spanDelay = 7 * time.Second
	// sharedFor is the period in which the holds of a run that have one cause share a notice.
	sharedFor = 10 * time.Minute
)

// Holds tells of the holds that have begun. It goes by the record, so a crash loses no notice, and a notice's id keeps it from being sent twice.
type Holds struct {
	Results *results.Reader
	Journal *journal.Journal
	Notices *Notices

	mu sync.Mutex
	// next holds when each hold is looked at again, or the zero time for never.
	next map[holdKey]time.Time
}

type holdKey struct {
	run             int64
	ordinal, number uint32
}

// Start stores the notices of holds until the group stops.
func (h *Holds) Start(group *chores.Group) {
	if h.Notices.configured() {
		group.Every(holdsEvery, "telling of holds", h.addNotices)
	}
}

// Attend is for the command that executes a run. It stores and sends the notices of holds until stop is called.
func (h *Holds) Attend(run *recordv1.Run) (stop func()) {
	group := chores.NewGroup()
	if senders, _ := h.Notices.Senders(); len(senders) > 0 && run.GetHold() != nil {
		h.Start(group)
		group.Every(holdsEvery, "sending notifications", func(ctx context.Context) error { return h.Notices.StartDue(ctx, senders, group) })
	}
	return func() {
		group.Stop()
		group.Wait()
	}
}

// addNotices lets a problem with one hold spare the others.
func (h *Holds) addNotices(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	held, err := h.Journal.AllHeld(ctx)
	if err != nil {
		return err
	}
	now := h.Notices.Now()
	next := map[holdKey]time.Time{}
	summaries := map[int64]*apiv1.RunSummary{}
	var problems []error
	for _, scenario := range held {
		key := holdKey{scenario.Run, scenario.Ordinal, scenario.Hold}
		due, seen := h.next[key]
		if seen && (due.IsZero() || due.After(now)) {
			next[key] = due
			continue
		}
		err := h.addNotice(ctx, key, summaries)
		problems = append(problems, err)
		next[key] = time.Time{}
		if !seen || err != nil {
			next[key] = now.Add(spanDelay)
		}
	}
	h.next = next
	return errors.Join(problems...)
}

func (h *Holds) addNotice(ctx context.Context, key holdKey, summaries map[int64]*apiv1.RunSummary) (err error) {
	if summaries[key.run] == nil {
		summaries[key.run], err = h.Results.SummaryOf(ctx, key.run)
		if err != nil {
			return err
		}
	}
	traced, err := h.Results.Traced(ctx, key.run, key.ordinal)
	if err != nil {
		return err
	}
	hold := traced.GetHold()
	if hold.GetNumber() != key.number || !hold.GetUntil().AsTime().After(h.Notices.Now()) {
		return nil
	}
	news := notify.Held{Summary: summaries[key.run], Scenario: traced.Scenario, Failure: diagnose.Explain(traced.Scenario, traced.Spans)}
	// The step's own cause stays the same when spans come late.
	cause := diagnose.Explain(traced.Scenario, nil).GetCause()
	subject := fmt.Sprint(" hold ", key.number, " ", cause, " ", hold.GetBegan().AsTime().Truncate(sharedFor).Unix())
	return h.Notices.add(news.Summary.GetRun(), subject, news.Body)
}
