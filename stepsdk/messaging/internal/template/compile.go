package template

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/fresh"
)

var (
	angled       = regexp.MustCompile(`^<(\pL[\pL\pN _.-]*)>`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	unbraced     = regexp.MustCompile(`^\$((?:session|param|new|date)(?:\.(?:[\pL\pN_+-]+|<[^<>]+>))+)`)
	// bareVariable passes over the $BODY$ of SQL.
	bareVariable = regexp.MustCompile(`^\$([A-Z][A-Z0-9_]+)(?:$|[^\w$])`)
	dataNames    = []string{Table, TableRow, TableFields, DocString}
	sources      = []string{string(Session), string(Param), string(New), string(Date)}
)

const maxNesting = 4

// Compiler makes the templates of one action or connection, and notes what they refer to.
type Compiler struct {
	// Arguments holds the names of the heading's parameters.
	Arguments []string
	// Uses grows with each reference that is compiled.
	Uses []Use
}

// Use is a reference as it is written, and its place.
type Use struct {
	Reference
	At *Node

	path []Part
}

// Value looks the reference up.
func (u Use) Value(scope Scope) (any, error) {
	parts, err := fillParts([]Part{{Reference: u.Reference, path: u.path}}, scope)
	if err != nil {
		return nil, err
	}
	return parts[0].Value, nil
}

// Compile makes a template of any value. A nil node gives a nil template.
func (c *Compiler) Compile(n *Node) (*Template, error) { return c.compile(n, false) }

// CompileWithKeys is Compile for a value whose keys may have references too. See [Template.Keys].
func (c *Compiler) CompileWithKeys(n *Node) (*Template, error) { return c.compile(n, true) }

func (c *Compiler) compile(n *Node, withKeys bool) (*Template, error) {
	if n == nil {
		return nil, nil
	}
	t := &Template{Node: n}
	if n.Kind == String {
		var err error
		t.parts, err = c.split(n, n.Text, 0)
		return t, err
	}
	var errs []error
	for i, item := range n.Items {
		compiled, err := c.compile(item, withKeys)
		t.items = append(t.items, compiled)
		errs = append(errs, err)
		if n.Kind == Mapping && withKeys {
			key, err := c.Compile(item.WithText(n.Keys[i]))
			t.keys = append(t.keys, key)
			errs = append(errs, err)
		} else if n.Kind == Mapping {
			errs = append(errs, c.checkKey(item, n.Keys[i]))
		}
	}
	return t, errors.Join(errs...)
}

// CompileText is Compile for a single value, which is text even if it looks like a number.
func (c *Compiler) CompileText(n *Node) (*Template, error) {
	if n == nil {
		return nil, nil
	}
	text, err := n.Scalar()
	if err != nil {
		return nil, err
	}
	return c.Compile(n.WithText(text))
}

// CompileJSON is Compile for a JSON document: if that is just <doc string>, the doc string is read as JSON.
func (c *Compiler) CompileJSON(n *Node) (*Template, error) {
	t, err := c.Compile(n)
	if t != nil {
		t.ReadAsJSON()
	}
	return t, err
}

func (c *Compiler) checkKey(at *Node, key string) error {
	apart := Compiler{Arguments: c.Arguments}
	// Only the references matter: a key may have any other text.
	_, _ = apart.split(at, key, 0)
	if len(apart.Uses) > 0 {
		return at.Errorf("%v stands in a key, and only values are filled in", apart.Uses[0].Reference)
	}
	return nil
}

// split parts a text into fixed text and references. A backslash makes plain text of a reference.
func (c *Compiler) split(at *Node, text string, depth int) ([]Part, error) {
	var parts []Part
	var errs []error
	var fixed strings.Builder
	for i := 0; i < len(text); {
		rest := text[i:]
		if rest[0] == '\\' && (strings.HasPrefix(rest[1:], "${") || angled.MatchString(rest[1:]) || withoutBraces("", rest[1:]) != "") {
			fixed.WriteByte(rest[1])
			i += 2
			continue
		}
		part, size, err := c.reference(at, text, i, depth)
		errs = append(errs, err)
		if size == 0 {
			fixed.WriteByte(rest[0])
			i++
			continue
		}
		parts = append(appendFixed(parts, fixed.String()), part)
		fixed.Reset()
		i += size
		if err == nil {
			c.Uses = append(c.Uses, Use{part.Reference, at, part.path})
		}
	}
	return appendFixed(parts, fixed.String()), errors.Join(errs...)
}

func appendFixed(parts []Part, text string) []Part {
	if text == "" {
		return parts
	}
	return append(parts, Part{Text: text, Value: text})
}

// reference reads the one that starts at text[i]. The size is 0 if none does.
func (c *Compiler) reference(at *Node, text string, i, depth int) (part Part, size int, err error) {
	rest := text[i:]
	if strings.HasPrefix(rest, "${") {
		return c.braced(at, rest, depth)
	}
	if name := withoutBraces(text[:i], rest); name != "" {
		return Part{}, 0, at.Errorf("$%s needs braces; write ${%[1]s}. If it is plain text, put a backslash in front of it", name)
	}
	// (?P<name>…) is a group of a regular expression.
	if rest[0] != '<' || strings.HasSuffix(text[:i], "(?P") || strings.HasSuffix(text[:i], "(?") {
		return Part{}, 0, nil
	}
	found := angled.FindStringSubmatch(rest)
	if found == nil {
		return Part{}, 0, nil
	}
	name := found[1]
	isArgument := slices.Contains(c.Arguments, name)
	isElement := strings.Contains(text, "</"+strings.TrimSpace(name)+">")
	switch {
	case isArgument && isElement:
		return Part{}, 0, at.Errorf("<%s> is both an element and a parameter; give the parameter another name", name)
	case isElement:
		return Part{}, 0, nil
	case isArgument:
		return Part{Reference: Reference{Argument, name}}, len(found[0]), nil
	case slices.Contains(dataNames, name):
		return Part{Reference: Reference{Data, name}}, len(found[0]), nil
	}
	return Part{}, 0, at.Errorf("<%s> is no parameter of the step%s. If it is plain text, put a backslash in front of it", name, Nearest(name, c.Arguments))
}

// withoutBraces returns the name of a reference that starts the text and lacks its braces, or "".
func withoutBraces(before, text string) string {
	if !strings.HasPrefix(text, "$") {
		return ""
	}
	found := unbraced.FindStringSubmatch(text)
	// Inside a word, as in a password, a $ is no slip.
	if found == nil && (before == "" || strings.ContainsAny(before[len(before)-1:], " /=")) {
		found = bareVariable.FindStringSubmatch(text)
	}
	if found == nil {
		return ""
	}
	return found[1]
}

func (c *Compiler) braced(at *Node, text string, depth int) (part Part, size int, err error) {
	size = closingBrace(text) + 1
	if size == 0 {
		return Part{}, len(text), at.Errorf("a ${ has no }; between { } or [ ], put quotes around a value that has ${…}")
	}
	inside := text[2 : size-1]
	if variableName.MatchString(inside) {
		return Part{Reference: Reference{Environment, inside}}, size, nil
	}
	source, name, _ := strings.Cut(inside, ".")
	if !slices.Contains(sources, source) || name == "" {
		return Part{}, size, at.Errorf("%s is no reference; write ${session.KEY}, ${param.NAME}, ${new.word}, ${date.today} or ${VARIABLE}. "+
			"If it is plain text, put a backslash in front of it", text[:size])
	}
	if depth >= maxNesting {
		return Part{}, size, at.Errorf("references are nested more than %d deep", maxNesting)
	}
	part.Reference = Reference{Source(source), name}
	part.path, err = c.split(at, name, depth+1)
	if err != nil {
		return part, size, err
	}
	if err := errors.Join(checkFresh(part), c.checkSuffix(part.Reference)); err != nil {
		return part, size, at.Errorf("%w", err)
	}
	return part, size, nil
}

func checkFresh(p Part) error {
	if len(p.path) != 1 || !p.path[0].IsFixed() {
		return nil
	}
	if err := fresh.Check(string(p.Source), p.Name); err != nil {
		return fmt.Errorf("%v: %w", p.Reference, err)
	}
	return nil
}

// checkSuffix refuses ${new.word.who} where <who> is a parameter.
func (c *Compiler) checkSuffix(r Reference) error {
	names := strings.Split(r.Name, ".")
	for i, name := range names {
		if r.Source == New && i > 0 && slices.Contains(c.Arguments, name) {
			names[i] = "<" + name + ">"
			return fmt.Errorf("%v is the same for every <%s>; write %v, or give it another suffix", r, name, Reference{New, strings.Join(names, ".")})
		}
	}
	return nil
}

func closingBrace(text string) int {
	open := 0
	for i, letter := range text {
		switch letter {
		case '{':
			open++
		case '}':
			open--
			if open == 0 {
				return i
			}
		}
	}
	return -1
}
