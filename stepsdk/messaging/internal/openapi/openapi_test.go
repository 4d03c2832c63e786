package openapi_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/openapi"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// load saves a description, and other files by name and content.
func load(t *testing.T, text string, others ...string) (*openapi.Description, error) {
	folder := t.TempDir()
	files := append([]string{"api.yaml", text}, others...)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(folder, files[i])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
	return openapi.Load(filepath.Join(folder, "api.yaml"))
}

func replies(t *testing.T, text string, others ...string) (*openapi.Replies, error) {
	d, err := load(t, text, others...)
	require.NoError(t, err)
	operation, err := d.Find(http.MethodGet, "/it")
	require.NoError(t, err)
	return operation.Replies(false)
}

// describing gives a schema to the reply 200, in a file that has flaws elsewhere.
func describing(version, schema string) string {
	const rest = `
  /flawed: {$ref: "#/gone"}
  /worse: {get: {responses: 3, parameters: {a: b}}}
definitions:
  Flawed: {type: int, pattern: "("}
  Flawed: {required: true}
  Tree: {type: object, properties: {parts: {type: array, items: {$ref: "#/definitions/Tree"}}}}
  Cat: {type: object, properties: {lives: {type: integer}}}
  Dog: &dog {type: object, required: [bark]}
  Wolf: {<<: *dog}
`
	if version == "2.0" {
		return "swagger: 2.0\nproduces: [application/json]\npaths:\n  /it: {get: {responses: {200: {schema: " + schema + "}}}}" + rest
	}
	return "openapi: " + version + "\npaths:\n  /it: {get: {responses: {200: {content: {application/json: {schema: " + schema + "}}}}}}" + rest
}

func reply(status int, mediaType, text string) openapi.Reply {
	value, _ := template.ParseJSON(text)
	return openapi.Reply{Status: status, Header: http.Header{"Content-Type": {mediaType}}, Text: text, JSON: value}
}

func TestEachVersionsSchemasTellGoodFromBad(t *testing.T) {
	const pets = `{oneOf: [{$ref: "#/definitions/Cat"}, {$ref: "#/definitions/Dog"}], discriminator: {propertyName: kind, mapping: {dog: Dog}}}`
	for _, c := range []struct{ version, schema, good, bad string }{
		{"2.0", `{type: string, x-nullable: true}`, `null`, `1`},
		{"2.0", `{type: integer, minimum: 0, exclusiveMinimum: true}`, `1`, `0`},
		{"2.0", `{$ref: "#/definitions/Tree"}`, `{"parts": [{"parts": []}]}`, `{"parts": [{"parts": null}]}`},
		{"3.0.3", `{type: integer, maximum: 9007199254740992, exclusiveMaximum: false}`, `9007199254740992`, `9007199254740993`},
		{"3.0.3", `{type: number, multipleOf: 0.01}`, `19.99`, `19.991`},
		{"3.0.3", `{allOf: [{$ref: "#/definitions/Wolf"}], nullable: true}`, `null`, `{}`},
		{"3.0.3", `{$ref: "#/definitions/Cat", required: [lives]}`, `{}`, `[]`},
		{"3.0.3", `{required: [id, word], properties: {word: {writeOnly: true}}}`, `{"id": 1}`, `{"word": 1}`},
		{"3.0.3", `{properties: {nullable: {type: string}, $ref: {type: string}}, additionalProperties: false}`, `{"$ref": "a"}`, `{"b": 1}`},
		{"3.0.3", `{type: string, pattern: "^(?!test)\\w+$", example: {$ref: gone}}`, `"real"`, `"test1"`},
		{"3.0.3", `{enum: [2026-01-31, no]}`, `"2026-01-31"`, `false`},
		{"3.0.3", pets, `{"kind": "dog", "bark": 1}`, `{"kind": "dog"}`},
		{"3.1.0", `{$ref: "#/definitions/Cat", required: [lives]}`, `{"lives": 9}`, `{}`},
		{"3.1.0", `{type: [string, "null"]}`, `null`, `1`},
		{"3.1.0", `{prefixItems: [{const: 1}, {exclusiveMinimum: 2}], items: false}`, `[1, 3]`, `[1, 2]`},
	} {
		r, err := replies(t, describing(c.version, c.schema))
		require.NoError(t, err, c.schema)
		assert.NoError(t, r.Check(reply(200, "application/json; charset=utf-8", c.good)), c.schema)
		assert.ErrorContains(t, r.Check(reply(200, "application/json", c.bad)), "does not fit its schema", c.schema)
	}
}

func TestWhatIsNotDescribedIsNoPass(t *testing.T) {
	r, err := replies(t, `
openapi: 3.1.0
paths:
  /it:
    get:
      responses:
        200: {content: {application/json: {schema: {type: [object, "null"]}}, application/xml: {schema: {type: object}}}}
        201: {headers: {Location: {required: true}}}
        202: {description: empty}
        203: {content: {"application/json; v=1": {schema: {type: object}}, "application/json; v=2": {schema: {type: array}}}}
        206: {content: {"*/*": {schema: {type: object}}}}
        4XX: {content: {text/*: {schema: {type: string, maxLength: 4}}}}
`)
	require.NoError(t, err)
	assert.NoError(t, r.Check(reply(203, "application/json;v=2; charset=utf-8", "[]")))
	assert.Error(t, r.Check(reply(203, "application/json;v=2", "{}")))
	assert.NoError(t, r.Check(reply(206, "application/hal+json", "{}")))
	assert.NoError(t, r.Check(reply(202, "", "")))
	assert.NoError(t, r.Check(reply(404, "text/plain", "gone")))
	for message, bad := range map[string]openapi.Reply{
		"only 200, 201, 202, 203, 206, 4xx are described": reply(500, "", ""),
		`the media type "text/html"`:                      reply(200, "text/html", "{}"),
		"has no body":                                     reply(200, "application/json", ""),
		"cannot be checked":                               reply(200, "application/xml", "<a/>"),
		"lacks the header Location":                       reply(201, "", ""),
		"none is described":                               reply(202, "application/json", "{}"),
		"maxLength":                                       reply(404, "text/plain", "not here"),
	} {
		assert.ErrorContains(t, r.Check(bad), message)
	}
}

func TestASchemaThatCannotBeUsedIsNamed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a $ref was fetched") }))
	defer server.Close()
	for schema, message := range map[string]string{
		`{$ref: "` + server.URL + `/user.json"}`:  "nothing is fetched",
		`{items: {$ref: "#/definitions/Flawed"}}`: "Flawed.required: got boolean, want array",
		`{type: int}`:            "$.type",
		`{pattern: "("}`:         "$.pattern",
		`{$ref: gone.yaml}`:      "gone.yaml",
		`{$dynamicRef: "#node"}`: "not supported",
	} {
		_, err := replies(t, describing("3.1.0", schema))
		assert.ErrorContains(t, err, "the schema of the reply 200 to GET /it cannot be used")
		assert.ErrorContains(t, err, message)
	}
}

func TestAReferenceLeadsToAnotherFile(t *testing.T) {
	r, err := replies(t, describing("3.0.0", `{$ref: "parts/user.yaml#/User"}`),
		"parts/user.yaml", `User: {properties: {pets: {items: {$ref: "pet.json#/User"}}}}`, "parts/pet.json", `{"User": {"type": "string"}}`)
	require.NoError(t, err)
	assert.NoError(t, r.Check(reply(200, "application/json", `{"pets": ["a"]}`)))
	assert.ErrorContains(t, r.Check(reply(200, "application/json", `{"pets": ["a", 1]}`)), "$.pets[1]: got number, want string")
}

func TestAFileIsReadAsItWasSaved(t *testing.T) {
	const asJSON = "{\n\t\"openapi\": \"3.1.0\",\n\t\"paths\": {\"\\/it\": {\"get\": {\"responses\": {\"200\": {}}}}}\n}"
	for _, text := range []string{asJSON, describing("2.0", "{}")} {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for _, saved := range []string{"\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), wide} {
			_, err := replies(t, saved)
			assert.NoError(t, err)
		}
	}
	for _, text := range []string{"<html>", "openapi: 4.0.0", "[1]"} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, "is not OpenAPI 2.0, 3.0 or 3.1")
	}
}

func TestTheMostSpecificPathWins(t *testing.T) {
	d, err := load(t, `{openapi: 3.0.0, paths: {"/users/{id}": {get: {}}, /users/me: {get: {}}, "/users/{id}.{format}": {get: {}}}}`)
	require.NoError(t, err)
	for path, want := range map[string]string{"/users/me": "/users/me", "/users/" + openapi.Value: "/users/{id}", "/users/7.csv": "/users/{id}.{format}"} {
		operation, err := d.Find(http.MethodGet, path)
		require.NoError(t, err)
		assert.Equal(t, want, operation.Path)
	}
	_, err = d.Find(http.MethodGet, "/users/7/pets")
	assert.Error(t, err)
}

func TestParametersAreCheckedByName(t *testing.T) {
	d, err := load(t, `
swagger: "2.0"
securityDefinitions: {key: {type: apiKey, in: query, name: key}}
parameters: {tenant: {name: X-Tenant, in: header, required: true}}
paths:
  /it:
    parameters: [{$ref: "#/parameters/tenant"}, {name: page, in: query, required: true}]
    post: {parameters: [{name: page, in: query}, {name: filter, in: query}, {name: title, in: formData, required: true}]}
`)
	require.NoError(t, err)
	operation, err := d.Find(http.MethodPost, "/it")
	require.NoError(t, err)
	assert.Empty(t, operation.CheckNames(openapi.Names{Query: []string{"key", "filter[a]"}, Headers: []string{"x-tenant"}, Form: []string{"title"}, Body: true}))
	assert.Equal(t, `[POST /it has no form field "titel"; the nearest is title POST /it needs the formData parameter "title" POST /it needs the header parameter "X-Tenant"]`,
		fmt.Sprint(operation.CheckNames(openapi.Names{Form: []string{"titel"}, Body: true})))
}
