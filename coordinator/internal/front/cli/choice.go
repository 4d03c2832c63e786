package cli

import (
	"fmt"
	"slices"
	"strings"
)

// choice is a flag with a few allowed values, of which the first is the default.
type choice struct {
	value   string
	allowed []string
}

func (s *settings) choice(name string, allowed ...string) *choice {
	c := &choice{allowed[0], allowed}
	s.flags.Var(c, name, "one of "+strings.Join(allowed, ", "))
	return c
}

func (c *choice) String() string { return c.value }
func (*choice) Type() string     { return "name" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}
