package selection

import (
	"fmt"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
)

// Against returns the selection as it is once the teams are known. Their composite steps may bring tags,
// their steps show what a scenario touches, and their own runners may leave scenarios out. It refuses a selection that has become empty.
func (s *Selection) Against(c *catalog.Catalog) (*Selection, error) {
	narrow := s.pickedAgain
	if len(s.Filter.Touching) > 0 {
		narrow = s.Touching
	}
	picked, err := narrow(c)
	if err != nil {
		return nil, err
	}
	// This comes after the shards are dealt, as their jobs may know different teams.
	within, err := picked.WithinOwnSuites(c)
	if err != nil {
		return nil, err
	}
	if len(within.Scenarios)+within.Elsewhere == 0 && within.Omitted != nil {
		return nil, fmt.Errorf("%s of team %s leaves out every scenario that is selected. Name its tag with --tags, or ask for a scenario of a file that it leaves out by its line",
			within.Omitted[0].GetSource(), within.Omitted[0].GetTeam())
	}
	return within, nil
}

func (s *Selection) pickedAgain(c *catalog.Catalog) (*Selection, error) {
	if s.named == nil || !s.dependsOn(c) {
		return s, nil
	}
	again := *s
	if err := again.pick(c); err != nil {
		return nil, err
	}
	if len(again.Scenarios)+again.Elsewhere == 0 {
		return nil, s.Filter.Nothing([]string{"the selection"})
	}
	return &again, nil
}

// Needs returns what must be running for the selection, if it is run against a catalog.
// It leaves nothing out for a team's own runner, as only the running team has today's configuration.
func (s *Selection) Needs(c *catalog.Catalog) plan.Needs {
	picked, err := s.pickedAgain(c)
	if err != nil {
		return plan.Needs{}
	}
	picked, _, err = picked.touched(c)
	if err != nil {
		return plan.Needs{}
	}
	return plan.New(c.WithProject(s.Composites)).Needs(picked.Plans())
}
