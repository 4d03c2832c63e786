package messaging

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/internal/testbed/schematest"
)

func publishedSchema(t *testing.T) schematest.Schema {
	return schematest.Load(t, testbed.Root(), "stepmesh-messaging.json")
}

// inSteps says that a key is read by hand, with no struct to compare it with.
func inSteps(key string) bool {
	return strings.HasPrefix(key, "steps.") || strings.HasPrefix(key, "connections.") || strings.HasPrefix(key, "checks.")
}

func TestTheSchemaDescribesEveryKeyOfAMapping(t *testing.T) {
	described := publishedSchema(t).Keys()
	for key, description := range described {
		assert.NotEmpty(t, description, key)
	}
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(described)), inSteps)
	assert.ElementsMatch(t, schematest.KeysOf("", reflect.TypeFor[file]()), keys)
}

// quotedWords returns each string in the program's source that could be a key.
func quotedWords(t *testing.T) []string {
	quoted := regexp.MustCompile(`"(\$?[a-z][a-zA-Z0-9-]*)"`)
	words := map[string]bool{}
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := os.ReadFile(name)
		for _, found := range quoted.FindAllStringSubmatch(string(source), -1) {
			words[found[1]] = true
		}
		return err
	})
	require.NoError(t, err)
	return slices.Sorted(maps.Keys(words))
}

const probedConnections = `team: a
connections:
  api: {url: "http://127.0.0.1"}
  db: {sql: "postgres://127.0.0.1/a"}
  log: {kafka: "127.0.0.1:1"}
`

// Each word of the source is tried as a key at each place. The schema must have just those that the program does not call unknown.
func TestTheSchemaHasTheKeysOfStepsAndConnections(t *testing.T) {
	action := func(keys string) string { return "steps: {a: [{" + keys + "}]}" }
	call := func(keys string) string { return action("call: api POST /a, " + keys) }
	places := map[string][]string{
		"connections.*.":              {`  x: {url: "http://a", KEY}`, `  x: {sql: "postgres://a", KEY}`, `  x: {nats: "nats://a", KEY}`, `  x: {kafka: "a:1", KEY}`},
		"steps.*.auth.":               {call("auth: {KEY}")},
		"steps.*.auth.basic.":         {call("auth: {basic: {KEY}}")},
		"steps.*.auth.oauth2.":        {call("auth: {oauth2: {KEY}}")},
		"connections.*.auth.sign-in.": {`  x: {url: "http://a", auth: {sign-in: {KEY}}}`},
		"steps.*.multipart.*.":        {call("multipart: {part: {KEY}}")},
		"steps.*.keep.*.":             {call("keep: {kept: {KEY}}")},
		"steps.*.expect.":             {call("expect: {json: {field: {KEY}}}")},
		"steps.*.": {
			"steps: {a: {actions: [{call: api GET /a}], KEY}}", call("KEY"), action("query: db SELECT 1, KEY"), action("execute: db DELETE FROM a, KEY"),
			action("publish: log a, KEY"), action("receive: log a, KEY"),
		},
	}
	words := quotedWords(t)
	described := publishedSchema(t).Keys()
	path := filepath.Join(t.TempDir(), "steps.yaml")
	for prefix, probes := range places {
		var inSchema, inProgram []string
		for _, word := range words {
			if strings.HasPrefix(word, "$") != strings.HasSuffix(prefix, "expect.") {
				continue
			}
			if slices.ContainsFunc(probes, func(probe string) bool { return takesKey(t, path, probe, word) }) {
				inProgram = append(inProgram, word)
			}
		}
		for key := range described {
			if word, below := strings.CutPrefix(key, prefix); below && !strings.Contains(word, ".") {
				inSchema = append(inSchema, word)
			}
		}
		assert.NotEmpty(t, inProgram, prefix)
		assert.ElementsMatch(t, inProgram, inSchema, prefix)
	}
}

func takesKey(t *testing.T, path, probe, word string) bool {
	require.NoError(t, os.WriteFile(path, []byte(probedConnections+strings.Replace(probe, "KEY", word+": x", 1)), 0o600))
	_, err := Load(path)
	// A field such as $ref gets the advice to write $$ref.
	return !strings.Contains(fmt.Sprint(err), "unknown") && !strings.Contains(fmt.Sprint(err), "$"+word)
}

func TestTheSchemaTakesEveryTeamsFileInTheCheckout(t *testing.T) {
	schema := publishedSchema(t)
	hasTeam := regexp.MustCompile(`(?m)^team:`)
	isExcerpt := regexp.MustCompile(`(?m)^(steps|connections|channels|checks):`)
	var checked []string
	for name, texts := range schematest.Texts(t, testbed.Root()) {
		for _, source := range texts {
			if !hasTeam.MatchString(source) && isExcerpt.MatchString(source) {
				source = "team: excerpt\n" + source
			}
			if hasTeam.MatchString(source) {
				assert.NoError(t, schema.Validate(source), name)
				checked = append(checked, name)
			}
		}
	}
	assert.Subset(t, checked, []string{"examples/wallet/steps.yaml", "examples/mortgage/mapping.yaml", "docs/reference/no-code-http.md"})
}

func TestTheSchemaMarksMistakes(t *testing.T) {
	schema := publishedSchema(t)
	require.NoError(t, schema.Validate(probedConnections+"steps: {a: [{call: api GET /a, expect: {json: {$$ref: 1, $.a: {$gt: 1}}}}]}"))
	for _, mistake := range []string{
		"step: {}",
		"  x: {sql: a, openapi: b}",
		"steps: {a: []}",
		"steps: {a: [{call: api GET /a, expects: {status: 200}}]}",
		"steps: {a: [{call: api GET /a, expect: {}}]}",
		"steps: {a: [{call: api GET /a, expect: {json: [{a: {$contain: b}}]}}]}",
		"steps: {a: [{call: api GET /a, undo: {cal: api DELETE /a}}]}",
		"steps: {a: [{receive: log a}]}",
		"channels: {a: {participants: {b: {sends: {c: {operations: d}}}}}}",
	} {
		assert.Error(t, schema.Validate(probedConnections+mistake), mistake)
	}
}
