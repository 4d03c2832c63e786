package cli

import (
	"errors"
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

// modelling is what generate can do with a model.
type modelling struct {
	*settings
	format       *choice
	strength     int
	keep, review string
}

func newModelling(s *settings) *modelling {
	m := &modelling{settings: s, format: s.choice("format", "gherkin", "tsv", "csv", "json", "matrix", "tests")}
	s.flags.IntVar(&m.strength, "strength", 0, "cover all valid combinations of `N` categories (default the model's own)")
	s.flags.StringVar(&m.keep, "keep", "", "keep the valid Examples of a feature `file`, and complete them")
	s.flags.StringVar(&m.review, "review", "", "say what the Examples of a feature `file` miss, and which add nothing")
	return m
}

// refuse names a flag that was given for a file that is no model.
func (m *modelling) refuse(path string) error {
	for _, flag := range []string{"strength", "keep", "review", "format"} {
		if m.flags.Changed(flag) && (flag != "format" || m.format.value != "gherkin") {
			return fmt.Errorf("%s: --%s is for a model, whose name ends in .cdt or .pict", path, flag)
		}
	}
	return nil
}

func (m *modelling) generate(c *console, file selection.File) error {
	switch {
	case m.flags.Changed("strength") && m.strength < 1:
		return errors.New("--strength takes a number from 1")
	case m.review != "" && m.keep != "":
		return errors.New("--review judges a table and --keep completes one; give one of them")
	}
	parsed, err := model.Parse(file.URI, file.Text)
	if err != nil {
		return err
	}
	table, err := examplesIn(m.keep+m.review, parsed)
	if err != nil {
		return err
	}
	if m.review != "" {
		return m.judge(c, parsed, table)
	}
	suite, err := parsed.Generate(m.strength, table)
	if err != nil {
		return err
	}
	if err := report.Suite(c, suite, m.format.value); err != nil {
		return err
	}
	for _, finding := range suite.Findings {
		c.note(finding.String())
	}
	c.note(suite.Summary())
	return nil
}

func examplesIn(path string, parsed *model.Model) (*model.Table, error) {
	if path == "" {
		return nil, nil
	}
	source, err := text.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d, err := gherkin.Parse(path, source)
	if err != nil {
		return nil, err
	}
	return parsed.Examples(d)
}

func (m *modelling) judge(c *console, parsed *model.Model, table *model.Table) error {
	if m.flags.Changed("format") && m.format.value != "json" && m.format.value != "matrix" {
		return errors.New("--review takes --format json or matrix")
	}
	review, err := parsed.Review(m.strength, table)
	if err != nil {
		return err
	}
	if err := report.Review(c, review, m.format.value); err != nil {
		return err
	}
	if !review.Complete() {
		return errNotPassed
	}
	return nil
}
