package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Candidate returns what would go wrong if a manifest took the place of its team's present ones.
func Candidate(c *catalog.Catalog, chosen *selection.Selection, stored Stored, candidate *registry.Manifest) *catalogv1.Findings {
	team := candidate.GetTeam()
	proposed := c.With(candidate)
	shown := difference(c, proposed, stored.ShownWith(chosen), team)
	findings := shown.result()
	risky := withdraws(c, candidate) || slices.ContainsFunc(findings.GetFindings(), func(f *catalogv1.Finding) bool {
		return f.GetKind() == "overlap" || f.GetKind() == "undecided"
	})
	hidesComposites := slices.ContainsFunc(stored.Hidden, func(p Part) bool { return p.Composites != nil })
	hides := hidesComposites || slices.ContainsFunc(stored.Hidden, func(p Part) bool { return p.Scenarios != nil })
	if hides && stored.Probed {
		addHidden(findings, shown, difference(c, proposed, stored.Hidden, team))
	} else if hides {
		addUnchecked(findings, risky || hidesComposites && adds(c, proposed, team),
			"scenarios of projects that you are not in are checked only for the people of team "+team, "Ask one of them, or an administrator, to add you to the team.")
	}
	if caveat := unread(FaultyFiles(stored.ShownWith(chosen)), len(FaultyFiles(stored.Hidden))); caveat != "" {
		addUnchecked(findings, risky, caveat, "Have them mended, or deleted.")
	}
	return findings
}

var hiddenMessages = map[string]string{
	"removed":   "a step would have no owner, as its pattern is removed",
	"ambiguous": "a step would be ambiguous",
	"diverted":  "a step would go to another team than the preferred one",
	"duplicate": "a composite step has the same pattern",
	"overlap":   "a composite step's pattern overlaps this one",
}

// tally is what a finding affects that the reader may not see.
type tally struct {
	scenarios  map[string]bool
	composites map[*composite.Definition]bool
}

// addHidden counts what each finding affects among the hidden parts, and tells nothing else of them.
func addHidden(findings *catalogv1.Findings, shown, hidden *checker) {
	merged := map[string]*catalogv1.Finding{}
	tallies := map[*catalogv1.Finding]tally{}
	var added []*catalogv1.Finding
	for _, key := range hidden.order {
		f := hidden.found[key]
		if f.GetScenarios() == nil && hidden.affected[f] == nil {
			continue
		}
		// A finding in a team's own composite step is shown already.
		into := shown.found[key]
		if into == nil || into.GetSeverity() != f.GetSeverity() || !slices.Contains(shown.order, key) {
			bare := anonymous(f)
			like := bare.GetSeverity() + bare.GetKind() + patternsOf(bare)
			if merged[like] == nil {
				merged[like] = bare
				added = append(added, bare)
			}
			into = merged[like]
		}
		if tallies[into].scenarios == nil {
			tallies[into] = tally{map[string]bool{}, map[*composite.Definition]bool{}}
		}
		for _, scenario := range f.GetScenarios() {
			tallies[into].scenarios[scenario] = true
		}
		maps.Copy(tallies[into].composites, hidden.affected[f])
	}
	for f, t := range tallies {
		f.OtherScenarios = uint32(len(t.scenarios))
		f.OtherComposites = uint32(len(t.composites))
	}
	// An overlap that makes a hidden step ambiguous is reported only as that error.
	kept := slices.DeleteFunc(findings.GetFindings(), func(f *catalogv1.Finding) bool {
		return f.GetKind() == "overlap" && merged[Error+"ambiguous"+patternsOf(f)] != nil
	})
	findings.Findings = slices.Concat(added, kept)
	slices.SortStableFunc(findings.GetFindings(), bySeverity)
	findings.Scenarios = findings.GetScenarios() + hidden.totals.GetScenarios()
}

// anonymous returns a finding with nothing of a project in it.
func anonymous(f *catalogv1.Finding) *catalogv1.Finding {
	return &catalogv1.Finding{
		Severity: f.GetSeverity(), Kind: f.GetKind(),
		Patterns: slices.DeleteFunc(slices.Clone(f.GetPatterns()), func(p *catalogv1.Step) bool { return p.GetTeam() == catalog.Project }),
		Message:  cmp.Or(hiddenMessages[f.GetKind()], "a step would have a problem of the kind "+f.GetKind()),
	}
}

func patternsOf(f *catalogv1.Finding) string {
	var names []string
	for _, p := range f.GetPatterns() {
		names = append(names, p.GetTeam()+" "+p.GetPattern())
	}
	slices.Sort(names)
	return strings.Join(names, "\x00")
}

// difference returns a check that has only the findings which the proposed catalog adds, or makes worse.
func difference(present, proposed *catalog.Catalog, parts []Part, team string) *checker {
	before := newChecker(present).run(parts, team)
	after := newChecker(proposed)
	after.preferredBefore = before.preferred
	after.run(parts, team)
	all := len(after.order)
	after.order = slices.DeleteFunc(after.order, func(key string) bool {
		old := before.found[key]
		f := after.found[key]
		// A team that is offline is no fault of the candidate.
		return f.GetKind() == "offline" || old != nil && !worse(f, old)
	})
	for _, key := range after.order {
		kind, subject, _ := strings.Cut(key, "\x00")
		if was := before.owners[subject]; kind == "undefined" && was != nil {
			f := after.found[key]
			f.Severity = Error
			f.Kind = "removed"
			f.Patterns = describe(was)
			f.Message = fmt.Sprintf("the step %q would have no owner, as its pattern is removed", strings.SplitN(subject, "\x00", 2)[1])
			f.Advice = "Keep the pattern, marked with stepsdk.Deprecated, until no scenario or composite step has it."
			if was.Composite != nil {
				f.Advice = "Keep the composite step until nothing uses it."
			}
		}
	}
	after.totals.Candidate = team
	after.totals.EarlierFindings = uint32(all - len(after.order))
	return after
}

// worse says whether a finding that was there before has become graver, or reaches more scenarios.
func worse(now, before *catalogv1.Finding) bool {
	return now.GetSeverity() == Error && before.GetSeverity() != Error || len(now.GetScenarios()) > len(before.GetScenarios())
}
