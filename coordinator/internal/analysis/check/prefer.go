package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/spelling"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// preferTags reports each at the nearest line above the scenario that has it.
func (k *checker) preferTags(p *recordv1.Plan) {
	for _, tag := range p.GetTags() {
		if f := k.preferTag(tag); f != nil {
			at := &recordv1.Step{Line: k.tagLine(p, tag)}
			k.aboutStep(k.lineSubject(p, at)+"\x00"+tag, p, at, f)
		}
	}
}

// keepsPreference finds a step that its preferred team no longer has. A run would send it to the rival, and could pass.
func (k *checker) keepsPreference(p *recordv1.Plan, step *recordv1.Step, e *catalog.Entry) {
	if plan.Preferred(p.GetTags()) == nil {
		return
	}
	key := fmt.Sprint(plan.Place(p), step.GetLine(), k.stepSubject(p, step))
	if step.GetChosenTeam() != "" {
		k.preferred[key] = e
		return
	}
	if was := k.preferredBefore[key]; was != nil && was.Team() != e.Team() && was.GetYieldsTo() != e.Team() {
		k.aboutStep(k.stepSubject(p, step), p, step, &catalogv1.Finding{
			Severity: Error, Kind: "diverted", Patterns: describe(was, e), Advice: "Keep the pattern until no scenario prefers the team for it.",
			Message: fmt.Sprintf("the step %q would go to team %s, as the preferred team's pattern is removed", k.scope.Text(step), e.Team()),
		})
	}
}

func (k *checker) tagLine(p *recordv1.Plan, name string) uint32 {
	i := slices.IndexFunc(k.part.Documents, func(d *gherkin.Document) bool { return d.URI == p.GetUri() })
	if i < 0 {
		return p.GetLine()
	}
	for _, tag := range slices.Backward(k.part.Documents[i].Tags()) {
		if line := uint32(tag.Location.Line); tag.Name == name && line < p.GetLine() {
			return line
		}
	}
	return p.GetLine()
}

// preferTag returns what is wrong with a tag that is meant to prefer a team, or nil.
func (k *checker) preferTag(tag string) *catalogv1.Finding {
	preferred := plan.Preferred([]string{tag})
	for _, name := range preferred {
		if !k.catalog.Names(name) {
			return k.unknownTeam(tag, name)
		}
	}
	if preferred != nil {
		return nil
	}
	team, meant := k.meantToPrefer(tag)
	if !meant {
		return nil
	}
	return &catalogv1.Finding{
		Severity: Warning, Kind: "prefer-tag", Message: fmt.Sprintf("the tag %s prefers no team", tag), Advice: "Write " + plan.PreferTag + team + ".",
	}
}

// unknownTeam is an error, as the steps that are meant for that team would go to another.
func (k *checker) unknownTeam(tag, name string) *catalogv1.Finding {
	var names []string
	for _, team := range k.catalog.Teams() {
		names = append(names, team.Name)
	}
	f := &catalogv1.Finding{Severity: Error, Kind: "prefer-tag", Message: fmt.Sprintf("the tag %s prefers %q, which is no team", tag, name)}
	if names != nil {
		f.Advice = fmt.Sprintf("The nearest team is %q.", spelling.Nearest(name, names))
	}
	return f
}

// tagParts finds a tag's first word, the signs after that, and the name after those.
var tagParts = regexp.MustCompile(`^@(\pL+)([^\pL\pN]*)([\pL\pN-]*)`)

// meantToPrefer says whether a tag looks like @prefer:TEAM. One such as @prefer-email does so only if it names a team.
func (k *checker) meantToPrefer(tag string) (team string, meant bool) {
	parts := tagParts.FindStringSubmatch(strings.ToLower(tag))
	if parts == nil {
		return "", false
	}
	word := parts[1]
	exact := word == "prefer" || word == "prefers"
	if k.catalog.Names(parts[3]) {
		return parts[3], exact || word == "preferred" || word == "prefered" || word != "refer" && spelling.Slip(word, "prefer")
	}
	return "TEAM", exact && !slices.Contains([]string{"-", "_", "."}, parts[2])
}
