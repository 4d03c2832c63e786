package messaging

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	maxBodyBytes = 16 << 20
	// maxKeptBytes bounds the calls that no step has taken yet. Each counts as at least callOverhead.
	maxKeptBytes = 256 << 20
	callOverhead = 4 << 10
	// shownBytes is how much of a message the session keeps, to show it when a check fails.
	shownBytes = 16 << 10
)

// arrival is a message from the system, read.
type arrival struct {
	Channel     string `json:"channel"`
	Participant string `json:"participant"`
	Message     string `json:"message"`
	Fields      fields `json:"fields"`
	Text        string `json:"text"`
	// Refusal is for a fault, or a status of 400 and up.
	Refusal bool `json:"refusal,omitempty"`
}

func shown(body []byte) string {
	return strings.ToValidUTF8(string(body[:min(len(body), shownBytes)]), "\uFFFD") + map[bool]string{true: "…"}[len(body) > shownBytes]
}

func (m *message) arrival(p packet) (*arrival, error) {
	values, err := m.read(p)
	return &arrival{m.channelName, m.participant, m.name, values, shown(p.body), m.Fault != "" || m.Status >= http.StatusBadRequest}, err
}

func (a *arrival) is(m *message) bool {
	return a.Channel == m.channelName && a.Participant == m.participant && a.Message == m.name
}

// call is a request of the system's.
type call struct {
	*arrival
	correlation string
	size        int
	// answer is nil for a call that was accepted at once. delivered then takes what came of it.
	answer    chan packet
	delivered chan error
	// gone ends when the system stops waiting.
	gone <-chan struct{}
}

// inbox takes the system's calls, and keeps each until a step wants it.
type inbox struct {
	messages    []*message
	correlation string

	mu    sync.Mutex
	calls []*call
	bytes int
	// owners holds the scenario that each correlation value belongs to.
	owners map[string]string
	// news closes when a call arrives.
	news chan struct{}
	// refused says why the latest call was not taken.
	refused string
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c, status, err := in.accept(w, r)
	switch {
	case err != nil:
		in.mu.Lock()
		in.refused = fmt.Sprintf("%s %.200q, at %s: %v", r.Method, r.URL.Path, time.Now().Format(time.TimeOnly), err)
		in.mu.Unlock()
		http.Error(w, err.Error(), status)
	case c.answer == nil:
		w.WriteHeader(http.StatusAccepted)
	default:
		select {
		case <-r.Context().Done():
		case p := <-c.answer:
			maps.Copy(w.Header(), p.header)
			w.Header().Set("Content-Length", strconv.Itoa(len(p.body)))
			w.WriteHeader(p.status)
			_, err := w.Write(p.body)
			c.delivered <- errors.Join(err, http.NewResponseController(w).Flush())
		}
	}
}

func (in *inbox) accept(w http.ResponseWriter, r *http.Request) (*call, int, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("reading a body of up to %d MiB: %w", maxBodyBytes>>20, err)
	}
	status, err := http.StatusNotFound, errors.New("the mapping has no message at this method and path")
	for _, m := range in.messages {
		inPath, ok := m.matches(r)
		if !ok {
			continue
		}
		a, readErr := m.arrival(packet{header: r.Header, body: body, inPath: inPath})
		if status, err = http.StatusBadRequest, fmt.Errorf("it is not %v: %w", m, readErr); readErr != nil {
			continue
		}
		correlation := a.Fields.first(in.correlation)
		if correlation == nil || correlation.Kind == several {
			return nil, status, fmt.Errorf("as %v, it has %v for the correlation field %q", m, correlation, in.correlation)
		}
		c := &call{arrival: a, correlation: correlation.Text, size: callOverhead + len(body), gone: r.Context().Done()}
		if m.answers != nil {
			c.answer, c.delivered = make(chan packet), make(chan error, 1)
		}
		return c, http.StatusServiceUnavailable, in.keep(c)
	}
	return nil, status, err
}

// keep makes room by dropping the oldest calls that belong to no scenario.
func (in *inbox) keep(c *call) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.remove(func(old *call) bool { return in.bytes+c.size > maxKeptBytes && in.owners[old.correlation] == "" })
	if in.bytes+c.size > maxKeptBytes {
		return fmt.Errorf("%d MiB of calls are already waiting for their steps", maxKeptBytes>>20)
	}
	in.calls, in.bytes = append(in.calls, c), in.bytes+c.size
	close(in.news)
	in.news = make(chan struct{})
	return nil
}

func (in *inbox) remove(picked func(*call) bool) (removed []*call) {
	in.calls = slices.DeleteFunc(in.calls, func(c *call) bool {
		if !picked(c) {
			return false
		}
		in.bytes, removed = in.bytes-c.size, append(removed, c)
		return true
	})
	return removed
}

// claim reserves a correlation value for a scenario.
func (in *inbox) claim(correlation, scenario string) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.owners[correlation] = cmp.Or(in.owners[correlation], scenario); in.owners[correlation] != scenario {
		return fmt.Errorf("another scenario that is under way has %s %q, so their calls could not be told apart; leave it unset, and each gets its own", in.correlation, correlation)
	}
	return nil
}

// take returns the earliest call of a message, or else a channel that closes when there is news.
func (in *inbox) take(m *message, correlation string) (*call, <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if i := slices.IndexFunc(in.calls, func(c *call) bool { return c.correlation == correlation && c.is(m) }); i >= 0 {
		first := in.calls[i]
		return in.remove(func(c *call) bool { return c == first })[0], nil
	}
	return nil, in.news
}

// waiting returns the calls that are kept for a correlation value.
func (in *inbox) waiting(correlation string) (calls []*call, refused string, news <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(in.calls), func(c *call) bool { return c.correlation != correlation }), in.refused, in.news
}

// release returns the calls that a scenario has left.
func (in *inbox) release(scenario string) []*call {
	in.mu.Lock()
	defer in.mu.Unlock()
	defer maps.DeleteFunc(in.owners, func(_, owner string) bool { return owner == scenario })
	return in.remove(func(c *call) bool { return in.owners[c.correlation] == scenario })
}

// respond gives the system the answer that it is waiting for.
func (c *call) respond(p packet) error {
	select {
	case c.answer <- p:
		return <-c.delivered
	case <-c.gone:
		return errors.New("the system has stopped waiting for it")
	}
}
