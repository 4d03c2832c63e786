package messaging

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/registry/pattern"
)

// kind is how JSON writes a value. It is empty for text.
type kind string

const (
	number  kind = "number"
	boolean kind = "boolean"
	// structure is for an object or a list, whose text is its JSON.
	structure kind = "structure"
	// several is for a path that finds more than one value. It equals nothing.
	several kind = "several"
)

type value struct {
	Text string
	Kind kind
}

// asJSON returns what stands for the value in JSON, and whether its text fits its kind.
func (v *value) asJSON() (any, bool) {
	switch v.Kind {
	case number:
		return json.RawMessage(v.Text), decimal.MatchString(v.Text) && json.Valid([]byte(v.Text))
	case boolean:
		return json.RawMessage(v.Text), v.Text == "true" || v.Text == "false"
	}
	return v.Text, true
}

// loosely gives a text the first of some kinds that it fits, or none.
func loosely(text string, kinds ...kind) *value {
	for _, k := range kinds {
		v := &value{text, k}
		if _, fits := v.asJSON(); fits && k != "" {
			return v
		}
	}
	return &value{Text: text}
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

var decimal = regexp.MustCompile(`^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,15})?$`)

func (v *value) String() string {
	switch {
	case v == nil:
		return "nothing"
	case v.Kind == several:
		return v.Text
	}
	return strconv.Quote(v.Text)
}

// single makes one value of those that a path finds, and passes over nulls.
func single(found []*value) *value {
	found = slices.DeleteFunc(found, func(v *value) bool { return v == nil })
	switch len(found) {
	case 0:
		return nil
	case 1:
		return found[0]
	default:
		return &value{fmt.Sprintf("%d values, the first of them %v", len(found), found[0]), several}
	}
}

// placeholder also finds ${NAME}, which is a variable of the environment.
var placeholder = regexp.MustCompile(`\$?\{([^{}]+)\}`)

// placeholders returns the names of the fields in a template.
func placeholders(template string) (names []string) {
	for _, found := range placeholder.FindAllStringSubmatch(template, -1) {
		if found[0][0] != '$' {
			names = append(names, found[1])
		}
	}
	return names
}

// fill puts values and variables in a template, and reads none of them as a placeholder. escape also gets the template up to the value.
func fill(template string, values fields, escape func(before, text string) string) (string, error) {
	var out strings.Builder
	done := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(template, -1) {
		written := template[at[0]:at[1]]
		rows := values[template[at[2]:at[3]]]
		out.WriteString(template[done:at[0]])
		done = at[1]
		switch {
		case written[0] == '$':
			// It was expanded once at start-up.
			expanded, _ := text(written).expanded()
			out.WriteString(expanded)
		case len(rows) > 1:
			return "", fmt.Errorf("%s takes one value, and has %d rows", written, len(rows))
		case len(rows) == 0 || rows[0] == nil:
			return "", fmt.Errorf("nothing has given %s a value", written)
		default:
			out.WriteString(escape(template[:at[0]], rows[0].Text))
		}
	}
	return out.String() + template[done:], nil
}

func verbatim(_, text string) string { return text }

// inURL also escapes dots, so that no value leads to another folder.
func inURL(_, text string) string {
	return strings.NewReplacer("+", "%20", ".", "%2E").Replace(url.QueryEscape(text))
}

// inSentence keeps a value that stands between double quotes inside them, as {string} reads it.
func inSentence(before, text string) string {
	if strings.Count(before, `"`)%2 == 0 {
		return text
	}
	return pattern.Escape(text)
}
