package tracing

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/wire"
)

const (
	maxExport = 4 << 20
	// maxParts bounds the spans, attributes, values and events of an export. An empty one takes two bytes there, and up to 300 in memory.
	maxParts     = 400_000
	protobufType = "application/x-protobuf"
)

var errTooLarge = errors.New("an export may have 4 MiB, in 400,000 parts; send smaller batches")

// codec is one of OTLP's two formats.
type codec struct {
	name   string
	decode func([]byte, proto.Message) error
	encode func(proto.Message) ([]byte, error)
}

var (
	protobufCodec = codec{"proto", decodeProtobuf, proto.Marshal}
	jsonCodec     = codec{"json", decodeJSON, protojson.Marshal}
	codecs        = map[string]codec{protobufType: protobufCodec, "application/json": jsonCodec}
)

func (c codec) as(name string) codec { return codec{name, c.decode, c.encode} }

func (c codec) Name() string { return c.name }

func (c codec) Marshal(message any) ([]byte, error) { return c.encode(message.(proto.Message)) }

func (c codec) Unmarshal(body []byte, into any) error { return c.decode(body, into.(proto.Message)) }

func decodeProtobuf(body []byte, into proto.Message) error {
	if wire.Crowded(body, into, maxParts) {
		return errTooLarge
	}
	return proto.Unmarshal(body, into)
}

// decodeJSON reads OTLP's JSON, which has its ids in hexadecimal where protobuf's has base64.
func decodeJSON(body []byte, into proto.Message) error {
	if bytes.Count(body, []byte("{")) > maxParts {
		return errTooLarge
	}
	err := protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(body, into)
	for _, resource := range into.(*collectorpb.ExportTraceServiceRequest).GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				ids := []*[]byte{&span.TraceId, &span.SpanId, &span.ParentSpanId}
				for _, link := range span.GetLinks() {
					ids = append(ids, &link.TraceId, &link.SpanId)
				}
				for _, id := range ids {
					*id, _ = hex.DecodeString(base64.StdEncoding.EncodeToString(*id))
				}
			}
		}
	}
	return err
}
