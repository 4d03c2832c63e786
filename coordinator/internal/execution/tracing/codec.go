package tracing

import (
	"encoding/base64"
	"encoding/hex"
	"errors"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/internal/wire"
)

const (
	maxExport = 4 << 20
	// maxParts bounds the spans, attributes, values and events of an export. An empty one takes two bytes there, and up to 300 in memory.
	maxParts     = 400_000
	protobufType = "application/x-protobuf"
)

var errTooLarge = errors.New("an export may have 4 MiB, in 400,000 parts; send smaller batches")

// OTLP's two formats.
var (
	protobufCodec = wire.Protobuf(maxParts, errTooLarge)
	jsonCodec     = wire.JSON(maxParts, errTooLarge, decodeJSON)
	codecs        = map[string]wire.Codec{protobufType: protobufCodec, "application/json": jsonCodec}
)

// decodeJSON reads OTLP's JSON, which has its ids in hexadecimal where protobuf's has base64.
func decodeJSON(body []byte, into proto.Message) error {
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
