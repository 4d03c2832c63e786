package openapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/spelling"
)

// Item stands, in a path of names, for any item of a list.
const Item = ""

// Fields is what the schemas of a body say of its fields.
type Fields struct {
	description *Description
	// of names the body in a message.
	of      string
	schemas []node
}

// JSONFields returns those of a request's JSON body.
func (o *Operation) JSONFields() Fields { return o.requestFields(IsJSON) }

// FormFields returns those of a request's form, which may be multipart.
func (o *Operation) FormFields() Fields {
	return o.requestFields(func(mediaType string) bool {
		return mediaType == "application/x-www-form-urlencoded" || mediaType == "multipart/form-data"
	})
}

func (o *Operation) requestFields(fits func(mediaType string) bool) Fields {
	o.description.mu.Lock()
	defer o.description.mu.Unlock()
	return Fields{o.description, "the body of " + o.String(), o.bodySchemas(fits)}
}

// ReplyFields returns those of the JSON replies with a status, such as 404. A start of one, such as 2 or "", stands for all that start so.
func (o *Operation) ReplyFields(status string) Fields {
	d := o.description
	d.mu.Lock()
	defer d.mu.Unlock()
	responses := o.node.get("responses")
	all := sortedKeys(responses.object())
	var keys []string
	for _, start := range []string{status, status[:min(len(status), 1)] + "x", "default"} {
		keys = slices.DeleteFunc(slices.Clone(all), func(key string) bool { return !strings.HasPrefix(strings.ToLower(key), start) })
		if len(keys) > 0 {
			break
		}
	}
	fields := Fields{description: d, of: "the reply to " + o.String()}
	for _, key := range keys {
		response, _ := d.resolve(responses.get(key))
		for mediaType, schema := range o.content(response) {
			if isJSONOrAny(bare(mediaType)) {
				fields.schemas = append(fields.schemas, schema)
			}
		}
	}
	return fields
}

func isJSONOrAny(mediaType string) bool { return IsJSON(mediaType) || strings.Contains(mediaType, "*") }

// CheckSpelling refuses the last name of a path if it is not described, but is spelt nearly as one that is.
// It passes any name where a schema says that there may be other fields.
func (f Fields) CheckSpelling(path []string) error {
	if len(path) == 0 || path[len(path)-1] == Item {
		return nil
	}
	f.description.mu.Lock()
	defer f.description.mu.Unlock()
	name := path[len(path)-1]
	described := map[string]any{}
	for _, schema := range f.description.schemasAt(f.schemas, path[:len(path)-1]) {
		if schema.allowsOthers() {
			return nil
		}
		maps.Copy(described, schema.get("properties").object())
	}
	if _, ok := described[name]; ok {
		return nil
	}
	for _, meant := range sortedKeys(described) {
		if spelling.Slip(name, meant) {
			return fmt.Errorf("%s has no field %q; the nearest is %q", f.of, name, meant)
		}
	}
	return nil
}

func (n node) allowsOthers() bool {
	return slices.ContainsFunc([]string{"additionalProperties", "unevaluatedProperties", "patternProperties"}, func(keyword string) bool {
		return n.is(keyword) || n.get(keyword).object() != nil
	})
}

// BodyTypes returns the types that the JSON body may have at a path of names. It returns none if the description does not say.
func (o *Operation) BodyTypes(path []string) []string {
	d := o.description
	d.mu.Lock()
	defer d.mu.Unlock()
	var types []string
	for _, schema := range d.schemasAt(o.bodySchemas(IsJSON), path) {
		for _, t := range append(schema.get("type").items(), schema.get("type")) {
			if t.text() != "" {
				types = append(types, t.text())
			}
		}
	}
	return types
}

// schemasAt returns all that describe the value at a path of names.
func (d *Description) schemasAt(tops []node, path []string) (schemas []node) {
	for _, top := range tops {
		schemas = append(schemas, d.alternatives(top, 0)...)
	}
	if len(path) == 0 {
		return schemas
	}
	var inner []node
	for _, schema := range schemas {
		inner = append(inner, schema.inner(path[0]))
	}
	return d.schemasAt(inner, path[1:])
}

func (o *Operation) bodySchemas(fits func(mediaType string) bool) (schemas []node) {
	body, _ := o.description.resolve(o.node.get("requestBody"))
	for _, mediaType := range sortedKeys(body.get("content").object()) {
		if fits(bare(mediaType)) || bare(mediaType) == "*/*" {
			schemas = append(schemas, body.get("content").get(mediaType).get("schema"))
		}
	}
	parameters, _ := o.parameters()
	for _, p := range parameters {
		if p.get("in").text() == "body" {
			schemas = append(schemas, p.get("schema"))
		}
	}
	return schemas
}

func (n node) inner(name string) node {
	if name == Item {
		return n.get("items")
	}
	if property := n.get("properties").get(name); property.value != nil {
		return property
	}
	return n.get("additionalProperties")
}

// alternatives returns a schema and all that it is combined from.
func (d *Description) alternatives(written node, depth int) []node {
	const maxDepth = 5
	schema, _ := d.resolve(written)
	if schema.object() == nil || depth > maxDepth {
		return nil
	}
	all := []node{schema}
	for _, part := range slices.Concat(schema.get("allOf").items(), schema.get("anyOf").items(), schema.get("oneOf").items()) {
		all = append(all, d.alternatives(part, depth+1)...)
	}
	return all
}
