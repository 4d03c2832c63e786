// Package scheduler starts the runs of definitions when their schedules say so.
// Every coordinator tries, and the record lets one succeed.
package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/chores"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/schedule"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const (
	// retryOccurrence is the pause after an occurrence could not start for want of teams or a database.
	retryOccurrence = 15 * time.Second
	maxProblem      = 2000
)

// Scheduler starts scheduled runs.
type Scheduler struct {
	Definitions *projects.Definitions
	Submitter   *submit.Served
	Rules       *environments.Rules
	Chores      *chores.Group
	Now         func() time.Time
}

// Of returns a definition's schedule, on the calendar that its environment has now.
func Of(d *apiv1.Definition, rules *environments.Rules) (*schedule.Schedule, error) {
	return schedule.New(d.GetSchedule(), rules.Clock(d.GetSettings().GetEnvironment()))
}

// NextTime returns when a definition is due after now, or the zero time if it does not run by itself.
func NextTime(d *apiv1.Definition, rules *environments.Rules, now time.Time) (time.Time, error) {
	checked, err := Of(d, rules)
	if err != nil {
		return time.Time{}, err
	}
	if d.GetSchedule().GetPaused() {
		return time.Time{}, nil
	}
	return checked.Next(now), nil
}

// StartDue is the chore that starts the runs that are due.
func (s *Scheduler) StartDue(ctx context.Context) error {
	due, err := s.Definitions.Due(ctx, s.Now())
	if err != nil {
		return err
	}
	for _, o := range due {
		s.Chores.Once("definition "+o.Project+"/"+o.Definition.Name, retryOccurrence, func(ctx context.Context) error { return s.start(ctx, o) })
	}
	return nil
}

// start counts the next occurrence from now, so that any downtime gives one run.
func (s *Scheduler) start(ctx context.Context, o *projects.Occurrence) error {
	d, err := convert.Definition(o.Definition)
	if err != nil {
		return err
	}
	o.Overlap = d.GetSchedule().GetOverlap()
	o.Next, err = NextTime(d, s.Rules, s.Now())
	if err != nil {
		return err
	}
	// A restore makes every schedule due at the start of Unix time.
	if o.Definition.NextTime.Unix() == 0 {
		return s.skip(o, "the record was restored from a backup, and the run may have been made since")
	}
	if problem := s.dayOff(d); problem != "" {
		return s.skip(o, problem)
	}
	order := submit.Order{Project: o.Project, By: access.Schedule, Definition: d.GetName(), Occurrence: o}
	_, err = s.Submitter.Submit(ctx, order, func(string) {})
	if err == nil || usedByAnother(err) {
		return nil
	}
	code, problem := refusal.Explain(err)
	if errors.Is(err, projects.ErrOverlap) {
		problem = err.Error()
	} else if mayPass(code) {
		noteErr := s.Definitions.Delayed(o, "still trying: "+problem)
		return errors.Join(err, noteErr)
	}
	slog.Warn("a scheduled run is skipped", "project", o.Project, "definition", d.GetName(), "reason", problem)
	return s.skip(o, problem[:min(len(problem), maxProblem)])
}

// dayOff says why the calendar keeps a run from starting now, or is empty. The run may be late, and the calendar may have changed.
func (s *Scheduler) dayOff(d *apiv1.Definition) string {
	checked, err := Of(d, s.Rules)
	if err != nil {
		return err.Error()
	}
	working, err := checked.Works(s.Now())
	if err != nil {
		return "it runs on working days only, and " + err.Error()
	}
	if !working {
		return "it would have started on a day that is no working day"
	}
	return ""
}

// mayPass says that a failure may go away with nobody changing the definition or the project.
func mayPass(code connect.Code) bool {
	return code != connect.CodeInvalidArgument && code != connect.CodePermissionDenied && code != connect.CodeNotFound
}

func (s *Scheduler) skip(o *projects.Occurrence, problem string) error {
	err := s.Definitions.Skip(o, problem, access.Schedule)
	if usedByAnother(err) {
		return nil
	}
	return err
}

// usedByAnother says that another coordinator has used an occurrence first.
func usedByAnother(err error) bool { return errors.Is(err, database.ErrMovedOn) }
