// Package diagnose works out why a scenario failed, and which failures have one cause. It does no I/O.
package diagnose

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// node is a span with those below it.
type node struct {
	*stepv1.Span
	service string
	// component says that it came over OTLP, and not from a handler.
	component, wait bool
	// linkedTrace is the id of its own trace, if it only links to its parent.
	linkedTrace []byte
	children    []*node
}

// tree is the trace of a scenario's last attempt. It has a root for each step that has been reached.
type tree struct {
	attempt *recordv1.Attempt
	steps   []*node
	earlier []earlierTry
}

// earlierTry has a root for each step that a continuation has replaced. The last is the one that had failed.
type earlierTry struct {
	*tree
	hold *recordv1.Hold
}

func newTree(s *recordv1.Scenario, received []*recordv1.ComponentSpan) *tree {
	t := &tree{attempt: view.Last(s.GetAttempts())}
	byID := map[string]*node{}
	var below []*node
	add := func(n *node) {
		if byID[string(n.GetId())] == nil {
			byID[string(n.GetId())] = n
			below = append(below, n)
		}
	}
	addStep := func(to *tree, step *recordv1.StepRecord) {
		root := stepNode(step)
		to.steps = append(to.steps, root)
		if root.GetId() != nil {
			byID[string(root.GetId())] = root
		}
		for _, try := range step.GetTries() {
			for _, span := range try.GetResult().GetEvidence().GetSpans() {
				add(&node{Span: span, service: root.service + "-steps"})
			}
		}
	}
	for _, hold := range view.Continuations(t.attempt) {
		try := earlierTry{&tree{attempt: t.attempt}, hold}
		t.earlier = append(t.earlier, try)
		for _, step := range reached(view.EarlierSteps(hold)) {
			addStep(try.tree, step)
		}
	}
	for _, step := range t.attempt.GetSteps() {
		if step.GetReached() == nil {
			break
		}
		addStep(t, step)
	}
	for _, span := range received {
		if int(span.GetAttempt()) == len(s.GetAttempts())-1 {
			add(componentNode(span))
		}
	}
	slices.SortStableFunc(below, func(a, b *node) int { return cmp.Compare(a.GetStartUnixNano(), b.GetStartUnixNano()) })
	// Spans whose parents form a circle hang from no step, and so are never reached.
	for _, n := range below {
		if parent := cmp.Or(byID[string(n.GetParentId())], t.stepAt(n.GetStartUnixNano())); parent != nil {
			parent.children = append(parent.children, n)
		}
	}
	return t
}

func reached(steps []*recordv1.StepRecord) []*recordv1.StepRecord {
	return slices.DeleteFunc(steps, func(step *recordv1.StepRecord) bool { return step.GetReached() == nil })
}

func componentNode(span *recordv1.ComponentSpan) *node {
	n := &node{Span: span.GetSpan(), service: span.GetService(), component: true}
	if span.GetLinked() {
		n.linkedTrace = span.GetTraceId()
	}
	return n
}

func stepNode(step *recordv1.StepRecord) *node {
	start := uint64(step.GetReached().AsTime().UnixNano())
	if view.LastTry(step) != nil {
		start = uint64(view.Began(step).AsTime().UnixNano())
	}
	end := uint64(cmp.Or(step.GetEnded(), step.GetDue(), step.GetReached()).AsTime().UnixNano())
	n := &node{service: plan.Owner(step.GetStep()).GetTeam(), Span: &stepv1.Span{
		Id: view.Last(step.GetTries()).GetSent().GetSpanId(), Name: view.StepTitle(step.GetStep()), StartUnixNano: start, EndUnixNano: end,
		Failed: step.GetEnded() != nil && !view.Acceptable(step.GetStatus()),
	}}
	if due := view.WaitEnd(step); due != nil {
		wait := &stepv1.Span{Name: "wait", StartUnixNano: uint64(step.GetReached().AsTime().UnixNano()), EndUnixNano: min(end, uint64(due.AsTime().UnixNano()))}
		n.children = []*node{{wait: true, Span: wait}}
	}
	return n
}

// stepAt stands in for a parent that has not been reported.
func (t *tree) stepAt(moment uint64) (found *node) {
	for _, try := range t.earlier {
		step := try.stepAt(moment)
		if step != nil && step.GetId() != nil && step.GetStartUnixNano() <= moment && moment < uint64(try.hold.GetEnded().AsTime().UnixNano()) {
			return step
		}
	}
	for _, step := range t.steps {
		if found == nil || step.GetStartUnixNano() <= moment && step.GetId() != nil {
			found = step
		}
	}
	return found
}

// maxDepth bounds the work on a chain of spans.
const maxDepth = 200

func (n *node) walk(depth int, visit func(n *node, depth int)) {
	visit(n, depth)
	if depth < maxDepth {
		for _, child := range n.children {
			child.walk(depth+1, visit)
		}
	}
}

// OTLP's numbers for the spans that call out.
var outgoing = []uint32{3, 4}

// culprit returns the deepest failing span that bears on a step, or nil. It is sure if
// each span from the step down to it has failed, so that the failure came up from there.
func (t *tree) culprit(step int) (found *node, sure bool) {
	if step < 0 || step >= len(t.steps) {
		return nil, false
	}
	found = t.steps[step]
	for range maxDepth {
		last := found.lastChild()
		if last == nil {
			break
		}
		found = last
	}
	if found.component {
		return found, true
	}
	// A component may have swallowed its error, or failed in the background of an earlier step.
	for _, root := range slices.Backward(t.steps[:step+1]) {
		var swallowed *node
		deepest := 0
		root.walk(0, func(n *node, depth int) {
			if n.component && n.GetFailed() && !slices.Contains(outgoing, n.GetKind()) && depth >= deepest {
				swallowed = n
				deepest = depth
			}
		})
		if swallowed != nil {
			return swallowed, false
		}
	}
	return found, true
}

// lastChild returns the failure that ended last, unless a later try of the same thing made up for it.
// No failure comes up through a link, as the sender of a message does not wait for its consumer.
func (n *node) lastChild() (last *node) {
	for _, child := range n.children {
		if child.linkedTrace != nil {
			continue
		}
		if child.GetFailed() && (last == nil || child.GetEndUnixNano() >= last.GetEndUnixNano()) {
			last = child
		} else if last != nil && !child.GetFailed() && child.GetName() == last.GetName() && child.GetStartUnixNano() >= last.GetEndUnixNano() {
			last = nil
		}
	}
	return last
}

// LinkedTrace is the attribute of a row that only links to the one above it. It holds the id of that span's own trace.
const LinkedTrace = "stepmesh.linked_trace"

// waterfall lists the spans depth first.
func (t *tree) waterfall(culprit *node) (rows []*apiv1.TraceSpan) {
	start := t.attempt.GetStarted().AsTime().UnixNano()
	for i, root := range t.steps {
		root.walk(0, func(n *node, depth int) {
			row := &apiv1.TraceSpan{
				Depth: uint32(depth), Step: uint32(i), Service: n.service, Name: n.GetName(), Wait: n.wait, Failed: n.GetFailed(), Error: n.GetError(), Culprit: n == culprit,
				Offset:     durationpb.New(time.Duration(int64(n.GetStartUnixNano()) - start)),
				Duration:   durationpb.New(max(0, time.Duration(n.GetEndUnixNano()-n.GetStartUnixNano()))),
				Attributes: map[string]string{},
			}
			maps.Copy(row.GetAttributes(), n.GetTextAttributes())
			for key, value := range n.GetIntegerAttributes() {
				row.Attributes[key] = fmt.Sprint(value)
			}
			if n.linkedTrace != nil {
				row.Attributes[LinkedTrace] = hex.EncodeToString(n.linkedTrace)
			}
			rows = append(rows, row)
		})
	}
	return rows
}

// Waterfall lists the spans of a scenario's last attempt, depth first.
func Waterfall(s *recordv1.Scenario, received []*recordv1.ComponentSpan) []*apiv1.TraceSpan {
	t := newTree(s, received)
	culprit, _ := t.culprit(failedStep(t.attempt))
	return t.waterfall(culprit)
}

// earlierTraces lists the spans of each try that failed and was continued.
func (t *tree) earlierTraces() (traces []*apiv1.EarlierTrace) {
	for _, try := range t.earlier {
		culprit, _ := try.culprit(len(try.steps) - 1)
		traces = append(traces, &apiv1.EarlierTrace{Hold: try.hold.GetNumber(), Spans: try.waterfall(culprit)})
	}
	return traces
}

// failedStep returns the position of the step that failed an attempt, or -1.
func failedStep(attempt *recordv1.Attempt) int {
	if step := view.Decisive(attempt); step != nil && !view.Acceptable(step.GetStatus()) {
		return slices.Index(attempt.GetSteps(), step)
	}
	return -1
}
