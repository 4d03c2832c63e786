package execution

import (
	"strings"

	"google.golang.org/protobuf/proto"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// The limits on one result. Together they stay below the size of a gRPC message,
// so a result is never lost to its size.
const (
	MaxSessionBytes    = 4 << 20
	MaxKeys            = 1000
	MaxAttachmentBytes = 16 << 20
	MaxLogBytes        = 1 << 20
	MaxBodyBytes       = registry.MaxBodyBytes

	maxKeyBytes     = 200
	maxAttachments  = 10_000
	maxCalls        = 100
	maxHeaders      = 100
	maxSpans        = 500
	maxFailures     = 100
	maxMessageBytes = 64 << 10
	maxFieldBytes   = 2 << 10
	// maxResultBytes is the last resort, for a result that masking has made longer.
	maxResultBytes = 48 << 20
	// bodyMargin is read past MaxBodyBytes, so that a secret which straddles the
	// limit is still whole when it is masked.
	bodyMargin = 8 << 10
)

func shorten(s *string, limit int) {
	if len(*s) > limit {
		*s = strings.ToValidUTF8((*s)[:limit], "") + "… (cut)"
	}
}

// cut shortens the texts of a result that has been masked.
func cut(r *stepv1.Result) {
	shorten(&r.Message, maxMessageBytes)
	shorten(&r.Stack, maxMessageBytes)
	evidence := r.GetEvidence()
	for _, call := range evidence.GetCalls() {
		shorten(&call.Url, maxFieldBytes)
		shorten(&call.Error, maxFieldBytes)
		cutPayload(call.GetRequest())
		cutPayload(call.GetResponse())
	}
	for _, span := range evidence.GetSpans() {
		shorten(&span.Name, maxFieldBytes)
		shorten(&span.Error, maxFieldBytes)
		for key, value := range span.GetTextAttributes() {
			shorten(&value, maxFieldBytes)
			span.TextAttributes[key] = value
		}
	}
	if proto.Size(r) > maxResultBytes {
		r.Evidence = &stepv1.Evidence{Notes: []string{"the step's logs, calls and attachments were too large to keep"}}
	}
}

func cutPayload(p *stepv1.Payload) {
	if p == nil {
		return
	}
	for _, h := range p.GetHeaders() {
		shorten(&h.Value, maxFieldBytes)
	}
	length := len(p.GetBody())
	if p.GetSize() > MaxBodyBytes+bodyMargin {
		length = max(0, length-bodyMargin)
	}
	p.Body = p.GetBody()[:min(length, MaxBodyBytes)]
}
