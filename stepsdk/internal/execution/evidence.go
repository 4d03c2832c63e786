package execution

import (
	"fmt"
	"slices"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/protobuf/types/known/timestamppb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// evidence gathers what an execution leaves for people to read, within the limits.
type evidence struct {
	attachments     []*stepv1.Attachment
	attachmentBytes int
	logBytes        int
	calls           []*call
	spans           []sdktrace.ReadWriteSpan
	notes           []string
}

func (v *evidence) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); len(v.notes) < maxFailures && !slices.Contains(v.notes, note) {
		v.notes = append(v.notes, note)
	}
}

func (v *evidence) collect() *stepv1.Evidence {
	collected := &stepv1.Evidence{Attachments: v.attachments, Notes: v.notes}
	for _, c := range v.calls {
		collected.Calls = append(collected.Calls, c.snapshot())
	}
	for _, span := range v.spans {
		collected.Spans = append(collected.Spans, spanRecord(span))
	}
	return collected
}

// Log adds a line to the execution's log.
func (e *Execution) Log(text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	v := &e.evidence
	if v.logBytes+len(text) > MaxLogBytes || len(v.attachments) == maxAttachments {
		v.note("part of the log was left out: a step may log %d MiB, in %d lines", MaxLogBytes>>20, maxAttachments)
		return
	}
	v.logBytes += len(text)
	v.attachments = append(v.attachments, &stepv1.Attachment{
		MediaType: registry.LogMediaType, Body: &stepv1.Attachment_Text{Text: text}, Time: timestamppb.Now(),
	})
}

// Attach keeps an attachment, or leaves a note on why it could not.
func (e *Execution) Attach(a *stepv1.Attachment) {
	e.mu.Lock()
	defer e.mu.Unlock()
	v := &e.evidence
	size := len(a.GetText()) + len(a.GetData()) + len(a.GetFileName()) + len(a.GetMediaType())
	if v.attachmentBytes+size > MaxAttachmentBytes || len(v.attachments) == maxAttachments {
		v.note("the attachment %.200q (%.100s, %d bytes) was left out: a step may attach %d MiB",
			a.GetFileName(), a.GetMediaType(), len(a.GetText())+len(a.GetData()), MaxAttachmentBytes>>20)
		return
	}
	v.attachmentBytes += size
	a.Time = timestamppb.Now()
	v.attachments = append(v.attachments, a)
}
