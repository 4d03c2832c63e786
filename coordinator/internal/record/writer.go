package record

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
	"slices"
)

// maxGroup bounds the writes in one transaction, and so how long other processes wait for the database.
const maxGroup = 512

// writer puts the writes of concurrent callers into one transaction, so that they
// share the cost of making it durable.
type writer struct {
	db       *sql.DB
	requests chan write
	stop     chan struct{}
	stopped  chan struct{}

	// conn is replaced after an error. Only the writer's goroutine uses it.
	conn *connection
}

type write struct {
	// do may run more than once, and its effects count only if done gets nil.
	do   func(*connection) error
	done chan error
}

func newWriter(db *sql.DB) *writer {
	w := &writer{db: db, requests: make(chan write, maxGroup), stop: make(chan struct{}), stopped: make(chan struct{})}
	go w.serve()
	return w
}

var errClosed = errors.New("the record is closed")

// write returns once do's changes are durable. It takes no context: a caller that
// gave up could not know whether they are.
func (s *Store) write(do func(*connection) error) error {
	request := write{do, make(chan error, 1)}
	select {
	case s.writer.requests <- request:
	case <-s.writer.stopped:
		return errClosed
	}
	select {
	case err := <-request.done:
		return err
	case <-s.writer.stopped:
		return errClosed
	}
}

func (w *writer) serve() {
	defer close(w.stopped)
	for {
		select {
		case <-w.stop:
			return
		case first := <-w.requests:
			w.commit(w.gather(first))
		}
	}
}

// gather lets the goroutines that are about to write catch up.
func (w *writer) gather(first write) []write {
	group := []write{first}
	for runtime.Gosched(); len(w.requests) > 0 && len(group) < maxGroup; runtime.Gosched() {
		for len(w.requests) > 0 && len(group) < maxGroup {
			group = append(group, <-w.requests)
		}
	}
	return group
}

// commit answers every write. One that fails does not take the others with it.
func (w *writer) commit(group []write) {
	culprit, err := w.transact(group)
	if culprit < 0 {
		for _, request := range group {
			request.done <- err
		}
		return
	}
	group[culprit].done <- err
	if rest := slices.Delete(group, culprit, culprit+1); len(rest) > 0 {
		w.commit(rest)
	}
}

// transact returns the position of the write that failed, or -1.
func (w *writer) transact(group []write) (culprit int, err error) {
	if w.conn == nil {
		if w.conn, err = connect(w.db); err != nil {
			return -1, err
		}
	}
	culprit = -1
	if _, err = w.conn.exec("BEGIN IMMEDIATE"); err == nil {
		for i := 0; i < len(group) && err == nil; i++ {
			if err = group[i].do(w.conn); err != nil {
				culprit = i
			}
		}
	}
	if err == nil {
		_, err = w.conn.exec("COMMIT")
	}
	if err != nil {
		_, _ = w.conn.exec("ROLLBACK")
		w.disconnect()
	}
	return culprit, err
}

func (w *writer) disconnect() {
	if w.conn != nil {
		w.conn.close()
		w.conn = nil
	}
}

func (w *writer) close() error {
	close(w.stop)
	<-w.stopped
	w.disconnect()
	return w.db.Close()
}

// connection is the writer's connection, with its prepared statements.
type connection struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func connect(db *sql.DB) (*connection, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	return &connection{conn, map[string]*sql.Stmt{}}, nil
}

func (c *connection) close() {
	for _, statement := range c.prepared {
		_ = statement.Close()
	}
	_ = c.conn.Close()
}

func (c *connection) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement := c.prepared[query]; statement != nil {
		return statement, nil
	}
	statement, err := c.conn.PrepareContext(ctx, query)
	if err == nil {
		c.prepared[query] = statement
	}
	return statement, err
}

// exec returns how many rows it changed.
func (c *connection) exec(query string, args ...any) (int64, error) {
	statement, err := c.prepare(context.Background(), query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(context.Background(), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
