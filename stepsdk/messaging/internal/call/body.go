package call

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/openapi"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

var bodyKeys = []string{"json", "form", "multipart", "xml", "text"}

// body is what a call sends.
type body struct {
	key   string
	node  *template.Node
	value *template.Template
	parts []*part
	// hasData says that it holds a table or a doc string.
	hasData bool
}

type content struct {
	mediaType string
	data      []byte
}

// compileBody returns nil if the options have none.
func compileBody(compiler *template.Compiler, options *template.Node, path func(string) string) (*body, error) {
	keys := slices.DeleteFunc(slices.Clone(bodyKeys), func(key string) bool { return options.Get(key) == nil })
	if len(keys) == 0 {
		return nil, nil
	}
	n := options.Get(keys[0])
	b := &body{key: keys[0], node: n}
	earlier := len(compiler.Uses)
	var err error
	switch {
	case len(keys) > 1:
		err = n.Errorf("there can be only one of %s", strings.Join(keys, " and "))
	case b.key == "json" && (strings.HasPrefix(n.Text, "{") || strings.HasPrefix(n.Text, "[")):
		err = n.Errorf("this would be sent as one JSON string; write the document as YAML, with no quotes around it")
	case b.key == "json":
		b.value, err = compiler.CompileJSON(n)
	case b.key == "form":
		b.value, err = compiler.Compile(n)
	case b.key == "multipart":
		b.parts, err = compileParts(compiler, n, path)
	default:
		b.value, err = compiler.CompileText(n)
	}
	b.hasData = slices.ContainsFunc(compiler.Uses[earlier:], func(use template.Use) bool { return use.Source == template.Data })
	return b, err
}

// formNames returns nil unless the body is a form whose fields are written out.
func (b *body) formNames() (names []string) {
	if b == nil {
		return nil
	}
	if b.key == "form" {
		return keysOf(b.value)
	}
	for _, p := range b.parts {
		names = append(names, p.name)
	}
	return names
}

// fill takes the types of a table's cells from the operation, unless that is nil.
func (b *body) fill(scope template.Scope, operation *openapi.Operation) (made content, err error) {
	if b == nil {
		return content{}, nil
	}
	var text string
	switch b.key {
	case "multipart":
		return fillParts(b.parts, scope)
	case "json":
		made.mediaType = "application/json"
		text, err = fillJSON(b.value, scope, operation)
	case "form":
		made.mediaType = "application/x-www-form-urlencoded"
		text, err = fillForm(b.value, scope)
	case "xml":
		made.mediaType = "application/xml"
		text, err = fillXML(b.value, scope)
	default:
		made.mediaType = "text/plain; charset=utf-8"
		text, err = b.value.Text(scope)
	}
	if err != nil {
		return content{}, fmt.Errorf("%s: %w", b.key, err)
	}
	made.data = []byte(text)
	return made, nil
}

func fillJSON(t *template.Template, scope template.Scope, operation *openapi.Operation) (string, error) {
	value, err := t.Fill(scope)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	var typesAt func([]string) []string
	if operation != nil {
		typesAt = operation.BodyTypes
	}
	err = encoder.Encode(template.Typed(value, typesAt))
	return strings.TrimSuffix(out.String(), "\n"), err
}

func fillForm(t *template.Template, scope template.Scope) (string, error) {
	value, err := t.Fill(scope)
	if err != nil {
		return "", err
	}
	fields, ok := value.(map[string]any)
	if !ok {
		return "", errors.New("expected names with values, <table row> or <table fields>")
	}
	form := url.Values{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		form[name], err = textsOf(fields[name])
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
	}
	return form.Encode(), nil
}

// fillXML takes a value that stands alone for the whole document.
func fillXML(t *template.Template, scope template.Scope) (string, error) {
	parts, err := singleParts(t, scope)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, part := range parts {
		before := out.String()
		switch {
		case part.IsFixed() || len(parts) == 1:
			out.WriteString(part.Text)
		case strings.ContainsFunc(part.Text, isControl):
			return "", fmt.Errorf("%v has a control character, which XML cannot hold", part.Reference)
		case strings.LastIndex(before, "<![CDATA[") > strings.LastIndex(before, "]]>"):
			out.WriteString("]]>" + escapeXML(part.Text) + "<![CDATA[")
		default:
			out.WriteString(escapeXML(part.Text))
		}
	}
	_, err = document.XML([]byte(out.String()), "utf-8")
	return out.String(), err
}

func isControl(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\r", r) }

func escapeXML(text string) string {
	var out strings.Builder
	// A builder takes all that is written to it.
	_ = xml.EscapeText(&out, []byte(text))
	return out.String()
}
