package services

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// reference finds a variable in a value of `env`, with the second dollar that makes it text.
// Without braces it must be Stepmesh's own, or in capitals at the start of a word. So passwords and hashes keep their dollars.
// The last alternative takes two dollars inside a word, so that the second does not start one.
var reference = regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*(?::?[-?+=][^}]*)?\}|\$?\$STEPMESH_\w+|\B\$?\$[A-Z_][A-Z0-9_]*\b|\b\$\$`)

// withheld holds the variables of Stepmesh that a service does not inherit.
var withheld = []string{"STEPMESH_REGISTER", "STEPMESH_ADVERTISE", "STEPMESH_KEY", "STEPMESH_TOKEN", "STEPMESH_DATABASE"}

// WithEnv returns the spec with the variables that the configuration gives it.
// Those that name others are expanded at each start, so that no credential is written to a file with them.
func (s Spec) WithEnv(env map[string]string) Spec {
	s.Env = env
	s.Templates = nil
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if reference.MatchString(env[name]) {
			s.Templates = append(s.Templates, name)
		}
	}
	return s
}

// expandTemplates returns the variables with each template filled in. A value is never expanded twice.
func (s Spec) expandTemplates(variables map[string]string) (map[string]string, error) {
	expanded := maps.Clone(variables)
	var errs []error
	for _, template := range s.Templates {
		expanded[template] = reference.ReplaceAllStringFunc(variables[template], func(written string) string {
			value, err := s.resolve(written, template, variables)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %s in its env %w", title(s), template, err))
			}
			return value
		})
	}
	return expanded, errors.Join(errs...)
}

// resolve returns what a reference in a template stands for.
func (s Spec) resolve(written, template string, variables map[string]string) (string, error) {
	if written == "$$" {
		return written, nil
	}
	if strings.HasPrefix(written, "$$") {
		return written[1:], nil
	}
	name := strings.Trim(written, "${}")
	if strings.ContainsAny(name, "-?+=") {
		return "", errors.New("has a form of ${…} that only a shell reads. Write ${NAME}, or $${ if it is text")
	}
	if name != template && slices.Contains(s.Templates, name) {
		return "", fmt.Errorf("uses %s, which has variables itself. Write its value out", name)
	}
	if value, given := variables[name]; given && name != template {
		return value, nil
	}
	if value, inherited := os.LookupEnv(name); inherited && !slices.Contains(withheld, name) && !isPort(name) {
		return value, nil
	}
	if isPort(name) {
		return "", unknownPort(name, variables)
	}
	// The name is left out, as it may be the end of a password.
	if !strings.HasPrefix(written, "${") && !strings.HasPrefix(name, "STEPMESH_") {
		return "", errors.New("has a $ and a word in capitals, which is no variable that is set. Set it, or write $$ if it is text")
	}
	return "", fmt.Errorf("uses %s, which is not set for this service. Set it, or write $%s if it is text", name, written)
}

func isPort(variable string) bool { return strings.HasPrefix(variable, portVariable) }

func unknownPort(name string, variables map[string]string) error {
	ports := slices.DeleteFunc(slices.Sorted(maps.Keys(variables)), func(name string) bool { return !isPort(name) })
	return fmt.Errorf("uses %s, which is not set. A service gets its own ports and those of its needs: %s", name, strings.Join(ports, ", "))
}

// checkVariables reports a variable that would be missing from the service's env, its address or its URL for readiness.
func (s Spec) checkVariables() error {
	variables, err := s.variables()
	if err != nil {
		return err
	}
	expanded := s.Address
	if s.readyIsURL() {
		expanded += " " + s.Ready
	}
	var errs []error
	os.Expand(expanded, func(name string) string {
		if isPort(name) && variables[name] == "" {
			errs = append(errs, fmt.Errorf("%s: its ready or address %w", title(s), unknownPort(name, variables)))
		}
		return ""
	})
	return errors.Join(errs...)
}
