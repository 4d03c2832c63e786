// Package named reads the named parameters of a heading, such as {who:word}, for composite steps and for a team with no code. It does no I/O.
package named

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/registry/pattern"
)

// NamePattern is the regular expression of a parameter's name.
const NamePattern = `\pL[\pL\pN _.-]*`

// Part finds an escape or a parameter in a heading.
var Part = regexp.MustCompile(`\\.|\{[^{}]*\}`)

var validName = regexp.MustCompile(`^` + NamePattern + `$`)

// IsName says whether a parameter may be called so.
func IsName(name string) bool { return validName.MatchString(name) }

// Parameter reads {name:type}, or {name} for any text. It gives the name and the type even if it fails.
func Parameter(part string, earlier []string) (name, kind string, err error) {
	name, kind, typed := strings.Cut(strings.Trim(part, "{}"), ":")
	name = strings.TrimSpace(name)
	switch {
	case !typed && pattern.IsBuiltIn(name):
		err = fmt.Errorf("the parameter %s needs a name, as in {value:%s}", part, name)
	case !IsName(name):
		err = fmt.Errorf("the name in %s must start with a letter, and have only letters, digits, spaces and _ . -", part)
	case slices.Contains(earlier, name):
		err = fmt.Errorf("two parameters are called %s", name)
	}
	return name, strings.TrimSpace(kind), err
}
