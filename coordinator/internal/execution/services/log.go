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

// Between its time and its text, a line has one of these. A long one is written in pieces.
const (
	startsLine    = ' '
	continuesLine = '+'
)

func (l *log) add(line []byte) { l.write(startsLine, line) }

func (l *log) write(separator byte, line []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	line = fmt.Appendf(nil, "%s%c%s\n", time.Now().UTC().Format(stampLayout), separator, line)
	l.written += len(line)
	if l.written > maxLogBytes {
		_ = l.file.Truncate(0)
		l.written = len(line)
	}
	_, _ = l.file.Write(line)
}

// follow returns when every process that writes to the pipe has ended, be it a grandchild.
func (l *log) follow(pipe *os.File) {
	defer pipe.Close()
	lines := bufio.NewReaderSize(pipe, maxLineBytes)
	separator := byte(startsLine)
	for {
		line, unfinished, err := lines.ReadLine()
		if err != nil {
			return
		}
		l.write(separator, line)
		separator = startsLine
		if unfinished {
			separator = continuesLine
		}
	}
}

// Line is one of a service's log.
type Line struct {
	Service, Text string
	Time          time.Time
}

// lookBack is how much of the end of a log is read.
const lookBack = 256 << 10

// lastLines returns only whole lines, since a part of a secret would not be recognised.
func lastLines(dir string) (lines []Line) {
	file, err := os.Open(filepath.Join(dir, logFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	// A shorter file is read from its start.
	_, _ = file.Seek(-lookBack, io.SeekEnd)
	end, _ := io.ReadAll(file)
	for line := range strings.Lines(string(end)) {
		line, written := strings.CutSuffix(line, "\n")
		if !written || len(line) <= len(stampLayout) {
			continue
		}
		at, err := time.Parse(stampLayout, line[:len(stampLayout)])
		if err != nil {
			continue
		}
		text := line[len(stampLayout)+1:]
		if line[len(stampLayout)] == startsLine {
			lines = append(lines, Line{filepath.Base(dir), text, at})
		} else if len(lines) > 0 {
			lines[len(lines)-1].Text += text
		}
	}
	for i := range lines {
		lines[i].Text = strings.ToValidUTF8(lines[i].Text, "\uFFFD")
	}
	return lines
}

const tailLines = 20

// tail returns the end of a service's log for the terminal. It is cut once its secrets are hidden, as one may have several lines.
func tail(dir string, spec Spec) string {
	var texts []string
	for _, line := range lastLines(dir) {
		texts = append(texts, line.Text)
	}
	shown := strings.Split(spec.quote(strings.Join(texts, "\n"), filepath.Join(dir, logFile)), "\n")
	return "  " + strings.Join(shown[max(0, len(shown)-tailLines):], "\n  ")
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
