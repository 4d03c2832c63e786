// Package conclude closes a run that has finished, and tells Slack and webhooks of that and of holds.
// It writes the run's tally and its notices to the record, and sends those.
package conclude

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/notify"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/results"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Closer closes runs.
type Closer struct {
	Results      *results.Reader
	Runs         *runs.Runs
	Coordinators *queue.Coordinators
	Notices      *Notices
	// NoteBreaks marks the traces of a served run as incomplete, if they may be.
	NoteBreaks func(context.Context, *recordv1.Run) error
}

// Close judges a run that has finished, stores the notices of it, and closes it. Those come first, so that a crash loses none.
func (c *Closer) Close(ctx context.Context, id int64) error {
	// Later runs go by the causes that this stores.
	failures, err := c.Results.Failures(ctx, id)
	if err != nil {
		return err
	}
	summary, err := c.Results.SummaryOf(ctx, id)
	if err != nil {
		return err
	}
	if run := summary.GetRun(); run.GetServed() {
		if err := c.NoteBreaks(ctx, run); err != nil {
			return err
		}
	}
	if err := c.addNotices(ctx, notify.News{Summary: summary, Failures: failures}); err != nil {
		return err
	}
	tally, err := proto.Marshal(summary.GetProgress())
	if err != nil {
		return err
	}
	return c.Coordinators.CloseRun(id, tally)
}

func (c *Closer) addNotices(ctx context.Context, news notify.News) (err error) {
	run := news.Summary.GetRun()
	// The coordinator that a run is published to tells of it.
	if !c.Notices.configured() || run.GetLaunch().GetPublish() != "" {
		return nil
	}
	news.Teams, err = c.Runs.Teams(ctx, run.GetId())
	if err != nil {
		return err
	}
	news.Recovered, err = c.Results.Recovered(ctx, run)
	if err != nil {
		return err
	}
	return c.Notices.add(run, "", news.Body)
}
