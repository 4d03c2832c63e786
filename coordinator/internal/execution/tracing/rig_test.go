package tracing

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// rig is one process on a record.
type rig struct {
	*testing.T
	store *store.Store
	db    *database.DB
	at    database.Location
	// crash ends the process, and tells nobody.
	crash func()
}

func inSQLite(t *testing.T) database.Location { return database.Location{Dir: t.TempDir()} }

func newRig(t *testing.T, at database.Location) rig {
	t.Setenv("STEPMESH_KEY", "a key that only this test uses")
	return rig{T: t, at: at}.peer()
}

func (r rig) peer() rig {
	var err error
	r.db, err = database.Open(r.Context(), r.at)
	require.NoError(r, err)
	r.store = store.New(r.db)
	r.crash = sync.OnceFunc(func() { _ = r.db.Close() })
	r.Cleanup(r.crash)
	return r
}

// receiver returns one whose chores the test does.
func (r rig) receiver(backend *Backend) *Receiver {
	receiver, err := newIdleReceiver(r.Context(), r.store, backend, traces.SharedPort, func(int64) {})
	require.NoError(r, err)
	return receiver
}

// scenario is inside a step of its first attempt.
type scenario struct {
	rig
	Attempt
	claim *queue.Claim
	// step is the span of that step.
	step *tracepb.Span
}

// begin starts a served run of two scenarios.
func (r rig) begin() (first, second *scenario) {
	run := &recordv1.Run{Uid: rand.Text(), Environment: "test", Parallel: 2, Served: true, Submitted: timestamppb.Now()}
	sub := runs.Submission{Run: run, Sources: []*recordv1.Source{{Uri: "a.feature"}}}
	for i := range uint32(2) {
		sub.Plans = append(sub.Plans, &recordv1.Plan{Ordinal: i, Uri: "a.feature", Line: i + 1, Stage: recordv1.Stage_STAGE_SCENARIOS, Steps: []*recordv1.Step{{Text: "it pays"}}})
	}
	require.NoError(r, r.store.Runs.Submit(sub))
	turn, err := r.store.Queue.Claim(run.Id, math.MaxInt32, r.store.Now())
	require.NoError(r, err)
	var all []*scenario
	for _, claim := range turn.Claims {
		trace, span := view.TraceIDs(run, claim.Ordinal, 0)
		all = append(all, &scenario{r, Attempt{Run: run, Ordinal: claim.Ordinal, Started: r.store.Now()}, claim, &tracepb.Span{TraceId: trace, SpanId: span, Name: "step"}})
	}
	return all[0], all[1]
}

// knows commits a secret, as the result of a step does.
func (s *scenario) knows(secret string) {
	require.NoError(s, s.store.Queue.Commit(s.claim, queue.Change{Phase: recordv1.Phase_PHASE_RUNNING, Secrets: &engine.Secrets{Credentials: []string{secret}}}))
}

func (s *scenario) waits() {
	require.NoError(s, s.store.Queue.Commit(s.claim, queue.Change{Phase: recordv1.Phase_PHASE_WAITING, WakeAt: s.store.Now().Add(time.Hour)}))
}

func (s *scenario) look() Seen {
	seen, err := NewObserver(s.store).Look(s.Context(), s.Attempt)
	require.NoError(s, err)
	return seen
}

func (s *scenario) stored() []*recordv1.ComponentSpan {
	spans, err := s.store.Spans.List(s.Context(), s.Run.Id, s.Ordinal)
	require.NoError(s, err)
	return spans
}

// tree lists spans as "PARENT > CHILD", or "PARENT ~ CHILD" for a link.
func (s *scenario) tree(spans []*recordv1.ComponentSpan) (lines []string) {
	names := map[string]string{string(s.step.SpanId): "step"}
	for _, span := range spans {
		names[string(span.Span.Id)] = span.Span.Name
	}
	for _, span := range spans {
		mark := ">"
		if span.Linked {
			mark = "~"
		}
		lines = append(lines, fmt.Sprint(names[string(span.Span.ParentId)], " ", mark, " ", span.Span.Name))
	}
	slices.Sort(lines)
	return lines
}

func (s *scenario) sees() []string { return s.tree(s.look().Spans) }

func randomID(length int) []byte { return []byte(rand.Text()[:length]) }

// root returns the first span of a trace, with links to others.
func root(name string, links ...*tracepb.Span) *tracepb.Span {
	now := uint64(time.Now().UnixNano())
	span := &tracepb.Span{TraceId: randomID(traceIDLength), SpanId: randomID(idLength), Name: name, StartTimeUnixNano: now, EndTimeUnixNano: now}
	for _, to := range links {
		span.Links = append(span.Links, &tracepb.Span_Link{TraceId: to.TraceId, SpanId: to.SpanId})
	}
	return span
}

func child(parent *tracepb.Span, name string, links ...*tracepb.Span) *tracepb.Span {
	span := root(name, links...)
	span.TraceId = parent.TraceId
	span.ParentSpanId = parent.SpanId
	return span
}

func (r rig) encode(service string, spans ...*tracepb.Span) []byte {
	about := []*commonpb.KeyValue{textAttribute("service.name", service), textAttribute("service.version", "1.0")}
	encoded, err := proto.Marshal(&collectorpb.ExportTraceServiceRequest{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource: &resourcepb.Resource{Attributes: about}, ScopeSpans: []*tracepb.ScopeSpans{{Spans: spans}},
	}}})
	require.NoError(r, err)
	return encoded
}

func (r rig) post(to *Receiver, mediaType string, body []byte) int {
	e := endpoint{mux: http.NewServeMux()}
	to.Mount(e.mux)
	return e.post("/v1/traces", mediaType, "", body).Code
}

func (r rig) send(to *Receiver, service string, spans ...*tracepb.Span) {
	require.Equal(r, http.StatusOK, r.post(to, protobufType, r.encode(service, spans...)))
}

// tend does the chores of receivers until each has heard of all that the others did.
func (r rig) tend(receivers ...*Receiver) {
	for range 5 {
		for _, receiver := range receivers {
			receiver.tend(r.Context())
		}
	}
}

// relayed is a backend that keeps the names of the spans that it gets.
type relayed struct {
	otlptrace.Client
	backend *Backend
	mu      sync.Mutex
	names   []string
}

func newRelayed() *relayed {
	to := &relayed{}
	to.backend = &Backend{client: to}
	return to
}

func (to *relayed) UploadTraces(_ context.Context, spans []*tracepb.ResourceSpans) error {
	to.mu.Lock()
	defer to.mu.Unlock()
	for _, one := range spans {
		to.names = append(to.names, spanOf(one).GetName())
	}
	return nil
}

// relay sends spans as a service does that Stepmesh has started.
func (r rig) relay(to *Receiver, spans ...*tracepb.Span) {
	_, err := to.take(r.Context(), protobufFormat, r.encode("mailer", spans...), true)
	require.NoError(r, err)
}

// passedOn has a receiver do a round, and returns all that its backend has got.
func (r rig) passedOn(by *Receiver, to *relayed) []string {
	by.passing.nextRound = time.Time{}
	by.tend(r.Context())
	require.NoError(r, to.backend.relaying.Wait())
	return slices.Sorted(slices.Values(to.names))
}
