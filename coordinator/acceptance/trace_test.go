//go:build unix

package acceptance

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// collector receives OTLP.
type collector struct {
	collectorpb.UnimplementedTraceServiceServer

	mu    sync.Mutex
	spans map[string]collected
}

type collected struct {
	*tracepb.Span
	service string
}

func (c *collector) Export(_ context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, batch := range request.ResourceSpans {
		var service string
		for _, a := range batch.Resource.Attributes {
			if a.Key == "service.name" {
				service = a.Value.GetStringValue()
			}
		}
		for _, scope := range batch.ScopeSpans {
			for _, span := range scope.Spans {
				c.spans[string(span.SpanId)] = collected{span, service}
			}
		}
	}
	return &collectorpb.ExportTraceServiceResponse{}, nil
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	request := &collectorpb.ExportTraceServiceRequest{}
	if err != nil || proto.Unmarshal(body, request) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	_, _ = c.Export(r.Context(), request)
}

func startCollector(w *world, protocol string) *collector {
	c := &collector{spans: map[string]collected{}}
	var url string
	if protocol == "grpc" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(w.t, err)
		server := grpc.NewServer()
		collectorpb.RegisterTraceServiceServer(server, c)
		go func() { _ = server.Serve(listener) }()
		w.t.Cleanup(server.Stop)
		url = "http://" + listener.Addr().String()
	} else {
		server := httptest.NewServer(c)
		w.t.Cleanup(server.Close)
		url = server.URL
	}
	w.env = append(w.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+url, "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol)
	return c
}

func (c *collector) has(service, name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(c.spans)), func(span collected) bool { return span.service == service && span.Name == name })
}

// lineage names a span and those above it, from the root down.
func (c *collector) lineage(t *testing.T, span collected) []string {
	var names []string
	for {
		names = slices.Insert(names, 0, span.service+": "+span.Name)
		if len(span.ParentSpanId) == 0 {
			return names
		}
		parent, ok := c.spans[string(span.ParentSpanId)]
		require.True(t, ok, "%s has no parent", names[0])
		require.Equal(t, span.TraceId, parent.TraceId)
		span = parent
	}
}

func TestOneTraceAcrossTeamsAWaitAndARestart(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			c := startCollector(w, protocol)
			w.copyShop()
			w.background = w.start("stepmesh run --name 'next batch'")
			w.awaitText(&w.background.stderr, "waits until")
			// A component's spans pass through the coordinator, and those on their way would die with it.
			w.await("the last step's spans have arrived", func() bool {
				return c.has("inventory", "GET /shelves/{id}") && c.has("finance", "POST /accounts/{id}/refunds") &&
					c.has("returns", "POST /returns") && c.has("orders", "GET /orders/{id}")
			})
			w.background.kill()
			w.mustRun(0, "stepmesh resume")

			c.mu.Lock()
			defer c.mu.Unlock()
			const root = "stepmesh: A return is refunded in the next batch"
			var lineages [][]string
			for _, span := range c.spans {
				lineage := c.lineage(t, span)
				require.Equal(t, root, lineage[0])
				lineages = append(lineages, lineage)
			}
			assert.Contains(t, lineages, []string{
				root, "stepmesh: And Noor bought shoes for 80 euros", "orders-steps: {word} buys/bought shoes for {int} euros",
				"orders-steps: POST /orders", "orders: POST /orders", "orders: HTTP POST", "finance: POST /accounts/{id}/charges",
			})
			waited := "stepmesh: And after 3 seconds the account is credited with 80 euros"
			assert.Contains(t, lineages, []string{root, waited, "stepmesh: wait after 3 seconds"})
			assert.True(t, slices.ContainsFunc(lineages, func(l []string) bool {
				return len(l) == 5 && l[1] == waited && l[4] == "finance: GET /accounts/{id}"
			}), "the component's span after the restart is missing")
		})
	}
}

func TestResultsDoNotDependOnTheTracingBackend(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	w.probe("alpha")
	w.env = append(w.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+refusing.URL)
	w.write("features/a.feature", "Feature: Test\nScenario: Journey\nGiven alpha books one\n")
	assert.Contains(t, w.mustRun(0, "stepmesh run --team <alpha>").stderr.String(), "some traces were not exported")
}
