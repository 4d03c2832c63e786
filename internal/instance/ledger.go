package instance

import (
	"container/list"
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// bounds limits what a ledger remembers.
type bounds struct {
	// results and resultBytes limit the results that no coordinator has released.
	results, resultBytes int
	// spent limits the ids that are remembered without a result.
	spent int
}

var defaultBounds = bounds{results: 100_000, resultBytes: 256 << 20, spent: 100_000}

// ledger lets each execution id run once.
//
// It cannot remember ids for ever, so it keeps a clock that ticks at each new id.
// Every request carries a reading of it, the ticket, from before the request was
// first sent. Forgetting an id moves the horizon up to its ticket, so a repeat of
// that request, which has the same ticket, is refused.
type ledger struct {
	bounds bounds

	mu      sync.Mutex
	entries map[string]*entry
	clock   uint64
	horizon uint64
	// unanswered counts the entries that are waiting for their result.
	unanswered int
	// kept holds the entries that have a result, oldest first.
	kept      list.List
	keptBytes int
	// spent holds the ids of the entries that have none any more, oldest first.
	spent []string
	// handlers is apart from entries, as an abandoned handler may outlive its entry.
	handlers handlers
}

type entry struct {
	id     string
	ticket uint64
	cancel context.CancelFunc
	done   chan struct{}
	// Once done is closed, an entry has either a result or a refusal.
	result  *stepv1.Result
	refusal stepv1.Refusal
	size    int
	place   *list.Element
	// began and ended go with the result.
	began, ended time.Time
}

func newLedger(b bounds) *ledger { return &ledger{bounds: b, entries: map[string]*entry{}, clock: 1} }

func (l *ledger) ticket() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.clock
}

// enter returns the entry of an execution. For a new one it first asks admit, and
// returns the context in which the caller must run the handler and then call finish.
func (l *ledger) enter(x *stepv1.Execution, admit func() stepv1.Refusal) (*entry, context.Context, stepv1.Refusal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e := l.entries[x.GetId()]; e != nil {
		return e, nil, 0
	}
	if x.GetTicket() <= l.horizon || x.GetTicket() > l.clock {
		return nil, nil, stepv1.Refusal_REFUSAL_FORGOTTEN
	}
	e := &entry{id: x.GetId(), ticket: x.GetTicket(), done: make(chan struct{})}
	refusal := admit()
	if refusal == stepv1.Refusal_REFUSAL_CANCELLED {
		l.entries[e.id] = e
		l.clock++
		close(e.done)
		l.spend(e, refusal)
		return e, nil, 0
	}
	if refusal != 0 {
		return nil, nil, refusal
	}
	var ctx context.Context
	ctx, e.cancel = context.WithCancel(context.Background())
	l.entries[e.id] = e
	l.clock++
	l.unanswered++
	l.handlers.add(e.id)
	return e, ctx, 0
}

func (l *ledger) finish(e *entry, report Report) {
	l.handlers.removeWhen(e.id, report.Returned)
	size := proto.Size(report.Result)
	l.mu.Lock()
	defer l.mu.Unlock()
	e.cancel()
	e.result = report.Result
	e.size = size
	e.began = report.Began
	e.ended = report.Ended
	e.place = l.kept.PushBack(e)
	l.unanswered--
	l.keptBytes += size
	close(e.done)
	for l.kept.Len() > 1 && (l.kept.Len() > l.bounds.results || l.keptBytes > l.bounds.resultBytes) {
		l.drop(l.kept.Front().Value.(*entry))
	}
}

// answer returns what became of an entry that is done.
func (l *ledger) answer(e *entry) *stepv1.ExecuteResponse {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.result == nil {
		return &stepv1.ExecuteResponse{Answer: &stepv1.ExecuteResponse_Refusal{Refusal: e.refusal}, Ticket: l.clock}
	}
	return &stepv1.ExecuteResponse{
		Answer: &stepv1.ExecuteResponse_Result{Result: e.result}, Ticket: l.clock,
		Took: durationpb.New(e.ended.Sub(e.began)), Age: durationpb.New(time.Since(e.ended)),
	}
}

// cancel stops an execution, or keeps it from ever starting.
func (l *ledger) cancel(x *stepv1.Execution) {
	e, _, _ := l.enter(x, func() stepv1.Refusal { return stepv1.Refusal_REFUSAL_CANCELLED })
	l.mu.Lock()
	defer l.mu.Unlock()
	if e != nil && e.cancel != nil {
		e.cancel()
	}
}

func (l *ledger) release(ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		if e := l.entries[id]; e != nil && e.result != nil {
			l.drop(e)
		}
	}
}

func (l *ledger) drop(e *entry) {
	l.kept.Remove(e.place)
	l.keptBytes -= e.size
	l.spend(e, stepv1.Refusal_REFUSAL_FORGOTTEN)
}

func (l *ledger) spend(e *entry, refusal stepv1.Refusal) {
	e.result = nil
	e.place = nil
	e.cancel = nil
	e.refusal = refusal
	l.spent = append(l.spent, e.id)
	if len(l.spent) > l.bounds.spent {
		l.horizon = max(l.horizon, l.entries[l.spent[0]].ticket)
		delete(l.entries, l.spent[0])
		l.spent = l.spent[1:]
	}
}

// load counts the executions that have no result yet, and the results that are kept.
func (l *ledger) load() (unanswered, kept int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unanswered, l.kept.Len()
}

// idle says that no handler is running, and that none is in the middle of being admitted.
func (l *ledger) idle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.handlers.none()
}
