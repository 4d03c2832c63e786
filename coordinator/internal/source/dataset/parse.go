package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/internal/mask"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

// Limits on a set. Its file is limited as all text is.
const (
	MaxRows    = 100_000
	MaxColumns = 200
	// MaxRowBytes lets all the rows of one scenario fit in its session.
	MaxRowBytes  = 32 << 10
	MaxNameBytes = 200
)

// Parse reads the file of the set with some name. It returns all rows or none, and no error shows a secret cell.
func Parse(name string, data []byte, spec Spec) (*Set, error) {
	source, err := decode(spec.File, data)
	if err != nil {
		return nil, err
	}
	set := &Set{Name: name, File: spec.File, SingleUse: spec.SingleUse, PerCopy: spec.PerCopy, byKey: map[string]int{}, byDigest: map[string][]int{}}
	err = set.read(source, spec.Secret)
	if f, ok := errors.AsType[*fault](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", spec.File, f.line, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.File, err)
	}
	return set, nil
}

func (s *Set) read(source string, secret []string) error {
	records, err := readRecords(source)
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return errors.New("the file is empty; its first line names the columns")
	}
	heading := records[0]
	rows := records[1:]
	if err := checkShape(heading, rows); err != nil {
		return err
	}
	if err := s.readHeading(heading, secret); err != nil {
		return err
	}
	for _, r := range rows {
		if err := s.addRow(r.line, named(heading, r)); err != nil {
			return err
		}
	}
	s.NumberingRisk = s.numberingRisk()
	return s.checkLastRow()
}

// checkShape refuses a line whose cells could have slipped into other columns, where a secret would be none.
func checkShape(heading record, rows []record) error {
	columns := width(heading.cells)
	if err := checkSwallowedLines(heading, columns); err != nil {
		return err
	}
	for _, r := range rows {
		if err := checkSwallowedLines(r, columns); err != nil {
			return err
		}
		if len(r.cells) > len(heading.cells) && width(r.cells) > columns {
			return faultAt(r.line, "the line has %d cells, and line %d has %d. %s, and a cell with the separator in it needs quotes",
				width(r.cells), heading.line, len(heading.cells), titleAdvice)
		}
		if len(r.cells) < columns {
			return faultAt(r.line, "the line ends after %d of %d cells. If the file is whole, add a separator for each empty cell", len(r.cells), columns)
		}
		for i, cell := range r.cells[:width(r.cells)] {
			if cell != "" && heading.cells[i] == "" {
				return faultAt(heading.line, "column %d has no name, and line %d has a value in it. %s", i+1, r.line, titleAdvice)
			}
		}
	}
	return nil
}

// named returns a line's cells in the columns that have a name. The others are empty.
func named(heading, r record) []string {
	var cells []string
	for i, name := range heading.cells {
		if name != "" {
			cells = append(cells, r.cells[i])
		}
	}
	return cells
}

func (s *Set) readHeading(heading record, secret []string) error {
	for _, name := range named(heading, heading) {
		// A name may be wrapped in its cell.
		s.Columns = append(s.Columns, strings.Join(strings.Fields(plain(name)), " "))
	}
	if len(s.Columns) > MaxColumns {
		return faultAt(heading.line, "a set has up to %d columns, and this has %d", MaxColumns, len(s.Columns))
	}
	// Until the secret columns are found, the line may be a row with its secrets.
	for _, name := range secret {
		if err := s.markSecret(name); err != nil {
			return faultAt(heading.line, "%v", err)
		}
	}
	for i, name := range s.Columns {
		if len(name) > MaxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
			return faultAt(heading.line, "the name of column %d has more than %d bytes, or a control character", i+1, MaxNameBytes)
		}
		if s.column(name) != i {
			return faultAt(heading.line, "two columns have the name %q. %s", name, titleAdvice)
		}
		if i > 0 && mask.NamesCredential(name) && !s.IsSecret(name) {
			s.Secret = append(s.Secret, name)
		}
	}
	return nil
}

func (s *Set) markSecret(name string) error {
	column := s.column(name)
	if column == 0 {
		return fmt.Errorf("the first column names the rows for everybody, so it cannot be the secret %q. Put another in front", name)
	}
	if column > 0 {
		if !s.IsSecret(s.Columns[column]) {
			s.Secret = append(s.Secret, s.Columns[column])
		}
		return nil
	}
	if nearest := spelling.Nearest(name, s.Columns); spelling.Slip(name, nearest) {
		return fmt.Errorf("the configuration makes %q secret, and no column has that name; the nearest is %q", name, nearest)
	}
	return fmt.Errorf("the configuration makes %q secret, and no column has that name. %s", name, titleAdvice)
}

func (s *Set) addRow(line int, cells []string) error {
	if err := s.checkJoinedCells(line, cells); err != nil {
		return err
	}
	size := 0
	for i, written := range cells {
		cell, err := readCell(written)
		if err != nil {
			return faultAt(line, "the cell in column %q %v", s.Columns[i], err)
		}
		if !s.IsSecret(s.Columns[i]) {
			cell = plain(cell)
		}
		cells[i] = cell
		size += len(cell)
	}
	if size > MaxRowBytes {
		return rowTooLarge(line)
	}
	row := Row{Name: cells[0], Key: Key(cells[0]), Line: line, Cells: cells, digest: s.digestOf(cells)}
	if err := s.checkName(row); err != nil {
		return err
	}
	s.byKey[row.Key] = len(s.Rows)
	if row.digest != "" {
		s.byDigest[row.digest] = append(s.byDigest[row.digest], len(s.Rows))
	}
	s.Rows = append(s.Rows, row)
	return nil
}

func rowTooLarge(line int) error { return faultAt(line, "a row has up to %d KiB", MaxRowBytes>>10) }

func (s *Set) checkName(row Row) error {
	first := s.Columns[0]
	switch {
	case row.Key == "":
		return faultAt(row.Line, "the row has no name: its cell in the first column, %q, is empty", first)
	case len(row.Name) > MaxNameBytes || strings.ContainsFunc(row.Name, unicode.IsControl):
		return faultAt(row.Line, "the first column, %q, names the row, so its cell is one line of up to %d bytes", first, MaxNameBytes)
	case slices.EqualFunc(row.Cells, s.Columns, SameColumn):
		return faultAt(row.Line, "the line names the columns again; remove it")
	}
	i, taken := s.byKey[row.Key]
	if !taken {
		return nil
	}
	other := s.Rows[i]
	if other.Name == row.Name {
		return faultAt(row.Line, "line %d has the name %q too. The first column, %q, must tell all rows apart", other.Line, row.Name, first)
	}
	return faultAt(row.Line, "%q is the same name as %q on line %d, as letter case, spaces and a number's leading zeros do not count", row.Name, other.Name, other.Line)
}

// totals holds the keys of what spreadsheets call their line of sums.
var totals = []string{"total", "totals", "grandtotal", "sum", "totaal", "eindtotaal", "summe", "gesamt", "ergebnis", "totale"}

func (s *Set) checkLastRow() error {
	if len(s.Rows) == 0 {
		return nil
	}
	last := s.Rows[len(s.Rows)-1]
	if slices.Contains(totals, strings.TrimSuffix(last.Key, ":")) {
		return faultAt(last.Line, "%q looks like a line of sums, which would be lent like a row. Remove it, or give it another name", last.Name)
	}
	return nil
}
