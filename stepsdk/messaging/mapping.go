// Package messaging is a team whose steps come from a file. They make calls, run queries and exchange events,
// or play the participants of a test case against a system, over SOAP and REST.
package messaging

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/stepmesh/stepmesh/internal/invisible"
	"github.com/stepmesh/stepmesh/internal/shallow"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

const maxMappingMiB = 1

// file is a mapping file, as docs/messaging.md describes it.
type file struct {
	Team        text                 `yaml:"team"`
	Contact     text                 `yaml:"contact"`
	Version     text                 `yaml:"version"`
	System      text                 `yaml:"system"`
	Listen      text                 `yaml:"listen"`
	Inbox       text                 `yaml:"inbox"`
	CheckInbox  *bool                `yaml:"check-inbox"`
	Timeout     text                 `yaml:"timeout"`
	Correlation string               `yaml:"correlation"`
	Carry       list                 `yaml:"carry"`
	Types       map[string]kind      `yaml:"types"`
	Data        map[string]list      `yaml:"data"`
	Checks      map[string]checkSpec `yaml:"checks"`
	Channels    map[string]channel   `yaml:"channels"`
	Mappings    map[string]choice    `yaml:"mappings"`
	Connections section              `yaml:"connections"`
	Steps       section              `yaml:"steps"`

	path   string
	source string
	tree   ast.Node
	// root is there if the file has connections, steps, or a check with operators.
	root *template.Node
}

// section is a part of the file that package steps reads.
type section struct{}

func (*section) UnmarshalYAML(ast.Node) error { return nil }

// converses says whether the file has steps that play participants.
func (f *file) converses() bool { return len(f.Channels)+len(f.Data)+len(f.Checks) > 0 }

type channel struct {
	WSDL         string                     `yaml:"wsdl"`
	URL          text                       `yaml:"url"`
	CA           text                       `yaml:"ca"`
	Certificate  text                       `yaml:"certificate"`
	Key          text                       `yaml:"key"`
	Namespaces   map[string]string          `yaml:"namespaces"`
	Headers      map[string]text            `yaml:"headers"`
	Values       map[string]map[text]text   `yaml:"values"`
	Participants map[string]participantSpec `yaml:"participants"`
}

type participantSpec struct {
	Sends    map[string]messageSpec `yaml:"sends"`
	Receives map[string]messageSpec `yaml:"receives"`
}

type messageSpec struct {
	// System stands in for the file's, where a case has several collapsed pools.
	System text `yaml:"system"`

	WSDL      string `yaml:"wsdl"`
	Service   string `yaml:"service"`
	PortType  string `yaml:"port-type"`
	Port      string `yaml:"port"`
	Operation string `yaml:"operation"`
	URL       text   `yaml:"url"`
	At        string `yaml:"at"`

	REST    string `yaml:"rest"`
	Step    string `yaml:"step"`
	Session string `yaml:"session"`

	// Repeatable says whether a request only reads. By default, those with GET and HEAD do.
	Repeatable *bool `yaml:"repeatable"`

	Answers string `yaml:"answers"`
	Fault   string `yaml:"fault"`
	Status  int    `yaml:"status"`

	Fields map[string]string `yaml:"fields"`
	Fixed  map[string]scalar `yaml:"fixed"`
}

// text is a scalar as it was typed, so that 007 and 1.10 stay what they are.
type text string

func (t *text) UnmarshalYAML(n ast.Node) error {
	typed, ok := shallow.Scalar(n)
	*t = text(typed)
	if !ok {
		return fmt.Errorf("line %d: expected text; put quotes around a value that starts with { or [", n.GetToken().Position.Line)
	}
	return nil
}

// scalar is text, or a number or a boolean if it is typed as one with no quotes.
type scalar value

func (s *scalar) UnmarshalYAML(n ast.Node) error {
	var t text
	err := t.UnmarshalYAML(n)
	*s = (scalar{Text: string(t)})
	if slices.Contains([]ast.NodeType{ast.IntegerType, ast.FloatType, ast.BoolType}, n.Type()) {
		*s = scalar(*loosely(s.Text, number, boolean))
	}
	return err
}

// list may be written as its only item.
type list []string

func (l *list) UnmarshalYAML(unmarshal func(any) error) error {
	*l = list{""}
	if unmarshal(&(*l)[0]) == nil {
		return nil
	}
	return unmarshal((*[]string)(l))
}

// choice holds the channel of each participant, and under "*" that of the others.
type choice map[string]string

func (c *choice) UnmarshalYAML(unmarshal func(any) error) error {
	var all string
	if unmarshal(&all) == nil {
		*c = choice{"*": all}
		return nil
	}
	return unmarshal((*map[string]string)(c))
}

func (c choice) of(participant string) string { return cmp.Or(c[participant], c["*"]) }

func readFile(path string) (*file, error) {
	data, err := document.ReadFile(path, maxMappingMiB)
	if err != nil {
		return nil, err
	}
	data, _ = document.Decode(data, "")
	if !utf8.Valid(data) || bytes.ContainsRune(data, 0) {
		return nil, fmt.Errorf("%s is not UTF-8; save it as that", path)
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	f, err := parseFile(path, data)
	return f, invisible.ExplainYAML(err, path, strings.Split(string(data), "\n"))
}

func parseFile(path string, data []byte) (*file, error) {
	f := &file{path: path, source: string(data)}
	parsed, err := shallow.Parse(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, yaml.FormatError(err, false, false))
	}
	if len(parsed.Docs) != 1 || parsed.Docs[0].Body == nil {
		return nil, fmt.Errorf("%s must hold one YAML document", path)
	}
	f.tree = parsed.Docs[0].Body
	if f.has("connections") || f.has("steps") {
		f.root, err = template.Parse(path, string(data))
		if err != nil {
			return nil, err
		}
		if err := f.root.CheckKeys(fileKeys()...); err != nil {
			return nil, err
		}
	}
	if err := yaml.UnmarshalWithOptions(data, f, yaml.Strict()); err != nil {
		return nil, fmt.Errorf("%s: %s", path, yaml.FormatError(err, false, false))
	}
	for _, check := range f.Checks {
		if check.expects && f.root == nil {
			f.root, err = template.Parse(path, string(data))
			return f, err
		}
	}
	return f, nil
}

func (f *file) has(key string) bool {
	mapping, ok := f.tree.(*ast.MappingNode)
	return ok && slices.ContainsFunc(mapping.Values, func(v *ast.MappingValueNode) bool { return v.Key.GetToken().Value == key })
}

func fileKeys() []string {
	var keys []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[file]()) {
		if key := field.Tag.Get("yaml"); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// line returns that of a key, or of the nearest key above it that is written out.
func (f *file) line(keys ...string) int {
	n := f.tree
	line := 1
	for _, key := range keys {
		if anchor, ok := n.(*ast.AnchorNode); ok {
			n = anchor.Value
		}
		mapping, ok := n.(*ast.MappingNode)
		if !ok {
			break
		}
		i := slices.IndexFunc(mapping.Values, func(v *ast.MappingValueNode) bool { return v.Key.GetToken().Value == key })
		if i < 0 {
			break
		}
		n = mapping.Values[i].Value
		line = mapping.Values[i].Key.GetToken().Position.Line
	}
	return line
}

// blame puts the place of a key in front of an error, unless that is nil.
func (f *file) blame(err error, keys ...string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s:%d: %s: %w", f.path, f.line(keys...), keys[len(keys)-1], err)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
