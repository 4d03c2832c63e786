// Package steps makes a team's steps from the connections and steps of its file. It runs their actions in order, checks and
// keeps what comes back, and undoes their work when the scenario ends. Only the drivers that it is given reach a server.
package steps

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// File is the compiled connections and steps of a file.
type File struct {
	team        string
	drivers     []action.Driver
	connections []*connection
	steps       []*step
	undos       []*task
	notes       *notebook
	// variables holds each use of the environment.
	variables []template.Use
	// hidden names the variables that actions use.
	hidden []string
}

type connection struct {
	// Connection is nil if the entry has a fault.
	action.Connection

	name   string
	node   *template.Node
	driver action.Driver
}

// Add gives a team the steps of a file. It reports all faults at once, and reads no variable of the environment.
func Add(team *stepsdk.Team, name string, root *template.Node, drivers []action.Driver) (*File, error) {
	f := &File{team: name, drivers: drivers, notes: newNotebook(name)}
	timeout, err := readTimeout(root.Get("timeout"))
	errs := []error{err}
	errs = append(errs, eachEntry(root.Get("connections"), "connections are written as NAME: {url: …}", f.addConnection))
	errs = append(errs, eachEntry(root.Get("steps"), "steps are written as HEADING: and a list of actions", f.addStep))
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	f.addHooks(team, timeout)
	for _, s := range f.steps {
		f.publish(team, s, timeout)
	}
	return f, nil
}

func eachEntry(section *template.Node, form string, add func(key string, n *template.Node) error) error {
	if section == nil {
		return nil
	}
	if section.Kind != template.Mapping {
		return section.Errorf("%s", form)
	}
	var errs []error
	for i, key := range section.Keys {
		errs = append(errs, add(key, section.Items[i]))
	}
	return errors.Join(errs...)
}

// readTimeout gives 0 for nil.
func readTimeout(n *template.Node) (time.Duration, error) {
	text, err := n.Scalar()
	if n == nil || err != nil {
		return 0, err
	}
	limit, err := duration.Parse(text)
	if err != nil {
		return 0, n.Errorf("%w", err)
	}
	if limit < time.Millisecond {
		return 0, n.Errorf("the timeout is too short")
	}
	return limit, nil
}

func (f *File) addConnection(name string, n *template.Node) error {
	c := &connection{name: name, node: n}
	f.connections = append(f.connections, c)
	if len(strings.Fields(name)) != 1 {
		return n.Errorf("the name of a connection is one word, and %q is not", name)
	}
	var known, found []string
	for _, driver := range f.drivers {
		known = append(known, driver.Keys...)
		if i := slices.IndexFunc(driver.Keys, func(key string) bool { return n.Get(key) != nil }); i >= 0 {
			found = append(found, driver.Keys[i])
			c.driver = driver
		}
	}
	if len(found) != 1 {
		return n.Errorf("the connection %s needs exactly one of the keys %s", name, strings.Join(known, ", "))
	}
	compiler := &template.Compiler{}
	compiled, err := c.driver.Connect(action.ConnectionSpec{Team: f.team, Name: name, Folder: filepath.Dir(n.File), Node: n, Compiler: compiler})
	if err != nil {
		return err
	}
	c.Connection = compiled
	f.noteVariables(compiler)
	return nil
}

func (f *File) noteVariables(c *template.Compiler) {
	for _, use := range c.Uses {
		if use.Source == template.Environment {
			f.variables = append(f.variables, use)
		}
	}
}

// hideVariables masks those of all actions, as a reply may show what another step sends.
func (f *File) hideVariables(t *stepsdk.T) {
	for _, name := range f.hidden {
		t.Mask(strings.TrimSpace(os.Getenv(name)))
	}
}

// addHooks adds the undos last, so that they are the first to run at the end.
func (f *File) addHooks(team *stepsdk.Team, timeout time.Duration) {
	named := func(name string, at *template.Node, more ...stepsdk.Option) []stepsdk.Option {
		if timeout > 0 {
			more = append(more, stepsdk.Timeout(timeout))
		}
		return append(more, stepsdk.Named(name), stepsdk.DefinedAt(at.File, at.Line))
	}
	for _, c := range f.connections {
		if beginner, ok := c.Connection.(action.Beginner); ok {
			team.Before(beginner.Begin, named("the start on "+c.name, c.node, stepsdk.Repeatable())...)
		}
		if ender, ok := c.Connection.(action.Ender); ok {
			team.After(ender.End, named("the end on "+c.name, c.node)...)
		}
	}
	if len(f.undos) > 0 {
		team.Before(f.notes.begin, named("the start of the notes for undo", f.undos[0].node, stepsdk.Repeatable())...)
		team.After(f.undoAll, named("undo", f.undos[0].node)...)
	}
}

// Open checks the environment and opens the connections.
func (f *File) Open(ctx context.Context) error {
	if err := f.checkVariables(); err != nil {
		return err
	}
	var errs []error
	for _, c := range f.connections {
		errs = append(errs, c.open(ctx))
	}
	if len(f.undos) > 0 {
		errs = append(errs, f.notes.open())
	}
	return errors.Join(errs...)
}

func (c *connection) open(ctx context.Context) error {
	err := c.Open(ctx)
	if err == nil || strings.HasPrefix(err.Error(), c.node.File+":") {
		return err
	}
	return c.node.Errorf("%s: %w", c.name, err)
}

func (f *File) checkVariables() error {
	var errs []error
	seen := map[string]bool{}
	for _, use := range f.variables {
		if _, set := os.LookupEnv(use.Name); !set && !seen[use.Name] {
			errs = append(errs, use.At.Errorf("the environment variable %v is not set", use.Reference))
		}
		seen[use.Name] = true
	}
	return errors.Join(errs...)
}

// Close closes the connections.
func (f *File) Close() error {
	var errs []error
	for _, c := range f.connections {
		if err := c.Close(); err != nil {
			errs = append(errs, fmt.Errorf("closing %s: %w", c.name, err))
		}
	}
	return errors.Join(errs...)
}
