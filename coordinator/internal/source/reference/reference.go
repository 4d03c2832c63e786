// Package reference handles ${session.key}, ${param.name}, ${new.word} and ${date.today} in steps.
// A step is matched with a hole for each reference, and the holes are filled when it runs, so
// a value never changes the owner. It does no I/O.
package reference

import (
	"regexp"
	"strings"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Reference names a value, or is the hole character itself if Source is empty.
type Reference struct {
	// Source is "session", "param", "new" or "date". The first may be pinned.
	Source string
	// Path is a key, and for the session perhaps fields and indexes after it, with dots between. It may have references itself.
	Path string
}

func (r Reference) String() string {
	if r.Source == "" {
		return pattern.Hole
	}
	return "${" + r.Source + "." + r.Path + "}"
}

var (
	withFresh    = syntaxOf(allSources, 3)
	withoutFresh = syntaxOf("session|param", 0)
)

const allSources = `session(?:@[1-9]\d?)?|param|new|date`

// syntaxOf lets a path have references of its own, to some depth.
func syntaxOf(sources string, depth int) *regexp.Regexp {
	path := `[^{}\n]+`
	for range depth {
		path = `(?:\$\{(?:` + sources + `)\.` + path + `\}|[^{}\n])+`
	}
	return regexp.MustCompile(`(\\*)\$\{(` + sources + `)\.(` + path + `)\}|` + pattern.Hole)
}

// Nested says that the path has a reference, and so is known only when the step runs.
func (r Reference) Nested() bool { return strings.Contains(r.Path, "${") }

// texts returns each part of a step that may hold references. Its own text comes first.
func texts(step *recordv1.Step) []string {
	all := []string{step.GetText(), step.GetDocString().GetContent()}
	for _, row := range step.GetTable().GetRows() {
		all = append(all, row.GetCells()...)
	}
	return all
}

// In returns the references in a step's text, table and doc string, with those inside others.
func In(step *recordv1.Step) []Reference { return inTexts(texts(step), step.GetFresh()) }

// InData returns the references in a step's table and doc string.
func InData(step *recordv1.Step) []Reference { return inTexts(texts(step)[1:], step.GetFresh()) }

func inTexts(texts []string, fresh bool) []Reference {
	var all []Reference
	for _, text := range texts {
		_, references := Punch(text, fresh)
		for _, r := range references {
			all = append(all, inTexts([]string{r.Path}, fresh)...)
			all = append(all, r)
		}
	}
	return all
}

// Punch returns text with a hole for each reference, and the references in order.
// A backslash in front of a reference makes it plain text, and two stand for one.
// Unless the step is marked as fresh, ${new.…} and ${date.…} are plain text, and so is one reference around another.
func Punch(text string, fresh bool) (string, []Reference) {
	if !strings.Contains(text, "${") && !strings.Contains(text, pattern.Hole) {
		return text, nil
	}
	syntax := withoutFresh
	if fresh {
		syntax = withFresh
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
