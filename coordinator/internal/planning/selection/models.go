package selection

import (
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

// IsModel says whether a file's name is that of a model.
func IsModel(path string) bool { return extension(path) == ".cdt" || extension(path) == ".pict" }

func fromModel(file File, _ Filter) (Translation, error) {
	suite, err := Suite(file)
	if err != nil {
		return Translation{}, err
	}
	var t Translation
	var faults []*gherkin.Error
	for _, f := range suite.Findings {
		// PICT goes on without such a constraint. A run of that suite would pass for a model that was not understood.
		if f.Kind == model.UnknownName {
			faults = append(faults, &gherkin.Error{URI: f.URI, Line: f.Line, Column: 1, Message: f.Message})
		}
		t.Notes = append(t.Notes, Note{URI: f.URI, Line: f.Line, Kind: f.Kind, Message: f.Message, Warning: true})
	}
	if faults != nil {
		return Translation{}, gherkin.Join(faults)
	}
	t.Gherkin, err = suite.Gherkin()
	return t, err
}

// Suite returns that of a model, at the model's own strength. It is shared, and must not be changed.
func Suite(file File) (*model.Suite, error) {
	return suites.of(file.URI+"\x00"+text.Hash(file.Text), len(file.Text), func() (*model.Suite, error) {
		m, err := model.Parse(file.URI, file.Text)
		if err != nil {
			return nil, err
		}
		return m.Generate(0, nil)
	})()
}

// suites spares a coordinator the seconds that a large model takes, each time a project's files are read.
var suites suiteCache

type generation = func() (*model.Suite, error)

// suiteCache forgets everything once it is full.
type suiteCache struct {
	mu    sync.Mutex
	known map[string]generation
	bytes int
}

const (
	maxRemembered = 64 << 20
	// modelOverhead is about how many times its text a model takes in memory.
	modelOverhead = 20
)

func (m *suiteCache) of(key string, textBytes int, generate generation) generation {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil || m.bytes > maxRemembered {
		m.known = map[string]generation{}
		m.bytes = 0
	}
	if m.known[key] == nil {
		m.known[key] = sync.OnceValues(func() (*model.Suite, error) {
			suite, err := generate()
			m.mu.Lock()
			defer m.mu.Unlock()
			m.bytes += len(key) + modelOverhead*textBytes
			if err == nil {
				m.bytes += 16 * len(suite.Tests) * len(suite.Categories)
			}
			return suite, err
		})
	}
	return m.known[key]
}
