package registry

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var (
	keyForArgument = regexp.MustCompile(`^(.+)\.<([1-9][0-9]{0,3})>$`)
	keyPlaceholder = regexp.MustCompile(`(^|\.)<[^<>]*>(\.|$)`)
)

// DeclaredKey is an entry of a step's needs or provides, such as "shelf" or "account.<1>".
type DeclaredKey struct {
	Key string
	// Argument counts from 1 to the argument whose value follows the key, after a dot. It is 0 for a plain key.
	Argument int
}

// ParseKey reads an entry of needs or provides.
func ParseKey(written string) DeclaredKey {
	found := keyForArgument.FindStringSubmatch(written)
	if found == nil {
		return DeclaredKey{Key: written}
	}
	// The expression admits only a few digits.
	argument, _ := strconv.Atoi(found[2])
	return DeclaredKey{found[1], argument}
}

func (d DeclaredKey) String() string {
	if d.Argument == 0 {
		return d.Key
	}
	return fmt.Sprintf("%s.<%d>", d.Key, d.Argument)
}

// CheckKeys reports a key in a pattern's needs or provides that is named by an argument which the pattern lacks.
func CheckKeys(p *stepv1.Pattern, arguments int) error {
	for _, written := range slices.Concat(p.GetNeeds(), p.GetProvides()) {
		declared := ParseKey(written)
		if keyPlaceholder.MatchString(declared.Key) {
			return fmt.Errorf("the session key %q must end in the number of one argument, counted from 1, as in \"account.<1>\"", written)
		}
		if declared.Argument > arguments {
			return fmt.Errorf("the session key %q is named by argument %d, and the pattern has %d", written, declared.Argument, arguments)
		}
	}
	return nil
}

// CheckHookKeys reports a key in a hook's provides that is named by an argument.
func CheckHookKeys(h *stepv1.Hook) error {
	if i := slices.IndexFunc(h.GetProvides(), keyPlaceholder.MatchString); i >= 0 {
		return fmt.Errorf("the session key %q is named by an argument, and a hook has none", h.GetProvides()[i])
	}
	return nil
}

// NamedKeys knows which keys take a name. It holds one declaration of each, by the part before the name.
type NamedKeys map[string]DeclaredKey

// NamedKeysOf finds the keys that some step declares with a name. A provider's declaration wins over a reader's.
func NamedKeysOf(manifests []*Manifest) NamedKeys {
	var provided, needed []string
	for _, m := range manifests {
		for _, p := range m.GetPatterns() {
			provided = append(provided, p.GetProvides()...)
			needed = append(needed, p.GetNeeds()...)
		}
	}
	named := NamedKeys{}
	for _, written := range slices.Concat(provided, needed) {
		declared := ParseKey(written)
		if _, known := named[declared.Key]; declared.Argument > 0 && !known {
			named[declared.Key] = declared
		}
	}
	return named
}

// Split parts a key of a session into a key that takes a name, and that name. The longest such key wins.
func (n NamedKeys) Split(key string) (family, name string, ok bool) {
	for i := len(key) - 1; i > 0; i-- {
		if _, known := n[key[:i]]; known && key[i] == '.' {
			return key[:i], key[i+1:], true
		}
	}
	return "", "", false
}

// Declared gives one spelling, such as "account.<1>", to "account.Noor" and "account.<2>". Any other key stays as it is.
func (n NamedKeys) Declared(key string) string {
	family, _, ok := n.Split(key)
	if !ok {
		return key
	}
	return n[family].String()
}
