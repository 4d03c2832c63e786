package dataset

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

// Parse reads the file of the set with some name.
func Parse(name string, data []byte, spec Spec) (*Set, error) {
	source, err := text.Decode(spec.File, data)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(strings.NewReader(source)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.File, err)
	}
	if len(records) == 0 {
		return nil, fmt.Errorf("%s: the file is empty", spec.File)
	}
	set := &Set{Name: name, File: spec.File, Columns: records[0], Secret: spec.Secret, SingleUse: spec.SingleUse, byKey: map[string]int{}}
	for _, column := range spec.Secret {
		if slices.Index(set.Columns, column) < 1 {
			return nil, fmt.Errorf("%s: %s cannot be a secret column", spec.File, column)
		}
	}
	for i, cells := range records[1:] {
		row := Row{Name: cells[0], Key: Key(cells[0]), Line: i + 2, Cells: cells}
		if _, taken := set.byKey[row.Key]; taken || row.Key == "" {
			return nil, fmt.Errorf("%s:%d: each row needs a name of its own", spec.File, row.Line)
		}
		set.byKey[row.Key] = i
		set.Rows = append(set.Rows, row)
	}
	return set, nil
}
