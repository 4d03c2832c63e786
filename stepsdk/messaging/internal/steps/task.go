package steps

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// anyFields lets the rest of an action be checked when its own keys have a fault.
var anyFields = []string{"status", "headers", "json", "xml", "text", "rows", "affected", "key"}

// task is an action with its expect, keep and undo.
type task struct {
	node *template.Node
	// title is the action's first line as it is written, so it shows no value.
	title  string
	action action.Action
	expect *action.Matcher[*match.Expectation]
	// status is the part of expect for the status.
	status *action.Matcher[*match.Expectation]
	keeps  []*keep
	undos  []*task
	// uses leaves out those of the undos.
	uses []template.Use
	// digest tells an undo by its text, in any process.
	digest string
	// subject is what an undo acts on, and so has none of its credentials.
	subject *template.Template
	// isOwn says that the subject has a value which must be the scenario's.
	isOwn bool
	// once says that the action has an effect even if it seems only to read.
	once bool
}

// compileTask returns a task even if it fails.
func (f *File) compileTask(n *template.Node, arguments []string, once bool) (*task, error) {
	t := &task{node: n, once: once || n.Get("undo") != nil}
	if n.Kind != template.Mapping {
		return t, n.Errorf(`an action is written as in "call: api GET /users"`)
	}
	compiler := &template.Compiler{Arguments: arguments}
	errs := []error{f.compileAction(t, compiler)}
	fields := anyFields
	if t.action != nil {
		fields = t.action.Fields()
	}
	var err error
	t.expect, err = action.CompileExpectation(compiler, n.Get("expect"), fields...)
	errs = append(errs, err)
	if status := n.Get("expect").Get("status"); status != nil {
		alone := &template.Node{Kind: template.Mapping, Keys: []string{"status"}, Items: []*template.Node{status}}
		// Its faults are among those of expect.
		t.status, _ = action.CompileExpectation(&template.Compiler{Arguments: arguments}, alone, fields...)
	}
	t.keeps, err = compileKeeps(compiler, n.Get("keep"), fields)
	errs = append(errs, err, f.compileUndos(t, arguments))
	t.uses = compiler.Uses
	f.noteVariables(compiler)
	_, written := asWritten(n, arguments)
	for _, use := range written {
		if use.Source == template.Environment && !slices.Contains(f.hidden, use.Name) {
			f.hidden = append(f.hidden, use.Name)
		}
	}
	return t, errors.Join(errs...)
}

// asWritten compiles an action as plain values, with nothing of its connection. Its kind reports the faults.
func asWritten(n *template.Node, arguments []string) (*template.Template, []template.Use) {
	compiler := &template.Compiler{Arguments: arguments}
	compiled, _ := compiler.CompileWithKeys(n)
	return compiled, compiler.Uses
}

func (f *File) compileAction(t *task, compiler *template.Compiler) error {
	n := t.node
	kind, err := f.kindOf(n)
	if err != nil {
		return err
	}
	head := n.Get(kind)
	words := strings.Fields(head.Text)
	if len(words) == 0 {
		return head.Errorf("%s takes text that starts with the name of a connection", kind)
	}
	t.title = kind + " " + strings.Join(words, " ")
	c, err := f.connectionFor(head, kind, words[0])
	if err != nil || c.Connection == nil {
		return err
	}
	var errs []error
	if kind == "query" && n.Get("expect") == nil && n.Get("keep") == nil {
		errs = append(errs, head.Errorf("the query would pass with any rows; give it an expect or a keep"))
	}
	if misplaced := n.Get("repeatable"); misplaced != nil {
		errs = append(errs, misplaced.Errorf("repeatable is for a whole step; write it below the heading, and the list under actions"))
	}
	rest := strings.TrimPrefix(strings.TrimSpace(head.Text), words[0])
	compiled, err := c.Compile(action.Spec{
		Kind: kind, Head: head.WithText(strings.TrimSpace(rest)), Options: n.Without(kind, "repeatable").Without(action.CommonKeys...),
		Keys: n.Keys, Expect: n.Get("expect"), Compiler: compiler, Once: t.once,
	})
	if err == nil {
		t.action = compiled
	}
	return errors.Join(append(errs, err)...)
}

func (f *File) kindOf(n *template.Node) (string, error) {
	var kinds []string
	for _, driver := range f.drivers {
		kinds = append(kinds, driver.Kinds...)
	}
	found := slices.DeleteFunc(slices.Clone(n.Keys), func(key string) bool { return !slices.Contains(kinds, key) })
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return "", n.Get(found[1]).Errorf("an action has %s or %s, and not both; start the next action with a dash", found[0], found[1])
	case len(n.Keys) == 0 || slices.Contains(action.CommonKeys, n.Keys[0]):
		return "", n.Errorf("an action needs one of %s; its other keys stand below that, with no dash", strings.Join(kinds, ", "))
	default:
		return "", n.Errorf("%q is no action%s", n.Keys[0], template.Nearest(n.Keys[0], kinds))
	}
}

func (f *File) connectionFor(at *template.Node, kind, name string) (*connection, error) {
	var names []string
	for _, c := range f.connections {
		names = append(names, c.name)
		if c.name != name {
			continue
		}
		if c.Connection != nil && !slices.Contains(c.driver.Kinds, kind) {
			return nil, at.Errorf("the connection %s is for %s, and not for %s", name, strings.Join(c.driver.Kinds, " and "), kind)
		}
		return c, nil
	}
	return nil, at.Errorf("%s starts with the name of a connection, and there is no %q%s", kind, name, template.Nearest(name, names))
}

func (f *File) compileUndos(t *task, arguments []string) error {
	written := t.node.Get("undo")
	if written == nil {
		return nil
	}
	items := []*template.Node{written}
	if written.Kind == template.List && len(written.Items) > 0 {
		items = written.Items
	}
	var errs []error
	for _, item := range items {
		if item.Get("keep") != nil || item.Get("undo") != nil {
			errs = append(errs, item.Errorf("an undo runs when the scenario ends, so it has no keep or undo"))
			continue
		}
		undo, err := f.compileTask(inherit(item, t.node), arguments, true)
		errs = append(errs, err)
		undo.digest = digestOf(undo.node)
		undo.subject, _ = asWritten(undo.node.Without("auth", "headers", "expect"), arguments)
		_, uses := asWritten(undo.node.Without("auth", "headers", "expect", "as"), arguments)
		undo.isOwn = slices.ContainsFunc(uses, func(use template.Use) bool { return use.Source == template.Session || use.Source == template.New })
		f.undos = append(f.undos, undo)
		t.undos = append(t.undos, undo)
	}
	return errors.Join(errs...)
}

// inherit has an undo sign in as its call does, if it goes to the same connection and has neither auth nor as.
// A call that nobody makes, such as a sign-up, leaves its undo to the connection's auth.
func inherit(undo, from *template.Node) *template.Node {
	name := connectionOfCall(undo)
	if name == "" || name != connectionOfCall(from) || undo.Get("auth") != nil || undo.Get("as") != nil {
		return undo
	}
	if auth := from.Get("auth"); auth != nil && auth.Text == "none" && from.Get("as") == nil {
		return undo
	}
	heir := undo.Without()
	for _, key := range []string{"auth", "as"} {
		if value := from.Get(key); value != nil {
			heir.Keys = append(heir.Keys, key)
			heir.Items = append(heir.Items, value)
		}
	}
	return heir
}

func connectionOfCall(n *template.Node) string {
	text, _ := n.Get("call").Scalar()
	for word := range strings.FieldsSeq(text) {
		return word
	}
	return ""
}

// digestOf must stay the same in every release, because a scenario may wait across an upgrade.
func digestOf(n *template.Node) string {
	// Only texts and lists are written.
	written, _ := json.Marshal(outline(n))
	sum := sha256.Sum256(written)
	return hex.EncodeToString(sum[:16])
}

func outline(n *template.Node) []any {
	all := []any{n.Text, n.Keys}
	for _, item := range n.Items {
		all = append(all, outline(item))
	}
	return all
}

func (t *task) undoUses() []template.Use {
	var all []template.Use
	for _, undo := range t.undos {
		all = append(all, undo.uses...)
	}
	return all
}

// blame puts the action's place and its first line in front of an error, unless that is nil.
func (t *task) blame(err error) error {
	if err == nil {
		return nil
	}
	return t.node.Errorf("%.120s: %w", t.title, err)
}
