package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
)

// retryOccurrence is the pause after an occurrence could not start for want of teams or a database.
const retryOccurrence = 15 * time.Second

// fireSchedules starts the runs that are due. Every coordinator tries, and the record lets one succeed.
func (s *Server) fireSchedules(ctx context.Context) error {
	due, err := s.store.Due(ctx, s.store.Now())
	for _, o := range due {
		s.once(ctx, "definition "+o.Project+"/"+o.Definition.GetName(), retryOccurrence, func(ctx context.Context) error { return s.fire(ctx, o) })
	}
	return err
}

// fire counts the next occurrence from now, so that any downtime gives one run.
func (s *Server) fire(ctx context.Context, o *record.Occurrence) (err error) {
	o.Next, err = nextTime(o.Definition, s.store.Now())
	if err != nil {
		return err
	}
	if o.Definition.GetNextTime().AsTime().Unix() == 0 {
		return used(s.store.Skip(o, "the record was restored from a backup, and the run may have been made since", access.Schedule))
	}
	_, err = s.start(ctx, order{project: o.Project, by: access.Schedule, definition: o.Definition.GetName(), occurrence: o}, func(string) {})
	code, problem := Explain(err)
	switch {
	case used(err) == nil:
		return nil
	case errors.Is(err, record.ErrOverlap):
		problem = err.Error()
	case code != connect.CodeInvalidArgument && code != connect.CodePermissionDenied && code != connect.CodeNotFound:
		return errors.Join(err, s.store.Delayed(o, "still trying: "+problem))
	}
	slog.Warn("a scheduled run is skipped", "project", o.Project, "definition", o.Definition.GetName(), "reason", problem)
	return used(s.store.Skip(o, problem[:min(len(problem), 2000)], access.Schedule))
}

// used forgives an occurrence that another coordinator has used first.
func used(err error) error {
	if errors.Is(err, record.ErrMovedOn) {
		return nil
	}
	return err
}
