package messaging

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/stepsdk"
)

// request is a participant's call to the system. Its reply and error are set when done closes.
type request struct {
	*message
	done  chan struct{}
	reply packet
	err   error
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
			if err := c.await(r); err != nil {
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
	return open.respond(p)
}

func (m *message) newRequest(ctx context.Context, values fields) (*http.Request, error) {
	p, err := m.write(values)
	if err != nil {
		return nil, err
	}
	// It was expanded once at start-up.
	address, _ := m.URL.expanded()
	target, err := fill(m.target, values, inURL)
	if err != nil {
		return nil, err
	}
	if target != "" {
		address = strings.TrimSuffix(address, "/") + target
	}
	r, err := http.NewRequestWithContext(ctx, m.method, address, bytes.NewReader(p.body))
	if err != nil {
		return nil, err
	}
	r.Header = p.header
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	// net/http sends a request a second time by itself only on a connection that was used before.
	r.Close = true
	return r, nil
}

// send makes a request, which may outlast the step.
func (c *conversation) send(m *message, values fields) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.t.Context()))
	context.AfterFunc(c.ctx, cancel)
	outgoing, err := m.newRequest(ctx, values)
	if err != nil {
		return fmt.Errorf("%v: %w", m, err)
	}
	r := &request{message: m, done: make(chan struct{})}
	client := *c.t.HTTP()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.requests = append(c.requests, r)
	began := time.Now()
	go r.do(&client, outgoing)
	return c.settle(r, began)
}

func (r *request) do(client *http.Client, outgoing *http.Request) {
	defer close(r.done)
	response, err := client.Do(outgoing)
	r.err = err
	if err != nil {
		return
	}
	defer response.Body.Close()
	r.reply = packet{status: response.StatusCode, header: response.Header}
	r.reply.body, r.err = io.ReadAll(io.LimitReader(response.Body, maxBodyBytes+1))
	if len(r.reply.body) > maxBodyBytes {
		r.err = fmt.Errorf("the reply is larger than the limit of %d MiB", maxBodyBytes>>20)
	}
}
