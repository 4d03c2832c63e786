package config

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/shallow"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Text is a value as it was typed, so 007 and 1.10 stay what they are.
type Text string

// UnmarshalYAML reads a single value.
func (t *Text) UnmarshalYAML(node ast.Node) error {
	typed, ok := shallow.Scalar(node)
	*t = Text(typed)
	if !ok {
		return faultAt(node, errors.New("expected a single value here"))
	}
	return nil
}

// List is a list of texts. A single one may be written without brackets.
type List []Text

// UnmarshalYAML reads a list or a single value.
func (l *List) UnmarshalYAML(unmarshal func(any) error) error {
	var one Text
	if unmarshal(&one) == nil {
		*l = List{one}
		return nil
	}
	return unmarshal((*[]Text)(l))
}

// Strings returns the list's texts.
func (l List) Strings() []string {
	var all []string
	for _, item := range l {
		all = append(all, string(item))
	}
	return all
}

// Split returns the names in a list whose items may each hold several, with commas between.
func (l List) Split() (names []string) {
	for _, item := range l {
		names = append(names, strings.FieldsFunc(string(item), func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	return names
}

// Number is a whole number, in decimal.
type Number int

// UnmarshalYAML reads a number, where YAML would cut 2.5 down and take 010 for octal.
func (n *Number) UnmarshalYAML(node ast.Node) error {
	var value Text
	if err := value.UnmarshalYAML(node); err != nil {
		return err
	}
	parsed, err := strconv.Atoi(string(value))
	*n = Number(parsed)
	if err != nil {
		return faultAt(node, fmt.Errorf("%q is not a whole number", value))
	}
	return nil
}

// Duration is a length of time with a unit, or 0. It also serves as a flag.
type Duration time.Duration

// Set reads a duration.
func (d *Duration) Set(value string) error {
	parsed, err := duration.Parse(value)
	*d = Duration(parsed)
	return err
}

func (d *Duration) String() string {
	if *d == NoLimit {
		return ""
	}
	return duration.Format(time.Duration(*d))
}

// Type names the flag's value in help.
func (*Duration) Type() string { return "duration" }

// UnmarshalYAML reads a duration.
func (d *Duration) UnmarshalYAML(node ast.Node) error {
	var value Text
	if err := value.UnmarshalYAML(node); err != nil {
		return err
	}
	return faultAt(node, d.Set(string(value)))
}

// Parameter is a parameter's value, or where to find a secret one.
type Parameter struct {
	Value Text `yaml:"-"`
	// Env names an environment variable, and File a file.
	Env  Text `yaml:"env"`
	File Text `yaml:"file"`
}

// UnmarshalYAML reads a value or a reference.
func (p *Parameter) UnmarshalYAML(node ast.Node) error {
	if p.Value.UnmarshalYAML(node) == nil {
		return nil
	}
	type reference Parameter
	if err := yaml.NodeToValue(node, (*reference)(p), yaml.Strict()); err != nil || (p.Env == "") == (p.File == "") {
		return faultAt(node, errors.New("a parameter is a value, or a secret as in {env: NAME} or {file: PATH}"))
	}
	return nil
}

// Secret says whether the parameter is given by reference.
func (p Parameter) Secret() bool { return p.Env != "" || p.File != "" }

// Resolve reads a parameter's value.
func (s *Settings) Resolve(p Parameter) (*stepv1.Parameter, error) {
	switch {
	case p.File != "":
		value, err := text.ReadFile(s.Path(p.File))
		return &stepv1.Parameter{Value: strings.TrimRight(value, "\r\n"), Secret: true}, err
	case p.Env != "" && os.Getenv(string(p.Env)) == "":
		return nil, fmt.Errorf("the environment variable %s is not set", p.Env)
	case p.Env != "":
		return &stepv1.Parameter{Value: os.Getenv(string(p.Env)), Secret: true}, nil
	}
	return &stepv1.Parameter{Value: string(p.Value)}, nil
}
