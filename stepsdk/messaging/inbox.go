package messaging

import (
	"bytes"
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

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
)

const (
	maxBodyBytes = sender.MaxBodyBytes
	// maxKeptBytes bounds the calls that no step has taken yet. Each counts as at least callOverhead.
	maxKeptBytes = 256 << 20
	callOverhead = 4 << 10
	// shownBytes is how much of a message is kept, to show it when a check fails.
	shownBytes = 16 << 10
	// maxEnded bounds the correlation values of ended scenarios that are remembered.
	maxEnded = 100_000
)

// arrival is a message from the system, read.
type arrival struct {
	*message
	values fields
	text   string
	// malformed says why a JSON body cannot be judged.
	malformed error
	// asked holds the values of the request, for a reply.
	asked fields
	// stale says that a try of "within" has looked at it, and has not passed.
	stale bool
}

// shown cuts a long body between two values, as half of a secret would not be recognised as one.
func shown(p packet) string {
	body, _ := document.Decode(p.body[:min(len(p.body), 2*shownBytes)], p.charset())
	if len(p.body) > shownBytes {
		body = body[:min(len(body), shownBytes)]
		body = fmt.Appendf(nil, "%s… (%d bytes in all)", body[:bytes.LastIndexAny(body, "<\"\n")+1], len(p.body))
	}
	return strings.ToValidUTF8(string(body), "\uFFFD")
}

func (m *message) arrival(p packet) (*arrival, error) {
	values, err := m.read(p)
	a := &arrival{message: m, values: values, text: shown(p)}
	if _, isJSON := m.format.(jsonFormat); isJSON && err == nil {
		a.malformed = malformedJSON(p)
	}
	return a, err
}

func (a *arrival) refuses() bool { return a.Fault != "" || a.Status >= http.StatusBadRequest }

func (a *arrival) unexpected() error {
	return fmt.Errorf("%s got %q, which the scenario does not expect:\n%s", a.participant, a.name, a.text)
}

// call is a request of the system's.
type call struct {
	*arrival
	correlation string
	size        int
	arrived     time.Time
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
	// instance tells this start of the service from others.
	instance string

	mu    sync.Mutex
	calls []*call
	bytes int
	// owners holds the scenario that each correlation value belongs to.
	owners map[string]string
	// ended holds the correlation values whose scenarios have ended.
	ended map[string]bool
	// news closes when a call arrives.
	news chan struct{}
	// refused says why the latest call was not taken.
	refused string
	losses  losses
	// stopped says why no call is taken any more.
	stopped error
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if isProbe(r) {
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, in.instance)
		return
	}
	c, status, err := in.accept(w, r)
	switch {
	case err != nil:
		in.noteRefusal(r, err)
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

// noteRefusal counts a call as lost if it was too much to read, and so to tell whose it is.
func (in *inbox) noteRefusal(r *http.Request, reason error) {
	mapped := slices.ContainsFunc(in.messages, func(m *message) bool {
		_, ok := m.matches(r)
		return ok
	})
	in.mu.Lock()
	defer in.mu.Unlock()
	in.refused = fmt.Sprintf("%s %.200q, at %s: %v", r.Method, r.URL.Path, time.Now().Format(time.TimeOnly), reason)
	if mapped && errors.Is(reason, document.ErrLimit) {
		in.losses.addUnknown(errors.New(in.refused))
	}
}

func (in *inbox) stop(reason error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.stopped = reason
}

func (in *inbox) accept(w http.ResponseWriter, r *http.Request) (*call, int, error) {
	tooLarge := fmt.Errorf("the body is larger than %w of %d MiB", document.ErrLimit, maxBodyBytes>>20)
	if r.ContentLength > maxBodyBytes {
		return nil, http.StatusRequestEntityTooLarge, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, http.StatusRequestEntityTooLarge, tooLarge
	}
	if err != nil {
		return nil, http.StatusBadRequest, err
	}
	var misfits error
	for _, m := range in.messages {
		inPath, ok := m.matches(r)
		if !ok {
			continue
		}
		a, readErr := m.arrival(packet{header: r.Header, body: body, inPath: inPath})
		if readErr != nil {
			misfits = errors.Join(misfits, fmt.Errorf("it is not %v: %w", m, readErr))
			continue
		}
		correlation := a.values.first(in.correlation)
		if correlation == nil || correlation.Kind == several || correlation.Text == "" {
			return nil, http.StatusBadRequest, fmt.Errorf("as %v, it has %v for the correlation field %q", m, correlation, in.correlation)
		}
		c := &call{arrival: a, correlation: correlation.Text, size: callOverhead + len(body), arrived: time.Now(), gone: r.Context().Done()}
		if m.answers != nil {
			c.answer = make(chan packet)
			c.delivered = make(chan error, 1)
		}
		return c, http.StatusServiceUnavailable, in.keep(c)
	}
	if misfits != nil {
		return nil, http.StatusBadRequest, misfits
	}
	return nil, http.StatusNotFound, errors.New("the mapping has no message at this method and path")
}

// keep makes room by dropping the oldest calls that belong to no scenario.
func (in *inbox) keep(c *call) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	dropped := in.remove(func(old *call) bool { return in.bytes+c.size > maxKeptBytes && in.owners[old.correlation] == "" })
	for _, old := range dropped {
		in.losses.add(old, "dropped")
	}
	dismiss(dropped)
	if in.bytes+c.size > maxKeptBytes {
		in.losses.add(c, "turned away")
		return fmt.Errorf("%d MiB of calls are already waiting for their steps", maxKeptBytes>>20)
	}
	in.calls = append(in.calls, c)
	in.bytes += c.size
	close(in.news)
	in.news = make(chan struct{})
	return nil
}

func (in *inbox) remove(picked func(*call) bool) (removed []*call) {
	in.calls = slices.DeleteFunc(in.calls, func(c *call) bool {
		if !picked(c) {
			return false
		}
		in.bytes -= c.size
		removed = append(removed, c)
		return true
	})
	return removed
}

// claim reserves a correlation value for a scenario. If an earlier scenario had the value, what came before this one started was for that one.
func (in *inbox) claim(correlation, scenario string, started time.Time) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.owners[correlation] = cmp.Or(in.owners[correlation], scenario)
	if in.owners[correlation] != scenario {
		return fmt.Errorf("another scenario that is under way has %s %q, so their calls could not be told apart; leave it unset, and each gets its own", in.correlation, correlation)
	}
	if in.ended[correlation] {
		delete(in.ended, correlation)
		dismiss(in.remove(func(c *call) bool { return c.correlation == correlation && c.arrived.Before(started) }))
	}
	return nil
}

// take returns the earliest call of a message, or else a channel that closes when there is news.
func (in *inbox) take(m *message, correlation string) (*call, <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if i := slices.IndexFunc(in.calls, func(c *call) bool { return c.correlation == correlation && c.message == m }); i >= 0 {
		first := in.calls[i]
		return in.remove(func(c *call) bool { return c == first })[0], nil
	}
	return nil, in.news
}

// giveBack makes a call that was taken the earliest again.
func (in *inbox) giveBack(c *call) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.calls = slices.Insert(in.calls, 0, c)
	in.bytes += c.size
}

// waiting returns the calls that are kept for a correlation value.
func (in *inbox) waiting(correlation string) (calls []*call, refused string, news <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(in.calls), func(c *call) bool { return c.correlation != correlation }), in.refused, in.news
}

// release returns the calls that a scenario has left, and an error if others may have been lost since it started.
func (in *inbox) release(scenario string, started time.Time) (left []*call, lost error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.stopped != nil {
		lost = fmt.Errorf("the inbox has stopped taking the system's calls: %w", in.stopped)
	}
	left = in.remove(func(c *call) bool { return in.owners[c.correlation] == scenario })
	if len(in.ended) >= maxEnded {
		clear(in.ended)
	}
	for correlation, owner := range in.owners {
		if owner == scenario {
			lost = errors.Join(lost, in.losses.since(started, correlation))
			in.ended[correlation] = true
			delete(in.owners, correlation)
		}
	}
	return left, lost
}

// dismiss stops the system from waiting for answers that will never come.
func dismiss(calls []*call) {
	for _, c := range calls {
		if c.answer != nil {
			go func() {
				_ = c.respond(packet{status: http.StatusGone, body: []byte("no scenario will answer this call\n")})
			}()
		}
	}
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
