package check

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// FaultyFiles returns the first fault of each file that cannot be read.
func FaultyFiles(parts []Part) (faults []string) {
	seen := map[string]bool{}
	for _, part := range parts {
		for _, fault := range part.Faults {
			if !seen[fault.URI] {
				seen[fault.URI] = true
				faults = append(faults, fault.Error())
			}
		}
	}
	return faults
}

// Caveat says which files a report of owners lacks, if any.
func Caveat(o *catalogv1.Ownership) string {
	return unread(o.GetUnreadableFiles(), int(o.GetOtherUnreadableFiles()))
}

// unread says which files cannot be read, of which some are hidden from the reader. With none it is empty.
func unread(faults []string, hidden int) string {
	const named = 3
	parts := slices.Clone(faults[:min(len(faults), named)])
	if len(faults) > named {
		parts = append(parts, fmt.Sprint(len(faults)-named, " more"))
	}
	if hidden > 0 {
		parts = append(parts, fmt.Sprint(hidden, " in projects that you are not in"))
	}
	if len(parts) == 0 {
		return ""
	}
	return "some files cannot be read, so their steps are not counted (" + strings.Join(parts, "; ") + ")"
}

// addUnchecked notes that some scenarios were left out. That fails a change that could break one.
func addUnchecked(findings *catalogv1.Findings, risky bool, what, advice string) {
	f := &catalogv1.Finding{Severity: Warning, Kind: "unchecked", Message: what, Advice: advice}
	if risky {
		f.Severity = Error
		f.Message = "the change could break a scenario, and " + what
	}
	findings.Findings = append(findings.Findings, f)
	slices.SortStableFunc(findings.GetFindings(), bySeverity)
}

// withdraws says whether a candidate lacks, or has changed, anything of its team's that a scenario may rely on.
func withdraws(c *catalog.Catalog, candidate *registry.Manifest) bool {
	kept := promises(c, candidate)
	for _, m := range c.Team(candidate.GetTeam()).Manifests {
		for promise := range promises(c, m) {
			if !kept[promise] {
				return true
			}
		}
	}
	return false
}

// adds says whether a team would have a pattern that it does not have now.
func adds(present, proposed *catalog.Catalog, team string) bool {
	had := map[string]bool{}
	for _, e := range present.Entries() {
		had[fmt.Sprint(e.Team(), e.GetKind(), e.GetKeywordType(), e.GetSource())] = true
	}
	return slices.ContainsFunc(proposed.Entries(), func(e *catalog.Entry) bool {
		return e.Team() == team && !had[fmt.Sprint(e.Team(), e.GetKind(), e.GetKeywordType(), e.GetSource())]
	})
}

func promises(c *catalog.Catalog, m *registry.Manifest) map[string]bool {
	all := map[string]bool{}
	add := func(promise proto.Message) {
		encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(promise)
		all[fmt.Sprintf("%T %s", promise, encoded)] = true
	}
	for _, p := range m.GetPatterns() {
		add(&stepv1.Pattern{
			Kind: p.GetKind(), Source: p.GetSource(), KeywordType: p.GetKeywordType(), Repeatable: p.GetRepeatable(),
			Table: p.GetTable(), DocString: p.GetDocString(), Needs: p.GetNeeds(), Provides: p.GetProvides(),
		})
		if p.GetShared() {
			add(&stepv1.Pattern{Source: p.GetSource(), Shared: true})
		}
	}
	for _, e := range c.Only(m).Entries() {
		if e.Composite != nil {
			add(meaning(e.Composite))
		}
	}
	for _, t := range m.GetParameterTypes() {
		add(&stepv1.ParameterType{Name: t.GetName(), RegularExpressions: t.GetRegularExpressions()})
	}
	for _, h := range m.GetHooks() {
		if len(h.GetProvides()) > 0 {
			add(&stepv1.Hook{Kind: h.GetKind(), Tags: h.GetTags(), Provides: h.GetProvides()})
		}
	}
	return all
}

// meaning returns a composite step without its places and its description.
func meaning(d *composite.Definition) *recordv1.Plan {
	p := &recordv1.Plan{Name: d.Heading, Tags: d.Tags}
	for _, step := range d.Steps {
		p.Steps = append(p.Steps, &recordv1.Step{
			KeywordType: step.GetKeywordType(), Language: step.GetLanguage(), Table: step.GetTable(), DocString: step.GetDocString(),
			Text: fmt.Sprint(step.GetsTable, step.GetsDocString, step.GetText()),
		})
	}
	return p
}
