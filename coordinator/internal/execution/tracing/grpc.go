package tracing

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"

	"connectrpc.com/connect"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/protobuf/types/known/durationpb"
)

const (
	grpcPath = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
	// framePrefix is what gRPC puts in front of a message.
	framePrefix = 5
)

// gzipMagic starts no message in protobuf or JSON.
var gzipMagic = []byte{0x1f, 0x8b}

// overGRPC leaves only the framing to Connect. The receiver unpacks and decodes an export itself, as it must count the memory for that.
func (r *Receiver) overGRPC() http.HandlerFunc {
	handler := connect.NewUnaryHandlerSimple(grpcPath, r.export,
		connect.WithReadMaxBytes(maxExport),
		connect.WithCompression("gzip",
			func() connect.Decompressor { return &stillPacked{} },
			func() connect.Compressor { return gzip.NewWriter(io.Discard) }),
		connect.WithCodec(rawCodec{protobufFormat, "proto"}),
		connect.WithCodec(rawCodec{jsonFormat, "json"}),
		connect.WithCodec(rawCodec{jsonFormat, "json; charset=utf-8"}))
	return func(w http.ResponseWriter, request *http.Request) {
		counted := &body{Reader: request.Body, all: &r.reading, limit: maxExport + framePrefix}
		defer counted.release()
		request.Body = grpcBody{counted, request.Body}
		read := &atomic.Bool{}
		handler.ServeHTTP(w, request.WithContext(context.WithValue(request.Context(), readKey{}, read)))
		if !read.Load() && request.Method == http.MethodPost {
			r.refuse(counted.refusal(), busyKey)
		}
	}
}

// readKey leads to a flag that says whether an export got past Connect, which refuses some by itself.
type readKey struct{}

func (r *Receiver) export(ctx context.Context, raw *rawExport) (*collectorpb.ExportTraceServiceResponse, error) {
	ctx.Value(readKey{}).(*atomic.Bool).Store(true)
	if len(raw.encoded) == 0 {
		return success(0), nil
	}
	export := raw.encoded
	if bytes.HasPrefix(export, gzipMagic) {
		unpacked, release, err := r.readExport(bytes.NewReader(export), true)
		defer release()
		if err != nil {
			r.refuse(err, busyKey)
			return nil, grpcError(err)
		}
		export = unpacked
	}
	rejected, err := r.take(ctx, raw.format, export, false)
	if err != nil {
		return nil, grpcError(err)
	}
	return success(rejected), nil
}

// grpcError gives a RetryInfo only to what may succeed later. Without one, an exporter takes RESOURCE_EXHAUSTED as final.
func grpcError(err error) error {
	switch {
	case errors.Is(err, errTooLarge):
		return connect.NewError(connect.CodeResourceExhausted, err)
	case errors.Is(err, errMalformed):
		return connect.NewError(connect.CodeInvalidArgument, err)
	}
	full := connect.NewError(connect.CodeUnavailable, errFull)
	if detail, err := connect.NewErrorDetail(&errdetails.RetryInfo{RetryDelay: durationpb.New(retryAfter)}); err == nil {
		full.AddDetail(detail)
	}
	return full
}

// grpcBody refuses in Connect's terms, which it passes on to the caller.
type grpcBody struct {
	counted *body
	io.Closer
}

func (b grpcBody) Read(into []byte) (int, error) {
	n, err := b.counted.Read(into)
	if errors.Is(err, errFull) || errors.Is(err, errTooLarge) {
		return n, grpcError(err)
	}
	return n, err
}

// rawExport is an export as it was sent.
type rawExport struct {
	format  format
	encoded []byte
}

// rawCodec encodes answers, and leaves requests as they are.
type rawCodec struct {
	format
	name string
}

func (c rawCodec) Name() string { return c.name }

func (c rawCodec) Unmarshal(encoded []byte, into any) error {
	// Connect uses its buffer again.
	*into.(*rawExport) = rawExport{c.format, bytes.Clone(encoded)}
	return nil
}

// stillPacked is a decompressor that hands its input on.
type stillPacked struct{ io.Reader }

func (p *stillPacked) Reset(packed io.Reader) error {
	p.Reader = packed
	return nil
}

func (*stillPacked) Close() error { return nil }
