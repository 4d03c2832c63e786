package steps

import (
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/mask"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// describe writes an undo with its values, for a person who may have to do it by hand.
func (t *task) describe(scope template.Scope) string {
	kind, _, _ := strings.Cut(t.title, " ")
	// The function never fails.
	value, _ := t.subject.Walk(func(text *template.Template) (any, error) { return shown(text, scope), nil })
	options, _ := value.(map[string]any)
	line := kind + " " + strings.Join(strings.Fields(template.TextOf(options[kind])), " ")
	delete(options, kind)
	if len(options) == 0 {
		return line
	}
	return line + " " + template.JSON(options)
}

// shown leaves as it is written a variable, a value that is named like a credential, and one that is missing.
func shown(text *template.Template, scope template.Scope) any {
	parts := slices.Clone(text.Shape())
	for i, p := range parts {
		if p.IsFixed() {
			continue
		}
		value, err := p.Use().Value(scope)
		if err != nil || p.Source == template.Environment || mask.NamesCredential(p.Name) {
			value = p.String()
		}
		parts[i].Value = value
		parts[i].Text = template.TextOf(value)
	}
	if len(parts) == 1 {
		return parts[0].Value
	}
	return template.Join(parts, nil)
}
