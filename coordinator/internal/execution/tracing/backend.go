package tracing

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"
)

// Backend is where the standard OTEL_ variables say that traces go.
type Backend struct {
	client     otlptrace.Client
	service    string
	attributes []*commonpb.KeyValue
	relaying   errgroup.Group
}

// OpenBackend returns nil if the variables ask for no export.
func OpenBackend(ctx context.Context) (*Backend, error) {
	b := &Backend{service: "stepmesh"}
	switch transport("TRACES") {
	case "":
		return nil, nil
	case "grpc":
		b.client = otlptracegrpc.NewClient()
	default:
		b.client = otlptracehttp.NewClient()
	}
	b.relaying.SetLimit(maxRelays)
	for _, a := range resource.Environment().Attributes() {
		if a.Key == "service.name" {
			b.service = a.Value.String()
		} else {
			b.attributes = append(b.attributes, textAttribute(string(a.Key), a.Value.String()))
		}
	}
	return b, b.client.Start(ctx)
}

// transport returns grpc, http, or "" if no export of a signal is wanted. It reads the variables that OpenTelemetry's Go exporters leave to their user.
func transport(signal string) string {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporters := strings.ToLower(os.Getenv("OTEL_" + signal + "_EXPORTER"))
	wanted := strings.Contains(exporters, "otlp") || exporters == "" && setting("ENDPOINT") != ""
	if !wanted || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return ""
	}
	switch protocol := strings.ToLower(setting("PROTOCOL")); protocol {
	case "grpc":
		return protocol
	case "", "http/protobuf", "http/json":
	default:
		slog.Warn("OTLP has no such protocol; exporting with http/protobuf", "protocol", protocol)
	}
	return "http"
}

// batchBytes leaves room under the 4 MiB that a collector takes over gRPC.
const batchBytes = 3 << 20

// batches parts spans into exports. One that is too large goes alone, so that a backend refuses no other with it.
func batches[T proto.Message](spans []T) (all [][]T) {
	start := 0
	bytes := 0
	for i, span := range spans {
		size := proto.Size(span)
		if i > start && (i-start == 2*batchSpans || bytes+size > batchBytes) {
			all = append(all, spans[start:i])
			start = i
			bytes = 0
		}
		bytes += size
	}
	if start < len(spans) {
		all = append(all, spans[start:])
	}
	return all
}

// upload shows each team's handlers as a service of their own, TEAM-steps.
func (b *Backend) upload(ctx context.Context, spans []Span) error {
	byService := map[string][]*tracepb.Span{}
	for _, span := range spans {
		service := b.service
		if span.Team != "" {
			service = span.Team + "-steps"
		}
		byService[service] = append(byService[service], span.Span)
	}
	var batch []*tracepb.ResourceSpans
	for _, service := range slices.Sorted(maps.Keys(byService)) {
		batch = append(batch, &tracepb.ResourceSpans{
			Resource:   &resourcepb.Resource{Attributes: append(slices.Clone(b.attributes), textAttribute("service.name", service))},
			ScopeSpans: []*tracepb.ScopeSpans{{Scope: &commonpb.InstrumentationScope{Name: "stepmesh"}, Spans: byService[service]}},
		})
	}
	return b.client.UploadTraces(ctx, batch)
}

// maxRelays bounds what waits for a backend that is slow. More is dropped, as the component's own exporter would.
const maxRelays = 64

// relay passes on the spans of components, and does not wait for that.
func (b *Backend) relay(spans []*tracepb.ResourceSpans) {
	for _, batch := range batches(spans) {
		b.relaying.TryGo(func() error {
			ctx, cancel := context.WithTimeout(context.Background(), stallLimit)
			defer cancel()
			return b.client.UploadTraces(ctx, batch)
		})
	}
}

// Close closes the connection.
func (b *Backend) Close() {
	if err := b.relaying.Wait(); err != nil {
		slog.Warn("some spans of components were not passed on", "error", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_ = b.client.Stop(ctx)
}
