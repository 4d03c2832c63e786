package tracing

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

const (
	// RelayPath is where the services that a coordinator starts send their spans. They go on to the backend too, unless they come too late to be masked.
	RelayPath = "/relay/v1/traces"
	// retryAfter is how long an exporter is asked to wait when the receiver is full.
	retryAfter = 2 * time.Second
)

// Mount adds OTLP over HTTP and gRPC to a mux. It asks for no token: only those who know a trace's id can add to it.
func (r *Receiver) Mount(mux *http.ServeMux) {
	mux.Handle("POST /v1/traces", r.overHTTP(false))
	mux.Handle(grpcPath, r.overGRPC())
}

// MountRelay is for a mux on loopback only.
func (r *Receiver) MountRelay(mux *http.ServeMux) { mux.Handle("POST "+RelayPath, r.overHTTP(true)) }

// success tells of the spans that are past their scenario's limit. An exporter never sends those again.
func success(rejected int64) *collectorpb.ExportTraceServiceResponse {
	if rejected == 0 {
		return &collectorpb.ExportTraceServiceResponse{}
	}
	return &collectorpb.ExportTraceServiceResponse{
		PartialSuccess: &collectorpb.ExportTracePartialSuccess{RejectedSpans: rejected, ErrorMessage: fmt.Sprintf("a scenario takes %d spans, and 64 MiB between two waits", traces.MaxSpans)},
	}
}

func (r *Receiver) overHTTP(relay bool) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
		f, known := formats[mediaType]
		if !known {
			mediaType = protobufType
			f = protobufFormat
		}
		reply := func(code int, message proto.Message) {
			encoded, _ := f.Marshal(message)
			w.Header().Set("Content-Type", mediaType)
			w.WriteHeader(code)
			_, _ = w.Write(encoded)
		}
		// An exporter reads the reason for a refusal from a Status, in the format of its request.
		refuse := func(code int, why string) { reply(code, status.New(codes.InvalidArgument, why).Proto()) }
		encoding := strings.ToLower(request.Header.Get("Content-Encoding"))
		if !known || !slices.Contains([]string{"", "identity", "gzip"}, encoding) {
			r.refuse(errMediaType, busyKey)
			refuse(http.StatusUnsupportedMediaType, errMediaType.Error())
			return
		}
		rejected, err := r.takeBody(request, f, encoding == "gzip", relay)
		switch {
		case err == nil:
			reply(http.StatusOK, success(rejected))
		case errors.Is(err, errTooLarge):
			refuse(http.StatusRequestEntityTooLarge, err.Error())
		case errors.Is(err, errMalformed):
			refuse(http.StatusBadRequest, err.Error())
		default:
			w.Header().Set("Retry-After", fmt.Sprint(retryAfter.Seconds()))
			reply(http.StatusServiceUnavailable, status.New(codes.Unavailable, errFull.Error()).Proto())
		}
	}
}

func (r *Receiver) takeBody(request *http.Request, f format, zipped, relay bool) (rejected int64, err error) {
	export, release, err := r.readExport(request.Body, zipped)
	defer release()
	if err != nil {
		r.refuse(err, busyKey)
		return 0, err
	}
	return r.take(request.Context(), f, export, relay)
}
