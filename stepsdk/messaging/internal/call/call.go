package call

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/openapi"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// What a call may waive.
const (
	waiveNulls   = "nulls"
	waiveSchema  = "schema"
	waiveOpenAPI = "openapi"
)

var safeMethods = []string{http.MethodGet, http.MethodHead, http.MethodOptions}

// call is a compiled action.
type call struct {
	connection *connection
	target     *target
	headers    *template.Template
	body       *body
	auth       auth
	person     *template.Template
	follows    bool
	waiver     string
	// status is nil unless expect names one.
	status *action.Matcher[*match.Expectation]
	// once says that the call changes something, whatever its method.
	once bool
}

// Compile checks a call, also against the connection's description.
func (c *connection) Compile(spec action.Spec) (action.Action, error) {
	compiled := &call{connection: c, once: spec.Once, status: compileStatus(spec)}
	options := spec.Options
	keysErr := spec.CheckKeys(append([]string{"params", "headers", "auth", "as", "redirects", "waive"}, bodyKeys...)...)
	var targetErr, headersErr, bodyErr, authErr, personErr, waiverErr error
	compiled.target, targetErr = compileTarget(spec.Compiler, spec.Head, options.Get("params"), c.description)
	compiled.headers, headersErr = compileHeaders(spec.Compiler, options.Get("headers"))
	compiled.body, bodyErr = compileBody(spec.Compiler, options, c.path)
	compiled.auth, authErr = c.authOf(spec)
	compiled.person, personErr = spec.Compiler.CompileText(options.Get("as"))
	compiled.waiver, waiverErr = oneOf(options.Get("waive"), waiveNulls, waiveSchema, waiveOpenAPI)
	compiled.waiver = cmp.Or(compiled.waiver, c.waiver)
	redirects, redirectsErr := oneOf(options.Get("redirects"), "follow")
	compiled.follows = redirects != ""
	if err := errors.Join(keysErr, targetErr, headersErr, bodyErr, authErr, personErr, waiverErr, redirectsErr); err != nil {
		return nil, err
	}
	return compiled, errors.Join(compiled.checkPlaces(spec), compiled.checkProof(spec), compiled.checkDescribed(spec.Head, spec.Expect))
}

func oneOf(n *template.Node, words ...string) (string, error) {
	word, err := n.Scalar()
	if n != nil && err == nil && !slices.Contains(words, word) {
		return "", n.Errorf("%q is none of %s", word, strings.Join(words, ", "))
	}
	return word, err
}

func (c *connection) authOf(spec action.Spec) (auth, error) {
	if own := spec.Options.Get("auth"); own != nil {
		return compileAuth(spec.Compiler, own)
	}
	if c.auth == nil {
		compiled, err := compileAuth(spec.Compiler, c.spec.Node.Get("auth"))
		if err != nil {
			return nil, spec.Head.Errorf("the connection's auth does not fit this step, so give the call its own, or none: %w", err)
		}
		return compiled, nil
	}
	if spec.Options.Get("as") != nil {
		return nil, nil
	}
	return c.auth, nil
}

func (c *call) checkDescribed(at, expect *template.Node) error {
	description := c.connection.description
	if description == nil || c.waiver == waiveOpenAPI || c.target.isLink {
		return nil
	}
	if c.target.operation == nil {
		found, err := description.Find(c.target.method, c.target.pathShape())
		if err != nil {
			return at.Errorf("%w. For a call that is not described, write waive: openapi", err)
		}
		c.target.operation = found
	}
	names := openapi.Names{
		Query:   c.target.queryNames(),
		Headers: slices.Concat(keysOf(c.headers), keysOf(c.connection.headers), []string{"Accept", "Content-Type", "Authorization"}),
		Form:    c.body.formNames(),
		Body:    c.body != nil,
	}
	if signIn, ok := c.auth.(*signInCall); ok {
		names.Headers = append(names.Headers, signIn.header)
	}
	var errs []error
	for _, err := range c.target.operation.CheckNames(names) {
		errs = append(errs, at.Errorf("%w", err))
	}
	if c.waiver == waiveSchema {
		return errors.Join(errs...)
	}
	if _, err := c.connection.repliesOf(c.target.operation, c.waiver == waiveNulls); err != nil {
		errs = append(errs, at.Errorf("%w\n%s", err, waiverHint))
	}
	return errors.Join(append(errs, c.checkSpelling(expect))...)
}

func keysOf(t *template.Template) []string {
	if t == nil {
		return nil
	}
	return t.Node.Keys
}

// ReadsOnly goes by the method.
func (c *call) ReadsOnly() bool { return slices.Contains(safeMethods, c.target.method) }

func (c *call) changes() bool { return c.once || !c.ReadsOnly() }

// Fields returns the parts of a reply.
func (*call) Fields() []string { return []string{"status", "headers", "json", "xml", "text"} }

// Fill makes the request.
func (c *call) Fill(scope template.Scope) (action.Request, error) {
	r := &request{call: c, secrets: slices.Concat(c.headers.Variables(), c.connection.headers.Variables())}
	var err error
	r.first, err = c.connection.fill(scope, c.target, c.headers, c.body)
	if err != nil {
		return nil, err
	}
	r.first.Reads = !c.changes()
	if c.changes() {
		err = c.target.checkQueryValues(scope)
	}
	if err := errors.Join(err, c.checkDataSpelling(scope)); err != nil {
		return nil, err
	}
	r.status, err = c.status.Fill(scope)
	if err != nil {
		return nil, err
	}
	r.person, err = singleValue(c.person, scope)
	if err != nil {
		return nil, fmt.Errorf("as: %w", err)
	}
	if c.auth != nil {
		r.credential, err = c.auth.fill(c.connection, scope)
	}
	if err != nil {
		return nil, fmt.Errorf("auth: %w", err)
	}
	return r.do, nil
}

// fill makes a request with no credential but those in its headers.
func (c *connection) fill(scope template.Scope, to *target, headers *template.Template, b *body) (sender.Request, error) {
	address, err := to.fill(c.base, scope)
	if err != nil {
		return sender.Request{}, err
	}
	own, err := fillHeaders(headers, scope)
	if err != nil {
		return sender.Request{}, err
	}
	content, err := b.fill(scope, to.operation)
	if err != nil {
		return sender.Request{}, err
	}
	header := c.header.Clone()
	if b != nil {
		header.Set("Content-Type", content.mediaType)
	}
	maps.Copy(header, own)
	if b != nil && b.key == "multipart" {
		header.Set("Content-Type", withBoundary(header.Get("Content-Type"), content.mediaType))
	}
	spellings := slices.Concat(keysOf(headers), keysOf(c.headers))
	return sender.Request{Method: to.method, URL: address, Header: header, Spellings: spellings, Body: content.data}, nil
}
