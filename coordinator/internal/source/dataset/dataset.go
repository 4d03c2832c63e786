// Package dataset reads sets of test data from CSV, and finds the rows that fit what scenarios ask for. It does no I/O.
package dataset

import (
	"errors"
	"slices"
	"strings"
	"sync"
)

// ErrNoSet says that an environment has no set of some name.
var ErrNoSet = errors.New("no such set")

// Source has the sets of one environment. Many goroutines may use it.
type Source interface {
	// Set returns one as its file has it now. That is the same pointer for as long as the file has not changed.
	// It returns an error that says why, if there is no such set or its file cannot be read.
	Set(name string) (*Set, error)
	// Names returns those of all the sets, in order.
	Names() []string
}

// Spec is what the configuration says about a set.
type Spec struct {
	// File is for messages.
	File      string
	Secret    []string
	SingleUse bool
	PerCopy   bool
}

// Set is the rows of one file. Nobody changes it once it has been read.
type Set struct {
	Name, File string
	// Columns holds their names. The first one's cells name the rows.
	Columns []string
	// Secret holds the names of the columns that the configuration makes secret, and of those that have a credential's name.
	Secret    []string
	SingleUse bool
	// PerCopy says that each copy of the environment makes these rows for itself.
	PerCopy bool
	Rows    []Row
	// NumberingRisk words that a new numbering of the rows would go unnoticed, or is empty.
	NumberingRisk string

	byKey map[string]int
	// byValue holds the indexes of the rows with each value, for the columns that somebody has asked about.
	byValue sync.Map
	// byDigest holds those of the rows with each digest that is not empty.
	byDigest map[string][]int
	// places holds where each key stands behind the first column, once somebody has asked.
	places      map[string][]cellPlace
	indexPlaces sync.Once
}

// Row is one thing that can be lent.
type Row struct {
	// Name is its first cell, for people. Key is what a loan remembers it by.
	Name, Key string
	Line      int
	// Cells has one for each column.
	Cells []string

	digest string
}

// Key is the same for all the ways in which one name comes back from a spreadsheet or a person:
// in any letter case, with any spaces, and as a number without its leading zeros.
func Key(name string) string {
	visible := strings.Map(func(r rune) rune {
		if isBlank(r) {
			return -1
		}
		return r
	}, name)
	key := folded(visible)
	if key != "" && strings.Trim(key, "0123456789") == "" {
		return strings.TrimLeft(key[:len(key)-1], "0") + key[len(key)-1:]
	}
	return key
}

// Row finds one by its name or its key.
func (s *Set) Row(name string) (row Row, found bool) {
	i, found := s.byKey[Key(name)]
	if !found {
		return Row{}, false
	}
	return s.Rows[i], true
}

// IsSecret says whether a column's cells are secrets.
func (s *Set) IsSecret(column string) bool { return slices.Contains(s.Secret, column) }

// column returns the index of one, or -1.
func (s *Set) column(name string) int {
	return slices.IndexFunc(s.Columns, func(column string) bool { return SameColumn(column, name) })
}
