package model

import (
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
)

// Review is what a table of existing tests lacks, and what it could do without.
type Review struct {
	URI string `json:"file"`
	// Rows has the lines of the valid ones. Invalid counts the others, which the findings name.
	Rows     []int     `json:"rows"`
	Invalid  int       `json:"invalid"`
	Findings []Finding `json:"findings"`
	// Missing has the choices, constraints and combinations that no row covers.
	Missing []string `json:"missing"`
	// Idle has the lines of rows that can all go with no loss.
	Idle     []int      `json:"idle"`
	Coverage []Coverage `json:"coverage"`
}

// Review holds a table against the criterion at a strength, or with 0 at the model's own.
func (m *Model) Review(strength int, table *Table) (*Review, error) {
	a, strength, err := m.prepare(strength)
	if err != nil {
		return nil, err
	}
	a.findings = []Finding{}
	tests, err := a.validate(table)
	if err != nil {
		return nil, err
	}
	r := &Review{URI: table.uri, Rows: []int{}, Findings: a.sortedFindings(), Coverage: a.coverage(tests), Missing: []string{}, Idle: []int{}}
	for _, test := range tests {
		r.Rows = append(r.Rows, test.Line)
	}
	for _, block := range table.blocks {
		r.Invalid += len(block.TableBody)
	}
	r.Invalid -= len(tests)
	for _, c := range r.Coverage {
		if len(c.Tests) == 0 {
			r.Missing = append(r.Missing, c.Of)
		}
	}
	combinations, err := solve.NewCombinations(m.sizes()[:m.Inputs], strength, m.groups(strength))
	if err == nil {
		err = r.findMissing(a, tests, combinations, strength)
	}
	if err != nil {
		return nil, m.fault(1, "%v", err)
	}
	r.findIdle(tests, combinations, m.anyNegative())
	return r, nil
}

func (r *Review) findMissing(a *analysis, tests []Test, combinations *solve.Combinations, strength int) error {
	negative := a.anyNegative()
	if strength == 1 && a.subModels == nil && negative == nil {
		return nil
	}
	missing, err := a.valid.Missing(combinations, goals(a.targets, nil), rows(tests))
	if err == nil && negative != nil {
		var hidden [][]solve.Cell
		hidden, err = a.valid.Where(solve.Not(negative)).Missing(combinations, nil, slices.DeleteFunc(rows(tests), negative.Holds))
		missing = append(missing, hidden...)
	}
	named := map[string]bool{}
	for _, label := range r.Missing {
		named[label] = true
	}
	for _, cells := range missing {
		if label := a.say(cells...); !named[label] {
			named[label] = true
			r.Missing = append(r.Missing, label)
		}
	}
	return err
}

// Complete says that the table misses nothing, and has no invalid row.
func (r *Review) Complete() bool { return len(r.Missing)+r.Invalid == 0 }

// findIdle takes away, from the last to the first, each row that covers only what the rest do.
// A row with a negative value stands in for no row without one.
func (r *Review) findIdle(tests []Test, combinations *solve.Combinations, negative *solve.Formula) {
	counts := combinations.Count(rows(tests))
	targets := make([][]int, len(tests))
	for _, c := range r.Coverage {
		for _, test := range c.Tests {
			targets[test-1] = append(targets[test-1], len(counts))
		}
		counts = append(counts, len(c.Tests))
	}
	if negative != nil {
		for i, test := range tests {
			if negative.Holds(test.Row) {
				continue
			}
			for id := range combinations.Of(test.Row) {
				targets[i] = append(targets[i], len(counts)+id)
			}
		}
		counts = append(counts, combinations.Count(slices.DeleteFunc(rows(tests), negative.Holds))...)
	}
	for i, test := range slices.Backward(tests) {
		covered := slices.AppendSeq(targets[i], combinations.Of(test.Row))
		if slices.ContainsFunc(covered, func(id int) bool { return counts[id] == 1 }) {
			continue
		}
		for _, id := range covered {
			counts[id]--
		}
		r.Idle = append(r.Idle, test.Line)
	}
	slices.Sort(r.Idle)
}
