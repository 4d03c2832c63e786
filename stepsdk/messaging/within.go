package messaging

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// glance is how long a step looks for a message that an earlier try has waited for in vain.
const glance = 50 * time.Millisecond

// journal lets a line follow the session, which drops the changes of a try of "within" that does not pass.
// Each step is a turn, and stores its number in the session. A step that finds an older number knows that the later turns do not count.
type journal struct {
	turn      int
	receipts  []receipt
	collected []collected
	// overdue holds the messages that a step has waited for in vain.
	overdue map[*message]bool
	// faults are those that a try of "within" may have met and outlived. They fail the scenario at its end.
	faults error
}

// receipt is what a turn has taken: a reply, a call or neither.
type receipt struct {
	turn int
	// before was the latest message until then.
	before *arrival
	reply  *arrival
	call   *call
}

// collected holds the values of a reply that came in during a turn.
type collected struct {
	turn   int
	values fields
}

// beginTurn undoes the turns that the session has dropped. What they received is there to be received again.
func (c *conversation) beginTurn() error {
	kept := c.Turn
	dropped := kept != c.turn
	c.turn++
	c.Turn = c.turn
	if !dropped {
		return nil
	}
	for len(c.receipts) > 0 && c.receipts[len(c.receipts)-1].turn > kept {
		c.giveBack(c.receipts[len(c.receipts)-1])
		c.receipts = c.receipts[:len(c.receipts)-1]
	}
	if c.latest != nil {
		c.latest.stale = true
	}
	for i, reply := range c.collected {
		if reply.turn <= kept {
			continue
		}
		c.collected[i].turn = c.turn
		if err := c.carry(reply.values); err != nil {
			return err
		}
	}
	return nil
}

func (c *conversation) giveBack(r receipt) {
	c.latest = r.before
	if r.reply != nil {
		r.reply.stale = true
		c.replies = append(c.replies, r.reply)
	}
	if r.call != nil {
		c.calls = slices.DeleteFunc(c.calls, func(open *call) bool { return open == r.call })
		c.inbox.giveBack(r.call)
	}
}

func (c *conversation) noteReceipt(reply *arrival, taken *call) {
	c.receipts = append(c.receipts, receipt{c.turn, c.latest, reply, taken})
}

// forget is for a step that is never repeated, so that no later one goes back beyond it.
func (j *journal) forget() {
	j.receipts = nil
	j.collected = nil
}

// onlyReads says whether a request may be sent again.
func (m *message) onlyReads() bool {
	if m.Repeatable != nil {
		return *m.Repeatable
	}
	return m.method == http.MethodGet || m.method == http.MethodHead
}

// repeats says whether the message is the reply to a request that may be sent again.
func (a *arrival) repeats() bool { return a.request != nil && a.request.onlyReads() }

func (a *arrival) whyUnchanged() string {
	if !a.stale || a.request == nil || a.repeats() {
		return ""
	}
	return fmt.Sprintf("\n%q is not sent again, as it may change something. If it only reads, give it repeatable: true", a.request.name)
}

// poll sends the request of an earlier reply again, with the same values.
func (c *conversation) poll(earlier *arrival, expected *message) (*arrival, error) {
	r := &request{message: earlier.request, values: earlier.asked, done: make(chan struct{})}
	outgoing, err := r.newRequest(r.values)
	if err != nil {
		return nil, err
	}
	r.do(c.t.Context(), c.t, outgoing)
	reply, err := r.recognise()
	if err != nil {
		return nil, err
	}
	c.noteReceipt(nil, nil)
	return reply, reply.mustBe(expected)
}
