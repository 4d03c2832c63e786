package call

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/openapi"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

const spellingHint = "If it is meant so, write waive: schema"

// pathStep matches the first step of a JSONPath: a name after a dot, a name in quotes, or a choice of items.
var pathStep = regexp.MustCompile(`^(?:\.([^.\[*]+)|\[['"]([^'"]+)['"]\]|(\[[^\[\]]+\]))`)

// checkSpelling finds the slips that no run would show: a field that the server passes over, and one that is absent from any reply.
func (c *call) checkSpelling(expect *template.Node) error {
	replies := speller{c.target.operation.ReplyFields(statusStart(expect))}
	errs := []error{replies.expected(expect.Get("json"), nil)}
	if expect != nil {
		errs = append(errs, replies.expected(expect.Without("status", "headers", "json", "xml", "text"), nil))
	}
	if c.body != nil {
		errs = append(errs, c.bodySpeller().written(c.body.node, nil))
	}
	return errors.Join(errs...)
}

// checkDataSpelling is for a body with a table or a doc string, whose fields are known only when the step runs.
func (c *call) checkDataSpelling(scope template.Scope) error {
	if !c.checksSchemas() || c.body == nil || !c.body.hasData || c.body.value == nil {
		return nil
	}
	value, err := c.body.value.Fill(scope)
	if err != nil {
		return err
	}
	return c.bodySpeller().filled(value, nil)
}

func (c *call) checksSchemas() bool {
	return c.target.operation != nil && c.waiver != waiveSchema && c.waiver != waiveOpenAPI
}

func (c *call) bodySpeller() speller {
	if c.body.key == "json" {
		return speller{c.target.operation.JSONFields()}
	}
	return speller{c.target.operation.FormFields()}
}

// statusStart returns as much of the expected status as is known at start-up.
func statusStart(expect *template.Node) string {
	status := expect.Get("status")
	switch {
	case status == nil:
		return "2"
	case status.Kind == template.Number:
		return status.Text
	}
	return ""
}

// speller checks the names of a body's fields. Each method takes a value and the path of names that leads to it.
type speller struct{ fields openapi.Fields }

func under(path []string, names ...string) []string { return slices.Concat(path, names) }

func (s speller) check(at *template.Node, path []string) error {
	if err := s.fields.CheckSpelling(path); err != nil {
		return at.Errorf("%w. %s", err, spellingHint)
	}
	return nil
}

func (s speller) written(n *template.Node, path []string) error {
	errs := []error{s.check(n, path)}
	for i, item := range n.Items {
		name := openapi.Item
		if n.Kind == template.Mapping {
			name = n.Keys[i]
		}
		errs = append(errs, s.written(item, under(path, name)))
	}
	return errors.Join(errs...)
}

func (s speller) filled(value any, path []string) error {
	if err := s.fields.CheckSpelling(path); err != nil {
		return fmt.Errorf("%w. %s", err, spellingHint)
	}
	items, _ := value.([]any)
	for _, item := range items {
		if err := s.filled(item, under(path, openapi.Item)); err != nil {
			return err
		}
	}
	object, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if err := s.filled(object[name], under(path, name)); err != nil {
			return err
		}
	}
	return nil
}

// expected checks each field that an expectation wants absent.
func (s speller) expected(n *template.Node, path []string) error {
	if n == nil {
		return nil
	}
	if n.Get("$absent") != nil || n.Get("$not").Get("$present") != nil {
		return s.check(n, path)
	}
	var errs []error
	for i, item := range n.Items {
		if n.Kind == template.List {
			errs = append(errs, s.expected(item, under(path, openapi.Item)))
			continue
		}
		errs = append(errs, s.member(n.Keys[i], item, path))
	}
	return errors.Join(errs...)
}

func (s speller) member(key string, value *template.Node, path []string) error {
	switch {
	case strings.HasPrefix(key, "$.") || strings.HasPrefix(key, "$["):
		return s.atJSONPath(key[1:], value, path)
	case strings.HasPrefix(key, "$$"):
		return s.expected(value, under(path, key[1:]))
	case !strings.HasPrefix(key, "$"):
		return s.expected(value, under(path, key))
	case key == "$any" || key == "$every" || key == "$contains" && value.Kind != template.List:
		return s.expected(value, under(path, openapi.Item))
	case key == "$oneOf":
		var errs []error
		for _, choice := range value.Items {
			errs = append(errs, s.expected(choice, path))
		}
		return errors.Join(errs...)
	}
	return s.expected(value, path)
}

// atJSONPath passes over a path that may lead to any field, as one with .. does.
func (s speller) atJSONPath(steps string, value *template.Node, path []string) error {
	several := false
	for steps != "" {
		found := pathStep.FindStringSubmatch(steps)
		if found == nil {
			return nil
		}
		path = under(path, found[1]+found[2])
		several = several || strings.ContainsAny(found[3], "*?:,")
		steps = steps[len(found[0]):]
	}
	if several {
		// These look at each value that the path finds.
		return errors.Join(s.expected(value.Get("$any"), path), s.expected(value.Get("$every"), path), s.expected(value, path))
	}
	return s.expected(value, path)
}
