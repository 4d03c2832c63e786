package messaging

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// kind is how JSON writes a value. It is empty for text.
type kind string

const (
	number  kind = "number"
	boolean kind = "boolean"
	// several is for a path that finds more than one value. It equals nothing.
	several kind = "several"
)

type value struct {
	Text string `json:"text"`
	Kind kind   `json:"kind,omitempty"`
}

// fields holds the values of each field, by row. A field outside a table has one row, and nil is for absence.
type fields map[string][]*value

func (f fields) first(name string) *value { return f.at(name, 0) }

func (f fields) at(name string, row int) *value {
	if row >= len(f[name]) {
		return nil
	}
	return f[name][row]
}

// decimal has no large exponent, as that would take long to work out.
var decimal = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?$`)

// is compares numbers by their size, exactly, and all else as text.
func (v *value) is(actual *value) bool {
	switch {
	case v == nil || actual == nil:
		return v == actual
	case actual.Kind == several:
		return false
	case v.Kind == number && decimal.MatchString(v.Text) && decimal.MatchString(strings.TrimSpace(actual.Text)):
		a, _ := new(big.Rat).SetString(v.Text)
		b, _ := new(big.Rat).SetString(strings.TrimSpace(actual.Text))
		return a.Cmp(b) == 0
	case v.Kind == boolean:
		return v.Text == cmp.Or(map[string]string{"1": "true", "0": "false"}[actual.Text], actual.Text)
	}
	return v.Text == actual.Text
}

func (v *value) String() string {
	switch {
	case v == nil:
		return "nothing"
	case v.Kind == several:
		return v.Text
	}
	return strconv.Quote(v.Text)
}

// single makes one value of those that a path finds.
func single(found []*value) *value {
	if len(found) > 1 {
		return &value{fmt.Sprintf("%d values, the first of them %v", len(found), found[0]), several}
	}
	return cmp.Or(found...)
}

var placeholder = regexp.MustCompile(`\{([^{}]+)\}`)

// placeholders returns the names between braces in a template.
func placeholders(template string) (names []string) {
	for _, found := range placeholder.FindAllStringSubmatch(template, -1) {
		names = append(names, found[1])
	}
	return names
}

// fill puts values in a template. Nothing in a value is read as a placeholder.
func fill(template string, values fields, escape func(string) string) (filled string, err error) {
	return placeholder.ReplaceAllStringFunc(template, func(written string) string {
		v := values.first(written[1 : len(written)-1])
		if v == nil {
			err = fmt.Errorf("nothing has given %s a value", written)
			return ""
		}
		return escape(v.Text)
	}), err
}

func verbatim(text string) string { return text }
