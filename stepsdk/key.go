package stepsdk

import (
	"cmp"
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
	// family is the key that [Key.For] has made this one from.
	family string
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

// For returns the key of one person or thing: account.For("Noor") is "account.Noor".
// It is secret if this key is. With an empty name, the step that uses it fails.
func (k Key[V]) For(name string) Key[V] {
	return Key[V]{name: k.name + "." + name, secret: k.secret, family: k.name}
}

// ForArgument tells [Needs] or [Provides] that the step hands one of its arguments,
// counted from 1, to [Key.For]. A number that the pattern lacks stops start-up.
func (k Key[V]) ForArgument(n int) AnyKey { return argumentKey(fmt.Sprintf("%s.<%d>", k.name, n)) }

type argumentKey string

func (k argumentKey) Name() string { return string(k) }

// Names returns, in order, the names for which the session has this key.
func (k Key[V]) Names(t *T) []string { return namesWith(t, k.name) }

func namesWith(t *T, family string) []string {
	var names []string
	for _, key := range t.execution().Keys() {
		if name, ok := strings.CutPrefix(key, family+"."); ok {
			names = append(names, name)
		}
	}
	return names
}

func (k Key[V]) checkName() error {
	if k.family != "" && k.name == k.family+"." {
		return fmt.Errorf("the name for session key %q is empty", k.family)
	}
	return nil
}

func (k Key[V]) missing(t *T) error {
	family := cmp.Or(k.family, k.name)
	if names := namesWith(t, family); names != nil {
		return fmt.Errorf("%w %q; it has %q for %s", ErrMissing, k.name, family, strings.Join(names, ", "))
	}
	return fmt.Errorf("%w %q; %s", ErrMissing, k.name, having(t.execution().Keys()))
}

// Get returns the key's value. A number inside an interface value is a
// [json.Number], so that no digit is lost.
func (k Key[V]) Get(t *T) (V, error) {
	var value V
	if err := k.checkName(); err != nil {
		return value, err
	}
	encoded := t.execution().Get(k.name)
	if encoded == "" {
		return value, k.missing(t)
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
	if err := k.checkName(); err != nil {
		if k.secret {
			t.execution().Mask(encoded)
		}
		t.Fatalf("%v", err)
	}
	if err := t.execution().Set(k.name, encoded, k.secret && encoded != ""); err != nil {
		t.Fatalf("%v", err)
	}
}
