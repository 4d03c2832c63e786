// Package datasettest has sets of test data that need no files.
package datasettest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
)

// Source holds the CSV of each set, by its name. A column named pin is secret.
type Source map[string]string

// Names returns those of the sets.
func (s Source) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Set reads one.
func (s Source) Set(name string) (*dataset.Set, error) {
	source, found := s[name]
	if !found {
		return nil, fmt.Errorf("%w: %s", dataset.ErrNoSet, name)
	}
	spec := dataset.Spec{File: name + ".csv"}
	if heading, _, _ := strings.Cut(source, "\n"); slices.Contains(strings.Split(heading, ","), "pin") {
		spec.Secret = []string{"pin"}
	}
	return dataset.Parse(name, []byte(source), spec)
}
