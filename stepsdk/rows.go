package stepsdk

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// field is a field of a struct that a table's rows are read into.
type field struct {
	name  string
	index int
	parse parser
	// An optional field is a pointer. It is nil for an empty cell or an absent column.
	optional bool
}

// rowsFiller reads a table into a slice of structs. A column goes to the field of
// its name, ignoring case, spaces and punctuation, or to the one tagged `table:"its name"`.
func rowsFiller(slice reflect.Type) (filler, error) {
	var fields []field
	for f := range slice.Elem().Fields() {
		if !f.IsExported() || f.Tag.Get("table") == "-" {
			continue
		}
		parse, err := parserFor(f.Type)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		fields = append(fields, field{cmp.Or(f.Tag.Get("table"), f.Name), f.Index[0], parse, f.Type.Kind() == reflect.Pointer})
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("%v has no exported field for a table to fill", slice.Elem())
	}
	return func(step *stepv1.Step) (reflect.Value, error) { return readRows(tableOf(step), slice, fields) }, nil
}

func readRows(table Table, slice reflect.Type, fields []field) (reflect.Value, error) {
	if len(table) == 0 {
		return reflect.Value{}, errors.New("the table has no header")
	}
	columns, err := matchHeader(table[0], fields)
	if err != nil {
		return reflect.Value{}, err
	}
	rows := reflect.MakeSlice(slice, len(table)-1, len(table)-1)
	for r, cells := range table[1:] {
		for c, f := range columns {
			if f.optional && cells[c] == "" {
				continue
			}
			if err := f.parse(cells[c], rows.Index(r).Field(f.index)); err != nil {
				return reflect.Value{}, fmt.Errorf("row %d of the table, column %q: %w", r+2, table[0][c], err)
			}
		}
	}
	return rows, nil
}

// matchHeader lets no column go unread and no field go unfilled, as either could pass a wrong table.
func matchHeader(header []string, fields []field) ([]field, error) {
	var names []string
	for _, f := range fields {
		names = append(names, f.name)
	}
	left := slices.Clone(fields)
	var columns []field
	for _, name := range header {
		i := slices.IndexFunc(left, func(f field) bool { return strings.EqualFold(letters(f.name), letters(name)) })
		if i < 0 {
			return nil, fmt.Errorf("the table's column %q is unknown or repeated; the step takes %s", name, strings.Join(names, ", "))
		}
		columns = append(columns, left[i])
		left = slices.Delete(left, i, i+1)
	}
	if i := slices.IndexFunc(left, func(f field) bool { return !f.optional }); i >= 0 {
		return nil, fmt.Errorf("the table needs a column %q", left[i].name)
	}
	return columns, nil
}

func letters(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
}
