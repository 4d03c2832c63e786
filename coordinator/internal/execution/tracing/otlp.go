package tracing

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"connectrpc.com/connect"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/internal/wire"
)

const (
	// RelayPath is where the services that a coordinator starts send their spans. They go on to the backend too, unless they come too late to be masked.
	RelayPath = "/relay/v1/traces"
	grpcPath  = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
)

// Mount adds OTLP over HTTP and gRPC to a mux. It asks for no token: only those who know a trace's id can add to it.
func (r *Receiver) Mount(mux *http.ServeMux) {
	mux.Handle("POST /v1/traces", r.overHTTP(false))
	mux.Handle(grpcPath, connect.NewUnaryHandlerSimple(grpcPath,
		func(ctx context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
			return r.answer(ctx, request, false), nil
		}, wire.Limit(maxExport), connect.WithCodec(protobufCodec), connect.WithCodec(jsonCodec), connect.WithCodec(jsonCodec.As("json; charset=utf-8"))))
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
		format, known := codecs[mediaType]
		if !known {
			mediaType = protobufType
			format = protobufCodec
		}
		reply := func(code int, message proto.Message) {
			encoded, _ := format.Marshal(message)
			w.Header().Set("Content-Type", mediaType)
			w.WriteHeader(code)
			_, _ = w.Write(encoded)
		}
		// An exporter reads the reason for a refusal from a Status, in the format of its request.
		refuse := func(code int, why string) { reply(code, status.New(codes.InvalidArgument, why).Proto()) }
		encoding := strings.ToLower(request.Header.Get("Content-Encoding"))
		if !known || !slices.Contains([]string{"", "identity", "gzip"}, encoding) {
			refuse(http.StatusUnsupportedMediaType, "OTLP is application/x-protobuf or application/json, plain or in gzip")
			return
		}
		export := &collectorpb.ExportTraceServiceRequest{}
		body, err := readBody(w, request.Body, encoding == "gzip")
		if err == nil {
			err = format.Unmarshal(body, export)
		}
		if _, large := errors.AsType[*http.MaxBytesError](err); large || errors.Is(err, errTooLarge) {
			refuse(http.StatusRequestEntityTooLarge, errTooLarge.Error())
		} else if err != nil {
			refuse(http.StatusBadRequest, "this is not an OTLP export of traces")
		} else {
			reply(http.StatusOK, r.answer(request.Context(), export, relay))
		}
	}
}

func readBody(w http.ResponseWriter, body io.ReadCloser, zipped bool) (_ []byte, err error) {
	body = http.MaxBytesReader(w, body, maxExport)
	if zipped {
		body, err = gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
	}
	return io.ReadAll(http.MaxBytesReader(w, body, maxExport))
}
