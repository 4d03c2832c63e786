package mask

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// minPart keeps small parts of a secret, such as the 1 in {"version": 1}, from blanking unrelated text.
const minPart = 4

func decode(value string) (decoded any) {
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	if decoder.Decode(&decoded) != nil && value != "" {
		return value
	}
	return decoded
}

// mapLeaves replaces each string and number of decoded JSON that has changed. A leaf has the name
// of its field, or that of a credential which it is a part of, as "value" is in {"token": {"value": …}}.
func mapLeaves(name string, value any, change func(name, text string) string) any {
	switch v := value.(type) {
	case string:
		return change(name, v)
	case json.Number:
		if changed := change(name, v.String()); changed != v.String() {
			return changed
		}
	case []any:
		for i, item := range v {
			v[i] = mapLeaves(name, item, change)
		}
	case map[string]any:
		label := credentialLabel(v)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			inner := key
			if isCredential(name) && !isCredential(key) {
				inner = lastPart(name) + " " + key
			}
			if label != "" && strings.EqualFold(key, "value") {
				inner = label
			}
			v[key] = mapLeaves(inner, v[key], change)
		}
	}
	return value
}

// credentialLabel returns the name in an object such as {"name": "X-Api-Key", "value": …}, if that is a credential's.
func credentialLabel(object map[string]any) string {
	for _, key := range labels {
		name, _ := object[key].(string)
		if isCredential(name) {
			return name
		}
	}
	return ""
}

// AddJSON adds a secret JSON value: a string's text, or each part of anything larger.
func (m *Masker) AddJSON(value string) {
	decoded := decode(value)
	shortest := minPart
	switch decoded.(type) {
	case string, json.Number:
		shortest = 1
	}
	mapLeaves("", decoded, func(_, text string) string {
		if len(text) >= shortest {
			m.Add(text)
		}
		return text
	})
}

// AddMasks adds what steps have masked. One that is JSON is also a secret value, as a host reports so those that a step did not keep.
func (m *Masker) AddMasks(masks ...string) {
	for _, mask := range masks {
		m.Add(mask)
		if json.Valid([]byte(mask)) {
			m.AddJSON(mask)
		}
	}
}

func (m *Masker) learnJSON(name, value string) (found bool) {
	// Few values need to be decoded.
	if !isCredential(name) && !m.mayName(value) {
		return false
	}
	mapLeaves(name, decode(value), func(name, text string) string {
		if m.learnField(name, text) {
			found = true
		}
		return text
	})
	return found
}

// mayName is false for JSON that has no credential's name in it, in any view.
func (m *Masker) mayName(value string) (may bool) {
	m.eachView(view{text: value}, func(v *view) {
		lowered := bytes.ToLower([]byte(v.text))
		may = may || len(fieldsOf(v.text)) > 0 || slices.ContainsFunc(stems, func(stem []byte) bool { return bytes.Contains(lowered, stem) })
	})
	return may
}

// hideJSON returns JSON, which is the value itself if that has nothing to hide.
func (m *Masker) hideJSON(name, value string) string {
	changed := false
	hidden := mapLeaves(name, decode(value), func(name, text string) string {
		shown := m.field(name, text)
		changed = changed || shown != text
		return shown
	})
	shown := value
	if changed {
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		// What was decoded can be encoded.
		_ = encoder.Encode(hidden)
		shown = strings.TrimSuffix(encoded.String(), "\n")
	}
	// A secret may also be the name of a field, or span several.
	if rest := strings.ReplaceAll(shown, Hidden, ""); m.known(rest) != rest {
		return `"` + Hidden + `"`
	}
	return shown
}

// AddParameters adds the secret parameters of a run, and the credentials that any of them names.
func (m *Masker) AddParameters(parameters map[string]*stepv1.Parameter) {
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if parameters[name].GetSecret() {
			m.Add(parameters[name].GetValue())
		}
		m.LearnField(name, parameters[name].GetValue())
	}
}

// HideParameters changes a run's parameters to what may be shown and stored: a secret one has no value, and the
// credentials in the others are hidden. It returns the values that the secret ones had, and those of the others that it changed.
func HideParameters(parameters map[string]*stepv1.Parameter) (secret, named map[string]string) {
	var m Masker
	m.AddParameters(parameters)
	secret = map[string]string{}
	named = map[string]string{}
	for name, p := range parameters {
		if p.GetSecret() {
			secret[name] = p.GetValue()
			p.Value = ""
		} else if shown := m.Field(name, p.GetValue()); shown != p.GetValue() {
			named[name] = p.GetValue()
			p.Value = shown
		}
	}
	return secret, named
}
