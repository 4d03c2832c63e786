// Package actiontest compiles single actions from YAML and runs them inside real steps, for the tests of a kind.
//
//	b := actiontest.New(t, call.Driver, `url: `+server.URL)
//	b.Arguments["who"] = "Noor"
//	done := b.Run(`{call: api POST /users, json: {name: <who>}}`)
package actiontest

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
	"github.com/stepmesh/stepmesh/stepsdk/steptest"
)

// Bench is one connection and one scenario.
type Bench struct {
	// Arguments holds the value of each <name>.
	Arguments map[string]any
	// Timeout is that of each step. Set it before the scenario begins.
	Timeout    time.Duration
	Connection action.Connection

	t        testing.TB
	driver   action.Driver
	scenario *steptest.Scenario
	step     func(*stepsdk.T) error
}

// Connect compiles a connection from its keys. Paths start at the test's folder.
func Connect(driver action.Driver, source string) (action.Connection, error) {
	node, err := template.Parse("team.yaml", source)
	if err != nil {
		return nil, err
	}
	return driver.Connect(action.ConnectionSpec{Team: "bench", Name: "it", Folder: ".", Node: node, Compiler: &template.Compiler{}})
}

// New compiles a connection, and ends the test if that fails. Actions may call the connection by any name.
func New(t testing.TB, driver action.Driver, connection string) *Bench {
	t.Helper()
	compiled, err := Connect(driver, connection)
	require.NoError(t, err)
	return &Bench{Arguments: map[string]any{}, Timeout: time.Minute, Connection: compiled, t: t, driver: driver}
}

// Compile compiles an action. Its expect, keep and undo are passed over.
func (b *Bench) Compile(source string) (action.Action, error) {
	node, err := template.Parse("team.yaml", source)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(node.Keys, func(key string) bool { return slices.Contains(b.driver.Kinds, key) })
	if i < 0 {
		return nil, node.Errorf("the action has none of the keys %s", b.driver.Kinds)
	}
	head := strings.TrimSpace(node.Items[i].Text)
	head = strings.TrimSpace(strings.TrimPrefix(head, strings.Fields(head)[0]))
	return b.Connection.Compile(action.Spec{
		Kind: node.Keys[i], Head: node.Items[i].WithText(head), Keys: node.Keys, Expect: node.Get("expect"),
		Options:  node.Without(node.Keys[i]).Without(action.CommonKeys...),
		Compiler: &template.Compiler{Arguments: slices.Sorted(maps.Keys(b.Arguments))},
	})
}

// Scenario opens the connection and begins the scenario, the first time that it is called.
// Compile the actions that the connection's Begin has to know of before that.
func (b *Bench) Scenario() *steptest.Scenario {
	b.t.Helper()
	if b.scenario != nil {
		return b.scenario
	}
	require.NoError(b.t, b.Connection.Open(b.t.Context()))
	b.t.Cleanup(func() { require.NoError(b.t, b.Connection.Close()) })
	team := stepsdk.NewTeam("bench")
	limit := stepsdk.Timeout(b.Timeout)
	team.Step("plain", func(t *stepsdk.T) error { return b.step(t) }, limit)
	team.Step("table", func(t *stepsdk.T, _ stepsdk.Table) error { return b.step(t) }, limit)
	team.Step("doc string", func(t *stepsdk.T, _ stepsdk.DocString) error { return b.step(t) }, limit)
	if beginner, ok := b.Connection.(action.Beginner); ok {
		team.Before(beginner.Begin)
	}
	if ender, ok := b.Connection.(action.Ender); ok {
		team.After(ender.End)
	}
	b.scenario = steptest.New(b.t, team)
	return b.scenario
}

// Done is what came of an action.
type Done struct {
	Reply *action.Reply
	// Err is that of filling the action or of doing it.
	Err error
	// Result has the step's evidence, with secrets masked.
	Result steptest.Result
}

// Run compiles an action, which must succeed, and does it in a step. A [stepsdk.Table] or a [stepsdk.DocString] may follow.
func (b *Bench) Run(source string, trailing ...any) Done {
	b.t.Helper()
	compiled, err := b.Compile(source)
	require.NoError(b.t, err)
	return b.Do(compiled, trailing...)
}

// Do does a compiled action in a step.
func (b *Bench) Do(compiled action.Action, trailing ...any) Done {
	b.t.Helper()
	var done Done
	b.step = func(t *stepsdk.T) error {
		var request action.Request
		request, done.Err = compiled.Fill(action.Scope(t, b.Arguments))
		if done.Err == nil {
			done.Reply, done.Err = request(t)
		}
		return done.Err
	}
	sentence := "plain"
	for _, argument := range trailing {
		sentence = "doc string"
		if _, ok := argument.(stepsdk.Table); ok {
			sentence = "table"
		}
	}
	done.Result = b.Scenario().Try(sentence, trailing...)
	return done
}
