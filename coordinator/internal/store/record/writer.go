package record

import (
	"database/sql"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxGroup bounds the writes in one transaction, and so how long other processes wait for the database.
const maxGroup = 512

// writer puts the writes of concurrent callers into one transaction, so that they
// share the cost of making it durable.
type writer struct {
	db *sql.DB
	// begin holds the statements that open a transaction.
	begin    []string
	requests chan write
	stop     func()
	stopped  chan struct{}
	// expected counts the goroutines that write again and again.
	expected atomic.Int32

	// conn is replaced after an error. Only the writer's goroutine uses it.
	conn *connection
}

type write struct {
	// do may run more than once, and its effects count only if done gets nil.
	do   func(*connection) error
	done chan error
	// entry is set if do only appends it, so that one statement can stand in for many such writes.
	entry *newEntry
}

func newWriter(db *sql.DB, begin ...string) *writer {
	stop := make(chan struct{})
	w := &writer{db: db, begin: begin, requests: make(chan write, maxGroup), stop: sync.OnceFunc(func() { close(stop) }), stopped: make(chan struct{})}
	go w.serve(stop)
	return w
}

var errClosed = errors.New("the record is closed")

// write returns once do's changes are durable. It takes no context: a caller that
// gave up could not know whether they are.
func (w *writer) write(do func(*connection) error) error { return w.send(write{do: do}) }

func (w *writer) send(request write) error {
	request.done = make(chan error, 1)
	select {
	case w.requests <- request:
	case <-w.stopped:
		return errClosed
	}
	select {
	case err := <-request.done:
		return err
	case <-w.stopped:
		return errClosed
	}
}

// exec is a write of one statement.
func (w *writer) exec(query string, args ...any) error {
	return w.write(func(c *connection) error { return c.do(query, args...) })
}

func (w *writer) serve(stop <-chan struct{}) {
	defer close(w.stopped)
	defer w.disconnect()
	for {
		select {
		case <-stop:
			return
		case first := <-w.requests:
			if group := w.gather(first); !w.commitMerged(group) {
				w.commit(group)
			}
		}
	}
}

// fillFor is how long a write waits for others to share its transaction.
const fillFor = time.Millisecond

// gather waits until half of those that are expected have come, so that the others can work while it commits.
func (w *writer) gather(first write) []write {
	group := []write{first}
	var late <-chan time.Time
	for len(group) < maxGroup {
		expected := int(w.expected.Load())
		if len(w.requests) == 0 && len(group) < expected {
			runtime.Gosched()
		}
		if len(w.requests) == 0 && len(group) >= expected/2 {
			break
		}
		if late == nil {
			late = time.After(fillFor)
		}
		select {
		case request := <-w.requests:
			group = append(group, request)
		case <-late:
			return group
		}
	}
	return group
}

// commitMerged appends the entries of a group at once. If any write fails, it stores and answers nothing, and returns false.
func (w *writer) commitMerged(group []write) bool {
	var entries []*newEntry
	for _, request := range group {
		if request.entry != nil {
			entries = append(entries, request.entry)
		}
	}
	if len(entries) < 2 {
		return false
	}
	all := write{do: func(c *connection) error { return appendAll(c, entries) }}
	culprit, err := w.transact(slices.DeleteFunc(append([]write{all}, group...), func(request write) bool { return request.entry != nil }))
	if culprit >= 0 {
		return false
	}
	for _, request := range group {
		request.done <- err
	}
	return true
}

// commit answers every write. One that fails does not take the others with it, and
// its error counts only if it rests on nothing but what is committed.
func (w *writer) commit(group []write) {
	for len(group) > 0 {
		culprit, err := w.transact(group)
		answered := len(group)
		if culprit > 0 {
			w.commit(group[:culprit])
			group = group[culprit:]
			continue
		}
		if culprit == 0 {
			answered = 1
		}
		for _, request := range group[:answered] {
			request.done <- err
		}
		group = group[answered:]
	}
}

// transact returns the position of the write that failed, or -1.
func (w *writer) transact(group []write) (culprit int, err error) {
	// A connection may have died while it was idle.
	err = w.open()
	if Unavailable(err) {
		err = w.open()
	}
	if err != nil {
		return -1, err
	}
	for i, request := range group {
		err = request.do(w.conn)
		if err != nil {
			if w.conn.do("ROLLBACK") != nil {
				w.disconnect()
			}
			return i, err
		}
	}
	err = w.conn.do("COMMIT")
	if err != nil {
		w.abort()
	}
	return -1, err
}

func (w *writer) open() (err error) {
	if w.conn == nil {
		w.conn, err = connect(w.db)
		if err != nil {
			return err
		}
	}
	for _, statement := range w.begin {
		err = w.conn.do(statement)
		if err != nil {
			w.abort()
			return err
		}
	}
	return nil
}

func (w *writer) abort() {
	_ = w.conn.do("ROLLBACK")
	w.disconnect()
}

func (w *writer) disconnect() {
	if w.conn != nil {
		w.conn.close()
		w.conn = nil
	}
}

func (w *writer) close() {
	w.stop()
	<-w.stopped
}
