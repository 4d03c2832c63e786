package steps

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

var (
	keptKey = regexp.MustCompile(`^([^<>${}]*[^<>${}.])(?:\.<([^<>]+)>)?$`)
	// namedKey finds the start of a session path whose key ends in a parameter.
	namedKey = regexp.MustCompile(`^([^<>${}]+)\.<([^<>]+)>(?:\.|$)`)
)

// keep is a session key, and where in a reply its value is.
type keep struct {
	key string
	// argument is the parameter whose value follows the key, if there is one.
	argument string
	secret   bool
	source   *action.Matcher[*match.Source]
}

func compileKeeps(c *template.Compiler, n *template.Node, fields []string) ([]*keep, error) {
	if n == nil {
		return nil, nil
	}
	if len(n.Keys) == 0 {
		return nil, n.Errorf("keep takes session keys, each with where its value is, as in {user: $.id}")
	}
	var keeps []*keep
	var errs []error
	for i, key := range n.Keys {
		k := &keep{}
		keeps = append(keeps, k)
		errs = append(errs, k.readKey(c, n.Items[i].WithText(key)), k.readSource(c, n.Items[i], fields))
	}
	return keeps, errors.Join(errs...)
}

func (k *keep) readKey(c *template.Compiler, n *template.Node) error {
	found := keptKey.FindStringSubmatch(n.Text)
	if found == nil {
		return n.Errorf("%q is no session key; write a name, which may end in a parameter as in user.<who>", n.Text)
	}
	k.key = found[1]
	k.argument = found[2]
	if slices.Contains(dataNames, k.argument) {
		return n.Errorf("a session key cannot end in <%s>", k.argument)
	}
	_, err := c.Compile(n)
	return err
}

func (k *keep) readSource(c *template.Compiler, n *template.Node, fields []string) error {
	if n.Kind == template.Mapping {
		if err := n.CheckKeys("from", "regex", "secret"); err != nil {
			return err
		}
		var err error
		k.secret, err = n.Get("secret").Bool(false)
		if err != nil {
			return err
		}
		n = n.Without("secret")
	}
	if slices.Equal(n.Keys, []string{"from"}) {
		n = n.Items[0]
	}
	var err error
	k.source, err = action.CompileMatcher(c, n, func(written any) (*match.Source, error) { return match.CompileSource(written, fields...) })
	return err
}

// name returns the session key in a running step.
func (k *keep) name(arguments map[string]any) (string, error) {
	if k.argument == "" {
		return k.key, nil
	}
	suffix := template.TextOf(arguments[k.argument])
	if suffix == "" {
		return "", fmt.Errorf("<%s> is empty, so it cannot end the session key %q", k.argument, k.key)
	}
	return k.key + "." + suffix, nil
}

// sessionKeys returns what a step reads before it keeps it, and what it keeps, as a manifest has them.
func (f *File) sessionKeys(s *step) (needs, provides []string) {
	need := func(uses []template.Use) {
		for _, use := range uses {
			key, known := f.keyOf(s, use.Reference)
			if known && !slices.Contains(provides, key) && !slices.Contains(needs, key) {
				needs = append(needs, key)
			}
		}
	}
	for _, t := range s.tasks {
		need(t.uses)
		for _, k := range t.keeps {
			if key := s.declared(k.key, k.argument); !slices.Contains(provides, key) {
				provides = append(provides, key)
			}
		}
		need(t.undoUses())
	}
	return needs, provides
}

func (s *step) declared(key, argument string) string {
	return registry.DeclaredKey{Key: key, Argument: slices.Index(s.heading.names, argument) + 1}.String()
}

// keyOf finds the session key in a reference. With dots in it, only the file's own keys show where a key ends and its fields begin.
func (f *File) keyOf(s *step, r template.Reference) (key string, known bool) {
	if r.Source != template.Session {
		return "", false
	}
	named := namedKey.FindStringSubmatch(r.Name)
	if named != nil && f.keeps(named[1], true) {
		return s.declared(named[1], named[2]), true
	}
	names := strings.Split(r.Name, ".")
	for n := len(names); n > 0; n-- {
		if key := strings.Join(names[:n], "."); f.keeps(key, false) {
			return key, true
		}
	}
	if named != nil {
		return s.declared(named[1], named[2]), true
	}
	return r.Name, !strings.ContainsAny(r.Name, ".<$")
}

// keeps says whether any step keeps the key, with a parameter after it or with none.
func (f *File) keeps(key string, named bool) bool {
	for _, s := range f.steps {
		for _, t := range s.tasks {
			if slices.ContainsFunc(t.keeps, func(k *keep) bool { return k.key == key && (k.argument != "") == named }) {
				return true
			}
		}
	}
	return false
}
