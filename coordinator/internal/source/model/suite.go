package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
)

// Suite is the tests of a model.
type Suite struct {
	*Model
	Strength int
	Tests    []Test
	// AtLeast is a proved lower bound on the number of tests, given those that were kept.
	AtLeast int
	// Combinations counts the valid ones, from strength 2.
	Combinations int
	Findings     []Finding
	Coverage     []Coverage
}

// Coverage is a choice or a constraint, and the tests that cover it, counted from 1.
type Coverage struct {
	Of    string `json:"of"`
	Line  int    `json:"line"`
	Tests []int  `json:"tests"`
}

// Generate makes the suite at a strength, or with 0 at the model's own. It keeps the valid rows
// of the model's "Tests:" section, and of a table if there is one.
func (m *Model) Generate(strength int, keep *Table) (*Suite, error) {
	a, strength, err := m.prepare(strength)
	if err != nil {
		return nil, err
	}
	kept, err := a.validate(m.written, keep)
	if err != nil {
		return nil, err
	}
	problem := solve.Problem{
		Goals: goals(a.targets, kept), Kept: rows(kept), Strength: strength, Combined: m.Inputs,
		Weights: m.weights(), Groups: m.groups(strength), Negative: m.anyNegative(),
	}
	for column := m.Inputs; column < len(m.Categories) && !m.rulesOnly; column++ {
		problem.Wishes = append(problem.Wishes, a.given(a.givers(column, nil)))
	}
	answer, err := a.valid.Cover(problem)
	if errors.Is(err, solve.ErrOnce) {
		return nil, a.explainOnce(kept)
	}
	if err != nil {
		return nil, m.fault(1, "%v", err)
	}
	s := &Suite{Model: m, Strength: strength, AtLeast: answer.AtLeast, Combinations: answer.Combinations, Tests: a.finish(answer.Rows, kept)}
	m.rotateAliases(s.Tests)
	s.Findings = a.sortedFindings()
	s.Coverage = a.coverage(s.Tests)
	return s, a.tooHard()
}

func (m *Model) prepare(strength int) (*analysis, int, error) {
	if strength < 0 || strength > solve.MaxStrength {
		return nil, 0, fmt.Errorf("the strength is %d; give one from 1 to %d", strength, solve.MaxStrength)
	}
	if strength > m.Inputs {
		return nil, 0, m.fault(1, "the strength is %d, but there are only %d categories to combine; lower it", strength, m.Inputs)
	}
	a, err := m.analyse()
	return a, cmp.Or(strength, min(m.Strength, m.Inputs)), err
}

// goals returns what is left to the solver. A result that a person wrote can exercise a constraint.
func goals(targets []target, kept []Test) []solve.Goal {
	var goals []solve.Goal
	for _, t := range targets {
		if t.once || !slices.ContainsFunc(kept, func(test Test) bool { return t.shown.Holds(test.Row) }) {
			goals = append(goals, t.goals...)
		}
	}
	return goals
}

func rows(tests []Test) []solve.Row {
	rows := make([]solve.Row, len(tests))
	for i, test := range tests {
		rows[i] = test.Row
	}
	return rows
}

// finish replaces the solver's results by those that were written or given. The kept tests stay first.
func (a *analysis) finish(rows []solve.Row, kept []Test) []Test {
	tests := make([]Test, len(rows))
	copy(tests, kept)
	for i, row := range rows {
		for column := a.Inputs; column < len(row); column++ {
			row[column] = solve.Open
			if i < len(kept) {
				row[column] = kept[i].Row[column]
			}
		}
		a.derive(row)
		tests[i].Row = row
	}
	last := map[bool]int{true: 1}
	slices.SortStableFunc(tests[len(kept):], func(x, y Test) int {
		return cmp.Or(last[x.Unfilled()]-last[y.Unfilled()], slices.Compare(x.Row, y.Row))
	})
	return tests
}

// Minimal says whether it is proved that no smaller suite has the rows that were kept.
func (s *Suite) Minimal() bool { return len(s.Tests) <= s.AtLeast }

// LeavesOut says that a row or a column that was written is not in the suite.
func (s *Suite) LeavesOut() bool {
	return slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Kind == invalidRow || f.Kind == otherColumn })
}

// Summary says in one sentence how large the suite is, and how sure that is.
func (s *Suite) Summary() string {
	kept := 0
	open := 0
	for _, test := range s.Tests {
		if test.Line > 0 {
			kept++
		}
		if test.Unfilled() {
			open++
		}
	}
	summary := fmt.Sprintf("%d test%s", len(s.Tests), plural(len(s.Tests)))
	if s.Combinations > 0 {
		summary += fmt.Sprintf(" for %d valid %s", s.Combinations, cmp.Or(map[int]string{2: "pairs", 3: "triples"}[s.Strength], fmt.Sprint("combinations of ", s.Strength)))
	}
	if kept > 0 {
		summary += fmt.Sprintf(", with %d kept", kept)
	}
	if s.Minimal() {
		summary += ": proved minimal"
	} else {
		summary += fmt.Sprintf(": the best found, and no suite has fewer than %d", s.AtLeast)
	}
	if open > 0 {
		summary += fmt.Sprintf("; %d to be filled in by a person", open)
	}
	return summary + "."
}

// Unfilled says that a person has yet to give one of the test's results.
func (t Test) Unfilled() bool { return slices.Contains(t.Row, solve.Open) }

func (a *analysis) sortedFindings() []Finding {
	slices.SortStableFunc(a.findings, func(x, y Finding) int { return cmp.Or(cmp.Compare(x.URI, y.URI), x.Line-y.Line) })
	return a.findings
}

func (a *analysis) coverage(tests []Test) []Coverage {
	var choices, constraints []Coverage
	for _, t := range a.targets {
		c := Coverage{Of: t.label, Line: t.line, Tests: []int{}}
		for i, test := range tests {
			if t.shown.Holds(test.Row) {
				c.Tests = append(c.Tests, i+1)
			}
		}
		if t.constraint < 0 {
			choices = append(choices, c)
		} else {
			constraints = append(constraints, c)
		}
	}
	return append(choices, constraints...)
}

// explainOnce names the fewest (S) marks that cannot hold, and the fewest constraints and kept rows that stop them.
func (a *analysis) explainOnce(kept []Test) error {
	const tries = 300
	var marks []int
	for i, t := range a.targets {
		if t.once {
			marks = append(marks, i)
		}
	}
	marks = pick(marks, solve.Blame(len(marks), tries, func(set []int) bool {
		return !a.valid.Feasible(goals(a.only(pick(marks, set), nil), kept), rows(kept))
	}))
	split := func(set []int) (constraints []int, tests []Test) {
		n, _ := slices.BinarySearch(set, len(a.rules))
		for _, i := range set[n:] {
			tests = append(tests, kept[i-len(a.rules)])
		}
		return set[:n:n], tests
	}
	constraints, tests := split(solve.Blame(len(a.rules)+len(kept), tries, func(set []int) bool {
		constraints, tests := split(set)
		targets := a.only(marks, func(i int) bool { return !slices.Contains(constraints, i) })
		space := solve.NewSpace(a.sizes(), pick(a.rules, constraints))
		return !space.Feasible(goals(targets, kept), rows(tests)) && space.Err() == nil
	}))
	var names, causes []string
	for _, t := range pick(a.targets, marks) {
		names = append(names, strconv.Quote(t.label+" (S)"))
	}
	if len(constraints) > 0 {
		causes = append(causes, "by "+a.cite(constraints...))
	}
	for _, test := range tests {
		causes = append(causes, fmt.Sprintf("by the row at %s:%d", test.URI, test.Line))
	}
	if causes == nil {
		causes = []string{"by the other choices, which each need a test"}
	}
	if err := a.tooHard(); err != nil {
		return err
	}
	verb := "cannot hold"
	if len(marks) > 1 {
		verb = "cannot hold together"
	}
	return a.fault(a.targets[marks[0]].line, "%s %s: a second use is forced %s; remove the (S), or change what forces it", list(names), verb, list(causes))
}

// only returns the targets with just some of the (S) marks, and without the constraints that are dropped.
func (a *analysis) only(marks []int, dropped func(constraint int) bool) []target {
	var targets []target
	for i, t := range a.targets {
		if t.once && !slices.Contains(marks, i) {
			t.goals = []solve.Goal{{Formula: t.goals[0].Formula}}
		}
		if t.constraint < 0 || dropped == nil || !dropped(t.constraint) {
			targets = append(targets, t)
		}
	}
	return targets
}
