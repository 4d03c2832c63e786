package environments

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
)

// testData is the sets of one environment, by name.
type testData struct {
	environment string
	files       map[string]*dataFile
}

func newTestData(environment string, site config.Site) *testData {
	d := &testData{environment: environment, files: map[string]*dataFile{}}
	for name, set := range site.TestData {
		d.files[name] = &dataFile{name: name, spec: dataset.Spec{File: string(set.File), Secret: set.Secret.Strings(), SingleUse: set.SingleUse}}
	}
	return d
}

func (d *testData) Names() []string { return slices.Sorted(maps.Keys(d.files)) }

func (d *testData) Set(name string) (*dataset.Set, error) {
	file := d.files[name]
	if file == nil {
		return nil, fmt.Errorf("%w: %s, in environment %s", dataset.ErrNoSet, name, d.environment)
	}
	return file.read()
}

type dataFile struct {
	name string
	spec dataset.Spec

	mu   sync.Mutex
	data []byte
	set  *dataset.Set
}

func (f *dataFile) read() (*dataset.Set, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	data, err := os.ReadFile(f.spec.File)
	if err != nil {
		return nil, err
	}
	if f.set != nil && bytes.Equal(data, f.data) {
		return f.set, nil
	}
	f.data = data
	f.set, err = dataset.Parse(f.name, data, f.spec)
	return f.set, err
}
