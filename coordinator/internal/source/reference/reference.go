// Package reference handles ${session.key} and ${param.name} in steps. A step is
// matched with a hole for each reference, and the holes are filled when it runs, so
// a value never changes the owner. It does no I/O.
package reference

import (
	"regexp"
	"strings"

	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Reference names a value, or is the hole character itself if Source is empty.
type Reference struct {
	// Source is "session" or "param".
	Source string
	// Path is a key, and for the session perhaps fields and indexes after it, with dots between.
	Path string
}

func (r Reference) String() string {
	if r.Source == "" {
		return pattern.Hole
	}
	return "${" + r.Source + "." + r.Path + "}"
}

var syntax = regexp.MustCompile(`(\\*)\$\{(session|param)\.([^{}\n]+)\}|` + pattern.Hole)

// Punch returns text with a hole for each reference, and the references in order.
// A backslash in front of a reference makes it plain text, and two stand for one.
func Punch(text string) (string, []Reference) {
	if !strings.Contains(text, "${") && !strings.Contains(text, pattern.Hole) {
		return text, nil
	}
	var references []Reference
	punched := syntax.ReplaceAllStringFunc(text, func(written string) string {
		found := syntax.FindStringSubmatch(written)
		r := Reference{Source: found[2], Path: found[3]}
		backslashes := found[1][:len(found[1])/2]
		if len(found[1])%2 == 1 && !strings.Contains(r.Path, pattern.Hole) {
			return backslashes + r.String()
		}
		references = append(references, r)
		return backslashes + pattern.Hole
	})
	return punched, references
}

// Fill puts one value in each hole of text, in order.
func Fill(text string, values []string) string {
	var out strings.Builder
	for _, value := range values {
		before, after, ok := strings.Cut(text, pattern.Hole)
		if !ok {
			break
		}
		out.WriteString(before)
		out.WriteString(value)
		text = after
	}
	return out.String() + text
}
