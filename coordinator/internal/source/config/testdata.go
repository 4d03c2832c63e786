package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/stepmesh/stepmesh/registry"
)

// DataSet says where the rows of a set of test data are.
type DataSet struct {
	// File is absolute once the configuration is loaded.
	File Text `yaml:"file"`
	// Secret holds the names of columns.
	Secret    List `yaml:"secret"`
	SingleUse bool `yaml:"single-use"`
	// PerCopy says that each copy of the environment makes these rows for itself.
	PerCopy bool `yaml:"per-copy"`
}

// placeTestData checks the sets of all environments, and makes their paths absolute.
func (s *Settings) placeTestData() error {
	if err := s.placeSets(s.TestData); err != nil {
		return err
	}
	if err := checkOwnFiles(s.TestData); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Environments)) {
		if err := s.placeSets(s.Environments[name].TestData); err != nil {
			return fmt.Errorf("environment %s: %w", name, err)
		}
		if err := checkOwnFiles(s.SiteOf(Text(name)).TestData); err != nil {
			return fmt.Errorf("environment %s: %w", name, err)
		}
	}
	return nil
}

func checkOwnFiles(sets map[string]DataSet) error {
	byFile := map[Text]string{}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		if other, taken := byFile[sets[name].File]; taken {
			return fmt.Errorf("test data %s and %s have the same file, so each row would be lent twice. Keep one, and ask for its rows with a table", other, name)
		}
		byFile[sets[name].File] = name
	}
	return nil
}

func (s *Settings) placeSets(sets map[string]DataSet) error {
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		if err := registry.CheckName("a set of test data", name); err != nil {
			return err
		}
		set := sets[name]
		if set.File == "" {
			return fmt.Errorf("test data %s has no file; write %s: {file: %s.csv}", name, name, name)
		}
		path, err := filepath.Abs(s.Path(set.File))
		if err != nil {
			return err
		}
		set.File = Text(path)
		sets[name] = set
	}
	return nil
}
