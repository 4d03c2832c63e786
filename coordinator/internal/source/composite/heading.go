package composite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/named"
)

// readHeading takes the names out of the heading's parameters.
func (d *Definition) readHeading() error {
	if d.Heading == "" {
		return errors.New(`write the sentence after "Step:", as in "Step: {who:word} signs in"`)
	}
	var errs []error
	d.Expression = named.Part.ReplaceAllStringFunc(d.Heading, func(part string) string {
		if part[0] != '{' {
			return part
		}
		kind, err := d.addParameter(part)
		errs = append(errs, err)
		return "{" + kind + "}"
	})
	for _, found := range placeholder.FindAllStringSubmatch(d.Heading, -1) {
		if d.mentions(found[0]) {
			errs = append(errs, fmt.Errorf("in a heading, a parameter is written as {%s:word} and not as %s", found[2], found[0]))
		}
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

func (d *Definition) mentions(part string) bool {
	return slices.ContainsFunc(d.Steps, func(s *Step) bool { return strings.Contains(s.GetText(), part) })
}

// addParameter reads {name:type}, or {name} for any text, and returns the type.
func (d *Definition) addParameter(part string) (string, error) {
	name, kind, err := named.Parameter(part, d.Names)
	if err != nil {
		return "", err
	}
	d.Names = append(d.Names, name)
	return kind, nil
}

// Template returns the heading with only the names between its braces, and with the quotes that a {string} needs.
func (d *Definition) Template() string {
	return named.Part.ReplaceAllStringFunc(d.Heading, func(part string) string {
		name, kind, typed := strings.Cut(strings.Trim(part, "{}"), ":")
		if part[0] != '{' || !typed {
			return part
		}
		blank := "{" + strings.TrimSpace(name) + "}"
		if strings.TrimSpace(kind) == "string" {
			return `"` + blank + `"`
		}
		return blank
	})
}
