package tracing

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

func TestARefusedExportIsToldWhyInItsOwnFormat(t *testing.T) {
	mux := http.NewServeMux()
	newRig(t, inSQLite(t)).receiver(nil).Mount(mux)
	post := func(path, mediaType, encoding, body string) *httptest.ResponseRecorder {
		request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
		answer := httptest.NewRecorder()
		request.Header = http.Header{"Content-Type": {mediaType}, "Content-Encoding": {encoding}}
		mux.ServeHTTP(answer, request)
		return answer
	}
	crowd := strings.Repeat("\n\x00", maxParts+1)
	crowdInJSON := `{"resourceSpans":[` + strings.Repeat("{},", maxParts) + "{}]}"
	for _, c := range []struct {
		mediaType, encoding, body, want string
		code                            int
	}{
		{protobufType, "", "\xff", "not an OTLP export", http.StatusBadRequest},
		{"application/json", "", "[", "not an OTLP export", http.StatusBadRequest},
		{protobufType, "zstd", "", "plain or in gzip", http.StatusUnsupportedMediaType},
		{"text/plain", "", "", "application/json", http.StatusUnsupportedMediaType},
		{protobufType, "", strings.Repeat("x", maxExport+1), "64 MiB", http.StatusRequestEntityTooLarge},
		{protobufType, "", crowd, "400,000 parts", http.StatusRequestEntityTooLarge},
		{"application/json", "", crowdInJSON, "400,000 parts", http.StatusRequestEntityTooLarge},
	} {
		answer := post("/v1/traces", c.mediaType, c.encoding, c.body)
		reason := status.New(codes.OK, "").Proto()
		decode := proto.Unmarshal
		if c.mediaType == "application/json" {
			decode = protojson.Unmarshal
		}
		assert.Equal(t, c.code, answer.Code)
		require.NoError(t, decode(answer.Body.Bytes(), reason))
		assert.Contains(t, reason.GetMessage(), c.want)
	}
	assert.Contains(t, post(grpcPath, "application/proto", "", crowd).Body.String(), "400,000 parts")
	assert.Contains(t, post(grpcPath, "application/json; charset=utf-8", "", crowdInJSON).Body.String(), "400,000 parts")
}

func TestNoExportPassesWhatACollectorTakes(t *testing.T) {
	sizes := func(spans ...*tracepb.Span) (all []int) {
		for _, batch := range batches(spans) {
			all = append(all, len(batch))
		}
		return all
	}
	large := &tracepb.Span{Name: strings.Repeat("x", 1<<20)}
	huge := &tracepb.Span{Name: strings.Repeat("x", 5<<20)}
	assert.Equal(t, []int{2, 1, 1, 1}, sizes(large, large, large, huge, large))
	assert.Equal(t, []int{1024, 1}, sizes(make([]*tracepb.Span, 1025)...))
	assert.Empty(t, sizes())
}

func TestNoOTELVariableStopsACommand(t *testing.T) {
	collector := httptest.NewServer(http.NotFoundHandler())
	defer collector.Close()
	for name, value := range map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL, "OTEL_RESOURCE_ATTRIBUTES": "no value", "OTEL_SDK_DISABLED": "", "OTEL_TRACES_EXPORTER": "", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": "",
	} {
		t.Setenv(name, value)
	}
	stop, err := ExportMetrics(t.Context(), "a")
	require.NoError(t, err)
	stop()
	for protocol, want := range map[string]string{"GRPC": "grpc", "http/json": "http", "pigeon": "http"} {
		t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", protocol)
		assert.Equal(t, want, transport("TRACES"))
	}
}
