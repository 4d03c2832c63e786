package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// order is a request for a served run, from a caller who has been allowed.
type order struct {
	project, by, definition string
	selection               *apiv1.Selection
	settings                *apiv1.Settings
	request                 record.Request
	occurrence              *record.Occurrence
	rerunOf                 int64
	trial                   bool
}

const maxKey = 200

// SubmitRun starts a run. It goes on whatever becomes of the caller.
func (s *Server) SubmitRun(ctx context.Context, r *apiv1.SubmitRunRequest) (*apiv1.SubmitRunResponse, error) {
	caller, err := s.allow(ctx, r.GetProject(), member)
	if err != nil {
		return nil, err
	}
	o := order{project: r.GetProject(), by: caller.GetName(), definition: r.GetDefinition(), selection: r.GetSelection(), settings: r.GetSettings(), trial: r.GetTrial()}
	// The hash has no secret in it, and no order, whose seed a pipeline's second try would choose anew.
	essence := proto.CloneOf(r)
	if essence.GetSelection() != nil {
		essence.Selection.Order = ""
	}
	for name, p := range essence.GetSettings().GetParameters() {
		if p.GetSecret() || s.isSecret(r.GetSettings().GetEnvironment(), name) {
			p.Value = ""
		}
	}
	summary, warnings, err := s.startOnce(ctx, o, r.GetIdempotencyKey(), essence)
	return &apiv1.SubmitRunResponse{Summary: summary, Warnings: warnings}, err
}

// startOnce starts a run, unless one has been started with the key.
func (s *Server) startOnce(ctx context.Context, o order, key string, essence proto.Message) (_ *apiv1.RunSummary, warnings []string, err error) {
	if len(key) > maxKey {
		return nil, nil, invalid("an idempotency key has up to %d bytes", maxKey)
	}
	run := int64(0)
	err = record.ErrNotFound
	if key != "" {
		encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(essence)
		o.request = record.Request{Key: key, Hash: text.Hash(string(encoded))}
		run, err = s.store.Requested(ctx, o.project, o.request)
	}
	if errors.Is(err, record.ErrNotFound) {
		run, err = s.start(ctx, o, func(warning string) { warnings = append(warnings, warning) })
	}
	if err != nil {
		return nil, nil, err
	}
	found, err := s.GetRun(ctx, &apiv1.GetRunRequest{Run: run})
	return found.GetSummary(), warnings, err
}

func (s *Server) start(ctx context.Context, o order, notify Notify) (int64, error) {
	request, err := s.prepare(ctx, o)
	if err != nil {
		return 0, err
	}
	run := request.Run
	run.Uid = newID()
	run.Served = true
	run.RerunOf = o.rerunOf
	run.Trial = o.trial
	err = s.launch(ctx, request, o, notify)
	if err != nil {
		s.takeBack(run, false)
	} else {
		slog.Info("run started", "run", run.GetId(), "project", o.project, "environment", run.GetEnvironment(), "by", o.by, "scenarios", len(request.Selection.Scenarios))
		s.changed(run.GetId())
	}
	if errors.Is(err, record.ErrRepeated) {
		err = nil
	}
	return run.GetId(), err
}

func (s *Server) launch(ctx context.Context, request Request, o order, notify Notify) (err error) {
	var c *catalog.Catalog
	run := request.Run
	if warm := s.environments[run.GetEnvironment()].warm; warm != nil {
		c, err = warm.lend(ctx, run)
	} else {
		c, err = s.share(ctx, run)
	}
	if err != nil {
		return err
	}
	release, err := s.heavyWork.take(ctx)
	if err != nil {
		return err
	}
	defer release()
	submission, err := request.plan(c, s.store.Now(), notify)
	submission.Request = o.request
	submission.Occurrence = o.occurrence
	if err == nil {
		err = s.submit(ctx, submission)
	}
	if t, lent := s.lent.Load(run.GetUid()); lent && err == nil {
		// Without this note the copy is only taken for a warm one after a crash.
		_ = copies{t.(*teams)}.assign(run, time.Time{})
	}
	return err
}

// share gives a run the teams that all runs of its environment have.
func (s *Server) share(ctx context.Context, run *recordv1.Run) (*catalog.Catalog, error) {
	t, _, err := s.mesh(run.GetEnvironment(), run.GetOnlyTeams())
	if err != nil {
		return nil, err
	}
	t.noteSetup(run.GetLaunch())
	return s.catalog(ctx, run.GetEnvironment(), run.GetOnlyTeams())
}

// prepare checks an order, and reads its scenarios.
func (s *Server) prepare(ctx context.Context, o order) (request Request, err error) {
	o, err = s.withDefinition(ctx, o)
	if err != nil {
		return request, err
	}
	request, err = s.newRequest(o.project, o.settings)
	if err != nil {
		return request, err
	}
	request.Run.Project = o.project
	request.Run.StartedBy = o.by
	request.Run.Definition = o.definition
	release, err := s.heavyWork.take(ctx)
	if err == nil {
		defer release()
		request.Selection, err = s.choose(ctx, o.project, o.selection)
	}
	return request, err
}

func (s *Server) withDefinition(ctx context.Context, o order) (order, error) {
	if o.definition == "" {
		return o, nil
	}
	if proto.Size(o.selection) > proto.Size(&apiv1.Selection{Shard: o.selection.GetShard(), Order: o.selection.GetOrder()}) {
		return o, invalid("a definition has its own selection, so leave paths, tags and names out")
	}
	d, err := s.store.Definition(ctx, o.project, o.definition)
	settings := &apiv1.Settings{}
	proto.Merge(settings, d.GetSettings())
	// A merge would add lists up, and would not let a time of 0 win.
	own := o.settings
	if own.GetOnlyTeams() != nil {
		settings.OnlyTeams = nil
	}
	proto.Merge(settings, own)
	settings.StepTimeout = cmp.Or(own.GetStepTimeout(), d.GetSettings().GetStepTimeout())
	settings.TeamWait = cmp.Or(own.GetTeamWait(), d.GetSettings().GetTeamWait())
	settings.MaxWait = cmp.Or(own.GetMaxWait(), d.GetSettings().GetMaxWait())
	chosen := &apiv1.Selection{}
	proto.Merge(chosen, d.GetSelection())
	proto.Merge(chosen, o.selection)
	o.selection = chosen
	o.settings = settings
	return o, about(err, "definition", o.definition)
}

// newRequest also refuses what the operator does not allow.
func (s *Server) newRequest(project string, settings *apiv1.Settings) (Request, error) {
	if err := s.checkReservation(project, settings.GetEnvironment()); err != nil {
		return Request{}, err
	}
	request, err := NewRequest(settings, s.config)
	if limit := uint32(s.config.MaxParallel); err == nil && request.Run.GetParallel() > limit {
		err = invalid("parallel is %d, and this coordinator allows %d", request.Run.GetParallel(), limit)
	}
	if limit := time.Duration(s.config.MaxWait); limit >= 0 {
		request.MaxWait = min(request.MaxWait, limit)
	}
	return request, err
}

// DryRun finds each step's owner.
func (s *Server) DryRun(ctx context.Context, r *apiv1.DryRunRequest) (*apiv1.DryRunResponse, error) {
	caller, err := s.allow(ctx, r.GetProject(), viewer)
	if err != nil {
		return nil, err
	}
	request, err := s.prepare(ctx,
		order{project: r.GetProject(), by: caller.GetName(), definition: r.GetDefinition(), selection: r.GetSelection(), settings: r.GetSettings()})
	if err != nil {
		return nil, err
	}
	c, err := s.catalog(ctx, request.Run.GetEnvironment(), request.Run.GetOnlyTeams())
	if err != nil {
		return nil, err
	}
	release, err := s.heavyWork.take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	response := &apiv1.DryRunResponse{}
	dry, err := request.dry(c, func(warning string) { response.Warnings = append(response.Warnings, warning) })
	if err != nil {
		return nil, err
	}
	for scenario, err := range dry.Scenarios {
		if err != nil {
			return nil, err
		}
		response.Scenarios = append(response.Scenarios, scenario)
	}
	for _, m := range dry.Manifests {
		response.Manifests = append(response.Manifests, m.Manifest)
	}
	response.Run = dry.Run
	response.Sources = dry.Sources
	return response, nil
}

// CancelRun returns at once. The run finishes after its clean-up.
func (s *Server) CancelRun(ctx context.Context, r *apiv1.CancelRunRequest) (*apiv1.CancelRunResponse, error) {
	v, err := s.see(ctx, r.GetRun(), member)
	if err != nil {
		return nil, err
	}
	defer s.changed(r.GetRun())
	err = s.store.Cancel(r.GetRun(), v.caller.GetName())
	if err == nil && v.run.GetPublished() {
		err = s.endPublished(ctx, r.GetRun(), s.store.Now())
	}
	return &apiv1.CancelRunResponse{}, err
}

// CutWait is for trials only, so that no run that counts has waited less than its scenario says.
func (s *Server) CutWait(ctx context.Context, r *apiv1.CutWaitRequest) (*apiv1.CutWaitResponse, error) {
	v, err := s.see(ctx, r.GetRun(), member)
	if err != nil {
		return nil, err
	}
	if !v.run.GetTrial() {
		return nil, refuse(connect.CodeFailedPrecondition, "run %d is not a trial, so its waits take their time", r.GetRun())
	}
	defer s.changed(r.GetRun())
	return &apiv1.CutWaitResponse{}, s.store.CutWait(ctx, r.GetRun(), min(r.GetOrdinal(), math.MaxInt32), int(r.GetStep()), v.caller.GetName())
}
