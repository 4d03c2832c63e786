// Package glue gathers a team's definitions and turns them into a manifest with
// handlers. Package stepsdk is its public face.
package glue

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
)

// Team is the definitions of one team, as they are being registered.
type Team struct {
	manifest   stepv1.Manifest
	transport  http.RoundTripper
	keepers    []Keeper
	binders    []Binder
	hooks      []execution.Handler
	hookKeys   []string
	types      map[string]Transform
	fallbacks  []func()
	completing sync.Once
	errs       []error
}

// Binder makes a step's handler, once all of the team's parameter types are known.
type Binder func(parameters []pattern.Parameter, types map[string]Transform) (execution.Handler, error)

// Transform turns the text of a custom parameter into a value.
type Transform struct {
	Result reflect.Type
	Apply  func(*stepv1.Group) (reflect.Value, error)
}

// Keeper holds the state of scenarios in this process.
type Keeper interface {
	Holds(scenarioID string) bool
	Open() int
	// Close is called once the team is no longer served.
	Close()
}

// Manifest returns the manifest so far, for setting the team's own fields.
func (t *Team) Manifest() *stepv1.Manifest { return &t.manifest }

// SetTransport sets what handlers make their HTTP calls through.
func (t *Team) SetTransport(transport http.RoundTripper) { t.transport = transport }

// Keep says that the team's scenarios have state in this process.
func (t *Team) Keep(k Keeper) {
	t.keepers = append(t.keepers, k)
	t.manifest.KeepsState = true
}

// Reject notes a fault in a definition. Build reports all of them.
func (t *Team) Reject(at *stepv1.Location, err error) {
	t.errs = append(t.errs, fmt.Errorf("%s: %w", registry.Place(at), err))
}

func (t *Team) order() uint32 {
	return uint32(len(t.manifest.GetPatterns()) + len(t.manifest.GetHooks()) + len(t.manifest.GetParameterTypes()))
}

// AddStep adds a pattern.
func (t *Team) AddStep(p *stepv1.Pattern, bind Binder) {
	p.Order = t.order()
	t.manifest.Patterns = append(t.manifest.Patterns, p)
	t.binders = append(t.binders, bind)
}

// AddHook adds a hook. The key tells it from the team's other hooks of its kind.
func (t *Team) AddHook(h *stepv1.Hook, key string, handler execution.Handler) {
	h.Order = t.order()
	t.manifest.Hooks = append(t.manifest.Hooks, h)
	t.hooks = append(t.hooks, handler)
	t.hookKeys = append(t.hookKeys, key)
}

// AddFallbackType adds a parameter type at Build, unless the team has one of that name by then.
func (t *Team) AddFallbackType(p *stepv1.ParameterType, transform Transform) {
	t.fallbacks = append(t.fallbacks, func() {
		if _, declared := t.types[p.GetName()]; !declared {
			t.AddType(p, transform)
		}
	})
}

// AddType adds a parameter type.
func (t *Team) AddType(p *stepv1.ParameterType, transform Transform) {
	if _, declared := t.types[p.GetName()]; declared {
		t.Reject(p.GetLocation(), fmt.Errorf("parameter type {%s} is declared twice", p.GetName()))
		return
	}
	if t.types == nil {
		t.types = map[string]Transform{}
	}
	p.Order = t.order()
	t.manifest.ParameterTypes = append(t.manifest.ParameterTypes, p)
	t.types[p.GetName()] = transform
}

// Build checks every definition, and reports each fault with its file and line.
func (t *Team) Build() (*Steps, error) {
	s := &Steps{executor: execution.NewExecutor(t.transport), keepers: t.keepers, definitions: map[string]definition{}}
	t.completing.Do(func() {
		for _, add := range t.fallbacks {
			add()
		}
	})
	errs := slices.Clone(t.errs)
	// Each build has its own copy, so that parallel tests can share a team.
	manifest := proto.CloneOf(&t.manifest)
	manifest.PlainNumbers = true
	if err := registry.CheckSize(manifest); err != nil {
		return nil, errors.Join(append(errs, err)...)
	}
	types := (&registry.Manifest{Manifest: manifest}).Types()
	for i, p := range manifest.GetPatterns() {
		if err := t.buildStep(s, p, t.binders[i], types); err != nil {
			errs = append(errs, fmt.Errorf("%s: step %.200q: %w", registry.Place(p.GetLocation()), p.GetSource(), err))
		}
	}
	for i, h := range manifest.GetHooks() {
		name := h.GetName()
		if name == "" {
			name = "hook " + registry.Place(h.GetLocation())
		}
		h.Id = s.add(fmt.Sprint(h.GetKind(), h.GetTags(), t.hookKeys[i]), definition{name, t.hooks[i]})
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	var err error
	s.Manifest, err = registry.NewManifest(manifest)
	return s, err
}

func (t *Team) buildStep(s *Steps, p *stepv1.Pattern, bind Binder, types pattern.Types) error {
	compiled, err := pattern.Compile(p, types)
	key := fmt.Sprint(p.GetKind(), p.GetKeywordType(), p.GetSource())
	if syntax, ok := errors.AsType[*pattern.SyntaxError](err); ok && syntax.UndefinedType != "" {
		// The pattern is published, and the coordinator reports it. It matches nothing.
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s: step %q uses the unknown parameter type {%s}",
			registry.Place(p.GetLocation()), p.GetSource(), syntax.UndefinedType))
		p.Id = s.add(key, definition{p.GetSource(), func(*execution.Execution) error { return syntax }})
		return nil
	}
	if err != nil {
		return err
	}
	if err := registry.CheckKeys(p, len(compiled.Parameters())); err != nil {
		return err
	}
	for _, example := range p.GetExamples() {
		if match, _ := compiled.Match(example); match == nil {
			return fmt.Errorf("its example %q does not match it", example)
		}
	}
	handler, err := bind(compiled.Parameters(), t.types)
	p.Id = s.add(key+compiled.Regex(), definition{p.GetSource(), handler})
	return err
}

// add derives an id from what a definition means rather than where it stands, so
// that the next build has the same one.
func (s *Steps) add(key string, d definition) string {
	for {
		sum := sha256.Sum256([]byte(key))
		id := hex.EncodeToString(sum[:8])
		if _, taken := s.definitions[id]; !taken {
			s.definitions[id] = d
			return id
		}
		key += "'"
	}
}
