package registry

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/internal/tags"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Limits on one manifest.
const (
	MaxPatterns      = 20_000
	MaxManifestBytes = 8 << 20
)

// Manifest is a checked manifest with its hash. Nothing may change it.
type Manifest struct {
	*stepv1.Manifest
	Hash string

	// definitions says, by id, whether each pattern and hook is repeatable.
	definitions map[string]bool
}

// NewManifest checks a manifest and computes its hash.
//
// A pattern that repeats another, or that does not compile, is no error here. It
// is published, and reported where it matters.
func NewManifest(m *stepv1.Manifest) (*Manifest, error) {
	if err := CheckName("a team", m.GetTeam()); err != nil {
		return nil, err
	}
	if err := CheckSize(m); err != nil {
		return nil, err
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	if err != nil {
		return nil, fmt.Errorf("the manifest of team %s: %w", m.GetTeam(), err)
	}
	sum := sha256.Sum256(encoded)
	checked := &Manifest{Manifest: m, Hash: hex.EncodeToString(sum[:16]), definitions: map[string]bool{}}
	if err := checked.checkDefinitions(); err != nil {
		return nil, fmt.Errorf("the manifest of team %s: %w", m.GetTeam(), err)
	}
	return checked, nil
}

// CheckSize refuses a manifest that is over the limits.
func CheckSize(m *stepv1.Manifest) error {
	if size := proto.Size(m); len(m.GetPatterns()) > MaxPatterns || size > MaxManifestBytes {
		return fmt.Errorf("the manifest of team %s has %d patterns in %d bytes; the limits are %d and %d",
			m.GetTeam(), len(m.GetPatterns()), size, MaxPatterns, MaxManifestBytes)
	}
	return nil
}

// ParseManifest reads a manifest from its protobuf encoding.
func ParseManifest(encoded []byte) (*Manifest, error) {
	m := &stepv1.Manifest{}
	if err := proto.Unmarshal(encoded, m); err != nil {
		return nil, fmt.Errorf("unreadable manifest: %w", err)
	}
	return NewManifest(m)
}

func (m *Manifest) checkDefinitions() error {
	var errs []error
	note := func(at *stepv1.Location, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", Place(at), err))
		}
	}
	for _, p := range m.GetPatterns() {
		note(p.GetLocation(), m.define(p.GetId(), p.GetRepeatable()))
	}
	for _, h := range m.GetHooks() {
		_, err := tags.Parse(h.GetTags())
		note(h.GetLocation(), errors.Join(err, m.define(h.GetId(), h.GetRepeatable())))
	}
	for _, t := range m.GetParameterTypes() {
		note(t.GetLocation(), pattern.CheckType(t.GetName(), t.GetRegularExpressions()))
	}
	configuration := &stepv1.Location{File: m.GetOwnSuite().GetSource()}
	_, err := tags.Parse(m.GetOwnSuite().GetTags())
	note(configuration, err)
	for _, name := range m.GetOwnSuite().GetNames() {
		_, err := pattern.Regexp(name)
		note(configuration, err)
	}
	return errors.Join(errs...)
}

func (m *Manifest) define(id string, repeatable bool) error {
	if id == "" || m.Has(id) {
		return fmt.Errorf("the id %q is empty or used twice", id)
	}
	m.definitions[id] = repeatable
	return nil
}

// Has says whether a pattern or hook with this id is in the manifest.
func (m *Manifest) Has(id string) bool {
	_, has := m.definitions[id]
	return has
}

// Repeatable says whether the manifest has a pattern or hook with this id, and marks it as repeatable.
func (m *Manifest) Repeatable(id string) bool { return m.definitions[id] }

// Types returns the team's own parameter types.
func (m *Manifest) Types() pattern.Types {
	types := pattern.Types{}
	for _, t := range m.GetParameterTypes() {
		types[t.GetName()] = t.GetRegularExpressions()
	}
	return types
}

// Place writes a location as file:line.
func Place(at *stepv1.Location) string {
	if at.GetLine() == 0 {
		return at.GetFile()
	}
	return fmt.Sprintf("%s:%d", at.GetFile(), at.GetLine())
}

// CheckTrailing reports a table or doc string that a step lacks, or that its pattern does not take.
func CheckTrailing(p *stepv1.Pattern, hasTable, hasDocString bool) error {
	return errors.Join(checkNeed("table", p.GetTable(), hasTable), checkNeed("doc string", p.GetDocString(), hasDocString))
}

func checkNeed(what string, need stepv1.Need, given bool) error {
	switch {
	case need == stepv1.Need_NEED_REQUIRED && !given:
		return fmt.Errorf("the step needs a %s below it", what)
	case need == stepv1.Need_NEED_NONE && given:
		return fmt.Errorf("the step takes no %s, so the one below it would be ignored", what)
	}
	return nil
}
