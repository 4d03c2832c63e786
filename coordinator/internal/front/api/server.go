package api

import (
	"context"
	"errors"
	"log/slog"
	"mime"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"connectrpc.com/connect"
	"connectrpc.com/grpcreflect"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/served"
	"github.com/stepmesh/stepmesh/internal/wire"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	rpc "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1/apiv1connect"
)

// The limits on a request: from a stranger, an ordinary one, and one with files in it.
const (
	maxPublic   = 16 << 10
	maxOrdinary = 2 << 20
	maxRequest  = 32 << 20
)

// Mount adds the API to a mux, whose requests must have been through [Identify]. ready says why the coordinator should get no requests.
func Mount(mux *http.ServeMux, services *Services, ready func(context.Context) error) {
	options := connect.WithHandlerOptions(
		wire.Limit(maxRequest), connect.WithCompressMinBytes(1024), connect.WithInterceptors(observe()),
		connect.WithCodec(protobufCodec), connect.WithCodec(jsonCodec), connect.WithCodec(jsonCodec.As("json; charset=utf-8")),
		connect.WithRecover(func(_ context.Context, spec connect.Spec, _ http.Header, cause any) error {
			slog.Error("a request panicked", "method", spec.Procedure, "cause", cause, "stack", string(debug.Stack()))
			return connect.NewError(connect.CodeInternal, errors.New("something went wrong"))
		}))
	var names []string
	for path, handler := range services.handlers(options) {
		mux.Handle(path, guard(handler))
		names = append(names, strings.Trim(path, "/"))
	}
	slices.Sort(names)
	path, reflection := grpcreflect.NewHandlerV1(grpcreflect.NewStaticReflector(names...))
	mux.Handle(path, guard(reflection))

	mux.HandleFunc("GET /api/runs/{run}/reports/{format}", func(w http.ResponseWriter, r *http.Request) { download(w, r, services.Runs) })
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if err := ready(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ready\n"))
	})
}

var errorWriter = connect.NewErrorWriter()

// guard refuses a stranger, and a request that is too large, before it reads the body.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limit := limitOf(r.URL.Path)
		open := marked(r.URL.Path, apiv1.E_OpenToStrangers)
		switch {
		case !open && access.From(r.Context()).User == nil:
			refuse(w, r, access.ErrStranger)
		case r.ContentLength > limit:
			_ = errorWriter.Write(w, r, connect.NewError(connect.CodeResourceExhausted,
				errors.New("the request is larger than the limit of "+strconv.FormatInt(limit>>10, 10)+" KiB")))
		case open && r.Header.Get("Content-Encoding")+r.Header.Get("Grpc-Encoding") != "":
			_ = errorWriter.Write(w, r, connect.NewError(connect.CodeUnimplemented, errors.New("this method takes no compressed request")))
		default:
			http.MaxBytesHandler(next, limit).ServeHTTP(w, r)
		}
	})
}

func limitOf(procedure string) int64 {
	switch {
	case marked(procedure, apiv1.E_OpenToStrangers):
		return maxPublic
	case marked(procedure, apiv1.E_TakesFiles):
		return maxRequest
	}
	return maxOrdinary
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	_ = errorWriter.Write(w, r, explain(r.URL.Path, err))
}

// explain keeps what is not the caller's business in the log.
func explain(method string, err error) *connect.Error {
	code, message := refusal.Explain(err)
	if code == connect.CodeInternal {
		slog.Error("a request failed", "method", method, "error", err)
	}
	return connect.NewError(code, errors.New(message))
}

func observe() connect.UnaryInterceptorFunc {
	durations, _ := otel.Meter("stepmesh").Float64Histogram("stepmesh.api.duration", served.Seconds...)
	return func(next connect.UnaryFunc) connect.UnaryFunc {
		return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
			began := time.Now()
			method := request.Spec().Procedure
			code := "ok"
			response, err := next(ctx, request)
			if err != nil {
				response = nil
				err = explain(method, err)
				code = connect.CodeOf(err).String()
			}
			if code == "unauthenticated" || code == "permission_denied" {
				slog.Info("a request was refused", "method", method, "code", code, "user", access.From(ctx).GetName(), "from", access.From(ctx).Address)
			}
			durations.Record(ctx, time.Since(began).Seconds(), metric.WithAttributes(attribute.String("rpc.method", method), attribute.String("stepmesh.code", code)))
			return response, err
		}
	}
}

// download is GetReport as a plain file.
func download(w http.ResponseWriter, r *http.Request, runs rpc.RunServiceClient) {
	run, _ := strconv.ParseInt(r.PathValue("run"), 10, 64)
	report, err := runs.GetReport(r.Context(), &apiv1.GetReportRequest{Run: run, Format: r.PathValue("format")})
	if err != nil {
		refuse(w, r, err)
		return
	}
	SendFile(w, report.GetFileName(), report.GetMediaType(), report.GetContent())
}

// AsFile sets the headers for what users or teams have written, so that no browser runs it as a page of ours.
func AsFile(w http.ResponseWriter, name, mediaType string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
}

// SendFile sends content as [AsFile] says.
func SendFile(w http.ResponseWriter, name, mediaType string, content []byte) {
	AsFile(w, name, mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = w.Write(content)
}
