package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/internal/mask"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

const (
	// maxLines bounds those of the services that one result gets: the last ones.
	maxLines = 100
	// maxFingerprints bounds the memory for the secrets of all scenarios. Past it, a step gets only the lines of its own trace.
	maxFingerprints = 1 << 20
)

// Logs gives a step that has failed those lines of a copy's services which cannot hold a secret of another scenario.
//
// Those with its trace id are its own. It gets the others only if no other step was under way meanwhile, and the
// secrets of all earlier steps are known, since a service may log one late. A nil Logs has no lines.
type Logs struct {
	read func(since time.Time) []services.Line

	mu sync.Mutex
	// unseen says that the services have had steps whose secrets are not in earlier.
	unseen bool
	// begun counts the calls so far, and open those whose secrets are not known. A call that is lost stays open.
	begun, open int
	earlier     mask.Masker
}

// NewLogs reads lines with read. Unless the services are fresh, they may have had steps that it is not told of.
func NewLogs(read func(since time.Time) []services.Line, fresh bool) *Logs {
	return &Logs{read: read, unseen: !fresh}
}

// loggedCall is one call, as the logs know it.
type loggedCall struct {
	logs   *Logs
	since  time.Time
	number int
	// alone says that no other call was open when it began.
	alone bool
}

func (l *Logs) begin() *loggedCall {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.begun++
	l.open++
	return &loggedCall{logs: l, since: time.Now(), number: l.begun, alone: l.open == 1}
}

// end says that the call's handler is not running, and gives the fingerprints of all its scenario's secrets.
func (c *loggedCall) end(fingerprints func() mask.Prints) {
	if c == nil {
		return
	}
	l := c.logs
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open--
	if l.unseen {
		return
	}
	l.earlier.AddPrints(fingerprints())
	if l.earlier.Size() > maxFingerprints {
		l.unseen = true
		l.earlier = mask.Masker{}
	}
}

// lines returns those that the call may be given, and the number of the others.
func (c *loggedCall) lines(trace string) (lines []services.Line, withheld int) {
	l := c.logs
	// They are read first, so that any call which they could tell of has begun.
	lines = l.read(c.since)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unseen || !c.alone || l.begun != c.number {
		all := len(lines)
		lines = slices.DeleteFunc(lines, func(line services.Line) bool { return !strings.Contains(line.Text, trace) })
		withheld = all - len(lines)
	}
	lines = lines[max(0, len(lines)-maxLines):]
	for i := range lines {
		lines[i].Text = l.earlier.Known(lines[i].Text)
	}
	return lines, withheld
}

// addLines must come before the engine takes the result, so that it hides the scenario's own secrets in them.
func (c *loggedCall) addLines(result *stepv1.Result, traceparent string) {
	outcome := result.GetOutcome()
	failed := outcome == stepv1.Outcome_OUTCOME_FAILED || outcome == stepv1.Outcome_OUTCOME_TIMED_OUT
	if c == nil || !failed {
		return
	}
	lines, withheld := c.lines(strings.Split(traceparent, "-")[1])
	if len(lines)+withheld == 0 {
		return
	}
	result.Evidence = cmp.Or(result.GetEvidence(), &stepv1.Evidence{})
	for _, line := range lines {
		result.Evidence.Attachments = append(result.Evidence.Attachments, &stepv1.Attachment{
			MediaType: registry.LogMediaType, Time: timestamppb.New(line.Time), Body: &stepv1.Attachment_Text{Text: "[" + line.Service + "] " + line.Text},
		})
	}
	if withheld > 0 {
		result.Evidence.Notes = append(result.Evidence.Notes, fmt.Sprintf(
			"the services' log lines without this scenario's trace id (%d) were left out, as they may be another scenario's; they are in the services' log files", withheld))
	}
}
