// Package api serves the operations of package app as gRPC and as JSON over HTTP, and calls them from afar.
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
	"time"

	"connectrpc.com/connect"
	"connectrpc.com/grpcreflect"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/app"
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

var (
	public    = []string{rpc.AccountServiceSignInProcedure, rpc.AccountServiceJoinProcedure}
	withFiles = []string{
		rpc.RunServiceSubmitRunProcedure, rpc.RunServiceDryRunProcedure, rpc.FileServiceChangeFilesProcedure,
		rpc.CatalogServiceCheckProcedure, rpc.CatalogServiceGetOwnersProcedure, rpc.CatalogServiceReviewFileProcedure, rpc.FileServiceMergeFileProcedure,
		rpc.PipelineServicePublishRunProcedure, rpc.PipelineServicePublishResultsProcedure, rpc.PipelineServiceCheckGateProcedure,
	}
)

// Mount adds the API to a mux, whose requests must have been through [Identify].
func Mount(mux *http.ServeMux, s *app.Server) {
	options := connect.WithHandlerOptions(
		wire.Limit(maxRequest), connect.WithCompressMinBytes(1024), connect.WithInterceptors(observe()),
		connect.WithCodec(protobufCodec), connect.WithCodec(jsonCodec), connect.WithCodec(jsonCodec.As("json; charset=utf-8")),
		connect.WithRecover(func(_ context.Context, spec connect.Spec, _ http.Header, cause any) error {
			slog.Error("a request panicked", "method", spec.Procedure, "cause", cause, "stack", string(debug.Stack()))
			return connect.NewError(connect.CodeInternal, errors.New("something went wrong"))
		}))
	var services []string
	add := func(path string, handler http.Handler) {
		mux.Handle(path, guard(handler))
		services = append(services, path[1:len(path)-1])
	}
	add(rpc.NewAccountServiceHandler(s, options))
	add(rpc.NewProjectServiceHandler(s, options))
	add(rpc.NewFileServiceHandler(s, options))
	add(rpc.NewDefinitionServiceHandler(s, options))
	add(rpc.NewRunServiceHandler(s, options))
	add(rpc.NewCatalogServiceHandler(s, options))
	add(rpc.NewInsightServiceHandler(s, options))
	add(rpc.NewPipelineServiceHandler(s, options))
	add(grpcreflect.NewHandlerV1(grpcreflect.NewStaticReflector(slices.Clone(services)...)))

	mux.HandleFunc("GET /api/runs/{run}/reports/{format}", func(w http.ResponseWriter, r *http.Request) { download(w, r, s) })
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if err := s.Ready(ctx); err != nil {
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
		limit := int64(maxOrdinary)
		open := slices.Contains(public, r.URL.Path)
		if open {
			limit = maxPublic
		} else if slices.Contains(withFiles, r.URL.Path) {
			limit = maxRequest
		}
		switch {
		case !open && access.From(r.Context()).User == nil:
			refuse(w, r, app.ErrStranger)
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

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	_ = errorWriter.Write(w, r, explain(r.URL.Path, err))
}

// explain keeps what is not the caller's business in the log.
func explain(method string, err error) *connect.Error {
	code, message := app.Explain(err)
	if code == connect.CodeInternal {
		slog.Error("a request failed", "method", method, "error", err)
	}
	return connect.NewError(code, errors.New(message))
}

func observe() connect.UnaryInterceptorFunc {
	durations, _ := otel.Meter("stepmesh").Float64Histogram("stepmesh.api.duration", app.Seconds...)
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
func download(w http.ResponseWriter, r *http.Request, s *app.Server) {
	run, _ := strconv.ParseInt(r.PathValue("run"), 10, 64)
	report, err := s.GetReport(r.Context(), &apiv1.GetReportRequest{Run: run, Format: r.PathValue("format")})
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
