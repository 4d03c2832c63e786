//go:build unix

package tracing

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// inLatin1 encodes spans as an SDK does that does not check its text.
func (r rig) inLatin1(spans ...*tracepb.Span) []byte {
	return bytes.ReplaceAll(r.encode("orders", spans...), []byte("cafe?"), []byte("caf\xe9?"))
}

func faultySpans(r rig) {
	there := r.peer().receiver(nil)
	inJSON := `{"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "%x", "startTimeUnixNano": "noon"},
		{"trace_id": "%x", "name": 7, "links": [{"traceId": "%x"}]}]}]}]}`
	for name, send := range map[string]func(own, linking *tracepb.Span){
		"not UTF-8": func(own, linking *tracepb.Span) {
			assert.Equal(r, http.StatusBadRequest, r.post(there, protobufType, r.inLatin1(child(own, "cafe?"), root("cafe?", linking))))
		},
		"too large": func(own, linking *tracepb.Span) {
			long := strings.Repeat("x", maxPiece)
			assert.Equal(r, http.StatusRequestEntityTooLarge, r.post(there, protobufType, r.encode("orders", child(own, long), root(long, linking))))
		},
		"JSON": func(own, linking *tracepb.Span) {
			assert.Equal(r, http.StatusBadRequest, r.post(there, "application/json", fmt.Appendf(nil, inJSON, own.TraceId, randomID(traceIDLength), linking.TraceId)))
		},
	} {
		own, linked := r.begin()
		linkedLater, apart := r.begin()
		send(own.step, linked.step)
		r.tend(there)
		assert.Empty(r, linkedLater.look().Lost, name)
		r.send(there, "mailer", root("it may be the parent of the span that was refused", linkedLater.step), child(apart.step, "call"))
		for _, s := range []*scenario{own, linked, linkedLater} {
			lost := s.look().Lost
			require.Len(r, lost, 1, name)
			assert.Contains(r, lost[0], "a span was refused", name)
		}
		assert.Empty(r, apart.look().Lost, name)
	}
}

func spansAfterAFaultyOne(r rig) {
	here := r.receiver(nil)
	a, _ := r.begin()
	r.post(here, protobufType, r.inLatin1(root("cafe?"), child(a.step, "call")))
	r.tend(here)
	assert.Equal(r, []string{"step > call"}, a.sees())
	assert.Empty(r, a.look().Lost)
}

func faultySpansOfAnybody(r rig) {
	here := r.receiver(nil)
	manyLinks := root("cafe?")
	manyLinks.DroppedLinksCount = 1
	whole := r.inLatin1(root("cafe?"), root("last"))
	for name, export := range map[string][]byte{
		"dropped links":    r.inLatin1(manyLinks),
		"no trace":         r.inLatin1(&tracepb.Span{Name: "cafe?"}),
		"a link cut short": r.inLatin1(root("cafe?", &tracepb.Span{TraceId: []byte("short")})),
		"cut off":          whole[:len(whole)-1],
		"a faulty sender":  append(whole, bytes.ReplaceAll(r.encode("cafe?", root("first")), []byte("cafe?"), []byte("caf\xe9?"))...),
	} {
		a, _ := r.begin()
		r.post(here, protobufType, export)
		r.tend(here)
		assert.Equal(r, []string{"an export was refused: " + errMalformed.Error()}, a.look().Lost, name)
	}
}
