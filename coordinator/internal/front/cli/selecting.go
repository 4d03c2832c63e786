package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// selecting is the flags that pick scenarios.
type selecting struct {
	*settings
	tags, names []string
	touching    []string
	shard       string
	// stored says that paths are those of a project on a shared coordinator.
	stored bool
}

func newSelecting(s *settings) *selecting {
	f := &selecting{settings: s}
	s.flags.StringArrayVarP(&f.tags, "tags", "t", nil, "a tag `expression` (repeatable; all must hold)")
	s.flags.StringArrayVarP(&f.names, "name", "n", nil, "a regular `expression` to find in a scenario's name (repeatable; one must match)")
	s.flags.StringArrayVar(&f.touching, "touching", nil, "only the scenarios that the team or component of this `name` takes part in (repeatable; one must)")
	s.mappingFlag()
	return f
}

func (f *selecting) paths(args []string) []string {
	if len(args) > 0 {
		return args
	}
	return f.DefaultPaths()
}

func (f *selecting) storedFlags() {
	f.serverFlags()
	f.flags.BoolVar(&f.stored, "stored", false, "with --server: take the project's files, and not those here")
}

// filter leaves the configuration's tags out for a rerun file, which lists what ran before.
func (f *selecting) filter(rerun bool, notify environments.Notify) selection.Filter {
	filter := selection.Filter{Tags: f.tags, Names: f.names, Touching: f.touching, Order: string(f.Order), Shard: f.shard, Mappings: f.Mappings.Split()}
	if f.tags == nil && f.Tags != "" && !rerun {
		filter.Tags = []string{string(f.Tags)}
	}
	if filter.Order == "random" {
		filter.Order = fmt.Sprint("random:", rand.Uint32())
		notify("To repeat this order, use --order " + filter.Order)
	}
	return filter
}

// choose reads the selection. It is empty only for a rerun file that lists nothing, and for a shard that gets nothing.
func (f *selecting) choose(args []string, notify environments.Notify) (*selection.Selection, error) {
	args = f.paths(args)
	files, leftOut, readErr := selection.Read(args, f.DefaultPaths()...)
	rerun := !slices.ContainsFunc(args, func(arg string) bool { return !selection.IsRerun(arg) })
	filter := f.filter(rerun, notify)
	chosen, err := selection.Select(files, filter)
	if err != nil {
		return nil, errors.Join(readErr, err)
	}
	// A path that cannot be read is told together with the faults of the other files.
	if err := errors.Join(readErr, gherkin.Join(chosen.Faults)); err != nil {
		return nil, err
	}
	chosen.Rerun = rerun
	chosen.LeftOut = leftOut
	if len(chosen.Scenarios)+chosen.Elsewhere > 0 || rerun && files == nil {
		return chosen, nil
	}
	if filter.Tags != nil && f.tags == nil {
		return nil, fmt.Errorf(`%w. Those tags are the configuration's; --tags "" lifts them`, filter.Nothing(args))
	}
	return nil, filter.Nothing(args)
}

// survey reads scenarios in order to look at them. The configuration's tags do not
// apply, as what is left out of a run must be sound too, and there need not be any files.
func (f *selecting) survey(args []string, notify environments.Notify) (*selection.Selection, error) {
	filter := selection.Filter{Tags: f.tags, Names: f.names, Touching: f.touching, Mappings: f.Mappings.Split()}
	if f.stored {
		return &selection.Selection{Filter: filter}, nil
	}
	paths := f.paths(args)
	if _, err := os.Stat(paths[0]); len(args) == 0 && f.Paths == nil && errors.Is(err, os.ErrNotExist) {
		if f.Server == "" {
			notify("There is no folder " + paths[0] + ", so this looks at no scenario.")
		}
		return &selection.Selection{Filter: filter}, nil
	}
	files, _, err := selection.Read(paths, f.DefaultPaths()...)
	if err != nil {
		return nil, err
	}
	chosen, err := selection.Select(files, filter)
	if err != nil {
		return nil, err
	}
	if chosen.Scenarios == nil && chosen.Faults == nil && !onlyComposites(chosen) {
		return nil, filter.Nothing(paths)
	}
	return chosen, nil
}

func onlyComposites(chosen *selection.Selection) bool {
	return chosen.Composites != nil && chosen.Documents == nil
}

// toSend returns the selection for a shared coordinator. One that is empty must not be sent, as it would stand for all of the project's files.
func (f *selecting) toSend(args []string, definition string, notify environments.Notify) (_ *apiv1.Selection, empty bool, err error) {
	if definition != "" {
		if f.flags.Changed("mapping") {
			return nil, false, errors.New("a definition has its own mappings, so leave --mapping out")
		}
		s := &apiv1.Selection{Paths: args, Tags: f.tags, Names: f.names, Touching: f.touching, Shard: f.shard}
		if f.flags.Changed("order") {
			s.Order = f.filter(false, notify).Order
		}
		return s, false, nil
	}
	if f.stored {
		return f.packed(&selection.Selection{Filter: f.filter(false, notify)}, args), false, nil
	}
	chosen, err := f.choose(args, notify)
	if err != nil {
		return nil, false, err
	}
	return f.packed(chosen, args), len(chosen.Scenarios) == 0, nil
}

// packed returns a selection for a coordinator to make again: from the files here, or from the stored ones that args name.
func (f *selecting) packed(chosen *selection.Selection, args []string) *apiv1.Selection {
	s := &apiv1.Selection{Tags: chosen.Filter.Tags, Names: chosen.Filter.Names, Order: chosen.Filter.Order, Shard: chosen.Filter.Shard, Mappings: chosen.Filter.Mappings}
	s.Touching = chosen.Filter.Touching
	s.Rerun = chosen.Rerun
	s.LeftOut = chosen.LeftOut
	s.OwnSteps = chosen.Composites != nil
	if f.stored {
		s.Paths = args
	}
	for _, here := range chosen.Files {
		file := &apiv1.File{Path: here.URI, Text: here.Text}
		for _, line := range here.Lines {
			file.Lines = append(file.Lines, uint32(line))
		}
		s.Files = append(s.Files, file)
	}
	return s
}
