package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Hidden is the scenarios that the reader may not see.
type Hidden struct {
	*selection.Selection
	// Probed tells the reader how many of them each finding affects. It is only for trusted readers,
	// who could otherwise work out the hidden steps by checking one made-up pattern after another.
	Probed bool
}

// Candidate returns what would go wrong if a manifest took the place of its team's present ones.
func Candidate(c *catalog.Catalog, chosen *selection.Selection, hidden Hidden, candidate *registry.Manifest) *catalogv1.Findings {
	proposed := c.With(candidate)
	findings := difference(c, proposed, chosen, candidate.GetTeam())
	risky := withdraws(c, candidate) || slices.ContainsFunc(findings.GetFindings(), func(f *catalogv1.Finding) bool {
		return f.GetKind() == "overlap" || f.GetKind() == "undecided"
	})
	if hidden.Scenarios != nil && hidden.Probed {
		addHidden(findings, difference(c, proposed, hidden.Selection, candidate.GetTeam()))
	} else if hidden.Scenarios != nil {
		addUnchecked(findings, risky, "scenarios of projects that you are not in are checked only for the people of team "+candidate.GetTeam(),
			"Ask one of them, or an administrator, to add you to the team.")
	}
	if caveat := unread(FaultyFiles(chosen), len(FaultyFiles(hidden.Selection))); caveat != "" {
		addUnchecked(findings, risky, caveat, "Have them mended, or deleted.")
	}
	return findings
}

var hiddenMessages = map[string]string{
	"removed":   "a step would have no owner, as its pattern is removed",
	"ambiguous": "a step would be ambiguous",
}

func addHidden(findings, hidden *catalogv1.Findings) {
	merged := map[string]*catalogv1.Finding{}
	affected := map[[2]string]bool{}
	var added []*catalogv1.Finding
	for _, f := range hidden.GetFindings() {
		key := f.GetSeverity() + f.GetKind() + patternsOf(f)
		if merged[key] == nil && f.GetScenarios() != nil {
			merged[key] = &catalogv1.Finding{
				Severity: f.GetSeverity(), Kind: f.GetKind(), Patterns: f.GetPatterns(),
				Message: cmp.Or(hiddenMessages[f.GetKind()], "a step would have a problem of the kind "+f.GetKind()),
			}
			added = append(added, merged[key])
		}
		for _, scenario := range f.GetScenarios() {
			if !affected[[2]string{key, scenario}] {
				affected[[2]string{key, scenario}] = true
				merged[key].OtherScenarios++
			}
		}
	}
	// An overlap that makes a hidden step ambiguous is reported only as that error.
	kept := slices.DeleteFunc(findings.GetFindings(), func(f *catalogv1.Finding) bool {
		return f.GetKind() == "overlap" && merged[Error+"ambiguous"+patternsOf(f)] != nil
	})
	findings.Findings = slices.Concat(added, kept)
	findings.Scenarios = findings.GetScenarios() + hidden.GetScenarios()
}

func patternsOf(f *catalogv1.Finding) string {
	var names []string
	for _, p := range f.GetPatterns() {
		names = append(names, p.GetTeam()+" "+p.GetPattern())
	}
	slices.Sort(names)
	return strings.Join(names, "\x00")
}

// difference returns the findings that the proposed catalog adds, or makes worse.
func difference(present, proposed *catalog.Catalog, chosen *selection.Selection, team string) *catalogv1.Findings {
	before := run(present, chosen, team)
	after := run(proposed, chosen, team)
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
			f.Kind = "removed"
			f.Patterns = describe(was)
			f.Message = fmt.Sprintf("the step %q would have no owner, as its pattern is removed", strings.SplitN(subject, "\x00", 2)[1])
			f.Advice = "Keep the pattern, marked with stepsdk.Deprecated, until no scenario has it."
		}
	}
	result := after.result()
	result.Candidate = team
	result.EarlierFindings = uint32(all - len(after.order))
	return result
}

// worse says whether a finding that was there before has become graver, or reaches more scenarios.
func worse(now, before *catalogv1.Finding) bool {
	return now.GetSeverity() == Error && before.GetSeverity() != Error || len(now.GetScenarios()) > len(before.GetScenarios())
}
