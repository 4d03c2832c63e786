package execution

import (
	"regexp"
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
	// maxResultBytes is the last resort.
	maxResultBytes = 48 << 20
)

// repair makes texts valid UTF-8, as protobuf demands.
func repair(texts ...*string) {
	for _, s := range texts {
		*s = strings.ToValidUTF8(*s, "\uFFFD")
	}
}

// lastLines finds whole lines from one that has words. One without may be the rest of an encoded secret.
var lastLines = regexp.MustCompile(`\n.*\S \S(?s:.*)`)

// shorten marks a cut, so that the coordinator hides the start of a secret in front of it.
// It keeps the last lines, where a traceback has its exception.
func shorten(s *string, limit int) {
	repair(s)
	if len(*s) <= limit {
		return
	}
	end := lastLines.FindString((*s)[len(*s)-limit/4:])
	*s = strings.ToValidUTF8((*s)[:limit-len(end)], "") + "… (cut)" + end
}

// cut makes the texts of a result fit to be sent.
func cut(r *stepv1.Result) {
	shorten(&r.Message, maxMessageBytes)
	shorten(&r.Stack, maxMessageBytes)
	evidence := r.GetEvidence()
	for i := range evidence.GetNotes() {
		repair(&evidence.Notes[i])
	}
	for _, a := range evidence.GetAttachments() {
		repair(&a.MediaType, &a.FileName)
		if body, ok := a.GetBody().(*stepv1.Attachment_Text); ok {
			repair(&body.Text)
		}
	}
	for _, call := range evidence.GetCalls() {
		cutCall(call)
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

func cutCall(call *stepv1.Call) {
	repair(&call.Method)
	shorten(&call.Url, maxFieldBytes)
	shorten(&call.Error, maxFieldBytes)
	for _, p := range []*stepv1.Payload{call.GetRequest(), call.GetResponse()} {
		for _, h := range p.GetHeaders() {
			repair(&h.Name)
			shorten(&h.Value, maxFieldBytes)
		}
	}
}
