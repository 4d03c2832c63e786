package reference

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/fresh"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

var freshSyntax = regexp.MustCompile(`\$\{(new|date|session@\d+)\.[^{}\n]+\}|\$\{(` + allSources + `)\.[^{}\n]*\$\{`)

// MentionsFresh says whether a step has ${new.…}, ${date.…}, a pinned reference or one inside another, even behind a backslash.
func MentionsFresh(step *recordv1.Step) bool {
	return slices.ContainsFunc(texts(step), func(text string) bool { return strings.Contains(text, "${") && freshSyntax.MatchString(text) })
}

// IsFresh says whether the value comes from the attempt itself.
func (r Reference) IsFresh() bool { return r.Source == "new" || r.Source == "date" }

// Check returns an error for a fresh value that does not exist.
func (r Reference) Check() error {
	if r.Nested() {
		return nil
	}
	return fresh.Check(r.Source, r.Path)
}
