package registry

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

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

// Covers says whether a key of a session can be this one.
func (d DeclaredKey) Covers(key string) bool {
	if d.Argument == 0 {
		return key == d.Key
	}
	return strings.HasPrefix(key, d.Key+".")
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
