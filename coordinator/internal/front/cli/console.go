package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/stepmesh/stepmesh/coordinator/internal/report"
)

// console writes results to standard output and all else to standard error. On a
// terminal it keeps one line of status below both.
type console struct {
	out, err *os.File
	style    report.Style
	// live says that standard error is a terminal on which a line can be redrawn.
	live bool

	mu    sync.Mutex
	shown string
	// muted keeps the line of status away from what a person types.
	muted bool

	listener atomic.Pointer[func(line string)]
	reading  sync.Once
}

func newConsole(out, err *os.File) *console {
	capable := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }
	return &console{out: out, err: err, style: report.Style(capable(out) && os.Getenv("NO_COLOR") == ""), live: capable(err)}
}

// Write writes results.
func (c *console) Write(p []byte) (n int, err error) {
	c.around(func() { n, err = c.out.Write(p) })
	return n, err
}

func (c *console) print(text string) {
	if text != "" {
		_, _ = io.WriteString(c, text)
	}
}

func (c *console) note(text string) { c.around(func() { fmt.Fprintln(c.err, report.Plain(text)) }) }

// status replaces the line of status. An empty text removes it.
func (c *console) status(text string) {
	if !c.live {
		return
	}
	if columns, _, err := term.GetSize(int(c.err.Fd())); err == nil && columns > 0 {
		text = strings.ToValidUTF8(text[:min(len(text), columns-1)], "")
	}
	c.around(func() {
		if !c.muted {
			c.shown = text
		}
	})
}

func (c *console) muteStatus(muted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.muted = muted
	if muted && c.shown != "" {
		fmt.Fprint(c.err, "\r\x1b[K")
		c.shown = ""
	}
}

// listen passes on each line that a person types. It returns false if nobody can type, or if another listens.
func (c *console) listen(take func(line string)) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(c.err.Fd())) || !c.listener.CompareAndSwap(nil, &take) {
		return false
	}
	c.reading.Do(func() { go c.readLines() })
	return true
}

func (c *console) stopListening() {
	c.listener.Store(nil)
	c.muteStatus(false)
}

func (c *console) readLines() {
	lines := bufio.NewScanner(keyboard{})
	for lines.Scan() {
		if take := c.listener.Load(); take != nil {
			(*take)(lines.Text())
		}
	}
}

func (c *console) around(write func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shown != "" {
		fmt.Fprint(c.err, "\r\x1b[K")
	}
	write()
	if c.shown != "" {
		fmt.Fprint(c.err, c.shown)
	}
}

// logHandler shows warnings as sentences for a person.
func (c *console) logHandler() slog.Handler { return warnings{c} }

type warnings struct{ *console }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w warnings) WithGroup(string) slog.Handler                  { return w }

func (w warnings) Handle(_ context.Context, r slog.Record) error {
	parts := []string{"Warning", r.Message}
	for a := range r.Attrs {
		parts = append(parts, a.Value.String())
	}
	w.note(strings.Join(parts, ": "))
	return nil
}
