package openapi

import (
	"fmt"
	"slices"
	"strings"
)

// Names lists the parameters that a call gives.
type Names struct {
	Query, Headers []string
	// Form has the fields of a form, unless these are known only when the step runs.
	Form []string
	Body bool
}

// parameters returns the operation's own, and those of its path that it does not replace.
func (o *Operation) parameters() (all []node, err error) {
	for _, written := range slices.Concat(o.node.get("parameters").items(), o.item.get("parameters").items()) {
		p, err := o.description.resolve(written)
		if err != nil {
			return nil, err
		}
		replaced := slices.ContainsFunc(all, func(earlier node) bool {
			return earlier.get("name").text() == p.get("name").text() && earlier.get("in").text() == p.get("in").text()
		})
		if !replaced {
			all = append(all, p)
		}
	}
	return all, nil
}

// CheckNames reports each parameter that the operation lacks, and each required one that the call lacks.
func (o *Operation) CheckNames(given Names) []error {
	o.description.mu.Lock()
	defer o.description.mu.Unlock()
	parameters, err := o.parameters()
	if err != nil {
		return []error{fmt.Errorf("the parameters of %v cannot be read: %w", o, err)}
	}
	known := map[string][]string{"query": o.description.keysInQuery()}
	var missing []error
	for _, p := range parameters {
		in := p.get("in").text()
		names := o.description.namesOf(p)
		known[in] = append(known[in], names...)
		if p.is("required") && given.lacks(in, names) {
			missing = append(missing, fmt.Errorf("%v needs the %s parameter %q", o, in, names[0]))
		}
	}
	body, _ := o.description.resolve(o.node.get("requestBody"))
	if body.is("required") && !given.Body {
		missing = append(missing, fmt.Errorf("%v needs a body", o))
	}
	unknown := o.unknown("query parameter", given.Query, known["query"])
	if o.description.version == "2.0" && known["body"] == nil {
		unknown = append(unknown, o.unknown("form field", given.Form, known["formData"])...)
	}
	return append(unknown, missing...)
}

func (o *Operation) unknown(what string, given, known []string) (errs []error) {
	for _, name := range given {
		if !isAmong(name, known) {
			errs = append(errs, fmt.Errorf("%v has no %s %q%s", o, what, name, nearest(name, known)))
		}
	}
	return errs
}

// isAmong takes filter[state] for the parameter filter.
func isAmong(name string, known []string) bool {
	outer, _, _ := strings.Cut(name, "[")
	return slices.Contains(known, name) || slices.Contains(known, outer)
}

func (n Names) lacks(in string, names []string) bool {
	among := func(name string) bool { return isAmong(name, names) }
	switch in {
	case "query":
		return !slices.ContainsFunc(n.Query, among)
	case "header":
		return !slices.ContainsFunc(n.Headers, func(name string) bool { return strings.EqualFold(name, names[0]) })
	case "formData":
		return !n.Body || n.Form != nil && !slices.ContainsFunc(n.Form, among)
	case "body":
		return !n.Body
	}
	return false
}

// namesOf returns a parameter's name, and those of its fields, as which an object is written in a query.
func (d *Description) namesOf(parameter node) []string {
	schema, _ := d.resolve(parameter.get("schema"))
	return append([]string{parameter.get("name").text()}, sortedKeys(schema.get("properties").object())...)
}

func (d *Description) keysInQuery() (names []string) {
	for _, schemes := range []node{d.top.get("securityDefinitions"), d.top.get("components").get("securitySchemes")} {
		for _, key := range sortedKeys(schemes.object()) {
			if scheme := schemes.get(key); scheme.get("in").text() == "query" {
				names = append(names, scheme.get("name").text())
			}
		}
	}
	return names
}

var separators = map[string]string{"": ",", "csv": ",", "form": ",", "ssv": " ", "spaceDelimited": " ", "tsv": "\t", "pipes": "|", "pipeDelimited": "|"}

// Separator returns what stands between the items of a list in the query, or "" if the list repeats its name.
func (o *Operation) Separator(name string) string {
	o.description.mu.Lock()
	defer o.description.mu.Unlock()
	parameters, _ := o.parameters()
	for _, p := range parameters {
		if p.get("in").text() != "query" || p.get("name").text() != name {
			continue
		}
		if o.description.version == "2.0" {
			return separators[p.get("collectionFormat").text()]
		}
		style := p.get("style").text()
		if p.get("explode").value == false || !p.is("explode") && strings.HasSuffix(style, "Delimited") {
			return separators[style]
		}
	}
	return ""
}
