package view

import (
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Node is a step or a hook as its reader knows it. For a composite step, the record sums up the steps in it, and has no tries.
type Node struct {
	*recordv1.StepRecord
	// Position is that of the record in its attempt. A composite step has that of its first step.
	Position int
	// Inner is nil unless it is a composite step.
	Inner []*Node
}

// Fold returns the hooks and the written steps of an attempt's records.
// The hook of a team that has joined in the middle of a composite step comes before that step.
func Fold(records []*recordv1.StepRecord) []*Node {
	var written []*Node
	uses := map[uint32]*Node{}
	// hooks counts those since the latest step.
	hooks := 0
	for position, record := range records {
		node := &Node{StepRecord: record, Position: position}
		if plan.IsHook(record.GetStep()) {
			written = append(written, node)
			hooks++
			continue
		}
		if added := attach(node, uses); added != nil {
			written = append(written, added)
		} else if hooks > 0 {
			at := len(written) - hooks - 1
			use := written[at]
			written = append(slices.Delete(written, at, at+1), use)
		}
		hooks = 0
	}
	for _, node := range written {
		node.sumUp()
	}
	return written
}

// attach puts a step below its parents. It returns the written step, unless that is known already.
func attach(node *Node, uses map[uint32]*Node) *Node {
	for _, parent := range slices.Backward(node.GetStep().GetParents()) {
		if use := uses[parent.GetNumber()]; use != nil {
			use.Inner = append(use.Inner, node)
			return nil
		}
		node = &Node{StepRecord: &recordv1.StepRecord{Step: parent.GetStep()}, Position: node.Position, Inner: []*Node{node}}
		uses[parent.GetNumber()] = node
	}
	return node
}

func (n *Node) sumUp() {
	if n.Inner == nil {
		return
	}
	for _, inner := range n.Inner {
		inner.sumUp()
	}
	n.Reached = n.Inner[0].GetReached()
	n.Ended = Last(n.Inner).GetEnded()
	if Last(n.Inner).GetStatus() != recordv1.Status_STATUS_UNSPECIFIED {
		n.Status = n.Decisive().GetStatus()
	}
}

// Planned returns the records of a plan's steps before any has begun.
func Planned(p *recordv1.Plan) []*recordv1.StepRecord {
	var records []*recordv1.StepRecord
	for _, step := range p.GetSteps() {
		records = append(records, &recordv1.StepRecord{Step: step})
	}
	return records
}

// Leaves returns the steps that teams run for it. An ordinary step is its own.
func (n *Node) Leaves() []*Node {
	if n.Inner == nil {
		return []*Node{n}
	}
	var leaves []*Node
	for _, inner := range n.Inner {
		leaves = append(leaves, inner.Leaves()...)
	}
	return leaves
}

// Decisive returns the first of its leaves with the worst status.
func (n *Node) Decisive() *Node {
	return slices.MaxFunc(n.Leaves(), func(a, b *Node) int { return int(severity(a.GetStatus()) - severity(b.GetStatus())) })
}

// Teams returns those that own its leaves.
func (n *Node) Teams() []string {
	var steps []*recordv1.Step
	for _, leaf := range n.Leaves() {
		steps = append(steps, leaf.GetStep())
	}
	return plan.Teams(steps)
}

// Open says whether a view shows the steps of a composite step at once: while it runs, and if it has stopped part of the way.
func (n *Node) Open() bool {
	switch {
	case n.Inner == nil, n.GetStatus() == passed:
		return false
	case n.GetStatus() == skipped:
		return slices.ContainsFunc(n.Leaves(), func(leaf *Node) bool { return LastTry(leaf.StepRecord) != nil })
	case n.GetStatus() == recordv1.Status_STATUS_UNSPECIFIED:
		return n.GetReached() != nil
	}
	return true
}

// Rounds counts how often "within" has begun a composite step. It is 0 for any other.
func (n *Node) Rounds() int {
	if n.Inner == nil || !wait.Repeats(n.GetStep().GetWait()) {
		return 0
	}
	return Tries(n.Leaves()[0].StepRecord)
}

// Busy is the time that it took, without its waits.
func (n *Node) Busy() time.Duration {
	if n.Inner == nil {
		return Busy(n.StepRecord)
	}
	if n.Rounds() > 0 {
		return max(0, n.GetEnded().AsTime().Sub(n.Leaves()[0].GetTries()[0].GetStarted().AsTime()))
	}
	var sum time.Duration
	for _, inner := range n.Inner {
		sum += inner.Busy()
	}
	return sum
}
