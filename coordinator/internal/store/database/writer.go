package database

import (
	"database/sql"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// maxGroup bounds the writes in one transaction, and so how long other processes wait for the database.
const maxGroup = 512

// Writer puts the writes of concurrent callers into one transaction, so that they
// share the cost of making it durable.
type Writer struct {
	db *DB
	// begin holds the statements that open a transaction.
	begin    []string
	requests chan write
	// interludes takes work that needs the connection outside a transaction.
	interludes chan func()
	stop       func()
	stopped    chan struct{}
	// expected counts the goroutines that write again and again.
	expected atomic.Int32
	// began is when the writes in hand were taken up, or nil.
	began atomic.Pointer[time.Time]

	// tx is replaced after an error. Only the writer's goroutine uses it.
	tx *Tx
}

type write struct {
	do   func(*Tx) error
	done chan error
	// batchable is set if it can stand in for do.
	batchable Batchable
}

// Batchable is a write of which many can be made by one statement. All those of one lane must be of one type.
type Batchable interface {
	// WriteBatch makes all of the writes, or fails.
	WriteBatch(tx *Tx, all []Batchable) error
}

func newWriter(db *DB, begin ...string) *Writer {
	stop := make(chan struct{})
	w := &Writer{
		db:         db,
		begin:      begin,
		requests:   make(chan write, maxGroup),
		interludes: make(chan func()),
		stop:       sync.OnceFunc(func() { close(stop) }),
		stopped:    make(chan struct{}),
	}
	go w.serve(stop)
	return w
}

var errClosed = errors.New("the record is closed")

// Write returns once do's changes are durable. It takes no context: a caller that
// gave up could not know whether they are.
//
// do may run more than once, and its effects count only if Write returns nil.
func (w *Writer) Write(do func(*Tx) error) error { return w.send(write{do: do}) }

// WriteBatchable is [Writer.Write], but makes the write together with others of its kind if there are any.
func (w *Writer) WriteBatchable(do func(*Tx) error, batchable Batchable) error {
	return w.send(write{do: do, batchable: batchable})
}

// Exec is a write of one statement.
func (w *Writer) Exec(query string, args ...any) error {
	return w.Write(func(tx *Tx) error { return tx.Do(query, args...) })
}

// Expect says that a goroutine will write again and again, until it calls done. Other writes then wait a moment for its own.
func (w *Writer) Expect() (done func()) {
	w.expected.Add(1)
	return func() { w.expected.Add(-1) }
}

func (w *Writer) send(request write) error {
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

// alone lends the connection out between two transactions.
func (w *Writer) alone(do func(*sql.Conn) error) error {
	done := make(chan error, 1)
	interlude := func() {
		if err := w.connect(); err != nil {
			done <- err
			return
		}
		done <- do(w.tx.conn)
	}
	select {
	case w.interludes <- interlude:
		return <-done
	case <-w.stopped:
		return errClosed
	}
}

// busyFor says how long the writes in hand have taken so far.
func (w *Writer) busyFor() time.Duration {
	began := w.began.Load()
	if began == nil {
		return 0
	}
	return time.Since(*began)
}

func (w *Writer) serve(stop <-chan struct{}) {
	defer close(w.stopped)
	defer w.disconnect()
	for {
		select {
		case <-stop:
			return
		case interlude := <-w.interludes:
			interlude()
		case first := <-w.requests:
			w.began.Store(new(time.Now()))
			group := w.gather(first)
			answered := w.commitBatched(group)
			if !answered {
				w.commit(group)
			}
			w.began.Store(nil)
		}
	}
}

// fillFor is how long a write waits for others to share its transaction.
const fillFor = time.Millisecond

// gather waits until half of those that are expected have come, so that the others can work while it commits.
func (w *Writer) gather(first write) []write {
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

// commitBatched makes the batchable writes of a group at once, and then the others.
// If any write fails, it stores and answers nothing, and returns false.
func (w *Writer) commitBatched(group []write) bool {
	var batch []Batchable
	for _, request := range group {
		if request.batchable != nil {
			batch = append(batch, request.batchable)
		}
	}
	if len(batch) < 2 {
		return false
	}
	writes := make([]write, 0, 1+len(group)-len(batch))
	writes = append(writes, write{do: func(tx *Tx) error { return batch[0].WriteBatch(tx, batch) }})
	for _, request := range group {
		if request.batchable == nil {
			writes = append(writes, request)
		}
	}
	failed, err := w.transact(writes)
	if failed != noWrite {
		return false
	}
	answer(group, err)
	return true
}

// commit answers every write. One that fails does not take the others with it, and
// its error counts only if it rests on nothing but what is committed.
func (w *Writer) commit(group []write) {
	for len(group) > 0 {
		failed, err := w.transact(group)
		switch failed {
		case noWrite:
			answer(group, err)
			return
		case 0:
			answer(group[:1], err)
			group = group[1:]
		default:
			w.commit(group[:failed])
			group = group[failed:]
		}
	}
}

func answer(group []write, err error) {
	for _, request := range group {
		request.done <- err
	}
}

// noWrite is the position of the write that failed, if none did. The transaction itself may still have.
const noWrite = -1

// transact makes writes in one transaction, and returns the position of the one that failed.
func (w *Writer) transact(group []write) (failed int, err error) {
	defer func() { w.db.health.note(err) }()
	err = w.open()
	if Unavailable(err) {
		// The connection may have died while it was idle.
		err = w.open()
	}
	if err != nil {
		return noWrite, err
	}
	for i, request := range group {
		if err := request.do(w.tx); err != nil {
			w.rollBack()
			return i, err
		}
	}
	if err := w.tx.Do("COMMIT"); err != nil {
		w.abort()
		return noWrite, err
	}
	return noWrite, nil
}

func (w *Writer) connect() error {
	if w.tx != nil {
		return nil
	}
	tx, err := newTx(w.db)
	if err != nil {
		return err
	}
	w.tx = tx
	return nil
}

func (w *Writer) open() error {
	if err := w.connect(); err != nil {
		return err
	}
	for _, statement := range w.begin {
		if err := w.tx.Do(statement); err != nil {
			w.abort()
			return err
		}
	}
	return nil
}

func (w *Writer) rollBack() {
	if err := w.tx.Do("ROLLBACK"); err != nil {
		w.disconnect()
	}
}

// abort gives up the connection too, as its state is not known.
func (w *Writer) abort() {
	_ = w.tx.Do("ROLLBACK")
	w.disconnect()
}

func (w *Writer) disconnect() {
	if w.tx != nil {
		w.tx.close()
		w.tx = nil
	}
}

func (w *Writer) close() {
	w.stop()
	<-w.stopped
}
