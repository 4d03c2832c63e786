package messaging

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

// maxDifferences leaves room in a failure for the message itself.
const maxDifferences = 20

// comparison returns how a field of a message differs from what a sentence says.
type comparison func(a *arrival, field string) []string

// compare checks fields of the latest message.
func (c *conversation) compare(names []string, differ comparison) error {
	if c.latest == nil {
		return errors.New("there is no message to check; a check follows the step that receives one")
	}
	if c.latest.stale && c.latest.repeats() {
		fresh, err := c.poll(c.latest, c.latest.message)
		if err != nil {
			return err
		}
		if err := c.adopt(fresh); err != nil {
			return err
		}
	}
	a := c.latest
	var differences []string
	for _, name := range names {
		_, mapped := a.values[name]
		switch {
		case a.lacks(name):
			c.t.Logf("%s is not checked: the mapping says that %v lacks it", name, a.message)
		case !mapped:
			differences = append(differences, name+": the mapping gives this message no such field")
		case a.malformed != nil && a.inBody(name):
			differences = append(differences, fmt.Sprintf("%s: the body cannot be read as JSON: %v", name, a.malformed))
		default:
			differences = append(differences, differ(a, name)...)
		}
	}
	if differences == nil {
		return nil
	}
	if more := len(differences) - maxDifferences; more > 0 {
		differences = append(differences[:maxDifferences], fmt.Sprintf("and %d more differences", more))
	}
	return fmt.Errorf("%s\nin %q, which %s received in the channel %s:\n%s%s", strings.Join(differences, "\n"), a.name, a.participant, a.channelName, a.text, a.whyUnchanged())
}

// compareValues checks that fields equal values. It also fails for a row that the message has beyond those of the table.
func (c *conversation) compareValues(expected fields) error {
	return c.compare(sortedKeys(expected), func(a *arrival, name string) (differences []string) {
		for row := range max(len(expected[name]), len(a.values[name])) {
			where := name
			if a.inRows(name) {
				where = fmt.Sprint(name, ", row ", row+1)
			}
			if err := expected.at(name, row).check(where, a.values.at(name, row)); err != nil {
				differences = append(differences, err.Error())
			} else if a.inRows(name) && row >= len(expected[name]) {
				differences = append(differences, where+": expected no row, actual a row without it")
			}
		}
		return differences
	})
}

// check compares an actual value with this one. A nil value asks for absence.
func (v *value) check(name string, actual *value) error {
	var written any = map[string]any{"$absent": true}
	if v != nil {
		written = v.typed()
	}
	expectation, err := match.CompileValue(written)
	if err != nil {
		return err
	}
	return expectation.CheckValue(name, actual.untyped())
}

// typed gives the value the type of its kind, if its text fits that.
func (v *value) typed() any {
	switch {
	case v.Kind == number && decimal.MatchString(v.Text):
		return json.Number(v.Text)
	case v.Kind == boolean && (v.Text == "true" || v.Text == "false"):
		return v.Text == "true"
	}
	return v.Text
}

func (v *value) untyped() any {
	switch {
	case v == nil:
		return match.Absent{}
	case v.Kind == several:
		return match.Unreadable("expected a value to compare, actual " + v.Text)
	}
	return match.Text(v.Text)
}

// actual returns a field for operators: with the types of a JSON body, and as a list if it has rows.
func (a *arrival) actual(field string) any {
	_, isJSON := a.format.(jsonFormat)
	hasTypes := isJSON && a.inBody(field) && a.channel.Values[field] == nil
	rows := []any{}
	for _, v := range a.values[field] {
		switch {
		case v == nil || v.Kind == several || !hasTypes:
			rows = append(rows, v.untyped())
		case v.Kind == structure:
			rows = append(rows, decodeJSON([]byte(v.Text)))
		default:
			rows = append(rows, v.typed())
		}
	}
	if a.inRows(field) {
		return rows
	}
	if len(rows) == 0 {
		return match.Absent{}
	}
	return rows[0]
}

func (m *message) inRows(field string) bool { return strings.Contains(m.Fields[field], rowMark) }

func (m *message) inBody(field string) bool {
	return m.Fields[field] != "" && !strings.HasPrefix(m.Fields[field], headerPrefix)
}
