package report

import (
	"errors"
	"io"
)

// ErrTooLarge says that a report has passed the limit of its [Record].
var ErrTooLarge = errors.New("the report is too large")

// meter counts what a format has written, and what it holds back to write later. After an error no more of the record is read.
type meter struct {
	w                    io.Writer
	limit, written, held int
	err                  error
}

func (m *meter) count(total *int, n int) bool {
	*total += n
	if m.err == nil && m.limit > 0 && *total > m.limit {
		m.err = ErrTooLarge
	}
	return m.err == nil
}

// hold says whether n more bytes may be kept.
func (m *meter) hold(n int) bool { return m.count(&m.held, n) }

func (m *meter) Write(p []byte) (n int, err error) {
	if m.count(&m.written, len(p)) {
		n, m.err = m.w.Write(p)
	}
	return n, m.err
}
