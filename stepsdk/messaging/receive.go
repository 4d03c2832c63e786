package messaging

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// collect moves the replies that have come into the session.
func (c *conversation) collect() (err error) {
	c.requests = slices.DeleteFunc(c.requests, func(r *request) bool {
		select {
		case <-r.done:
		default:
			return false
		}
		reply, replyErr := r.recognise()
		if err = errors.Join(err, replyErr); reply != nil {
			c.Replies, err = append(c.Replies, reply), errors.Join(err, c.carry(reply.Fields))
		}
		return true
	})
	return err
}

// recognise returns the answer that a reply is, or nil for a success that the mapping has no message for.
func (r *request) recognise() (*arrival, error) {
	if r.err != nil {
		return nil, fmt.Errorf("sending %q: %w", r.name, r.err)
	}
	success := r.reply.status/100 == 2
	for _, m := range r.answers {
		if m.Status == r.reply.status || m.Status == 0 && (success || m.Fault != "") {
			if a, err := m.arrival(r.reply); err == nil {
				return a, nil
			}
		}
	}
	if soap, ok := r.format.(*soapFormat); ok && success && soap.operation.Output != nil {
		_, err := newSOAP(soap.operation, soap.operation.Output, "", nil).read(r.reply.body)
		success = err == nil
	}
	if success {
		return nil, nil
	}
	return nil, fmt.Errorf("the reply to %v is none that the mapping knows. Its status is %d:\n%s", r.message, r.reply.status, shown(r.reply.body))
}

func (c *conversation) await(r *request) error {
	select {
	case <-r.done:
		return c.collect()
	case <-c.t.Context().Done():
		return fmt.Errorf("no reply to %q has come%s", r.name, c.others())
	}
}

// awaitAll waits for the replies that are still out, unless the system is itself waiting for the scenario.
func (c *conversation) awaitAll() (err error) {
	for err == nil && len(c.requests) > 0 && len(c.calls) == 0 {
		err = c.await(c.requests[0])
	}
	return err
}

func (c *conversation) receive(m *message) (err error) {
	if m.request != nil {
		c.Latest, err = c.receiveReply(m)
	} else {
		c.Latest, err = c.receiveCall(m)
	}
	if err != nil {
		return err
	}
	c.t.AttachText(m.name, "text/plain", c.Latest.Text)
	return c.carry(c.Latest.Fields)
}

// receiveReply takes the latest, as the scenario may have passed over the replies to earlier requests.
func (c *conversation) receiveReply(m *message) (*arrival, error) {
	for _, r := range slices.Clone(c.requests) {
		if r.message == m.request {
			if err := c.await(r); err != nil {
				return nil, err
			}
		}
	}
	for i, reply := range slices.Backward(c.Replies) {
		if !slices.ContainsFunc(m.request.answers, reply.is) {
			continue
		}
		if c.Replies = slices.Delete(c.Replies, i, i+1); !reply.is(m) {
			return nil, fmt.Errorf("expected %q, but the reply is %q:\n%s", m.name, reply.Message, reply.Text)
		}
		return reply, nil
	}
	return nil, fmt.Errorf("expected %q, but %s has sent no %q, or got a reply to it that the mapping has no message for", m.name, m.participant, m.Answers)
}

func (c *conversation) receiveCall(m *message) (*arrival, error) {
	if c.correlation() == "" {
		return nil, fmt.Errorf("the scenario has no %s yet, so nothing tells which call is its own; send a message with it first, or set it", c.file.Correlation)
	}
	for {
		taken, news := c.inbox.take(m, c.correlation())
		if taken != nil {
			if taken.answer != nil {
				c.calls = append(c.calls, taken)
			}
			return taken.arrival, nil
		}
		select {
		case <-news:
		case <-c.t.Context().Done():
			return nil, errors.Join(c.collect(), fmt.Errorf("%v has not come for %s %s%s%s", m, c.file.Correlation, c.correlation(), c.restarted(), c.others()))
		}
	}
}

func (c *conversation) restarted() string {
	return map[bool]string{true: ". The messaging service has restarted during this scenario, and has lost the calls that it was keeping"}[c.Process != c.process]
}

// others tells what has come in the place of what a step is waiting for.
func (c *conversation) others() string {
	var out strings.Builder
	calls, refused, _ := c.inbox.waiting(c.correlation())
	for _, kept := range calls {
		fmt.Fprintf(&out, "\n%s has got %q in the channel %s", kept.Participant, kept.Message, kept.Channel)
	}
	for _, reply := range c.Replies {
		fmt.Fprintf(&out, "\n%s has got the reply %q", reply.Participant, reply.Message)
	}
	if refused != "" {
		out.WriteString("\nThe latest call that fitted no message, perhaps of another scenario: " + refused)
	}
	return out.String()
}
