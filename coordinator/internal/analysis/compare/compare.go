// Package compare sets a run beside the report of a team's own runner: Cucumber JSON, Cucumber Messages or JUnit XML.
// It finds two results alike only if it knows that they are of one scenario. It reads that report, and nothing else.
package compare

import (
	"cmp"
	"fmt"
	"slices"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Run is a finished run, with all of its scenarios and run-level hooks.
type Run struct {
	Scenarios []*apiv1.ScenarioSummary
	Sources   []*recordv1.Source
}

// Kind says how a run differs from a report.
type Kind string

const (
	// Missing is for a scenario that the report has and the run lacks.
	Missing Kind = "missing"
	// Extra is for one that only the run has.
	Extra Kind = "extra"
	// Different is for one that has ended in another way.
	Different Kind = "different"
	// Unclear is for scenarios that the report does not tell apart, where that may hide a difference.
	Unclear Kind = "unclear"
)

// Difference is about one scenario, or about all that have one name in the report.
type Difference struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Places has FILE:LINE of each scenario, or what the report says of it.
	Places []string `json:"places"`
	// Run and Report have each side's endings in words.
	Run    []string `json:"run"`
	Report []string `json:"report"`

	// position is that of the first scenario in the run's files.
	position int
}

// Result is what a comparison comes to.
type Result struct {
	Differences []Difference `json:"differences"`
	// Faults are failures outside any scenario, on either side. They leave every result in doubt.
	Faults []string `json:"faults"`
	Alike  int      `json:"alike"`
	// LeftOut counts the scenarios that the report lists as not selected, and that the run lacks too.
	LeftOut int `json:"leftOut"`
}

// Same says that some scenarios have run, and that each is known to have ended alike on both sides.
func (r *Result) Same() bool {
	return len(r.Differences) == 0 && len(r.Faults) == 0 && r.Alike > 0
}

// Compare finds each scenario of a report in a run.
func Compare(run Run, report *Report) (*Result, error) {
	scenarios, err := scenariosOf(run)
	if err != nil {
		return nil, err
	}
	result := &Result{Differences: []Difference{}, Faults: append([]string{}, slices.Concat(hookFaults(run), report.faults)...)}
	groups := match(scenarios, report.entries)
	// A name that fits fewer scenarios goes first, and so narrows down the names that fit more.
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(len(a.candidates), len(b.candidates)) })
	taken := map[*scenario]bool{}
	for _, g := range groups {
		g.candidates = slices.DeleteFunc(slices.Clone(g.candidates), func(s *scenario) bool { return taken[s] })
		for _, s := range g.candidates {
			taken[s] = true
		}
		result.judge(g)
	}
	for _, s := range scenarios {
		if !taken[s] && s.selected {
			result.differ(Extra, group{candidates: []*scenario{s}})
		}
	}
	slices.SortStableFunc(result.Differences, func(a, b Difference) int { return cmp.Compare(a.position, b.position) })
	return result, nil
}

func (r *Result) judge(g group) {
	selected := count(g.candidates, func(s *scenario) bool { return s.selected })
	ran := count(g.entries, func(e *entry) bool { return !e.ending.leftOut })
	switch {
	case selected == 0 && ran == 0:
		r.LeftOut += len(g.entries)
	case selected == 0:
		r.differ(Missing, g)
	case g.allAlike():
		r.Alike += selected
	case ran == 0 && len(g.candidates) == 1 && g.candidates[0].ending.status != skipped:
		r.differ(Extra, g)
	case len(g.candidates) > 1 && g.mayBeAlike():
		r.differ(Unclear, g)
	default:
		r.differ(Different, g)
	}
}

// allAlike says that it makes no difference which entry is of which scenario.
func (g group) allAlike() bool {
	if len(g.entries) != len(g.candidates) {
		return false
	}
	// Rows by the thousand have few endings among them.
	theirs := map[ending]bool{}
	for _, e := range g.entries {
		theirs[e.ending] = true
	}
	for _, s := range g.candidates {
		for end := range theirs {
			if !s.selected || !alike(s.ending, end) {
				return false
			}
		}
	}
	return true
}

// mayBeAlike says that both sides have each status equally often.
func (g group) mayBeAlike() bool {
	balance := map[string]int{}
	for _, s := range g.candidates {
		if s.selected {
			balance[s.ending.status]++
		}
	}
	for _, e := range g.entries {
		if !e.ending.leftOut {
			balance[e.ending.status]--
		}
	}
	for _, n := range balance {
		if n != 0 {
			return false
		}
	}
	return true
}

func (r *Result) differ(kind Kind, g group) {
	d := Difference{Kind: kind, Places: []string{}, Run: []string{}, Report: []string{}, position: -1}
	for _, e := range g.entries {
		d.Report = append(d.Report, e.ending.String())
	}
	for _, s := range g.candidates {
		d.Places = append(d.Places, fmt.Sprintf("%s:%d", s.uri, s.line))
		if s.selected {
			d.Run = append(d.Run, s.ending.String())
		}
	}
	if len(g.candidates) > 0 {
		d.Name = g.candidates[0].name
		d.position = g.candidates[0].position
	}
	if len(g.candidates) != 1 {
		d.Name = g.entries[0].name
	}
	if len(g.candidates) == 0 {
		d.Places = append(d.Places, g.entries[0].place())
	}
	r.Differences = append(r.Differences, d)
}

func count[T any](all []T, counts func(T) bool) int {
	n := 0
	for _, item := range all {
		if counts(item) {
			n++
		}
	}
	return n
}
