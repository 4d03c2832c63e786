package openapi

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	// maxSchemas bounds what the aliases of a YAML file can expand to.
	maxSchemas     = 200_000
	maxViolations  = 5
	backtrackLimit = time.Second
)

// The keywords that decide whether a value fits, by what they hold. All others are left out, with any flaw in them.
var (
	plainKeywords = []string{
		"type", "enum", "const", "multipleOf", "maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum", "maxLength", "minLength", "pattern",
		"maxItems", "minItems", "uniqueItems", "maxContains", "minContains", "maxProperties", "minProperties", "required", "dependentRequired",
	}
	schemaKeywords = []string{
		"items", "additionalProperties", "unevaluatedItems", "unevaluatedProperties", "contains", "propertyNames", "not", "if", "then", "else",
	}
	listKeywords = []string{"allOf", "anyOf", "oneOf", "prefixItems"}
	mapKeywords  = []string{"properties", "patternProperties", "dependentSchemas"}
	// partKeywords describe the fields and items of a value.
	partKeywords = []string{"items", "prefixItems", "properties", "patternProperties", "additionalProperties"}
)

// bundle rewrites a schema of any version, and all that it refers to, as one document of JSON Schema 2020-12.
type bundle struct {
	*Description
	nulls       bool
	definitions map[string]any
	keys        map[string]string
	count       int
	err         error
}

func (d *Description) compile(schema node, nulls bool) (*jsonschema.Schema, error) {
	b := &bundle{Description: d, nulls: nulls, definitions: map[string]any{}, keys: map[string]string{}}
	whole := map[string]any{"allOf": []any{b.schema(schema)}, "$defs": b.definitions}
	if b.err != nil {
		return nil, b.err
	}
	const name = "urn:reply"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	if err := compiler.AddResource(name, whole); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(name)
	var invalid *jsonschema.SchemaValidationError
	if errors.As(err, &invalid) {
		return nil, errors.New(strings.NewReplacer("$.allOf[0]", "$", "$.$defs.", "").Replace(violations(invalid.Err)))
	}
	return compiled, err
}

func (b *bundle) schema(n node) any {
	b.count++
	if b.count > maxSchemas {
		b.err = fmt.Errorf("it has more than the limit of %d parts", maxSchemas)
	}
	if n.object() == nil || b.err != nil {
		return n.value
	}
	out := map[string]any{}
	ref := n.get("$ref").text()
	// Before 3.1, what stands beside a $ref has no meaning.
	if ref == "" || b.version == "3.1" {
		b.copyKeywords(n, out)
		b.modernise(n, out)
	}
	if ref != "" {
		out["$ref"] = b.define(n.file, ref)
	}
	if n.is("nullable") || n.is("x-nullable") {
		return orNull(out)
	}
	return out
}

func orNull(schema any) any {
	return map[string]any{"if": map[string]any{"type": "null"}, "else": schema}
}

func (b *bundle) copyKeywords(n node, out map[string]any) {
	for _, keyword := range sortedKeys(n.object()) {
		value := n.get(keyword)
		switch {
		case keyword == "$dynamicRef" || keyword == "$recursiveRef":
			b.err = fmt.Errorf("%s is not supported", keyword)
		case slices.Contains(schemaKeywords, keyword):
			out[keyword] = b.under(keyword, value)
		case slices.Contains(listKeywords, keyword) && value.items() != nil:
			var list []any
			for _, item := range value.items() {
				list = append(list, b.under(keyword, item))
			}
			out[keyword] = list
		case slices.Contains(mapKeywords, keyword) && value.object() != nil:
			object := map[string]any{}
			for _, name := range sortedKeys(value.object()) {
				object[name] = b.under(keyword, value.get(name))
			}
			out[keyword] = object
		case slices.Contains(plainKeywords, keyword) || slices.Contains(listKeywords, keyword) || slices.Contains(mapKeywords, keyword):
			out[keyword] = value.value
		}
	}
}

func (b *bundle) under(keyword string, n node) any {
	if b.nulls && slices.Contains(partKeywords, keyword) && n.object() != nil {
		return orNull(b.schema(n))
	}
	return b.schema(n)
}

// modernise rewrites what OpenAPI says in its own way.
func (b *bundle) modernise(n node, out map[string]any) {
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if _, isFlag := out[exclusive].(bool); isFlag {
			delete(out, exclusive)
		}
		if n.is(exclusive) && out[bound] != nil {
			out[exclusive] = out[bound]
		}
	}
	if required := n.get("required").items(); required != nil {
		names := []any{}
		for _, name := range required {
			property, _ := b.resolve(n.get("properties").get(name.text()))
			if !property.is("writeOnly") && !slices.Contains(names, any(name.text())) {
				names = append(names, name.text())
			}
		}
		out["required"] = names
	}
	b.discriminate(n, "oneOf", out)
	b.discriminate(n, "anyOf", out)
}

// discriminate lets a discriminator choose among alternatives, which often overlap.
func (b *bundle) discriminate(n node, keyword string, out map[string]any) {
	property := n.get("discriminator").get("propertyName").text()
	mapping := n.get("discriminator").get("mapping")
	alternatives, _ := out[keyword].([]any)
	for i, written := range n.get(keyword).items() {
		ref := written.get("$ref").text()
		if property == "" || ref == "" {
			continue
		}
		var values []any
		for _, value := range sortedKeys(mapping.object()) {
			if path.Base(mapping.get(value).text()) == path.Base(ref) {
				values = append(values, value)
			}
		}
		if values == nil {
			values = []any{path.Base(ref)}
		}
		alternatives[i] = map[string]any{
			"allOf": []any{alternatives[i]}, "required": []any{property}, "properties": map[string]any{property: map[string]any{"enum": values}},
		}
	}
}

// define adds what a reference leads to, and returns the reference to that.
func (b *bundle) define(file, ref string) string {
	target, name, err := b.target(file, ref)
	if err != nil {
		b.err = err
		return ""
	}
	if b.keys[name] == "" {
		key := strings.Map(wordLetter, path.Base(ref))
		if _, taken := b.definitions[key]; taken {
			key += "-" + strconv.Itoa(len(b.keys))
		}
		b.keys[name] = key
		// The key is taken before its schema is rewritten, as that may lead to another of the same name.
		b.definitions[key] = true
		b.definitions[key] = b.schema(target)
	}
	return "#/$defs/" + b.keys[name]
}

func wordLetter(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}

// pattern is a regular expression of ECMAScript. Text that takes too long does not match.
type pattern struct{ *regexp2.Regexp }

func (p pattern) MatchString(text string) bool {
	matched, err := p.Regexp.MatchString(text)
	return matched && err == nil
}

func compilePattern(source string) (jsonschema.Regexp, error) {
	compiled, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = backtrackLimit
	return pattern{compiled}, nil
}

// violations lists the first few causes, each with its path.
func violations(err error) string {
	var invalid *jsonschema.ValidationError
	if !errors.As(err, &invalid) {
		return err.Error()
	}
	lines := slices.Compact(slices.Sorted(slices.Values(causes(invalid, message.NewPrinter(language.English)))))
	if more := len(lines) - maxViolations; more > 0 {
		lines = append(lines[:maxViolations], fmt.Sprintf("and %d more", more))
	}
	return "\n  " + strings.Join(lines, "\n  ")
}

func causes(invalid *jsonschema.ValidationError, printer *message.Printer) (lines []string) {
	for _, cause := range invalid.Causes {
		lines = append(lines, causes(cause, printer)...)
	}
	if lines != nil {
		return lines
	}
	var at strings.Builder
	for _, name := range invalid.InstanceLocation {
		if _, err := strconv.Atoi(name); err == nil {
			at.WriteString("[" + name + "]")
		} else {
			at.WriteString("." + name)
		}
	}
	return []string{"$" + at.String() + ": " + invalid.ErrorKind.LocalizedString(printer)}
}
