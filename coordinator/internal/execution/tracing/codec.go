package tracing

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/internal/wire"
)

const (
	maxExport = 64 << 20
	// maxParts bounds the resources, scopes and spans of an export.
	maxParts = 400_000
	// maxPiece and maxPieceParts bound one of those. An empty attribute or event takes two bytes there, and up to 300 in memory.
	maxPiece      = 4 << 20
	maxPieceParts = 50_000
	// maxObjects is twice what 64 MiB of real spans have in JSON.
	maxObjects   = 4 << 20
	protobufType = "application/x-protobuf"
)

var (
	errTooLarge = errors.New("an export may have 64 MiB, in 400,000 parts that are resources, scopes or spans; " +
		"each of those may have 4 MiB, with 50,000 attributes, values and events")
	errMalformed = errors.New("this is not an OTLP export of traces")
	errMediaType = errors.New("OTLP is application/x-protobuf or application/json, plain or in gzip")
)

// level is how deep in an export a message is. Each has a list of the next.
type level int

const (
	exportLevel level = iota
	resourceLevel
	scopeLevel
)

// format is one of OTLP's two. A decoded export is many times its size, so it is decoded a span at a time.
type format struct {
	wire.Codec
	// split returns a message without its list, and the items of that list. All are still encoded.
	split func(message []byte, at level) (head []byte, items [][]byte, err error)
	// ids returns of a span only what names traces, still encoded.
	ids func(span []byte) ([]byte, error)
}

var (
	protobufFormat = format{wire.Protobuf(maxPieceParts, errTooLarge), splitProtobuf, func(span []byte) ([]byte, error) { return protobufIDs(span, true) }}
	jsonFormat     = format{wire.JSON(maxPieceParts, errTooLarge, decodeJSON), splitJSON, jsonIDs}
	formats        = map[string]format{protobufType: protobufFormat, "application/json": jsonFormat}
)

// walk goes through one export.
type walk struct {
	format format
	parts  int
	// visit gets each span, with a resource and a scope of its own.
	visit func(*tracepb.ResourceSpans) error
	// skip gets the ids of each span that cannot be taken. fault is why the first of those could not.
	skip  func(ids *tracepb.Span, why error) error
	fault error
}

func (w *walk) export(encoded []byte) error {
	_, resources, err := w.split(encoded, exportLevel)
	if err != nil {
		return err
	}
	for _, resource := range resources {
		if err := w.resource(resource); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) resource(encoded []byte) error {
	head, scopes, err := w.split(encoded, resourceLevel)
	if err != nil {
		return err
	}
	resource := &tracepb.ResourceSpans{}
	if err := w.decode(head, resource); err != nil {
		return err
	}
	for _, scope := range scopes {
		if err := w.scope(scope, resource); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) scope(encoded []byte, resource *tracepb.ResourceSpans) error {
	head, spans, err := w.split(encoded, scopeLevel)
	if err != nil {
		return err
	}
	scope := &tracepb.ScopeSpans{}
	if err := w.decode(head, scope); err != nil {
		return err
	}
	for _, piece := range spans {
		if err := w.span(piece, scope, resource); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) span(encoded []byte, scope *tracepb.ScopeSpans, resource *tracepb.ResourceSpans) error {
	span := &tracepb.Span{}
	if err := w.decode(encoded, span); err != nil {
		return w.faultySpan(encoded, err)
	}
	own := &tracepb.ScopeSpans{Scope: scope.GetScope(), SchemaUrl: scope.GetSchemaUrl(), Spans: []*tracepb.Span{span}}
	return w.visit(&tracepb.ResourceSpans{Resource: resource.GetResource(), SchemaUrl: resource.GetSchemaUrl(), ScopeSpans: []*tracepb.ScopeSpans{own}})
}

// faultySpan lets the walk go on if the span still says which traces it is of.
func (w *walk) faultySpan(encoded []byte, why error) error {
	kept, err := w.format.ids(encoded)
	ids := &tracepb.Span{}
	if err != nil || w.decode(kept, ids) != nil {
		return why
	}
	w.fault = cmp.Or(w.fault, why)
	return w.skip(ids, why)
}

func (w *walk) split(message []byte, at level) (head []byte, items [][]byte, err error) {
	head, items, err = w.format.split(message, at)
	w.parts += len(items)
	if w.parts > maxParts {
		return nil, nil, errTooLarge
	}
	return head, items, err
}

func (w *walk) decode(piece []byte, into proto.Message) error {
	if len(piece) > maxPiece {
		return errTooLarge
	}
	err := w.format.Unmarshal(piece, into)
	if err != nil && !errors.Is(err, errTooLarge) {
		return errMalformed
	}
	return err
}

// listFields holds the numbers of resource_spans, scope_spans and spans.
var listFields = [...]protowire.Number{exportLevel: 1, resourceLevel: 2, scopeLevel: 2}

func splitProtobuf(message []byte, at level) (head []byte, items [][]byte, err error) {
	for len(message) > 0 {
		number, form, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, nil, errMalformed
		}
		field := message[:size]
		message = message[size:]
		if len(items) > maxParts {
			return nil, nil, errTooLarge
		}
		if number == listFields[at] && form == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(field)
			item, _ := protowire.ConsumeBytes(field[tag:])
			items = append(items, item)
			continue
		}
		if len(head)+size > maxPiece {
			return nil, nil, errTooLarge
		}
		head = append(head, field...)
	}
	return head, items, nil
}

// jsonObject is a part of the text that json.Unmarshal was given. Unlike json.RawMessage it is no copy.
type jsonObject []byte

func (o *jsonObject) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte("{")) {
		return errMalformed
	}
	*o = text
	return nil
}

// jsonHead has the fields beside the list, at any level.
type jsonHead struct {
	Resource  json.RawMessage `json:"resource,omitempty"`
	Scope     json.RawMessage `json:"scope,omitempty"`
	SchemaURL string          `json:"schemaUrl,omitempty"`
}

func splitJSON(message []byte, at level) (head []byte, items [][]byte, err error) {
	if bytes.Count(message, []byte("{")) > maxObjects {
		return nil, nil, errTooLarge
	}
	// Some protobuf libraries write the names of the proto file.
	var fields struct {
		jsonHead
		Resources      []jsonObject `json:"resourceSpans"`
		ProtoResources []jsonObject `json:"resource_spans"`
		Scopes         []jsonObject `json:"scopeSpans"`
		ProtoScopes    []jsonObject `json:"scope_spans"`
		Spans          []jsonObject `json:"spans"`
	}
	if err := json.Unmarshal(message, &fields); err != nil {
		return nil, nil, errMalformed
	}
	lists := [...][][]jsonObject{
		exportLevel: {fields.Resources, fields.ProtoResources}, resourceLevel: {fields.Scopes, fields.ProtoScopes}, scopeLevel: {fields.Spans},
	}
	for _, list := range lists[at] {
		if len(list) > maxParts {
			return nil, nil, errTooLarge
		}
		for _, item := range list {
			items = append(items, item)
		}
	}
	if len(fields.Resource)+len(fields.Scope)+len(fields.SchemaURL) > maxPiece {
		return nil, nil, errTooLarge
	}
	head, err = json.Marshal(fields.jsonHead)
	return head, items, err
}

// decodeJSON reads OTLP's JSON, which has its ids in hexadecimal where protobuf's has base64.
func decodeJSON(piece []byte, into proto.Message) error {
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(piece, into); err != nil {
		return err
	}
	span, isSpan := into.(*tracepb.Span)
	if !isSpan {
		return nil
	}
	ids := []*[]byte{&span.TraceId, &span.SpanId, &span.ParentSpanId}
	for _, link := range span.GetLinks() {
		ids = append(ids, &link.TraceId, &link.SpanId)
	}
	for _, id := range ids {
		*id, _ = hex.DecodeString(base64.StdEncoding.EncodeToString(*id))
	}
	return nil
}
