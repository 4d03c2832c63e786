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
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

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
		data, c.Data = c.Data, nil
	}
	for _, name := range sortedKeys(data) {
		if !m.has(name) {
			return nil, fmt.Errorf("%v has no field %q, which a step before this one has set", m, name)
		}
	}
	if name := c.file.Correlation; m.has(name) && c.correlation() == "" && (m.Step == "" || m.Fields[name] == "") {
		if err := c.carry(fields{name: {c.newCorrelation()}}); err != nil {
			return nil, err
		}
	}
	values := maps.Clone(c.Carried)
	maps.Copy(values, data)
	values["inbox"] = []*value{{Text: c.address}}
	return m.spelt(values), c.carry(data)
}

// newCorrelation has 15 digits, which fit a field for numbers too.
func (c *conversation) newCorrelation() *value {
	const smallest = 100_000_000_000_000
	sum := sha256.Sum256([]byte(c.t.Scenario().ID))
	return &value{Text: strconv.FormatUint(smallest+binary.BigEndian.Uint64(sum[:])%(9*smallest), 10)}
}

func (c *conversation) handOn(m *message, values fields) error {
	sentence, err := fill(m.Step, values, verbatim)
	if err != nil {
		return fmt.Errorf("%v: %w", m, err)
	}
	if c.t.Delegate(sentence); !m.sends {
		c.Latest = nil
	}
	if m.Session != "" {
		c.Handed = m.keys
	}
	return nil
}

func (c *conversation) answer(m *message, values fields) error {
	i := slices.IndexFunc(c.calls, func(open *call) bool { return open.is(m.request) })
	if i < 0 {
		return fmt.Errorf("it answers %q, and %s has received none that is still open%s", m.Answers, m.participant, c.restarted())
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
	// Both were expanded once at start-up.
	address, _ := m.URL.expanded()
	target, targetErr := fill(m.target, values, func(text string) string {
		return strings.NewReplacer("+", "%20", ".", "%2E").Replace(url.QueryEscape(text))
	})
	if target != "" {
		address = strings.TrimSuffix(address, "/") + target
	}
	r, requestErr := http.NewRequestWithContext(ctx, m.method, address, bytes.NewReader(p.body))
	if err = cmp.Or(err, targetErr, requestErr); err != nil {
		return nil, err
	}
	r.Header = p.header
	for name, template := range m.channel.Headers {
		expanded, _ := template.expanded()
		filled, fillErr := fill(expanded, values, verbatim)
		r.Header.Set(name, filled)
		err = cmp.Or(err, fillErr)
	}
	// Without a way to rewind it, net/http cannot send a request a second time by itself.
	r.GetBody = nil
	return r, err
}

// send returns when the reply is there, or when the system waits for an answer that a later step must give first.
func (c *conversation) send(m *message, values fields) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.t.Context()))
	context.AfterFunc(c.ctx, cancel)
	outgoing, err := m.newRequest(ctx, values)
	if err != nil {
		return fmt.Errorf("%v: %w", m, err)
	}
	for _, template := range m.channel.Headers {
		for _, name := range variable.FindAllStringSubmatch(string(template), -1) {
			c.t.Mask(os.Getenv(name[1]))
		}
	}
	r, client := &request{message: m, done: make(chan struct{})}, *c.t.HTTP()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.requests = append(c.requests, r)
	go r.do(&client, outgoing)
	for {
		calls, _, news := c.inbox.waiting(c.correlation())
		if slices.ContainsFunc(calls, func(kept *call) bool { return kept.answer != nil }) {
			return c.collect()
		}
		select {
		case <-r.done:
			return c.collect()
		case <-news:
		case <-c.t.Context().Done():
			return fmt.Errorf("no reply to %q has come, and the system may still act on it", r.name)
		}
	}
}

func (r *request) do(client *http.Client, outgoing *http.Request) {
	defer close(r.done)
	response, err := client.Do(outgoing)
	if r.err = err; err != nil {
		return
	}
	defer response.Body.Close()
	r.reply = packet{status: response.StatusCode, header: response.Header}
	if r.reply.body, r.err = io.ReadAll(io.LimitReader(response.Body, maxBodyBytes+1)); len(r.reply.body) > maxBodyBytes {
		r.err = fmt.Errorf("the reply is larger than the limit of %d MiB", maxBodyBytes>>20)
	}
}
