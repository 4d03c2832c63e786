package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

func newGenerate(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "generate FILE",
		Short: "Print the Gherkin that a diagram or a model stands for",
		Example: `  stepmesh generate cases/purchase.bpmn
  stepmesh generate cases/purchase.bpmn --mapping v1 --mapping v2
  stepmesh generate features/returns.cdt --format matrix
  stepmesh generate browsers.pict --strength 3 --format csv
  stepmesh generate features/returns.cdt --review old.feature`,
		Args: cobra.ExactArgs(1),
	}
	s := bareSettings(command)
	s.mappingFlag()
	models := newModelling(s)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if err := s.load(); err != nil {
			return err
		}
		source, err := text.ReadFile(args[0])
		if err != nil {
			return err
		}
		if selection.IsModel(args[0]) {
			return models.generate(c, selection.File{URI: args[0], Text: source})
		}
		if err := models.refuse(args[0]); err != nil {
			return err
		}
		chosen, err := selection.Select([]selection.File{{URI: args[0], Text: source}}, selection.Filter{Mappings: s.Mappings.Split()})
		if err != nil {
			return err
		}
		if err := gherkin.Join(chosen.Faults); err != nil {
			return err
		}
		if chosen.Sources[0].GetGherkin() == "" {
			return fmt.Errorf("%s: generate takes a file whose name ends in %s", args[0], strings.Join(selection.Extensions[1:], " or "))
		}
		for _, note := range chosen.Notes {
			c.note(note.String())
		}
		c.print(chosen.Sources[0].GetGherkin())
		return nil
	}
	return command
}
