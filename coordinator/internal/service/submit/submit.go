// Package submit starts runs. This file has the whole way of a submission, for a command and for a shared coordinator:
// check the settings, read the scenarios, get the teams, plan, and store the run with all that it is frozen with.
//
// No step has been sent when a submission returns. The package checks nobody's access.
package submit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/publish"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/choose"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/turns"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// Local starts the runs that a command executes itself.
type Local struct {
	Launcher *environments.Launcher
	Bus      *timers.Bus
	Recorder *Recorder
	// Copies and OTLPListen are the settings of those names.
	Copies     int
	OTLPListen string
}

// Submit brings up the teams of a run, plans it, and stores it for this process.
func (l *Local) Submit(ctx context.Context, request Request, site environments.Site, notify environments.Notify) (environments.Copies, error) {
	run := request.Run
	run.Uid = environments.NewID()
	run.StartedBy = access.LocalUser()
	if l.Copies > 1 && site.Services == nil {
		return nil, fmt.Errorf("environment %s has no services and no up command, so there can be no second copy of it", site.Environment)
	}
	if err := l.Bus.Check(ctx); err != nil {
		return nil, err
	}
	demand := environments.Demand{Site: site, Selection: request.Selection, Copies: l.Copies, OTLPListen: l.OTLPListen}
	copies, err := l.Launcher.BringUp(ctx, run, demand, notify)
	if err != nil {
		return nil, err
	}
	if err := l.planAndStore(ctx, request, copies[0], notify); err != nil {
		copies.Stop()
		return nil, err
	}
	if err := copies.Assign(run); err != nil {
		copies.Close()
		return nil, err
	}
	return copies, nil
}

func (l *Local) planAndStore(ctx context.Context, request Request, teams *environments.Copy, notify environments.Notify) error {
	c, err := teams.Catalog()
	if err != nil {
		return err
	}
	if err := teams.CheckLocks(ctx); err != nil {
		return err
	}
	// Using the request after it is planned would keep its selection in memory.
	quarantines := request.Quarantines
	submission, err := request.Plan(c, l.Recorder.Now(), notify)
	if err != nil {
		return err
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := publish.CheckSize(submission); err != nil {
		return err
	}
	return l.Recorder.Store(ctx, submission, quarantines...)
}

// Served starts the runs that a shared coordinator executes.
type Served struct {
	Policy       *Policy
	Definitions  *projects.Definitions
	Chooser      *choose.Chooser
	Environments *environments.Shared
	Recorder     *Recorder
	Holds        *queue.Holds
	Heavy        turns.Turns
	// Wake makes the coordinators take a run up.
	Wake func(run int64)
}

// Submit starts a run and returns its id. If the order's key has started one before, it returns that.
func (s *Served) Submit(ctx context.Context, order Order, notify environments.Notify) (int64, error) {
	if order.Once.Key != "" {
		earlier, err := s.Recorder.Runs.Requested(ctx, order.Project, order.Once)
		if !errors.Is(err, database.ErrNotFound) {
			return earlier, err
		}
	}
	request, err := s.prepare(ctx, order)
	if err != nil {
		return 0, err
	}
	scenarios := len(request.Selection.Scenarios)
	run := request.Run
	run.Uid = environments.NewID()
	run.Served = true
	run.RerunOf = order.RerunOf
	run.Trial = order.Trial
	if err := s.planAndStore(ctx, request, order, notify); err != nil {
		s.Environments.TakeBack(run, false)
		if errors.Is(err, runs.ErrRepeated) {
			// The same key has come in twice at once, and the run has the id of the first.
			return run.GetId(), nil
		}
		return 0, err
	}
	s.Environments.Confirm(run)
	slog.Info("run started", "run", run.GetId(), "project", order.Project, "environment", run.GetEnvironment(), "by", order.By, "scenarios", scenarios)
	s.Wake(run.GetId())
	return run.GetId(), nil
}

// prepare checks an order, and reads its scenarios.
func (s *Served) prepare(ctx context.Context, order Order) (Request, error) {
	order, err := order.WithDefinition(ctx, s.Definitions)
	if err != nil {
		return Request{}, err
	}
	if order.Trial {
		order.Settings = s.Policy.forTrial(order.Settings)
	}
	request, err := s.Policy.NewRequest(order.Project, order.Settings)
	if err != nil {
		return Request{}, err
	}
	request.Run.Project = order.Project
	request.Run.StartedBy = order.By
	request.Run.Definition = order.Definition
	request.Run.Stored = order.Stored || len(order.Selection.GetFiles()) == 0
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return Request{}, err
	}
	defer release()
	request.Selection, err = s.Chooser.ToRun(ctx, order.Project, order.Selection)
	return request, err
}

func (s *Served) planAndStore(ctx context.Context, request Request, order Order, notify environments.Notify) error {
	c, err := s.lend(ctx, request.Run)
	if err != nil {
		return err
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return err
	}
	defer release()
	submission, err := request.Plan(c, s.Recorder.Now(), notify)
	if err != nil {
		return err
	}
	submission.Request = order.Once
	submission.Occurrence = order.Occurrence
	return s.Recorder.Store(ctx, submission)
}

// Recorder stores new runs.
type Recorder struct {
	Runs        *runs.Runs
	Quarantines *projects.Quarantines
	Now         func() time.Time
}

// Store freezes the project's quarantines, and some more, with the rest of a run. That gives the run its id.
func (r *Recorder) Store(ctx context.Context, submission runs.Submission, more ...*apiv1.QuarantinedScenario) error {
	stored, err := r.Quarantines.List(ctx, submission.Run.GetProject())
	if err != nil {
		return err
	}
	quarantines := convert.QuarantinesByKey(stored)
	for _, q := range more {
		quarantines[q.GetKey()] = q.GetQuarantine()
	}
	if submission.Run.GetLoad() != nil {
		clear(quarantines)
	}
	for _, p := range submission.Plans {
		p.Quarantine = quarantines[p.GetKey()]
	}
	return r.Runs.Submit(submission)
}
