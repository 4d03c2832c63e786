package dataset

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Origin is what a loan remembers of a row beside its name, to know it again under another. Nothing in it comes from a secret cell.
type Origin struct {
	// File is the name of the set's file, without its folder. Column is the heading above the row's name.
	File, Column string
	// Digest stands for its other plain cells, in any order. It is empty if there are none, and ends in [notUnique] if another row has the same.
	Digest string
}

const notUnique = "*"

// Origin returns that of a row.
func (s *Set) Origin(row Row) Origin {
	origin := Origin{File: filepath.Base(s.File), Column: s.Columns[0], Digest: row.digest}
	if len(s.byDigest[row.digest]) > 1 {
		origin.Digest += notUnique
	}
	return origin
}

// digestOf leaves out letter case and leading zeros, which a spreadsheet may change as it saves.
func (s *Set) digestOf(cells []string) string {
	var open []string
	for i, cell := range cells {
		if i > 0 && cell != "" && !s.IsSecret(s.Columns[i]) {
			open = append(open, strings.ToLower(strings.TrimLeft(cell, "0")))
		}
	}
	if open == nil {
		return ""
	}
	slices.Sort(open)
	sum := sha256.Sum256([]byte(strings.Join(open, "\x00")))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

// Taken is a row that is lent, out or used up, as its loan remembers it.
type Taken struct {
	Set, Key string
	Origin
}

// Sets holds those of an environment at one moment, by name. One whose file cannot be read is nil.
type Sets map[string]*Set

// ReadAll returns the sets of a source as they are now.
func ReadAll(source Source) Sets {
	sets := Sets{}
	for _, name := range source.Names() {
		// Whoever needs that set learns why it cannot be read.
		sets[name], _ = source.Set(name)
	}
	return sets
}

// CheckTaken says why a set must lend nothing, if it may have a taken row under a name that the loan does not know.
func (all Sets) CheckTaken(name string, t Taken) error {
	s := all[name]
	if s == nil || t.Column == "" {
		return nil
	}
	var change string
	if t.Set == name {
		change = s.renaming(t)
	} else if !all.isAtHome(t) {
		change = s.adoption(t)
	}
	if change == "" {
		return nil
	}
	return fmt.Errorf("row %s of %s is lent, out or used up, and could be lent again: %s. "+
		"Undo that change, or free the row with 'stepmesh data give-back %[2]s %[1]s' once it may be used again", t.Key, t.Set, change)
}

// isAtHome says that the set which lent a row still has it, or may have.
func (all Sets) isAtHome(t Taken) bool {
	home, configured := all[t.Set]
	if home == nil {
		return configured
	}
	row, found := home.Row(t.Key)
	return found && (t.hasCellsOf(row) || home.Origin(row).File == t.File)
}

func (t Taken) hasCellsOf(row Row) bool { return strings.TrimSuffix(t.Digest, notUnique) == row.digest }

// renaming words the edit that has given a row of this set another name, or is empty.
func (s *Set) renaming(t Taken) string {
	row, found := s.Row(t.Key)
	sameHeading := SameColumn(t.Column, s.Columns[0])
	if found && t.hasCellsOf(row) && (sameHeading || !s.HasColumn(t.Column)) {
		return ""
	}
	if twin, found := s.twinOf(t); found {
		return fmt.Sprintf("%s:%d has its cells under the name %s", s.File, twin.Line, twin.Name)
	}
	newColumn := fmt.Sprintf("the first column of %s was %q when it was lent, and is %q now", s.File, t.Column, s.Columns[0])
	switch {
	case !sameHeading && s.HasColumn(t.Column):
		if s.hasMoved(t) {
			return newColumn
		}
	case !sameHeading && !found:
		return newColumn
	case !found && !isSmallNumber(t.Key):
		if places := s.placesOf(t.Key); places != nil {
			return fmt.Sprintf("%s:%d has that name in column %q, and not in the first", s.File, s.Rows[places[0].row].Line, s.Columns[places[0].column])
		}
	}
	return ""
}

// adoption words how this set has come by a row of another, or is empty.
// Other records have sets of their own, so a name alone is not enough.
func (s *Set) adoption(t Taken) string {
	row, found := s.Row(t.Key)
	same := found && t.hasCellsOf(row) && (row.digest != "" || SameColumn(t.Column, s.Columns[0]))
	if !same && filepath.Base(s.File) == t.File {
		_, hasTwin := s.twinOf(t)
		same = found || hasTwin || s.hasMoved(t)
	}
	if !same {
		return ""
	}
	return fmt.Sprintf("%s has it, and is the file of set %s now", s.File, s.Name)
}

// twinOf returns the only row with the cells that only a taken row had, if it has another name.
func (s *Set) twinOf(t Taken) (twin Row, found bool) {
	rows := s.byDigest[t.Digest]
	if len(rows) != 1 || s.Rows[rows[0]].Key == t.Key {
		return Row{}, false
	}
	return s.Rows[rows[0]], true
}

// hasMoved says that the column which named a taken row stands further back now, and may have it beside another name.
func (s *Set) hasMoved(t Taken) bool {
	column := s.column(t.Column)
	if column <= 0 {
		return false
	}
	moved := func(p cellPlace) bool { return p.column == column && s.Rows[p.row].Key != t.Key }
	return s.IsSecret(s.Columns[column]) || slices.ContainsFunc(s.placesOf(t.Key), moved)
}

type cellPlace struct{ row, column int }

// placesOf returns the plain cells behind the first column that spell a key.
func (s *Set) placesOf(key string) []cellPlace {
	s.indexPlaces.Do(func() {
		s.places = map[string][]cellPlace{}
		for column, name := range s.Columns {
			if column == 0 || s.IsSecret(name) {
				continue
			}
			for i, row := range s.Rows {
				if cell := row.Cells[column]; cell != "" && len(cell) <= MaxNameBytes {
					spelled := Key(cell)
					s.places[spelled] = append(s.places[spelled], cellPlace{i, column})
				}
			}
		}
	})
	return s.places[key]
}

// isSmallNumber says that any column may have a key by chance.
func isSmallNumber(key string) bool { return len(key) <= 4 && strings.Trim(key, "0123456789") == "" }

func (s *Set) numberingRisk() string {
	alike := false
	for i, row := range s.Rows {
		if row.Key != strconv.Itoa(i+1) {
			return ""
		}
		alike = alike || len(s.byDigest[row.digest]) != 1
	}
	if !alike || len(s.Rows) < 2 {
		return ""
	}
	return fmt.Sprintf("only the running numbers in column %q tell the rows of %s apart, so a row that is out would be lent again if they were numbered anew. "+
		"Put a lasting name in the first column", s.Columns[0], s.File)
}
