package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
)

const (
	maxFileMiB = 64
	// maxHops bounds a chain of references, which may be a circle.
	maxHops = 50
)

// node is a value of a description, with the file that its references are relative to.
type node struct {
	value any
	file  string
}

func (n node) object() map[string]any {
	object, _ := n.value.(map[string]any)
	return object
}

func (n node) get(key string) node { return node{n.object()[key], n.file} }

func (n node) text() string {
	switch value := n.value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	}
	return ""
}

func (n node) is(key string) bool { return n.object()[key] == true }

func (n node) items() (items []node) {
	list, _ := n.value.([]any)
	for _, item := range list {
		items = append(items, node{item, n.file})
	}
	return items
}

// read returns a file's top. It reads each file once.
func (d *Description) read(path string) (node, error) {
	if top, ok := d.files[path]; ok {
		return top, nil
	}
	data, err := document.ReadFile(path, maxFileMiB)
	if err != nil {
		return node{}, err
	}
	data, _ = document.Decode(data, "")
	value, err := parse(data)
	if err != nil {
		return node{}, fmt.Errorf("%s: %w", path, err)
	}
	d.files[path] = node{value, path}
	return d.files[path], nil
}

func parse(data []byte) (value any, err error) {
	if json.Valid(data) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		err = decoder.Decode(&value)
		return value, err
	}
	var top yaml.Node
	if err := yaml.Unmarshal(data, &top); err != nil {
		return nil, err
	}
	if len(top.Content) == 0 {
		return nil, errors.New("it is empty")
	}
	return anchors{}.plain(top.Content[0]), nil
}

// anchors holds the value of each anchor, which its aliases share.
type anchors map[*yaml.Node]any

// plain keeps numbers exact, and dates and the keys of statuses as text.
func (a anchors) plain(n *yaml.Node) (value any) {
	switch n.Kind {
	case yaml.AliasNode:
		return a[n.Alias]
	case yaml.MappingNode:
		value = a.mapping(n)
	case yaml.SequenceNode:
		list := []any{}
		for _, item := range n.Content {
			list = append(list, a.plain(item))
		}
		value = list
	default:
		value = scalar(n)
	}
	if n.Anchor != "" {
		a[n] = value
	}
	return value
}

func (a anchors) mapping(n *yaml.Node) map[string]any {
	object := map[string]any{}
	var merged []node
	for i := 0; i+1 < len(n.Content); i += 2 {
		value := a.plain(n.Content[i+1])
		if n.Content[i].ShortTag() != "!!merge" {
			object[n.Content[i].Value] = value
			continue
		}
		merged = append(merged, node{value: value})
		merged = append(merged, node{value: value}.items()...)
	}
	for _, other := range merged {
		for key, value := range other.object() {
			if _, own := object[key]; !own {
				object[key] = value
			}
		}
	}
	return object
}

func scalar(n *yaml.Node) any {
	switch n.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(n.Value, "true")
	case "!!int", "!!float":
		if json.Valid([]byte(n.Value)) {
			return json.Number(n.Value)
		}
	}
	return n.Value
}

// target returns what a $ref in a file leads to, and a name that is the same for each way to write it.
func (d *Description) target(file, ref string) (found node, name string, err error) {
	address, err := url.Parse(ref)
	if err != nil {
		return node{}, "", fmt.Errorf("the $ref %q is no address", ref)
	}
	if address.Scheme != "" || address.Host != "" {
		return node{}, "", fmt.Errorf("the $ref %q is not on disk, and nothing is fetched; save it beside the description", ref)
	}
	if filepath.IsAbs(address.Path) {
		file = address.Path
	} else if address.Path != "" {
		file = filepath.Join(filepath.Dir(file), address.Path)
	}
	found, err = d.read(file)
	if err != nil {
		return node{}, "", err
	}
	tokens := strings.Split(address.Fragment, "/")
	for _, token := range tokens[1:] {
		found = found.child(pointerEscapes.Replace(token))
	}
	if tokens[0] != "" || found.value == nil {
		return node{}, "", fmt.Errorf("the $ref %q leads nowhere", ref)
	}
	return found, file + "#" + address.Fragment, nil
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func (n node) child(token string) node {
	items := n.items()
	i, err := strconv.Atoi(token)
	if err == nil && 0 <= i && i < len(items) {
		return items[i]
	}
	return n.get(token)
}

// resolve follows references until it comes to a value that is none.
func (d *Description) resolve(n node) (_ node, err error) {
	for range maxHops {
		ref := n.get("$ref").text()
		if ref == "" {
			return n, nil
		}
		n, _, err = d.target(n.file, ref)
		if err != nil {
			return node{}, err
		}
	}
	return node{}, fmt.Errorf("the $ref %q leads in a circle", n.get("$ref").text())
}
