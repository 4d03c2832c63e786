// Package action is the contract between a team's steps and the kinds of action that they are made of:
// call, query, execute, publish and receive.
//
// At start-up a [Driver] compiles each of its connections, and a [Connection] each of its actions. Neither reads
// the environment or reaches a server. In a step, an [Action] is filled, and the [Request] that this gives is done once.
//
// A kind knows nothing of expect, keep and undo. An undo is an ordinary action that is filled, perhaps days later and
// in another process, from the values that were noted for it. So a request is never stored, and may hold credentials.
package action

import (
	"context"
	"errors"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// Driver makes the connections of one sort.
type Driver struct {
	// Keys holds those that tell a connection for one of this driver's, such as "url", or "kafka" and "nats".
	Keys []string
	// Kinds holds the actions that its connections have, such as "query" and "execute".
	Kinds []string
	// Connect compiles a connection. It reports all faults at once, each made with [template.Node.Errorf].
	Connect func(ConnectionSpec) (Connection, error)
}

// ConnectionSpec is an entry of the file's connections.
type ConnectionSpec struct {
	// Team and Name tell the connection from all others. See [ConnectionSpec.Key].
	Team, Name string
	// Folder is the file's. Relative paths start there.
	Folder string
	// Node has all of the connection's keys. Refuse unknown ones with [template.Node.CheckKeys].
	Node *template.Node
	// Compiler must make every template, so that a variable that is not set stops start-up.
	Compiler *template.Compiler
}

// Key names a session key for the connection's own state, such as its cookies.
func (s ConnectionSpec) Key(what string) string { return s.Team + "-" + s.Name + "-" + what }

// Connection is a compiled entry of the file's connections. Many scenarios use it at once.
type Connection interface {
	// Compile reports all faults of an action at once, each made with [template.Node.Errorf].
	Compile(Spec) (Action, error)
	// Open is called once, after all actions are compiled and before the team is served, but not for --manifest.
	// It reads the environment. It should not need the server, which may start later.
	Open(context.Context) error
	Close() error
}

// Beginner is a connection with work at the start of each scenario of the team. That work must be repeatable.
// What it has to remember goes in the session, as the next step may run in another process.
type Beginner interface {
	Begin(*stepsdk.T) error
}

// Ender is a connection with work at the end of each scenario of the team, after the undos.
type Ender interface {
	End(*stepsdk.T) error
}

// Spec is an action as it is written.
type Spec struct {
	// Kind is the action's first key, such as "call".
	Kind string
	// Head is the text after the connection's name: "POST /users" in "call: api POST /users".
	Head *template.Node
	// Options is a mapping of the other keys, less expect, keep and undo. Refuse unknown ones with [Spec.CheckKeys].
	Options *template.Node
	// Keys holds all of the action's keys, in the file's order.
	Keys []string
	// Expect is nil if the action has none. It is for a kind that cannot fail without one.
	Expect *template.Node
	// Once says that the action has an effect even if it seems only to read: it is an undo, or its step says repeatable: false.
	Once bool
	// Compiler must make every template, as it works out what the step needs.
	Compiler *template.Compiler
}

// CommonKeys are those that every action may have.
var CommonKeys = []string{"expect", "keep", "undo"}

// CheckKeys refuses each option that is not known, with the nearest name.
func (s Spec) CheckKeys(known ...string) error {
	return s.Options.CheckKeys(append(known[:len(known):len(known)], CommonKeys...)...)
}

// Action is a compiled action.
type Action interface {
	// ReadsOnly says that doing it twice does no harm.
	ReadsOnly() bool
	// Fields returns the keys that its reply's document may have, which are those that expect may name.
	Fields() []string
	// Fill looks up every value that the action needs, and sends nothing. It must not keep the scope.
	Fill(template.Scope) (Request, error)
}

// Request does a filled action, within t.Context(), and records it as evidence. It never sends a change twice.
//
// It returns a reply if the other side has answered, however badly. Otherwise it returns an error,
// which wraps [ErrNoAnswer] unless the action has surely had no effect.
type Request func(t *stepsdk.T) (*Reply, error)

// ErrNoAnswer is for an action that was sent, and may have had its effect.
var ErrNoAnswer = errors.New("it was sent, and no answer came")

// Reply is the answer to an action.
type Reply struct {
	// Document is what expect is compared with, and what keep reads. It has the parts that [Action.Fields] names.
	Document match.Reply
	// Failure fails the step whatever it expects, as when the body does not fit its schema.
	Failure error
	// Unexpected holds failures that count unless expect names their field, as "status" does for a status that is not 2xx.
	Unexpected map[string]error
	// Refused says that the other side has declined or changed nothing, as with a status of 4xx, so that there is nothing to undo.
	Refused bool
	// Unsure says that the action has failed, and may have had its effect all the same.
	Unsure bool
	// Status is that of a call's first reply, and Follows says that the call follows redirects.
	Status  int
	Follows bool
}
