// Package schematest holds the JSON Schemas in editors/schemas against the code that reads their files. It only reads the checkout.
package schematest

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
)

// Schema is one of the published ones.
type Schema struct{ root *jsonschema.Schema }

// Load compiles a schema of a checkout.
func Load(t testing.TB, checkout, name string) Schema {
	root, err := jsonschema.NewCompiler().Compile(filepath.Join(checkout, "editors", "schemas", name))
	require.NoError(t, err)
	return Schema{root}
}

// Validate returns what an editor would say about a YAML text.
func (s Schema) Validate(source string) error {
	encoded, err := yaml.YAMLToJSON([]byte(source))
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	return s.root.Validate(value)
}

// Keys returns the description of each key by its path, such as services.*.command. A list adds nothing to a path.
func (s Schema) Keys() map[string]string {
	keys := map[string]string{}
	addKeys(keys, "", s.root, nil)
	return keys
}

func addKeys(keys map[string]string, prefix string, s *jsonschema.Schema, above []*jsonschema.Schema) {
	if s == nil || slices.Contains(above, s) {
		return
	}
	above = append(above, s)
	for name, property := range s.Properties {
		described := property
		if property.Ref != nil {
			described = property.Ref
		}
		if keys[prefix+name] == "" {
			keys[prefix+name] = described.Description
		}
		addKeys(keys, prefix+name+".", property, above)
	}
	others, _ := s.AdditionalProperties.(*jsonschema.Schema)
	addKeys(keys, prefix+"*.", others, above)
	items, _ := s.Items.(*jsonschema.Schema)
	for _, same := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Ref, s.Then, s.Else, items}) {
		addKeys(keys, prefix, same, above)
	}
}

// KeysOf returns the paths of the YAML keys of a type, as [Schema.Keys] writes them.
func KeysOf(prefix string, t reflect.Type) []string {
	if t.Kind() == reflect.Pointer {
		return KeysOf(prefix, t.Elem())
	}
	if t.Kind() == reflect.Map {
		return KeysOf(prefix+"*.", t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var keys []string
	for field := range t.Fields() {
		switch name := field.Tag.Get("yaml"); name {
		case "", "-":
		case ",inline":
			keys = append(keys, KeysOf(prefix, field.Type)...)
		default:
			keys = append(keys, prefix+name)
			keys = append(keys, KeysOf(prefix+name+".", field.Type)...)
		}
	}
	return keys
}

var yamlBlock = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")

// Texts returns the YAML of a checkout by the path of its file: whole files, and the examples in the manual.
func Texts(t testing.TB, checkout string) map[string][]string {
	files := os.DirFS(checkout)
	texts := map[string][]string{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if path.Ext(name) != ".yaml" && path.Ext(name) != ".md" {
			return nil
		}
		content, err := fs.ReadFile(files, name)
		if path.Ext(name) == ".yaml" {
			texts[name] = []string{string(content)}
		}
		for _, block := range yamlBlock.FindAllStringSubmatch(string(content), -1) {
			texts[name] = append(texts[name], block[1])
		}
		return err
	})
	require.NoError(t, err)
	return texts
}
