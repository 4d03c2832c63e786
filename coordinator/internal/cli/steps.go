package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/app"
	"github.com/stepmesh/stepmesh/coordinator/internal/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
)

func newSteps(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "steps [WORDS]",
		Short: "Search the catalog of steps",
		Long:  "List the steps that have all the words, and those that match the words as a sentence.",
		Example: `  stepmesh steps refund
  stepmesh steps Noor has bought shoes for 80 euros
  stepmesh steps --env test --format json`,
	}
	s := newSettings(command)
	s.siteFlags()
	format := s.choice("format", "text", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		cat, err := s.catalog(command.Context(), c)
		if err != nil {
			return err
		}
		for _, problem := range report.CatalogProblems(cat) {
			c.note("Warning: " + problem)
		}
		query := strings.Join(args, " ")
		entries := cat.Search(query)
		if format.value == "json" {
			return report.StepsJSON(c, cat, entries)
		}
		if len(entries) == 0 {
			c.note(fmt.Sprintf("No step has all of %q.", query))
			if entries = cat.Nearest(query, 5); entries != nil {
				c.note("The nearest:")
			}
		}
		report.Steps(c, cat, entries, c.style)
		return nil
	}
	return command
}

// catalog loads the settings and looks at the teams.
func (s *settings) catalog(ctx context.Context, c *console) (*catalog.Catalog, error) {
	if err := s.load(); err != nil {
		return nil, err
	}
	site, err := s.site(c.note)
	if err != nil {
		return nil, err
	}
	ctx, _ = interrupts(ctx)
	return app.Catalog(ctx, site, string(s.Data), c.note)
}

// choice is a flag with a few allowed values, of which the first is the default.
type choice struct {
	value   string
	allowed []string
}

func (s *settings) choice(name string, allowed ...string) *choice {
	c := &choice{allowed[0], allowed}
	s.flags.Var(c, name, "one of "+strings.Join(allowed, ", "))
	return c
}

func (c *choice) String() string { return c.value }
func (*choice) Type() string     { return "name" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}
