package compare

import (
	"fmt"
	"slices"
	"strings"
)

// The statuses that both sides have. Stepmesh has more, such as "offline", which are like none of a report.
const (
	passed    = "passed"
	skipped   = "skipped"
	pending   = "pending"
	undefined = "undefined"
	ambiguous = "ambiguous"
	timedOut  = "timed out"
	failed    = "failed"
	// untested is a report's word for a scenario that has no result. No scenario of a run has it.
	untested = "untested"
)

// gravity has the statuses of a report, in the order in which one step's outweighs another's.
var gravity = []string{passed, skipped, untested, pending, undefined, ambiguous, timedOut, failed}

// synonyms has behave's statuses.
var synonyms = map[string]string{
	"error": failed, "hook_error": failed, "cleanup_error": failed, "pending_warn": pending,
	"untested_pending": untested, "untested_undefined": untested,
}

// statusOf reads a runner's word. One that it does not know is never taken for a pass.
func statusOf(word string) string {
	word = strings.ToLower(word)
	if slices.Contains(gravity, word) {
		return word
	}
	if status, known := synonyms[word]; known {
		return status
	}
	return untested
}

func graver(a, b string) string {
	if slices.Index(gravity, b) > slices.Index(gravity, a) {
		return b
	}
	return a
}

// failures has what gives away a kind of failure for which a format has no status.
var failures = []struct{ sign, status string }{
	{"UndefinedStepException", undefined},
	{"PendingException", pending},
	{"AmbiguousStepDefinitionsException", ambiguous},
	{"function timed out, ensure the", timedOut},
}

// kindOfFailure reads the first line of an error.
func kindOfFailure(message string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	for _, f := range failures {
		if strings.Contains(first, f.sign) {
			return f.status
		}
	}
	return failed
}

// ending is how a scenario has ended on one side.
type ending struct {
	status string
	// passing counts the steps that have passed, or is [uncounted].
	passing int
	// leftOut says that no step has run, and that the runner may not have selected the scenario. Its status is skipped.
	leftOut bool
}

const uncounted = -1

// add takes in the result of a step or a hook.
func (e *ending) add(word, message string, isStep bool) {
	status := statusOf(word)
	if status == failed {
		status = kindOfFailure(message)
	}
	e.status = graver(e.status, status)
	if isStep && status == passed && e.passing != uncounted {
		e.passing++
	}
	// godog blames the last step for a hook that has failed after it.
	if strings.Contains(message, "after scenario hook failed") {
		e.passing = uncounted
	}
}

// alike also counts the steps that have passed, where a report has them.
func alike(ours, theirs ending) bool {
	if ours.status != theirs.status {
		return false
	}
	return theirs.passing == uncounted || ours.passing == theirs.passing
}

func (e ending) String() string {
	switch {
	case e.leftOut:
		return "left out or skipped"
	case e.passing == uncounted:
		return e.status
	case e.passing == 1:
		return e.status + " after 1 passing step"
	}
	return fmt.Sprintf("%s after %d passing steps", e.status, e.passing)
}
