// Package database has the actions query and execute, for PostgreSQL and MySQL.
//
// Each action opens a session of its own and closes it. So nothing is ever retried on another
// connection, and no setting, lock or open transaction passes from one scenario to the next.
package database

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/access"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// maxSessions keeps many scenarios at once from using up the connections that the system under test needs.
const maxSessions = 10

// Driver makes the connections that have the key sql.
var Driver = action.Driver{Keys: []string{"sql"}, Kinds: []string{"query", "execute"}, Connect: connect}

// server runs a statement once, and adds what it gives to a result.
// Its error is a [refusal] if the server has declined, and wraps [action.ErrNoAnswer] if a change may have been made.
type server interface {
	query(ctx context.Context, s statement, values []any, into *result) error
	execute(ctx context.Context, s statement, values []any, into *result) error
	close() error
}

// refusal is for a statement that the server has answered with an error.
type refusal struct{ error }

func noAnswer(err error) error { return fmt.Errorf("%w: %w", action.ErrNoAnswer, err) }

type connection struct {
	node     *template.Node
	keys     *access.Keys
	actions  []*sqlAction
	sessions chan struct{}

	settings access.Settings
	server   server
	dialect  dialect
}

func connect(spec action.ConnectionSpec) (action.Connection, error) {
	keys, err := access.Compile(spec, "sql")
	if err != nil {
		return nil, err
	}
	return &connection{node: spec.Node, keys: keys, sessions: make(chan struct{}, maxSessions)}, nil
}

func (c *connection) Compile(spec action.Spec) (action.Action, error) {
	text, err := spec.Compiler.CompileText(spec.Head)
	err = errors.Join(err, spec.CheckKeys())
	if err != nil {
		return nil, err
	}
	if strings.Contains(spec.Head.Text, slot) {
		return nil, spec.Head.Errorf("the statement has a NUL character")
	}
	a := &sqlAction{connection: c, kind: spec.Kind, text: text}
	// The URL may be in a variable, so the dialect is known only when the connection is opened.
	_, err = a.parse(postgreSQL)
	_, mySQLErr := a.parse(mySQL)
	if err != nil && mySQLErr != nil {
		return nil, err
	}
	c.actions = append(c.actions, a)
	return a, nil
}

func (c *connection) Open(context.Context) error {
	var err error
	c.settings, err = c.keys.Read()
	if err != nil {
		return err
	}
	if err := c.chooseServer(); err != nil {
		return c.node.Errorf("sql: %w", err)
	}
	var errs []error
	for _, a := range c.actions {
		_, err := a.parse(c.dialect)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (c *connection) chooseServer() error {
	address, err := url.Parse(c.settings.Address)
	if err != nil {
		// The parser's own error quotes the password.
		return errors.New("it is not a URL; a password with signs such as / or # goes under password")
	}
	switch address.Scheme {
	case "postgres", "postgresql":
		c.dialect = postgreSQL
		c.server, err = newPostgreSQL(c.settings)
	case "mysql", "mariadb":
		c.dialect = mySQL
		c.server, err = newMySQL(address, c.settings)
	default:
		err = errors.New("the URL must start with postgres:// or mysql://")
	}
	return err
}

func (c *connection) Close() error {
	if c.server == nil {
		return nil
	}
	return c.server.close()
}

type sqlAction struct {
	*connection
	kind string
	text *template.Template
}

func (a *sqlAction) ReadsOnly() bool { return a.kind == "query" }

func (a *sqlAction) Fields() []string {
	if a.ReadsOnly() {
		return []string{"rows"}
	}
	return []string{"affected", "rows"}
}

func (a *sqlAction) parse(d dialect) (statement, error) {
	s, err := d.parse(template.Join(a.text.Shape(), func(string) string { return slot }), a.ReadsOnly())
	if err != nil {
		return s, a.text.Node.Errorf("%w", err)
	}
	return s, nil
}

func (a *sqlAction) Fill(scope template.Scope) (action.Request, error) {
	s, err := a.parse(a.dialect)
	if err != nil {
		return nil, err
	}
	parts, err := a.text.Parts(scope)
	if err != nil {
		return nil, err
	}
	var values []any
	named := map[string]any{}
	for _, p := range parts {
		if !p.IsFixed() {
			values = append(values, p.Value)
			named[p.Name] = p.Value
		}
	}
	return func(t *stepsdk.T) (*action.Reply, error) {
		a.settings.Mask(t)
		reply, err := a.run(t.Context(), s, values)
		a.record(t, named, reply)
		return reply, err
	}, nil
}

func (a *sqlAction) run(ctx context.Context, s statement, values []any) (*action.Reply, error) {
	select {
	case a.sessions <- struct{}{}:
		defer func() { <-a.sessions }()
	case <-ctx.Done():
		return nil, fmt.Errorf("%d other statements were still running: %w", maxSessions, ctx.Err())
	}
	run := a.server.execute
	if a.ReadsOnly() {
		run = a.server.query
	}
	r := &result{rows: []any{}}
	err := run(ctx, s, values, r)
	if errors.As(err, new(refusal)) {
		// A procedure may have committed before it failed.
		mayCommit := s.verb() == "CALL" || s.verb() == "DO"
		return &action.Reply{Document: map[string]any{}, Failure: err, Refused: !mayCommit, Unsure: mayCommit}, nil
	}
	if err != nil {
		return nil, err
	}
	document := map[string]any{"rows": r.rows}
	if r.failure != nil {
		document["rows"] = match.Unreadable(r.failure.Error())
	}
	if !a.ReadsOnly() {
		document["affected"] = number(fmt.Sprint(r.affected))
	}
	return &action.Reply{Document: document, Failure: r.failure, Refused: !a.ReadsOnly() && s.countsRows() && r.affected == 0}, nil
}

// record keeps each value under its name, by which a credential is known and hidden.
func (a *sqlAction) record(t *stepsdk.T, values map[string]any, reply *action.Reply) {
	evidence := map[string]any{"statement": a.text.Node.Text, "values": values}
	if reply != nil {
		evidence["reply"] = reply.Document
	}
	t.AttachText(a.kind+".json", "application/json", template.TextOf(evidence))
}
