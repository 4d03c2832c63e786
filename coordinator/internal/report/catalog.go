package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/catalog"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// CatalogProblems describes the patterns that are broken or published twice.
func CatalogProblems(c *catalog.Catalog) []string {
	var problems []string
	for _, e := range c.Broken() {
		problems = append(problems, fmt.Sprintf("%s: the pattern %q of team %s matches nothing: %s",
			registry.Place(e.GetLocation()), e.GetSource(), e.Team(), e.Fault()))
	}
	for _, set := range c.Duplicates() {
		problems = append(problems, "duplicate pattern; a step that matches it is sent to no team\n"+strings.TrimSuffix(Owners(bindingsOf(set)), "\n"))
	}
	return problems
}

func bindingsOf(entries []*catalog.Entry) []*recordv1.Binding {
	var bindings []*recordv1.Binding
	for _, e := range entries {
		bindings = append(bindings, e.Binding())
	}
	return bindings
}

// Health says in a few words whether a team can take steps.
func Health(t registry.Team) string {
	healthy := len(slices.DeleteFunc(slices.Clone(t.Instances), func(i registry.Instance) bool { return !i.Healthy }))
	if healthy == 0 {
		return "offline"
	}
	return Count(healthy, "instance")
}

// Steps lists patterns under their teams.
func Steps(w io.Writer, c *catalog.Catalog, entries []*catalog.Entry, style Style) {
	for _, t := range c.Teams() {
		var rows [][]string
		for _, e := range entries {
			if e.Team() == t.Name {
				rows = append(rows, []string{"", e.GetSource(), registry.Place(e.GetLocation()), strings.Join(traits(e), ", ")})
			}
		}
		if rows == nil {
			continue
		}
		about := slices.DeleteFunc([]string{Health(t), t.Manifests[0].GetVersion(), t.Manifests[0].GetContact()}, func(s string) bool { return s == "" })
		fmt.Fprintf(w, "%s  %s\n%s\n\n", style.Bold(t.Name), style.Faint(Line(strings.Join(about, ", "))), strings.Join(Columns(rows, "  "), "\n"))
	}
}

func traits(e *catalog.Entry) []string {
	var all []string
	note := func(holds bool, trait string) {
		if holds {
			all = append(all, trait)
		}
	}
	note(e.GetKeywordType() != 0, "only after "+catalog.KeywordName(e.GetKeywordType()))
	note(e.GetTable() == stepv1.Need_NEED_REQUIRED, "takes a table")
	note(e.GetDocString() == stepv1.Need_NEED_REQUIRED, "takes a doc string")
	note(e.GetRepeatable(), "repeatable")
	note(e.Err != nil, "broken")
	return all
}

type stepJSON struct {
	Team       string `json:"team"`
	Contact    string `json:"contact,omitempty"`
	Online     bool   `json:"online"`
	Pattern    string `json:"pattern"`
	Kind       string `json:"kind"`
	Keyword    string `json:"keyword,omitempty"`
	File       string `json:"file"`
	Line       uint32 `json:"line"`
	Repeatable bool   `json:"repeatable"`
	Table      bool   `json:"table"`
	DocString  bool   `json:"docString"`
	Error      string `json:"error,omitempty"`
}

// StepsJSON lists patterns as JSON.
func StepsJSON(w io.Writer, c *catalog.Catalog, entries []*catalog.Entry) error {
	steps := []stepJSON{}
	for _, e := range entries {
		step := stepJSON{
			Team: e.Team(), Contact: e.Manifest.GetContact(), Online: c.Team(e.Team()).Online(), Pattern: e.GetSource(),
			Kind:    strings.ToLower(strings.TrimPrefix(e.GetKind().String(), "PATTERN_KIND_")),
			Keyword: catalog.KeywordName(e.GetKeywordType()), File: e.GetLocation().GetFile(), Line: e.GetLocation().GetLine(),
			Repeatable: e.GetRepeatable(), Table: e.GetTable() == stepv1.Need_NEED_REQUIRED, DocString: e.GetDocString() == stepv1.Need_NEED_REQUIRED,
		}
		if e.Err != nil {
			step.Error = e.Fault()
		}
		steps = append(steps, step)
	}
	return JSON(w, steps)
}

// JSON writes a value as indented JSON.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
