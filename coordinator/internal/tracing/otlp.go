package tracing

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"mime"
	"net/http"

	"connectrpc.com/connect"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const (
	maxExport = 4 << 20
	// RelayPath is where the services that a coordinator starts send their spans. All that comes there goes on to the backend too.
	RelayPath = "/relay/v1/traces"
	grpcPath  = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
)

// Mount adds OTLP over HTTP and gRPC to a mux. It asks for no token: only those who know a trace's id can add to it.
func (r *Receiver) Mount(mux *http.ServeMux) {
	mux.Handle("POST /v1/traces", r.overHTTP(false))
	mux.Handle(grpcPath, connect.NewUnaryHandlerSimple(grpcPath,
		func(ctx context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
			return r.answer(ctx, request, false), nil
		}, connect.WithReadMaxBytes(maxExport)))
}

// MountRelay is for a mux on loopback only.
func (r *Receiver) MountRelay(mux *http.ServeMux) { mux.Handle("POST "+RelayPath, r.overHTTP(true)) }

func (r *Receiver) answer(ctx context.Context, request *collectorpb.ExportTraceServiceRequest, relay bool) *collectorpb.ExportTraceServiceResponse {
	if rejected := r.take(ctx, request, relay); rejected > 0 {
		return &collectorpb.ExportTraceServiceResponse{PartialSuccess: &collectorpb.ExportTracePartialSuccess{RejectedSpans: rejected, ErrorMessage: "Stepmesh has no room for more spans"}}
	}
	return &collectorpb.ExportTraceServiceResponse{}
}

func (r *Receiver) overHTTP(relay bool) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
		decode, encode := proto.Unmarshal, proto.Marshal
		if mediaType == "application/json" {
			decode, encode = decodeJSON, protojson.Marshal
		} else if mediaType != "application/x-protobuf" {
			http.Error(w, "OTLP is application/x-protobuf or application/json", http.StatusUnsupportedMediaType)
			return
		}
		body, err := readBody(w, request)
		export := &collectorpb.ExportTraceServiceRequest{}
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			http.Error(w, "an export may have 4 MiB", http.StatusRequestEntityTooLarge)
		} else if err != nil || decode(body, export) != nil {
			http.Error(w, "this is not an OTLP export of traces", http.StatusBadRequest)
		} else {
			encoded, _ := encode(r.answer(request.Context(), export, relay))
			w.Header().Set("Content-Type", mediaType)
			_, _ = w.Write(encoded)
		}
	}
}

func readBody(w http.ResponseWriter, request *http.Request) (_ []byte, err error) {
	body := http.MaxBytesReader(w, request.Body, maxExport)
	if request.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(http.MaxBytesReader(w, body, maxExport))
}

// decodeJSON reads OTLP's JSON, which has its ids in hexadecimal where protobuf's has base64.
func decodeJSON(body []byte, into proto.Message) error {
	err := protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(body, into)
	for _, resource := range into.(*collectorpb.ExportTraceServiceRequest).GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				ids := []*[]byte{&span.TraceId, &span.SpanId, &span.ParentSpanId}
				for _, link := range span.GetLinks() {
					ids = append(ids, &link.TraceId, &link.SpanId)
				}
				for _, id := range ids {
					*id, _ = hex.DecodeString(base64.StdEncoding.EncodeToString(*id))
				}
			}
		}
	}
	return err
}
