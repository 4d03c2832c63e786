package app

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Destination is a shared coordinator that takes published runs.
type Destination interface {
	PublishRun(context.Context, *apiv1.PublishRunRequest) (*apiv1.PublishRunResponse, error)
	PublishResults(context.Context, *apiv1.PublishResultsRequest) (*apiv1.PublishResultsResponse, error)
}

// Publisher sends a run of this record to a shared coordinator.
type Publisher struct {
	app *App
	run int64
	to  Destination
	// There is the run as the coordinator has it.
	There *apiv1.RunSummary
	sent  map[uint32]bool
}

// Publish announces a run, so that a job which dies leaves it unfinished there, and not unknown.
func (a *App) Publish(ctx context.Context, id int64, to Destination, project string) (*Publisher, error) {
	run, err := a.store.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	sources, sourcesErr := a.store.Sources(ctx, id)
	plans, plansErr := a.store.Plans(ctx, id)
	manifests, err := a.store.Manifests(ctx, run)
	err = cmp.Or(err, sourcesErr, plansErr)
	if err != nil {
		return nil, err
	}
	response, err := to.PublishRun(ctx, announcement(project, record.Submission{Run: run, Sources: sources, Plans: plans, Manifests: manifests}))
	return &Publisher{a, id, to, response.GetSummary(), map[uint32]bool{}}, err
}

func announcement(project string, s record.Submission) *apiv1.PublishRunRequest {
	request := &apiv1.PublishRunRequest{Project: project, Run: s.Run, Sources: s.Sources, Plans: s.Plans}
	for _, m := range s.Manifests {
		request.Manifests = append(request.Manifests, m.Manifest)
	}
	return request
}

// checkPublishable refuses, before any step has run, a run that a coordinator would refuse afterwards.
func checkPublishable(s record.Submission) error {
	if s.Run.GetLaunch().GetPublish() != "" && proto.Size(announcement("", s)) > announcementBytes {
		return fmt.Errorf("a run with more than %d MiB of files, plans and manifests cannot be published; split it with --shard or --tags", announcementBytes>>20)
	}
	return nil
}

const (
	announcementBytes = 30 << 20
	// batchBytes and outcomeBytes together stay under the limit of a request.
	batchBytes   = 4 << 20
	outcomeBytes = 24 << 20
	// spanDelay gives the spans of a scenario time to come before it is sent.
	spanDelay = 3 * time.Second
)

// Send sends the scenarios that have ended since the last time. With last it sends the end of the run too, if that has come.
func (p *Publisher) Send(ctx context.Context, last bool) error {
	run, err := p.app.store.Run(ctx, p.run)
	var ordinals []uint32
	err = cmp.Or(err, p.app.store.EachSummary(ctx, p.run, 0, func(s *apiv1.ScenarioSummary) bool {
		if !p.sent[s.GetOrdinal()] && s.GetPhase() == recordv1.Phase_PHASE_DONE && (last || time.Since(s.GetEnded().AsTime()) > spanDelay) {
			ordinals = append(ordinals, s.GetOrdinal())
		}
		return true
	}))
	for err == nil && len(ordinals) > 0 {
		ordinals, err = p.sendSome(ctx, ordinals)
	}
	if err == nil && last && run.GetFinished() != nil {
		_, err = p.to.PublishResults(ctx, &apiv1.PublishResultsRequest{
			Run: p.There.GetRun().GetId(), Cancelled: run.GetCancelled(), Took: durationpb.New(run.GetFinished().AsTime().Sub(run.GetSubmitted().AsTime())),
		})
	}
	return err
}

func (p *Publisher) sendSome(ctx context.Context, ordinals []uint32) (rest []uint32, err error) {
	request := &apiv1.PublishResultsRequest{Run: p.There.GetRun().GetId()}
	for size := 0; size < batchBytes && len(request.GetOutcomes()) < len(ordinals); {
		o, err := p.app.store.Outcome(ctx, p.run, ordinals[len(request.GetOutcomes())])
		if err != nil {
			return nil, err
		}
		request.Outcomes = append(request.Outcomes, o)
		size = size + slim(o)
	}
	if _, err := p.to.PublishResults(ctx, request); err != nil {
		return nil, err
	}
	for _, o := range request.GetOutcomes() {
		p.sent[o.GetOrdinal()] = true
	}
	return ordinals[len(request.GetOutcomes()):], nil
}

// slim leaves out evidence, the earliest first, until a scenario fits into a request. It returns its size then.
func slim(o *apiv1.Outcome) int {
	size := proto.Size(o)
	for _, fact := range o.GetFacts() {
		if result := fact.GetAnswered().GetResult(); size > outcomeBytes && proto.Size(result.GetEvidence()) > 1<<10 {
			size -= proto.Size(result.GetEvidence())
			result.Evidence = &stepv1.Evidence{Notes: []string{"this step's evidence was too large to publish"}}
		}
	}
	if size > outcomeBytes {
		o.Spans = nil
	}
	return size
}
