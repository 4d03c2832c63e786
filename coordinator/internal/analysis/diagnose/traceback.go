package diagnose

import (
	"regexp"
	"strings"
)

const tracebackStart = "Traceback (most recent call last):"

// frame finds a frame of a traceback, with the lines of its code.
var frame = regexp.MustCompile(`(?m)^ +File ".*", line \d+.*\n(?: .*\n)*`)

// WithoutTraceback leaves only the last exception of a Python traceback in a message, whose start says nothing.
func WithoutTraceback(message string) string {
	before, traceback, found := strings.Cut(message, tracebackStart)
	if !found {
		return message
	}
	frames := frame.FindAllStringIndex(traceback, -1)
	if frames == nil {
		return message
	}
	exception := traceback[frames[len(frames)-1][1]:]
	if strings.TrimSpace(exception) == "" {
		return message
	}
	return before + exception
}
