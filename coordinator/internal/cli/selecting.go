package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/app"
	"github.com/stepmesh/stepmesh/coordinator/internal/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/read/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/selection"
)

// selecting is the flags that pick scenarios.
type selecting struct {
	*settings
	tags, names []string
}

func newSelecting(s *settings) *selecting {
	f := &selecting{settings: s}
	s.flags.StringArrayVarP(&f.tags, "tags", "t", nil, "a tag `expression` (repeatable; all must hold)")
	s.flags.StringArrayVarP(&f.names, "name", "n", nil, "a regular `expression` to find in a scenario's name (repeatable; one must match)")
	return f
}

func (f *selecting) paths(args []string) []string {
	if len(args) > 0 {
		return args
	}
	paths := f.Paths
	if paths == nil {
		paths = config.List{"features"}
	}
	for _, path := range paths {
		args = append(args, f.Path(path))
	}
	return args
}

// choose reads the selection. It is empty only for a rerun file that lists nothing.
func (f *selecting) choose(args []string, notify app.Notify) (*selection.Selection, error) {
	args = f.paths(args)
	files, readErr := selection.Read(args)
	filter := selection.Filter{Tags: f.tags, Names: f.names, Order: string(f.Order)}
	// A rerun file lists what ran before, and the configuration's tags must not drop any of it.
	rerun := !slices.ContainsFunc(args, func(arg string) bool { return !selection.IsRerun(arg) })
	if f.tags == nil && f.Tags != "" && !rerun {
		filter.Tags = []string{string(f.Tags)}
	}
	if filter.Order == "random" {
		filter.Order = fmt.Sprint("random:", rand.Uint32())
		notify("To repeat this order, use --order " + filter.Order)
	}
	chosen, err := selection.Select(files, filter)
	if err == nil {
		err = gherkin.Join(chosen.Faults)
	}
	if err = errors.Join(readErr, err); err != nil || len(chosen.Scenarios) > 0 || rerun && files == nil {
		return chosen, err
	}
	return nil, f.nothing(args, filter)
}

func (f *selecting) nothing(args []string, filter selection.Filter) error {
	message := "no scenario in " + strings.Join(args, ", ")
	if filter.Tags != nil {
		message += fmt.Sprintf(" has tags that match %q", strings.Join(filter.Tags, " and "))
	}
	if filter.Tags != nil && filter.Names != nil {
		message += " and"
	}
	if filter.Names != nil {
		message += fmt.Sprintf(" has a name that matches %q", strings.Join(filter.Names, "|"))
	}
	if filter.Tags != nil && f.tags == nil {
		message += `. Those tags are the configuration's; --tags "" lifts them`
	}
	return errors.New(message)
}

// survey reads scenarios in order to look at them. The configuration's tags do not
// apply, as what is left out of a run must be sound too, and there need not be any files.
func (f *selecting) survey(args []string, notify app.Notify) (*selection.Selection, error) {
	paths := f.paths(args)
	if _, err := os.Stat(paths[0]); len(args) == 0 && f.Paths == nil && errors.Is(err, os.ErrNotExist) {
		notify("There is no folder " + paths[0] + ", so this looks at no scenario.")
		return &selection.Selection{}, nil
	}
	files, err := selection.Read(paths)
	if err != nil {
		return nil, err
	}
	filter := selection.Filter{Tags: f.tags, Names: f.names}
	chosen, err := selection.Select(files, filter)
	if err == nil && chosen.Scenarios == nil && chosen.Faults == nil {
		err = f.nothing(paths, filter)
	}
	return chosen, err
}
