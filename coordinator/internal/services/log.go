package services

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxLogBytes  = 64 << 20
	maxLineBytes = 16 << 10
	stampLayout  = "2006-01-02T15:04:05.000000Z"
)

// log puts the time in front of each line, and starts again when it is full. It never fails, as that would end the service.
type log struct {
	mu      sync.Mutex
	file    *os.File
	written int
}

func (l *log) add(line []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	line = fmt.Appendf(nil, "%s %s\n", time.Now().UTC().Format(stampLayout), line)
	if l.written += len(line); l.written > maxLogBytes {
		_ = l.file.Truncate(0)
		l.written = len(line)
	}
	_, _ = l.file.Write(line)
}

// follow returns when every process that writes to the pipe has ended, be it a grandchild.
func (l *log) follow(pipe *os.File) {
	defer pipe.Close()
	for lines := bufio.NewReaderSize(pipe, maxLineBytes); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		l.add(line)
	}
}

// Line is one of a service's log.
type Line struct {
	Service, Text string
	Time          time.Time
}

// lookBack is how much of the end of a log is read.
const lookBack = 256 << 10

func lastLines(dir string) (lines []Line) {
	file, err := os.Open(filepath.Join(dir, logFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	// A shorter file is read from its start.
	_, _ = file.Seek(-lookBack, io.SeekEnd)
	end, _ := io.ReadAll(file)
	for line := range strings.Lines(strings.ToValidUTF8(string(end), "\uFFFD")) {
		stamp, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if at, err := time.Parse(stampLayout, stamp); err == nil {
			lines = append(lines, Line{filepath.Base(dir), text, at})
		}
	}
	return lines
}

func tail(dir string) string {
	var out []string
	lines := lastLines(dir)
	for _, line := range lines[max(0, len(lines)-20):] {
		out = append(out, "  "+line.Text)
	}
	return strings.Join(out, "\n")
}

// logDelay is ample for a line to get from a service into its file.
const logDelay = 30 * time.Millisecond

// Lines returns what the services have logged since a time, in order.
func (s *Set) Lines(since time.Time) (lines []Line) {
	time.Sleep(logDelay)
	for _, spec := range s.Specs() {
		lines = append(lines, slices.DeleteFunc(lastLines(s.of(spec.Name)), func(l Line) bool { return l.Time.Before(since) })...)
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return a.Time.Compare(b.Time) })
	return lines
}
