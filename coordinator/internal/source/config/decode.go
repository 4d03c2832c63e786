package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/shallow"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

// maxBytes bounds the work of the YAML parser.
const maxBytes = 256 << 10

// fault is a wrong value at a place in the file.
type fault struct {
	at *token.Token
	error
}

func faultAt(node ast.Node, err error) error {
	if err == nil {
		return nil
	}
	return &fault{node.GetToken(), err}
}

func decode(path, source string, into *Settings) error {
	if len(source) > maxBytes {
		return fmt.Errorf("%s: the file is larger than the limit of %d KiB", path, maxBytes>>10)
	}
	lines := text.Lines(source)
	for i, line := range lines {
		// YAML would take such a blank for part of a key, or for the end of a block.
		lines[i] = strings.TrimRight(line, " \t\u00A0")
		if indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00A0"))]; lines[i] != "" && strings.Trim(indent, " ") != "" {
			return fmt.Errorf("%s:%d: the line is indented with a tab or a no-break space, and YAML allows only spaces", path, i+1)
		}
		if key, _, found := strings.Cut(lines[i], ":\u00A0"); found && !strings.ContainsAny(key, `:"'#`) {
			return fmt.Errorf("%s:%d: a no-break space follows the colon, and YAML needs a plain one", path, i+1)
		}
	}
	file, err := shallow.Parse(strings.Join(lines, "\n") + "\n")
	if err != nil {
		return explain(path, err)
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType || d.Body.Type() == ast.NullType
	})
	if len(documents) > 1 {
		return fmt.Errorf("%s: the file has a second document, after ---, which would be ignored", path)
	}
	for _, document := range documents {
		if err := yaml.NodeToValue(document.Body, into, yaml.Strict()); err != nil {
			return explain(path, err)
		}
	}
	return nil
}

func explain(path string, err error) error {
	at := func(t *token.Token, message string) error {
		return fmt.Errorf("%s:%d:%d: %s", path, t.Position.Line, t.Position.Column, message)
	}
	if f, ok := errors.AsType[*fault](err); ok {
		return at(f.at, f.Error())
	}
	if unknown, ok := errors.AsType[*yaml.UnknownFieldError](err); ok {
		key := unknown.GetToken().Value
		return at(unknown.GetToken(), fmt.Sprintf("unknown key %q; the nearest is %q", key, spelling.Nearest(key, keys())))
	}
	if mistyped, ok := errors.AsType[*yaml.TypeError](err); ok {
		return at(mistyped.GetToken(), fmt.Sprintf("%q is not a valid %v", mistyped.GetToken().Value, mistyped.DstType.Kind()))
	}
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		if strings.HasPrefix(syntax.GetMessage(), "'@'") {
			return at(syntax.GetToken(), "a value that starts with @ needs quotes around it")
		}
		return at(syntax.GetToken(), syntax.GetMessage())
	}
	return fmt.Errorf("%s: %w", path, err)
}

func keys() []string {
	var all []string
	for _, t := range []reflect.Type{
		reflect.TypeFor[Settings](), reflect.TypeFor[Site](), reflect.TypeFor[Serving](), reflect.TypeFor[Service](), reflect.TypeFor[OIDC](),
		reflect.TypeFor[Way](), reflect.TypeFor[Provider](), reflect.TypeFor[Target](), reflect.TypeFor[Calendar](), reflect.TypeFor[DataSet](),
	} {
		for field := range t.Fields() {
			if key := field.Tag.Get("yaml"); key != "-" && key != ",inline" {
				all = append(all, key)
			}
		}
	}
	return all
}
