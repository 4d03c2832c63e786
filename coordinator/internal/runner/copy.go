package runner

import (
	"cmp"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/services"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Copy is one copy of a run's environment. Most runs have one.
type Copy struct {
	Mesh *dispatch.Mesh
	// Provider is nil if all that the copy can have is running.
	Provider Provider
	// Parameters, unless it is nil, returns those that go over the run's.
	Parameters func() map[string]string
	// Lines, unless it is nil, returns what the copy's services have logged since a step of a trace was sent.
	Lines func(since time.Time, trace string) []services.Line
}

// run returns a run as the copy's steps see it.
func (c Copy) run(r *recordv1.Run) *recordv1.Run {
	if c.Parameters == nil || len(c.Parameters()) == 0 {
		return r
	}
	own := proto.CloneOf(r)
	own.Parameters = map[string]*stepv1.Parameter{}
	for name, value := range c.Parameters() {
		own.Parameters[name] = &stepv1.Parameter{Value: value}
	}
	for name, p := range r.GetParameters() {
		if own.Parameters[name] == nil || p.GetSecret() {
			own.Parameters[name] = p
		}
	}
	return own
}

// maxLines bounds those of the services that one result gets: the last ones.
const maxLines = 100

// addLines must come before the engine takes the result, so that it hides secrets in them too.
func (c Copy) addLines(result *stepv1.Result, since time.Time, traceparent string) {
	if outcome := result.GetOutcome(); c.Lines == nil || outcome != stepv1.Outcome_OUTCOME_FAILED && outcome != stepv1.Outcome_OUTCOME_TIMED_OUT {
		return
	}
	lines := c.Lines(since, strings.Split(traceparent, "-")[1])
	for _, line := range lines[max(0, len(lines)-maxLines):] {
		result.Evidence = cmp.Or(result.GetEvidence(), &stepv1.Evidence{})
		result.Evidence.Attachments = append(result.Evidence.Attachments, &stepv1.Attachment{
			MediaType: registry.LogMediaType, Time: timestamppb.New(line.Time), Body: &stepv1.Attachment_Text{Text: "[" + line.Service + "] " + line.Text},
		})
	}
}
