// Package openapi checks calls and replies against a description in OpenAPI 2.0, 3.0 or 3.1.
// It reads from disk only, and only what a call needs, so that a flaw elsewhere does not matter.
package openapi

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stepmesh/stepmesh/internal/spelling"
)

// Value stands, in a path, for text that is not known yet.
const Value = "\x00"

// Placeholder matches the {name} of a parameter in a path.
var Placeholder = regexp.MustCompile(`\{([^{}/]+)\}`)

var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace"}

// Description is an OpenAPI file. It is safe for concurrent use.
type Description struct {
	name    string
	top     node
	version string
	// operations has the most specific path first.
	operations []*Operation
	// flaws tells, for each path that could not be read, why not.
	flaws map[string]error

	mu    sync.Mutex
	files map[string]node
}

// Operation is a method at a path.
type Operation struct {
	Method, Path string

	description *Description
	pattern     *regexp.Regexp
	item, node  node
}

func (o *Operation) String() string { return o.Method + " " + o.Path }

// Load reads a description.
func Load(path string) (*Description, error) {
	d := &Description{name: filepath.Base(path), files: map[string]node{}, flaws: map[string]error{}}
	top, err := d.read(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	d.top = top
	written := top.get("swagger").text() + top.get("openapi").text()
	parts := strings.Split(written+".0", ".")
	d.version = parts[0] + "." + parts[1]
	if !slices.Contains([]string{"2.0", "3.0", "3.1"}, d.version) {
		return nil, fmt.Errorf("%s is not OpenAPI 2.0, 3.0 or 3.1: its version is %q", path, written)
	}
	paths, err := d.resolve(top.get("paths"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, template := range sortedKeys(paths.object()) {
		d.addPath(template, paths.get(template))
	}
	slices.SortStableFunc(d.operations, func(a, b *Operation) int { return slices.Compare(vagueness(a.Path), vagueness(b.Path)) })
	return d, nil
}

func (d *Description) addPath(template string, written node) {
	if !strings.HasPrefix(template, "/") {
		return
	}
	item, err := d.resolve(written)
	if err != nil {
		d.flaws[template] = err
		return
	}
	fixed := Placeholder.Split(template, -1)
	for i := range fixed {
		fixed[i] = regexp.QuoteMeta(strings.ToValidUTF8(fixed[i], ""))
	}
	pattern := regexp.MustCompile("^" + strings.Join(fixed, "[^/]+") + "$")
	for _, method := range methods {
		if operation := item.get(method); operation.object() != nil {
			d.operations = append(d.operations, &Operation{
				Method: strings.ToUpper(method), Path: template, description: d, pattern: pattern, item: item, node: operation,
			})
		}
	}
}

// vagueness ranks each segment: fixed text, then text around a parameter, then a parameter alone.
func vagueness(template string) (ranks []int) {
	for segment := range strings.SplitSeq(template, "/") {
		switch Placeholder.ReplaceAllString(segment, "") {
		case segment:
			ranks = append(ranks, 0)
		case "":
			ranks = append(ranks, 2)
		default:
			ranks = append(ranks, 1)
		}
	}
	return ranks
}

// ByID returns the operation that has an operationId.
func (d *Description) ByID(id string) (*Operation, error) {
	var found []*Operation
	var ids []string
	for _, o := range d.operations {
		own := o.node.get("operationId").text()
		if own == id {
			found = append(found, o)
		}
		if own != "" {
			ids = append(ids, own)
		}
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%s calls both %v and %v %q; write the method and the path", d.name, found[0], found[1], id)
	}
	if found == nil {
		return nil, fmt.Errorf("%s has no operation %q%s", d.name, id, nearest(id, ids))
	}
	return found[0], nil
}

// Find returns the operation that a request is for. The path is not escaped, and may hold [Value].
func (d *Description) Find(method, path string) (*Operation, error) {
	var others, paths []string
	for _, o := range d.operations {
		paths = append(paths, o.Path)
		if !o.pattern.MatchString(path) {
			continue
		}
		if o.Method == method {
			return o, nil
		}
		others = append(others, o.String())
	}
	shown := strings.ReplaceAll(path, Value, "{…}")
	if others != nil {
		return nil, fmt.Errorf("%s has no %s %s; it has %s", d.name, method, shown, strings.Join(others, ", "))
	}
	for _, template := range sortedKeys(d.flaws) {
		if Placeholder.ReplaceAllString(template, Value) == path {
			return nil, fmt.Errorf("%s: %s: %w", d.name, template, d.flaws[template])
		}
	}
	return nil, fmt.Errorf("%s has no path %s%s", d.name, shown, nearest(shown, paths))
}

func nearest(name string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; the nearest is " + spelling.Nearest(name, names)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
