package tracing

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
)

// spanError is the refusal of an export whose faulty spans have all been put down to the attempts that may lack them.
type spanError struct{ error }

func (e spanError) Unwrap() error { return e.error }

// blame notes who may lack a span that is refused. That is the attempts whose traces it names, and any attempt
// with spans of other traces, as it may lie below one of those or link to one. It fails with why if it cannot tell.
func (in *intake) blame(ctx context.Context, ids *tracepb.Span, why error) error {
	named := [][]byte{ids.GetTraceId()}
	for _, link := range ids.GetLinks() {
		named = append(named, link.GetTraceId())
	}
	if ids.GetDroppedLinksCount() > 0 || slices.ContainsFunc(named, func(trace []byte) bool { return len(trace) != traceIDLength }) {
		return why
	}
	reason := "a span was refused: " + why.Error()
	for _, trace := range named {
		owner, err := in.recognise(ctx, trace, make([]byte, idLength))
		if err != nil {
			return err
		}
		if owner != nobody && !slices.Contains(in.lacking[reason], owner) {
			in.lacking[reason] = append(in.lacking[reason], owner)
		}
	}
	in.refusals.note(traces.Refusal{Key: traces.LinkedKey, Reason: reason, Time: in.store.Now()})
	return nil
}

// The numbers of the fields of a span. A link has its trace's id in the same one.
const (
	traceIDField      = 1
	linksField        = 13
	droppedLinksField = 14
)

// protobufIDs keeps of a span, or of one of its links, only what names traces.
func protobufIDs(message []byte, isSpan bool) (kept []byte, err error) {
	for len(message) > 0 {
		number, form, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, errMalformed
		}
		field := message[:size]
		message = message[size:]
		if number == traceIDField || isSpan && number == droppedLinksField {
			kept = append(kept, field...)
		}
		if !isSpan || number != linksField || form != protowire.BytesType {
			continue
		}
		_, _, tag := protowire.ConsumeTag(field)
		link, _ := protowire.ConsumeBytes(field[tag:])
		link, err = protobufIDs(link, false)
		if err != nil {
			return nil, err
		}
		kept = protowire.AppendBytes(append(kept, field[:tag]...), link)
	}
	return kept, nil
}

// jsonTrace has both spellings of the id of a span's trace, or of a link's.
type jsonTrace struct {
	ID      json.RawMessage `json:"traceId,omitempty"`
	ProtoID json.RawMessage `json:"trace_id,omitempty"`
}

// jsonIDs is protobufIDs for JSON.
func jsonIDs(span []byte) ([]byte, error) {
	if bytes.Count(span, []byte("{")) > maxParts {
		return nil, errTooLarge
	}
	var kept struct {
		jsonTrace
		Links        []jsonTrace     `json:"links,omitempty"`
		Dropped      json.RawMessage `json:"droppedLinksCount,omitempty"`
		ProtoDropped json.RawMessage `json:"dropped_links_count,omitempty"`
	}
	if err := json.Unmarshal(span, &kept); err != nil {
		return nil, err
	}
	return json.Marshal(kept)
}
