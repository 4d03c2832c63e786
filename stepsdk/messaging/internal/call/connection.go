// Package call is the kind of action that makes an HTTP request. docs/reference/no-code-http.md has its keys.
package call

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"sync"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/openapi"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// Driver makes the connections that have a url.
var Driver = action.Driver{Keys: []string{"url"}, Kinds: []string{"call"}, Connect: connect}

type connection struct {
	spec action.ConnectionSpec
	// settings holds the url and the names of files, by key.
	settings    map[string]*template.Template
	headers     *template.Template
	description *openapi.Description
	// waiver is that of each call with none of its own.
	waiver string
	// auth is nil if there is none, or if it has values of a step. Each call then compiles it for itself.
	auth auth

	// These are set when it opens.
	base   *url.URL
	header http.Header
	sender *sender.Sender

	signIns signIns
	// replies holds a function that compiles them once, for each [repliesKey].
	replies sync.Map
}

func connect(spec action.ConnectionSpec) (action.Connection, error) {
	c := &connection{spec: spec, settings: map[string]*template.Template{}}
	errs := []error{spec.Node.CheckKeys("url", "openapi", "waive", "headers", "auth", "ca", "certificate", "key")}
	var err error
	for _, key := range []string{"url", "ca", "certificate", "key"} {
		c.settings[key], err = spec.Compiler.CompileText(spec.Node.Get(key))
		errs = append(errs, err)
	}
	c.headers, err = compileHeaders(spec.Compiler, spec.Node.Get("headers"))
	errs = append(errs, err, c.loadDescription(spec.Node.Get("openapi")), c.readWaiver(spec.Node.Get("waive")), c.compileAuth(spec.Node.Get("auth")))
	return c, errors.Join(errs...)
}

func (c *connection) loadDescription(n *template.Node) error {
	name, err := n.Scalar()
	if n == nil || err != nil {
		return err
	}
	c.description, err = openapi.Load(c.path(name))
	if err != nil {
		return n.Errorf("%w", err)
	}
	return nil
}

func (c *connection) readWaiver(n *template.Node) (err error) {
	c.waiver, err = n.Scalar()
	if n != nil && err == nil && c.waiver != waiveNulls {
		return n.Errorf("a connection can waive only nulls; write any other waiver in the call that needs it")
	}
	return err
}

func (c *connection) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.spec.Folder, name)
}

func (c *connection) compileAuth(n *template.Node) (err error) {
	trial := &template.Compiler{Arguments: angledNames(n)}
	if _, err := compileAuth(trial, n); err != nil {
		return err
	}
	if slices.ContainsFunc(trial.Uses, func(use template.Use) bool { return use.Source != template.Environment }) {
		return nil
	}
	c.auth, err = compileAuth(c.spec.Compiler, n)
	return err
}

// Open reads the environment and the files for TLS.
func (c *connection) Open(context.Context) error {
	values := map[string]string{}
	var err error
	for key, setting := range c.settings {
		values[key], err = setting.Text(nil)
		if err != nil {
			return setting.Node.Errorf("%w", err)
		}
	}
	c.base, err = parseBase(values["url"])
	if err != nil {
		return c.settings["url"].Node.Errorf("%w", err)
	}
	c.header, err = fillHeaders(c.headers, nil)
	if err != nil {
		return c.headers.Node.Errorf("%w", err)
	}
	c.sender, err = sender.New(sender.TLS{Folder: c.spec.Folder, CA: values["ca"], Certificate: values["certificate"], Key: values["key"]})
	if err != nil {
		return c.spec.Node.Errorf("%w", err)
	}
	return nil
}

func parseBase(written string) (*url.URL, error) {
	base, err := parseAddress(written)
	switch {
	case err != nil:
		return nil, err
	case base.User != nil:
		return nil, errors.New("the url cannot have a user; give that with auth")
	case base.RawQuery != "":
		return nil, errors.New("the url cannot have a query; write that in each call")
	}
	return base, nil
}

// Close ends the connections that are idle.
func (c *connection) Close() error {
	if c.sender != nil {
		c.sender.Close()
	}
	return nil
}

func (c *connection) isHome(address *url.URL) bool { return origin(address) == origin(c.base) }

type repliesKey struct {
	operation *openapi.Operation
	nulls     bool
}

func (c *connection) repliesOf(operation *openapi.Operation, nulls bool) (*openapi.Replies, error) {
	compile := sync.OnceValues(func() (*openapi.Replies, error) { return operation.Replies(nulls) })
	kept, _ := c.replies.LoadOrStore(repliesKey{operation, nulls}, compile)
	return kept.(func() (*openapi.Replies, error))()
}
