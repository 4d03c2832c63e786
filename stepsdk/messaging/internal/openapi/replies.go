package openapi

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Replies is what an operation may answer.
type Replies struct {
	operation *Operation
	byStatus  map[string]described
}

type described struct {
	headers []string
	bodies  map[string]body
}

type body struct {
	// schema is nil if any content will do.
	schema *jsonschema.Schema
	// text says that the schema is that of a string, and binary that the string stands for any bytes.
	text, binary bool
}

// Reply is what has come.
type Reply struct {
	Status int
	Header http.Header
	Text   string
	// JSON is the body's value, if its media type is JSON.
	JSON any
}

// IsJSON says whether a media type with no parameters is one of JSON.
func IsJSON(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}

func bare(mediaType string) string {
	name, _, _ := mime.ParseMediaType(mediaType)
	return name
}

// exact keeps the parameters that may tell schemas apart, such as a version.
func exact(mediaType string) string {
	name, parameters, _ := mime.ParseMediaType(mediaType)
	delete(parameters, "charset")
	return mime.FormatMediaType(name, parameters)
}

// Replies compiles the operation's schemas. With nulls, any field or item may be null.
func (o *Operation) Replies(nulls bool) (*Replies, error) {
	o.description.mu.Lock()
	defer o.description.mu.Unlock()
	r := &Replies{operation: o, byStatus: map[string]described{}}
	responses := o.node.get("responses")
	for _, status := range sortedKeys(responses.object()) {
		if strings.HasPrefix(status, "x-") {
			continue
		}
		reply, err := o.describe(responses.get(status), nulls)
		if err != nil {
			return nil, fmt.Errorf("the schema of the reply %s to %v cannot be used: %w", status, o, err)
		}
		r.byStatus[strings.ToLower(status)] = reply
	}
	if len(r.byStatus) == 0 {
		return nil, fmt.Errorf("%s describes no reply to %v", o.description.name, o)
	}
	return r, nil
}

func (o *Operation) describe(written node, nulls bool) (described, error) {
	d := o.description
	response, err := d.resolve(written)
	if err != nil {
		return described{}, err
	}
	reply := described{bodies: map[string]body{}}
	for _, name := range sortedKeys(response.get("headers").object()) {
		header, err := d.resolve(response.get("headers").get(name))
		if err != nil {
			return described{}, err
		}
		if header.is("required") {
			reply.headers = append(reply.headers, name)
		}
	}
	usable := false
	content := o.content(response)
	for _, mediaType := range sortedKeys(content) {
		b, err := d.body(content[mediaType], nulls)
		if err != nil {
			return described{}, err
		}
		reply.bodies[mediaType] = b
		usable = usable || b.schema == nil || b.text || IsJSON(mediaType) || strings.Contains(mediaType, "*")
	}
	if len(reply.bodies) > 0 && !usable {
		return described{}, errors.New("only JSON and plain text can be checked, and it is for " + strings.Join(sortedKeys(reply.bodies), ", "))
	}
	return reply, nil
}

// content returns the schema for each media type of a reply.
func (o *Operation) content(response node) map[string]node {
	schemas := map[string]node{}
	for _, mediaType := range sortedKeys(response.get("content").object()) {
		schema := response.get("content").get(mediaType).get("schema")
		schemas[exact(mediaType)] = schema
		if _, taken := schemas[bare(mediaType)]; !taken {
			schemas[bare(mediaType)] = schema
		}
	}
	schema := response.get("schema")
	if schema.value == nil {
		return schemas
	}
	produces := o.node.get("produces").items()
	if produces == nil {
		produces = o.description.top.get("produces").items()
	}
	if produces == nil {
		schemas["*/*"] = schema
	}
	for _, mediaType := range produces {
		schemas[bare(mediaType.text())] = schema
	}
	return schemas
}

func (d *Description) body(written node, nulls bool) (body, error) {
	schema, err := d.resolve(written)
	if err != nil {
		return body{}, err
	}
	kind := schema.get("type").text()
	if len(schema.object()) == 0 || kind == "file" {
		return body{}, nil
	}
	compiled, err := d.compile(written, nulls)
	return body{schema: compiled, text: kind == "string", binary: schema.get("format").text() == "binary"}, err
}

// Check reports how a reply differs from its description.
func (r *Replies) Check(reply Reply) error {
	status := strconv.Itoa(reply.Status)
	expected, ok := first(r.byStatus, status, status[:1]+"xx", "default")
	if !ok {
		return r.errorf("has the status %s, and only %s are described", status, strings.Join(sortedKeys(r.byStatus), ", "))
	}
	for _, name := range expected.headers {
		if reply.Header.Values(name) == nil {
			return r.errorf("lacks the header %s", name)
		}
	}
	bodiless := r.operation.Method == http.MethodHead || slices.Contains([]int{http.StatusNoContent, http.StatusNotModified}, reply.Status)
	if bodiless || len(expected.bodies) == 0 && reply.Text == "" {
		return nil
	}
	if len(expected.bodies) == 0 {
		return r.errorf("has a body, and none is described for the status %s", status)
	}
	mediaType := bare(reply.Header.Get("Content-Type"))
	family, _, _ := strings.Cut(mediaType, "/")
	b, ok := first(expected.bodies, exact(reply.Header.Get("Content-Type")), mediaType, family+"/*", "*/*")
	if !ok {
		return r.errorf("has the media type %q, and the status %s is described as %s", mediaType, status, strings.Join(sortedKeys(expected.bodies), ", "))
	}
	return r.checkBody(b, mediaType, reply)
}

func (r *Replies) checkBody(b body, mediaType string, reply Reply) error {
	value := reply.JSON
	switch {
	case b.schema == nil || b.text && b.binary:
		return nil
	case IsJSON(mediaType) && reply.Text == "":
		return r.errorf("has no body")
	case IsJSON(mediaType):
	case b.text:
		value = reply.Text
	default:
		return r.errorf("has the media type %q, which cannot be checked against its schema", mediaType)
	}
	if err := b.schema.Validate(value); err != nil {
		return r.errorf("does not fit its schema:%s", violations(err))
	}
	return nil
}

func (r *Replies) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: the reply to %v %s", r.operation.description.name, r.operation, fmt.Sprintf(format, args...))
}

func first[V any](m map[string]V, keys ...string) (value V, ok bool) {
	for _, key := range keys {
		if value, ok := m[key]; ok {
			return value, true
		}
	}
	return value, false
}
