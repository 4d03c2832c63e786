// Package publish sends a run that is executed here to a shared coordinator, as it goes. It only reads the record.
package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	announcementBytes = 30 << 20
	// batchBytes and outcomeBytes together stay under the limit of a request.
	batchBytes   = 4 << 20
	outcomeBytes = 24 << 20
	// spanDelay gives the spans of a scenario time to come before it is sent. OpenTelemetry's exporters hold one for 5 seconds.
	spanDelay = 7 * time.Second
)

// Destination is a shared coordinator that takes published runs.
type Destination interface {
	PublishRun(context.Context, *apiv1.PublishRunRequest) (*apiv1.PublishRunResponse, error)
	PublishResults(context.Context, *apiv1.PublishResultsRequest) (*apiv1.PublishResultsResponse, error)
}

// Source is the record that has the runs.
type Source struct {
	Runs      *runs.Runs
	Journal   *journal.Journal
	Manifests *blobs.Manifests
	Outcomes  *queue.Published
	Spans     *traces.Spans

	mu sync.Mutex
	// published holds the runs that this process has sent to their ends, as their coordinators have announced them.
	published map[int64]*apiv1.RunSummary
}

// Published returns the number and the address that a run has on its coordinator. It is nil unless this process has sent all of it.
func (s *Source) Published(run int64) *apiv1.RunSummary {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.published[run]
}

func (s *Source) notePublished(run int64, there *apiv1.RunSummary) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.published == nil {
		s.published = map[int64]*apiv1.RunSummary{}
	}
	s.published[run] = there
}

// Publisher sends the results of one run.
type Publisher struct {
	from *Source
	run  int64
	to   Destination
	// sent holds, for each scenario that has been sent, how many spans it had.
	sent map[uint32]int
	// There is the run as the coordinator has it.
	There *apiv1.RunSummary
}

// Announce comes before any step, so that a job which dies leaves its run unfinished there, and not unknown.
func (s *Source) Announce(ctx context.Context, id int64, to Destination, project string) (*Publisher, error) {
	run, err := s.Runs.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	sources, err := s.Runs.Sources(ctx, id)
	if err != nil {
		return nil, err
	}
	plans, err := s.Journal.Plans(ctx, id)
	if err != nil {
		return nil, err
	}
	manifests, err := s.Manifests.OfRun(ctx, run)
	if err != nil {
		return nil, err
	}
	response, err := to.PublishRun(ctx, announcement(project, runs.Submission{Run: run, Sources: sources, Plans: plans, Manifests: manifests}))
	if err != nil {
		return nil, err
	}
	return &Publisher{from: s, run: id, to: to, sent: map[uint32]int{}, There: response.GetSummary()}, nil
}

func announcement(project string, s runs.Submission) *apiv1.PublishRunRequest {
	request := &apiv1.PublishRunRequest{Project: project, Run: s.Run, Sources: s.Sources, Plans: s.Plans}
	for _, m := range s.Manifests {
		request.Manifests = append(request.Manifests, m.Manifest)
	}
	return request
}

// CheckSize refuses, before any step has run, a run that a coordinator would refuse afterwards.
func CheckSize(s runs.Submission) error {
	if s.Run.GetLaunch().GetPublish() != "" && proto.Size(announcement("", s)) > announcementBytes {
		return fmt.Errorf("a run with more than %d MiB of files, plans and manifests cannot be published; split it with --shard or --tags", announcementBytes>>20)
	}
	return nil
}

// firstLevelOfMarks is that of the first engine which marks a published pass as cut short, or as continued.
const firstLevelOfMarks = 2

// CheckLevel refuses a run whose passes a coordinator with an engine of that level would take for whole ones.
func CheckLevel(run *recordv1.Run, level uint32) error {
	if level >= firstLevelOfMarks || run.GetCutWaits() == nil && run.GetHold().AsDuration() == 0 {
		return nil
	}
	return errors.New("this coordinator is too old for a run with --cut-waits or --hold, and would open its gate for it; upgrade it")
}

// Send sends the scenarios that have ended since the last time. With last it sends the end of the run too, if that has come.
func (p *Publisher) Send(ctx context.Context, last bool) error {
	// The run is read first: if it has finished, so have all the scenarios that are read next.
	run, err := p.from.Runs.Get(ctx, p.run)
	if err != nil {
		return err
	}
	ordinals, err := p.unsent(ctx, last)
	if err != nil {
		return err
	}
	for len(ordinals) > 0 {
		n, err := p.sendBatch(ctx, ordinals)
		if err != nil {
			return err
		}
		ordinals = ordinals[n:]
	}
	if !last || run.GetFinished() == nil {
		return nil
	}
	gaps, err := p.from.Spans.Gaps(ctx, p.run)
	if err != nil {
		return err
	}
	took := run.GetFinished().AsTime().Sub(run.GetSubmitted().AsTime())
	_, err = p.to.PublishResults(ctx, &apiv1.PublishResultsRequest{
		Run: p.There.GetRun().GetId(), Cancelled: run.GetCancelled(), Took: durationpb.New(took), Gaps: gaps,
	})
	if err != nil {
		return err
	}
	p.from.notePublished(p.run, p.There)
	return nil
}

// unsent, with last, also returns the scenarios that have got spans since they were sent, as from a service that flushes when it stops.
func (p *Publisher) unsent(ctx context.Context, last bool) (ordinals []uint32, err error) {
	var spans map[uint32]int
	if last {
		spans, err = p.from.Spans.Counts(ctx, p.run)
		if err != nil {
			return nil, err
		}
	}
	err = p.from.Journal.EachSummary(ctx, p.run, 0, func(s journal.Summary) bool {
		had, sent := p.sent[s.Ordinal]
		if (!sent || spans[s.Ordinal] > had) && s.Phase == recordv1.Phase_PHASE_DONE && (last || time.Since(s.Ended) > spanDelay) {
			ordinals = append(ordinals, s.Ordinal)
		}
		return true
	})
	return ordinals, err
}

// sendBatch sends the first of some scenarios, and says how many.
func (p *Publisher) sendBatch(ctx context.Context, ordinals []uint32) (int, error) {
	request := &apiv1.PublishResultsRequest{Run: p.There.GetRun().GetId()}
	size := 0
	spans := map[uint32]int{}
	for _, ordinal := range ordinals {
		o, err := p.from.Outcomes.Outcome(ctx, p.run, ordinal)
		if err != nil {
			return 0, err
		}
		outcome := &apiv1.Outcome{Ordinal: o.Ordinal, Copy: o.Copy, Facts: o.Facts, Reason: o.Reason, Spans: o.Spans, Plan: o.Plan}
		spans[ordinal] = len(o.Spans)
		size += slim(outcome)
		request.Outcomes = append(request.Outcomes, outcome)
		if size >= batchBytes {
			break
		}
	}
	if _, err := p.to.PublishResults(ctx, request); err != nil {
		return 0, err
	}
	maps.Copy(p.sent, spans)
	return len(request.GetOutcomes()), nil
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
		o.Spans = onePerComponent(o.GetSpans())
	}
	return size
}

// onePerComponent keeps what the index of components needs.
func onePerComponent(spans []*recordv1.ComponentSpan) (kept []*recordv1.ComponentSpan) {
	type component struct {
		attempt       uint32
		name, version string
	}
	seen := map[component]bool{}
	for _, span := range spans {
		c := component{span.GetAttempt(), span.GetService(), span.GetVersion()}
		if !seen[c] {
			seen[c] = true
			span.Span.TextAttributes = nil
			span.Cut = "its attributes were too large to publish"
			kept = append(kept, span)
		}
	}
	return kept
}
