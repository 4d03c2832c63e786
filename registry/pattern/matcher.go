package pattern

import (
	"fmt"
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// backtrackLimit bounds one match of a pattern that Go's linear-time engine cannot run.
const backtrackLimit = time.Second

// ErrTooSlow marks a match that was given up.
var ErrTooSlow = fmt.Errorf("took more than %v; simplify the pattern", backtrackLimit)

// matcher runs one regular expression.
type matcher struct {
	groups []group
	// find returns the byte bounds of each group as package regexp does, or nil.
	find func(text string) ([]int, error)
}

func newMatcher(regex string) (*matcher, error) {
	m := &matcher{groups: captureTree(regex)}
	linear, linearErr := regexp.Compile(regex)
	if linearErr == nil {
		m.find = func(text string) ([]int, error) { return linear.FindStringSubmatchIndex(text), nil }
		return m, nil
	}
	backtracking, err := regexp2.Compile(regex, regexp2.RE2, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, err
	}
	backtracking.MatchTimeout = backtrackLimit
	groups := countGroups(m.groups)
	if groups+1 != len(backtracking.GetGroupNumbers()) {
		return nil, fmt.Errorf("cannot tell the groups of `%s` apart: give each its own name, and use no comments", regex)
	}
	m.find = func(text string) ([]int, error) { return backtrack(backtracking, text) }
	return m, nil
}

func backtrack(re *regexp2.Regexp, text string) ([]int, error) {
	match, err := re.FindStringMatch(text)
	if err != nil {
		return nil, fmt.Errorf("matching `%s` %w", re, ErrTooSlow)
	}
	if match == nil {
		return nil, nil
	}
	var bounds []int
	for _, g := range match.Groups() {
		if len(g.Captures) == 0 {
			bounds = append(bounds, -1, -1)
			continue
		}
		start, length := g.ByteRange()
		bounds = append(bounds, start, start+length)
	}
	return bounds, nil
}
