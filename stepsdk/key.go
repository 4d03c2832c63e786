package stepsdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ErrMissing is what [Key.Get] wraps when the session does not have the key.
var ErrMissing = errors.New("the session has no key")

// Key names a value in the session, which all steps of a scenario share. The value
// travels as JSON, so another team needs only the key's name and a type that fits.
type Key[V any] struct {
	name   string
	secret bool
}

// KeyOption sets something about a [Key].
type KeyOption struct{ secret bool }

// Secret keeps the values that are set through the key out of every report, log and trace.
func Secret() KeyOption { return KeyOption{secret: true} }

// NewKey makes a key.
func NewKey[V any](name string, options ...KeyOption) Key[V] {
	key := Key[V]{name: name}
	for _, option := range options {
		key.secret = key.secret || option.secret
	}
	return key
}

// Name returns the key's name.
func (k Key[V]) Name() string { return k.name }

// Get returns the key's value. A number inside an interface value is a
// [json.Number], so that no digit is lost.
func (k Key[V]) Get(t *T) (V, error) {
	var value V
	encoded := t.execution().Get(k.name)
	if encoded == "" {
		return value, fmt.Errorf("%w %q; %s", ErrMissing, k.name, having(t.execution().Keys()))
	}
	if k.secret {
		t.execution().MaskValue(k.name)
	}
	decoder := json.NewDecoder(strings.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return value, fmt.Errorf("the session's %q does not fit %T: %w", k.name, value, err)
	}
	return value, nil
}

// Set gives the key a value. If that cannot be stored, the step fails and ends.
func (k Key[V]) Set(t *T, value V) {
	// Through a pointer, types such as big.Int find their MarshalJSON method.
	encoded, err := json.Marshal(&value)
	if err != nil {
		t.Fatalf("the value for session key %q cannot be written as JSON: %v", k.name, err)
	}
	k.store(t, string(encoded))
}

// Delete takes the key out of the session.
func (k Key[V]) Delete(t *T) { k.store(t, "") }

func (k Key[V]) store(t *T, encoded string) {
	if err := t.execution().Set(k.name, encoded, k.secret && encoded != ""); err != nil {
		t.Fatalf("%v", err)
	}
}
