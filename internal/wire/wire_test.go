package wire

import (
	"bytes"
	"compress/gzip"
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

func TestUnpackingStopsAtTheLimit(t *testing.T) {
	handler := connect.NewUnaryHandlerSimple("/a/B", func(_ context.Context, m *wrapperspb.BytesValue) (*wrapperspb.BytesValue, error) { return m, nil }, Limit(10_000))
	post := func(size int) *httptest.ResponseRecorder {
		encoded, err := proto.Marshal(wrapperspb.Bytes(make([]byte, size)))
		require.NoError(t, err)
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(encoded)
		require.NoError(t, w.Close())
		request := httptest.NewRequest(http.MethodPost, "/a/B", &packed)
		answer := httptest.NewRecorder()
		request.Header = http.Header{"Content-Type": {"application/proto"}, "Content-Encoding": {"gzip"}}
		handler.ServeHTTP(answer, request)
		return answer
	}
	assert.Regexp(t, "resource_exhausted.*the rest was not unpacked", post(1<<20).Body.String())
	assert.Equal(t, http.StatusOK, post(9997).Code)
}

func TestInnerMessagesAreCounted(t *testing.T) {
	crowded := func(value any, limit int) bool {
		m, err := structpb.NewValue(value)
		require.NoError(t, err)
		encoded, err := proto.Marshal(m)
		require.NoError(t, err)
		return Crowded(encoded, m, limit)
	}
	assert.False(t, crowded([]any{1, "b"}, 3))
	assert.True(t, crowded([]any{1, "b"}, 2))
	var deep any
	for range maxDepth {
		deep = []any{deep}
	}
	assert.True(t, crowded(deep, 1000))
}
