package messaging

import (
	"encoding/json"
	"slices"

	"github.com/stepmesh/stepmesh/stepsdk"
)

// carriedNames returns the fields whose values last for the whole scenario.
func (f *file) carriedNames() []string {
	return slices.DeleteFunc(append(slices.Clone(f.Carry), f.Correlation), func(name string) bool { return name == "" })
}

// keyOf gives each carried field a key of its own. One with a credential's name is then hidden by that name.
func (f *file) keyOf(field string) stepsdk.Key[json.RawMessage] {
	return stepsdk.NewKey[json.RawMessage](string(f.Team) + "." + field)
}

// recall reads the carried values from the session.
func (c *conversation) recall() {
	c.carried = fields{}
	for _, name := range c.file.carriedNames() {
		written, err := c.file.keyOf(name).Get(c.t)
		if err != nil {
			continue
		}
		rows, isTable := decodeJSON(written).([]any)
		if !isTable {
			rows = []any{decodeJSON(written)}
		}
		for _, row := range rows {
			c.carried[name] = append(c.carried[name], valueOf(row))
		}
	}
}

// carry keeps the values that later messages need. The correlation value stays what it first was.
func (c *conversation) carry(values fields) error {
	for _, name := range c.file.carriedNames() {
		if name != c.file.Correlation || c.correlation() == "" {
			c.remember(name, values[name])
		}
	}
	if c.correlation() == "" {
		return nil
	}
	return c.inbox.claim(c.correlation(), c.t.Scenario().ID, c.started)
}

func (c *conversation) remember(name string, rows []*value) {
	if !slices.ContainsFunc(rows, func(v *value) bool { return v != nil }) || slices.ContainsFunc(rows, func(v *value) bool { return v != nil && v.Kind == several }) {
		return
	}
	kept := make([]*value, len(rows))
	plain := make([]any, len(rows))
	for i, v := range rows {
		if v != nil {
			kept[i] = loosely(v.Text, c.file.Types[name], v.Kind)
			plain[i], _ = kept[i].asJSON()
		}
	}
	written, _ := json.Marshal(plain)
	if len(plain) == 1 {
		written = written[1 : len(written)-1]
	}
	c.carried[name] = kept
	c.file.keyOf(name).Set(c.t, written)
}

func (c *conversation) correlation() string {
	if v := c.carried.first(c.file.Correlation); v != nil {
		return v.Text
	}
	return ""
}
