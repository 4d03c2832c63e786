package tracing

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	grpcgzip "google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// endpoint is a receiver that holds all that it gets on its relay, and waits for nothing.
type endpoint struct {
	*Receiver
	t      *testing.T
	mux    *http.ServeMux
	client collectorpb.TraceServiceClient
}

func newEndpoint(t *testing.T) endpoint {
	e := endpoint{Receiver: newRig(t, inSQLite(t)).receiver(&Backend{}), t: t, mux: http.NewServeMux()}
	e.Mount(e.mux)
	e.MountRelay(e.mux)
	server := httptest.NewUnstartedServer(e.mux)
	server.Config.Protocols = &http.Protocols{}
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	conn, err := grpc.NewClient(server.Listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	e.client = collectorpb.NewTraceServiceClient(conn)
	return e
}

func (e endpoint) post(path, mediaType, encoding string, body []byte) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body))
	request.Header = http.Header{"Content-Type": {mediaType}, "Content-Encoding": {encoding}}
	answer := httptest.NewRecorder()
	e.mux.ServeHTTP(answer, request)
	return answer
}

func (e endpoint) relay(export proto.Message) *httptest.ResponseRecorder {
	encoded, err := proto.Marshal(export)
	require.NoError(e.t, err)
	return e.post(RelayPath, protobufType, "", encoded)
}

// batch returns an export of spans that belong to no run.
func batch(spans, attributes, valueSize int) *collectorpb.ExportTraceServiceRequest {
	var shared []*commonpb.KeyValue
	for i := range attributes {
		shared = append(shared, textAttribute(fmt.Sprint("key.", i), strings.Repeat("v", valueSize)))
	}
	scope := &tracepb.ScopeSpans{}
	for i := range spans {
		scope.Spans = append(scope.Spans, &tracepb.Span{SpanId: binary.BigEndian.AppendUint64(nil, uint64(i)), Attributes: shared})
	}
	return &collectorpb.ExportTraceServiceRequest{ResourceSpans: []*tracepb.ResourceSpans{{ScopeSpans: []*tracepb.ScopeSpans{scope}}}}
}

func TestTheCollectorsDefaultBatchIsTaken(t *testing.T) {
	e := newEndpoint(t)
	export := batch(8192, 30, 20)
	answer := e.relay(export)
	assert.Equal(t, http.StatusOK, answer.Code)
	assert.Empty(t, answer.Body.Bytes(), "no partial success")
	assert.Len(t, e.passing.spans, 8192)
	_, err := e.client.Export(t.Context(), export, grpc.UseCompressor(grpcgzip.Name))
	require.NoError(t, err)
}

func TestAnExportMayHave64MiB(t *testing.T) {
	e := newEndpoint(t)
	large := batch(64, 1, 1<<20-100)
	assert.Equal(t, http.StatusOK, e.relay(large).Code)
	assert.Len(t, e.passing.spans, 64)
	_, err := e.client.Export(t.Context(), large)
	require.NoError(t, err)

	tooLarge := batch(65, 1, 1<<20)
	for _, options := range [][]grpc.CallOption{nil, {grpc.UseCompressor(grpcgzip.Name)}} {
		_, err = e.client.Export(t.Context(), tooLarge, options...)
		assert.Equal(t, codes.ResourceExhausted, status.Code(err), err)
		assert.Empty(t, status.Convert(err).Details(), "it must not be sent again")
	}
}

func TestAnExportIsMeasuredUnpacked(t *testing.T) {
	e := newEndpoint(t)
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = writer.Write(make([]byte, maxExport+1))
	require.NoError(t, writer.Close())
	assert.Equal(t, http.StatusRequestEntityTooLarge, e.post("/v1/traces", protobufType, "gzip", packed.Bytes()).Code)
	assert.Zero(t, e.reading.Load(), "its room is given back")
	assert.Equal(t, http.StatusRequestEntityTooLarge, e.relay(batch(1, maxPieceParts, 0)).Code)
}

func TestAFullReceiverAsksForAnotherTry(t *testing.T) {
	e := newEndpoint(t)
	e.patience = 0
	export := batch(10, 1, 1000)
	e.passing.bytes = maxPassing - 5000
	answer := e.relay(export)
	assert.Equal(t, http.StatusServiceUnavailable, answer.Code)
	assert.Equal(t, "2", answer.Header().Get("Retry-After"))
	assert.Len(t, e.passing.spans, 4)

	e.passing.bytes = 0
	assert.Equal(t, http.StatusOK, e.relay(export).Code)
	assert.Len(t, e.passing.spans, 10, "the second try adds only what was lacking")

	e.reading.Store(maxReading)
	assert.Equal(t, http.StatusServiceUnavailable, e.relay(export).Code)
	_, err := e.client.Export(t.Context(), export)
	require.Equal(t, codes.Unavailable, status.Code(err), err)
	details := status.Convert(err).Details()
	require.Len(t, details, 1)
	assert.Equal(t, retryAfter, details[0].(*errdetails.RetryInfo).GetRetryDelay().AsDuration())
}

func TestASpanKeepsItsResourceAndScopeInBothFormats(t *testing.T) {
	want := &tracepb.ResourceSpans{
		Resource: &resourcepb.Resource{Attributes: []*commonpb.KeyValue{textAttribute("service.name", "orders")}}, SchemaUrl: "r",
		ScopeSpans: []*tracepb.ScopeSpans{{
			Scope: &commonpb.InstrumentationScope{Name: "http"}, SchemaUrl: "s", Spans: []*tracepb.Span{{SpanId: []byte{1, 2, 3, 4, 5, 6, 7, 8}, Name: "GET"}},
		}},
	}
	inProtobuf, err := proto.Marshal(&collectorpb.ExportTraceServiceRequest{ResourceSpans: []*tracepb.ResourceSpans{want}})
	require.NoError(t, err)
	inJSON := `{"resourceSpans": [ {"scopeSpans": [{"spans": [{"spanId": "0102030405060708", "name": "GET"}], "scope": {"name": "http"}, "schemaUrl": "s"}],
		"resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "orders"}}]}, "schemaUrl": "r", "new": 1}]}`
	for mediaType, body := range map[string][]byte{protobufType: inProtobuf, "application/json": []byte(inJSON)} {
		e := newEndpoint(t)
		require.Equal(t, http.StatusOK, e.post(RelayPath, mediaType, "", body).Code, mediaType)
		require.Len(t, e.passing.spans, 1, mediaType)
		assert.True(t, proto.Equal(want, e.passing.spans[0]), e.passing.spans[0])
	}
}
