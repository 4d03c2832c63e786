package call

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

var angled = regexp.MustCompile(`<([^<>]+)>`)

// angledNames returns each <name> under a node.
func angledNames(n *template.Node) (names []string) {
	if n == nil {
		return nil
	}
	for _, found := range angled.FindAllStringSubmatch(n.Text, -1) {
		names = append(names, found[1])
	}
	for _, item := range n.Items {
		names = append(names, angledNames(item)...)
	}
	return names
}

// textOf refuses what has no text of its own, so that no system gets the word null for an id.
func textOf(value any) (string, error) {
	switch value.(type) {
	case nil:
		return "", errors.New("the value is null")
	case []any, map[string]any:
		return "", errors.New("the value is a list or an object, and a single one is needed")
	}
	return template.TextOf(value), nil
}

// textsOf takes a list for several values, and null for none.
func textsOf(value any) (texts []string, err error) {
	list, ok := value.([]any)
	if !ok && value != nil {
		list = []any{value}
	}
	for _, item := range list {
		text, err := textOf(item)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// singleParts returns the parts of a text, each of which is a single value.
func singleParts(t *template.Template, scope template.Scope) ([]template.Part, error) {
	parts, err := t.Parts(scope)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		if _, err := textOf(part.Value); err != nil {
			return nil, fmt.Errorf("%v: %w", part.Reference, err)
		}
	}
	return parts, nil
}

// singleValue returns a text that is not empty, or "" for a nil template.
func singleValue(t *template.Template, scope template.Scope) (string, error) {
	if t == nil {
		return "", nil
	}
	parts, err := singleParts(t, scope)
	text := template.Join(parts, nil)
	if err == nil && text == "" {
		return "", errors.New("the value is empty")
	}
	return text, err
}

func compileMapping(compiler *template.Compiler, n *template.Node) (*template.Template, error) {
	if n != nil && n.Kind != template.Mapping {
		return nil, n.Errorf("expected names with values")
	}
	return compiler.Compile(n)
}

func compileHeaders(compiler *template.Compiler, n *template.Node) (*template.Template, error) {
	headers, err := compileMapping(compiler, n)
	errs := []error{err}
	for i, name := range keysOf(headers) {
		_, err := n.Items[i].Scalar()
		errs = append(errs, err)
		if !httpguts.ValidHeaderFieldName(name) {
			errs = append(errs, n.Items[i].Errorf("%q cannot be the name of a header", name))
		}
	}
	return headers, errors.Join(errs...)
}

func fillHeaders(headers *template.Template, scope template.Scope) (http.Header, error) {
	header := http.Header{}
	for _, name := range keysOf(headers) {
		parts, err := singleParts(headers.Get(name), scope)
		if err != nil {
			return nil, fmt.Errorf("the header %s: %w", name, err)
		}
		// A variable that was read from a file often ends in a line break.
		value := strings.TrimSpace(template.Join(parts, nil))
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("the header %s cannot hold a line break or a control character", name)
		}
		header.Add(name, value)
	}
	return header, nil
}
