package messaging

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
)

// request is a participant's call to the system. Its reply and error are set when done closes.
type request struct {
	*message
	values fields
	done   chan struct{}
	reply  packet
	err    error
	// overdue says that a step has waited for the reply in vain.
	overdue bool
}

func (s *Service) exchange(t *stepsdk.T, participant, sentence string) error {
	m, err := s.choose(t, participant, sentence)
	if err != nil {
		return err
	}
	return s.converse(t, func(c *conversation) error {
		if !m.sends && m.Step == "" {
			return c.receive(m)
		}
		c.forget()
		values, err := c.valuesFor(m)
		switch {
		case err != nil:
			return err
		case m.Step != "":
			return c.handOn(m, values)
		case m.request != nil:
			return c.answer(m, values)
		}
		return c.send(m, values)
	})
}

// valuesFor uses up the data that was set for a message, and adds what is carried.
func (c *conversation) valuesFor(m *message) (fields, error) {
	data := fields{}
	if m.sends {
		data = c.data
		c.data = nil
	}
	for _, name := range sortedKeys(data) {
		if !m.has(name) || m.Step != "" && m.Fields[name] != "" && !slices.Contains(placeholders(m.Step), name) {
			return nil, fmt.Errorf("%v has no field %q, which a step before this one has set", m, name)
		}
	}
	if err := c.awaitCarried(m, data); err != nil {
		return nil, err
	}
	if name := c.file.Correlation; m.has(name) && c.correlation() == "" && (m.Step == "" || m.Fields[name] == "") {
		if err := c.carry(fields{name: {c.newCorrelation()}}); err != nil {
			return nil, err
		}
	}
	values := maps.Clone(c.carried)
	maps.Copy(values, data)
	values[inboxField] = []*value{{Text: c.address}}
	return m.spelt(values), c.carry(data)
}

// awaitCarried waits for a reply that is still out, if it brings a value that a request needs.
func (c *conversation) awaitCarried(m *message, data fields) error {
	needed := slices.DeleteFunc(c.file.carriedNames(), func(name string) bool {
		return m.request != nil || !m.has(name) || c.carried[name] != nil || data[name] != nil
	})
	for _, r := range slices.Clone(c.requests) {
		if slices.ContainsFunc(r.answers, func(answer *message) bool { return slices.ContainsFunc(needed, answer.has) }) {
			if err := c.await(c.t.Context(), r); err != nil {
				return err
			}
		}
	}
	return nil
}

// newCorrelation has 15 digits, which fit a field for numbers too.
func (c *conversation) newCorrelation() *value {
	const smallest = 100_000_000_000_000
	sum := sha256.Sum256([]byte(c.t.Scenario().ID))
	return &value{Text: strconv.FormatUint(smallest+binary.BigEndian.Uint64(sum[:])%(9*smallest), 10)}
}

func (c *conversation) handOn(m *message, values fields) error {
	sentence, err := fill(m.Step, values, inSentence)
	if err != nil {
		return fmt.Errorf("%v: %w", m, err)
	}
	c.t.Delegate(sentence)
	if !m.sends {
		c.latest = nil
	}
	if m.Session != "" {
		c.Handed = m.keys
	}
	return nil
}

func (c *conversation) answer(m *message, values fields) error {
	i := slices.IndexFunc(c.calls, func(open *call) bool { return open.message == m.request })
	if i < 0 {
		return fmt.Errorf("it answers %q, and %s has received none that is still open", m.Answers, m.participant)
	}
	p, err := m.write(values)
	if err != nil {
		return err
	}
	open := c.calls[i]
	c.calls = slices.Delete(c.calls, i, i+1)
	c.t.AttachText(m.name, cmp.Or(p.header.Get("Content-Type"), "text/plain"), string(p.body))
	p.header = sender.Spell(p.header, m.headerNames())
	return open.respond(p)
}

func (m *message) newRequest(values fields) (sender.Request, error) {
	p, err := m.write(values)
	if err != nil {
		return sender.Request{}, err
	}
	// It was expanded once at start-up.
	address, _ := m.URL.expanded()
	target, err := fill(m.target, values, inURL)
	if err != nil {
		return sender.Request{}, err
	}
	if target != "" {
		address = strings.TrimSuffix(address, "/") + target
	}
	parsed, err := url.Parse(address)
	return sender.Request{Method: m.method, URL: parsed, Header: p.header, Spellings: m.headerNames(), Body: p.body}, err
}

// send makes a request, which may outlast the step.
func (c *conversation) send(m *message, values fields) error {
	outgoing, err := m.newRequest(values)
	if err != nil {
		return fmt.Errorf("%v: %w", m, err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.t.Context()))
	context.AfterFunc(c.ctx, cancel)
	r := &request{message: m, values: values, done: make(chan struct{})}
	c.requests = append(c.requests, r)
	began := time.Now()
	go r.do(ctx, c.t, outgoing)
	return c.settle(r, began)
}

func (r *request) do(ctx context.Context, t *stepsdk.T, outgoing sender.Request) {
	defer close(r.done)
	reply, err := r.sender.Send(ctx, t, outgoing)
	r.reply = packet{status: reply.Status, header: reply.Header, body: reply.Body}
	r.err = err
}

// unanswered is for a request that is done. It says whether the system may have got it, and has sent no status.
func (r *request) unanswered() bool {
	return r.reply.status == 0 && !errors.Is(r.err, sender.ErrNotSent)
}

// doubt keeps a retry or a rerun from sending a request again that may have changed something.
func (c *conversation) doubt(r *request) {
	if !r.onlyReads() {
		reason := fmt.Sprintf("no reply to %q has come, and the system may have acted on it", r.name)
		(*execution.Execution)(c.t).Conclude(stepv1.Outcome_OUTCOME_UNKNOWN, reason)
	}
}

// connect gives each message the sender of its channel.
func (s *Service) connect() error {
	for _, name := range sortedKeys(s.file.Channels) {
		opened, err := s.file.Channels[name].open(filepath.Dir(s.file.path))
		if err != nil {
			return s.file.blame(err, "channels", name)
		}
		for _, m := range s.messages {
			if m.channelName == name {
				m.sender = opened
			}
		}
	}
	return nil
}

func (c channel) open(folder string) (*sender.Sender, error) {
	ca, caErr := c.CA.expanded()
	certificate, certificateErr := c.Certificate.expanded()
	key, keyErr := c.Key.expanded()
	if err := errors.Join(caErr, certificateErr, keyErr); err != nil {
		return nil, err
	}
	return sender.New(sender.TLS{Folder: folder, CA: ca, Certificate: certificate, Key: key})
}
