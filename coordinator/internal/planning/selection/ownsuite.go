package selection

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/tags"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// ownSuite is what a team's own runner would run.
type ownSuite struct {
	team, source string
	tags         *tags.Expression
	names        []*pattern.Pattern
	// files holds the team's own feature files, by the hash of their text.
	files map[string]*stepv1.FeatureFile
}

// ownSuites returns one for each build of a team whose runner leaves something out.
func ownSuites(c *catalog.Catalog) []*ownSuite {
	var suites []*ownSuite
	for _, m := range c.Manifests() {
		published := m.GetOwnSuite()
		if published == nil {
			continue
		}
		suite := &ownSuite{team: m.GetTeam(), source: published.GetSource(), files: map[string]*stepv1.FeatureFile{}}
		// The expressions were checked when the manifest was read.
		suite.tags, _ = tags.Parse(published.GetTags())
		for _, name := range published.GetNames() {
			compiled, _ := pattern.Regexp(name)
			suite.names = append(suite.names, compiled)
		}
		for _, file := range published.GetFiles() {
			suite.files[file.GetSha256()] = file
		}
		suites = append(suites, suite)
	}
	return suites
}

// candidate is a scenario that a suite may leave out.
type candidate struct {
	*recordv1.Plan
	fileHash string
	// byLine says that it was asked for by its line.
	byLine bool
	// teams holds the owners of its steps, and the rivals for one.
	teams []string
}

func (c candidate) has(tag string) bool { return slices.Contains(c.GetTags(), tag) }

// suiteFilter applies the teams' suites to the scenarios of one selection.
type suiteFilter struct {
	suites  []*ownSuite
	planner *plan.Planner
	// wanted holds the tags that the selection asks for, and unwanted those that it asks to be absent.
	wanted, unwanted []string
	byName           bool
	hashes           map[string]string
	byLine           map[string]bool
}

func (s *Selection) newSuiteFilter(c *catalog.Catalog, suites []*ownSuite) *suiteFilter {
	f := &suiteFilter{
		suites: suites, planner: plan.New(c.WithProject(s.Composites)), byName: s.Filter.Names != nil,
		hashes: map[string]string{}, byLine: map[string]bool{},
	}
	for _, source := range s.Filter.Tags {
		// A filter has been compiled before it is used.
		e, _ := tags.Parse(source)
		wanted, unwanted := e.Wishes()
		f.wanted = append(f.wanted, wanted...)
		f.unwanted = append(f.unwanted, unwanted...)
	}
	for _, file := range s.Files {
		f.hashes[file.URI] = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ReplaceAll(strings.TrimPrefix(file.Text, "\uFEFF"), "\r", ""))))
		f.byLine[file.URI] = file.Lines != nil
	}
	return f
}

// WithinOwnSuites returns the selection without what the teams' own runners leave out of their own files.
// refused names each other scenario that has a step of such a team, and a tag that the team leaves out.
func (s *Selection) WithinOwnSuites(c *catalog.Catalog) (within *Selection, refused error) {
	suites := ownSuites(c)
	// A rerun repeats what has been asked for before. Leaving some of it out would let the rest pass for all.
	if suites == nil || s.Rerun {
		return s, nil
	}
	f := s.newSuiteFilter(c, suites)
	rest := *s
	rest.Scenarios = nil
	var refusals []error
	for _, scenario := range s.Scenarios {
		candidate := f.candidate(scenario)
		if suite := f.omitter(candidate); suite != nil {
			rest.countOmitted(suite)
			continue
		}
		rest.Scenarios = append(rest.Scenarios, scenario)
		refusals = append(refusals, f.refusal(candidate))
	}
	return &rest, errors.Join(refusals...)
}

func (f *suiteFilter) candidate(scenario *gherkin.Scenario) candidate {
	p := plan.Sketch(scenario.Plan)
	// Whoever runs or checks the scenario meets its faults again.
	_ = f.planner.Expand(p)
	c := candidate{Plan: p, fileHash: f.hashes[p.GetUri()], byLine: f.byLine[p.GetUri()]}
	for _, step := range p.GetSteps() {
		for _, b := range step.GetBindings() {
			c.teams = append(c.teams, b.GetTeam())
		}
	}
	return c
}

// omitter returns the suite that leaves a scenario of its own out, or nil. Two teams may serve one project with
// different profiles, so a suite has no say in a scenario that is only another team's, or that another one runs.
func (f *suiteFilter) omitter(c candidate) *ownSuite {
	var omitter *ownSuite
	for _, suite := range f.suites {
		if suite.files[c.fileHash] == nil || c.teams != nil && !slices.Contains(c.teams, suite.team) {
			continue
		}
		if f.runs(suite, c) {
			return nil
		}
		omitter = suite
	}
	return omitter
}

func (f *suiteFilter) runs(suite *ownSuite, c candidate) bool {
	if !suite.tags.MatchesDespite(c.GetTags(), f.overridden(c)) {
		return false
	}
	if c.byLine {
		return true
	}
	named := suite.names == nil || f.byName || slices.ContainsFunc(suite.names, func(name *pattern.Pattern) bool {
		match, _ := name.Match(c.GetName())
		return match != nil
	})
	return named && !suite.files[c.fileHash].GetLeftOut()
}

// overridden says whether the selection asks for a tag as the scenario has it. "not @destructive" does not ask for @destructive.
func (f *suiteFilter) overridden(c candidate) func(tag string) bool {
	return func(tag string) bool {
		if c.has(tag) {
			return slices.Contains(f.wanted, tag)
		}
		return slices.Contains(f.unwanted, tag)
	}
}

// refusal goes only by the tags that a scenario has. Another team's journey need not have those that a suite asks for.
func (f *suiteFilter) refusal(c candidate) error {
	overridden := f.overridden(c)
	harmless := func(tag string) bool { return !c.has(tag) || overridden(tag) }
	for _, suite := range f.suites {
		if !slices.Contains(c.teams, suite.team) || suite.tags.MatchesDespite(c.GetTags(), harmless) {
			continue
		}
		_, unwanted := suite.tags.Wishes()
		tag := unwanted[slices.IndexFunc(unwanted, func(tag string) bool { return !harmless(tag) })]
		return fmt.Errorf("%s: the scenario %q has the tag %s and a step of team %s, whose %s leaves that tag out. "+
			`To run it, name the tag, as in --tags "%[3]s or not %[3]s". To leave it out, use --tags "not %[3]s"`,
			plan.Place(c.Plan), c.GetName(), tag, suite.team, suite.source)
	}
	return nil
}

func (s *Selection) countOmitted(suite *ownSuite) {
	i := slices.IndexFunc(s.Omitted, func(o *recordv1.Omitted) bool { return o.GetTeam() == suite.team })
	if i < 0 {
		i = len(s.Omitted)
		s.Omitted = append(s.Omitted, &recordv1.Omitted{Team: suite.team, Source: suite.source})
	}
	s.Omitted[i].Scenarios++
}
