package messaging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// collect moves the replies that have come into the session.
func (c *conversation) collect() (err error) {
	c.requests = slices.DeleteFunc(c.requests, func(r *request) bool {
		select {
		case <-r.done:
		default:
			return false
		}
		if r.unanswered() {
			c.doubt(r)
		}
		reply, replyErr := r.recognise()
		err = errors.Join(err, replyErr)
		c.faults = errors.Join(c.faults, replyErr)
		if reply != nil {
			c.collected = append(c.collected, collected{c.turn, reply.values})
			err = errors.Join(err, c.carry(reply.values))
			c.replies = append(c.replies, reply)
		}
		return true
	})
	return err
}

// recognise returns the answer that a reply is. A success that the mapping has no message for gets one with no name.
func (r *request) recognise() (*arrival, error) {
	if r.err != nil {
		return nil, fmt.Errorf("sending %q: %w", r.name, r.err)
	}
	success := r.reply.status/100 == 2
	reasons := ""
	for _, m := range r.answers {
		if m.Status == r.reply.status || m.Status == 0 && (success || m.Fault != "") {
			a, err := m.arrival(r.reply)
			if err == nil {
				a.asked = r.values
				return a, nil
			}
			if m.Fault == "" || !success {
				reasons += fmt.Sprintf("It is not %q: %v\n", m.name, err)
			}
		}
	}
	if soap, ok := r.format.(*soapFormat); ok && success && soap.operation.Output != nil && reasons == "" {
		if _, err := newSOAP(soap.operation, soap.operation.Output, "", nil).read(r.reply); err != nil {
			reasons = fmt.Sprintf("It is not the operation's output: %v\n", err)
		}
	}
	if success && reasons == "" {
		unnamed := &message{participant: r.participant, request: r.message}
		return &arrival{message: unnamed, asked: r.values, text: fmt.Sprintf("Its status is %d:\n%s", r.reply.status, shown(r.reply))}, nil
	}
	return nil, fmt.Errorf("the reply to %v is none that the mapping knows.\n%sIts status is %d:\n%s", r.message, reasons, r.reply.status, shown(r.reply))
}

// settle returns when the reply is there, or when the system waits for an answer that a later step must give first.
// Only a call that has come since the given time counts.
func (c *conversation) settle(r *request, since time.Time) error {
	for {
		calls, _, news := c.inbox.waiting(c.correlation())
		if slices.ContainsFunc(calls, func(kept *call) bool { return kept.answer != nil && !kept.arrived.Before(since) }) {
			return c.collect()
		}
		select {
		case <-r.done:
			return c.collect()
		case <-news:
		case <-c.t.Context().Done():
			c.doubt(r)
			return fmt.Errorf("no reply to %q has come, and the system may still act on it%s", r.name, c.others())
		}
	}
}

func (c *conversation) await(ctx context.Context, r *request) error {
	select {
	case <-r.done:
		return c.collect()
	case <-ctx.Done():
		// Another try of "within" may yet get the reply, so the scenario's end decides.
		r.overdue = true
		return fmt.Errorf("no reply to %q has come%s", r.name, c.others())
	}
}

// awaitAll waits for the replies that are still out, unless the system is itself waiting for the scenario.
func (c *conversation) awaitAll() error {
	for _, r := range slices.Clone(c.requests) {
		if len(c.calls) > 0 {
			return nil
		}
		if err := c.settle(r, time.Time{}); err != nil {
			return err
		}
	}
	return nil
}

func (c *conversation) receive(m *message) error {
	ctx := c.t.Context()
	// A try of "within" that waited again could take a message that comes long after its time is up.
	if c.overdue[m] {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, glance)
		defer cancel()
	}
	take := c.receiveCall
	if m.request != nil {
		take = c.receiveReply
	}
	a, err := take(ctx, m)
	c.overdue[m] = err != nil && ctx.Err() != nil
	if err != nil {
		return err
	}
	return c.adopt(a)
}

// adopt makes a message the one that checks look at.
func (c *conversation) adopt(a *arrival) error {
	c.latest = a
	c.t.AttachText(a.name, "text/plain", a.text)
	return c.carry(a.values)
}

// receiveReply takes the latest, as the scenario may have passed over the replies to earlier requests.
func (c *conversation) receiveReply(ctx context.Context, m *message) (*arrival, error) {
	for _, r := range slices.Clone(c.requests) {
		if r.message == m.request {
			if err := c.await(ctx, r); err != nil {
				return nil, err
			}
		}
	}
	for i, reply := range slices.Backward(c.replies) {
		if reply.request != m.request {
			continue
		}
		c.replies = slices.Delete(c.replies, i, i+1)
		c.noteReceipt(reply, nil)
		if reply.stale && reply.repeats() {
			return c.poll(reply, m)
		}
		return reply, reply.mustBe(m)
	}
	return nil, fmt.Errorf("expected %q, but %s has sent no %q whose reply is still to be received", m.name, m.participant, m.Answers)
}

func (a *arrival) mustBe(m *message) error {
	if a.name == "" {
		return fmt.Errorf("expected %q, but the reply is one that the mapping has no message for. %s%s", m.name, a.text, a.whyUnchanged())
	}
	if a.message != m {
		return fmt.Errorf("expected %q, but the reply is %q:\n%s%s", m.name, a.name, a.text, a.whyUnchanged())
	}
	return nil
}

func (c *conversation) receiveCall(ctx context.Context, m *message) (*arrival, error) {
	if c.correlation() == "" {
		return nil, fmt.Errorf("the scenario has no %s yet, so nothing tells which call is its own; send a message with it first, or set it", c.file.Correlation)
	}
	for {
		taken, news := c.inbox.take(m, c.correlation())
		if taken != nil {
			c.noteReceipt(nil, taken)
			if taken.answer != nil {
				c.calls = append(c.calls, taken)
			}
			return taken.arrival, nil
		}
		select {
		case <-news:
		case <-ctx.Done():
			return nil, errors.Join(c.collect(), fmt.Errorf("%v has not come for %s %s%s", m, c.file.Correlation, c.correlation(), c.others()))
		}
	}
}

// others tells what has come in the place of what a step is waiting for.
func (c *conversation) others() string {
	var out strings.Builder
	calls, refused, _ := c.inbox.waiting(c.correlation())
	for _, kept := range calls {
		fmt.Fprintf(&out, "\n%s has got %q in the channel %s", kept.participant, kept.name, kept.channelName)
	}
	for _, reply := range c.replies {
		if reply.name != "" {
			fmt.Fprintf(&out, "\n%s has got the reply %q", reply.participant, reply.name)
		}
	}
	if refused != "" {
		out.WriteString("\nThe latest call that fitted no message, perhaps of another scenario: " + refused)
	}
	return out.String()
}
