package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/internal/spelling"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// PreferTag settles the ambiguous steps of a scenario in favour of the team that follows it.
const PreferTag = "@prefer:"

// Preferred returns the teams that some tags prefer.
func Preferred(tags []string) []string {
	var teams []string
	for _, tag := range tags {
		if len(tag) > len(PreferTag) && strings.EqualFold(tag[:len(PreferTag)], PreferTag) {
			teams = append(teams, lockNames(strings.ToLower(tag[len(PreferTag):]))...)
		}
	}
	return teams
}

// checkPreferred refuses a preference for a team that is not there. Its steps would go to a twin, and could pass there.
func (p *Planner) checkPreferred(scenario *recordv1.Plan) error {
	for _, team := range Preferred(scenario.GetTags()) {
		if !p.catalog.Has(team) {
			return fmt.Errorf("the scenario is tagged %s%s, and the run has no such team", PreferTag, team)
		}
	}
	return nil
}

// prefer settles an ambiguous step if exactly one of its rivals is preferred. The order of tags plays no part.
func (p *Planner) prefer(step *recordv1.Step, preferred []string) error {
	if len(step.GetBindings()) < 2 {
		return nil
	}
	chosen := ""
	for _, b := range step.GetBindings() {
		if !slices.Contains(preferred, b.GetTeam()) {
			continue
		}
		if chosen != "" && chosen != b.GetTeam() {
			return nil
		}
		chosen = b.GetTeam()
	}
	if chosen == "" {
		return nil
	}
	step.ChosenTeam = chosen
	return p.Bind(step)
}

var bracket = regexp.MustCompile(`^\[ *([A-Za-z0-9-]+) *\] *`)

// splitBracket returns the name in the bracket that a text starts with, in lower case, and the rest.
func splitBracket(text string) (name, rest string) {
	if !strings.HasPrefix(text, "[") {
		return "", text
	}
	found := bracket.FindStringSubmatch(text)
	if found == nil {
		return "", text
	}
	return strings.ToLower(found[1]), text[len(found[0]):]
}

// match returns the owners of a text that has no wait, and the team that it is limited to, if any.
func (p *Planner) match(text string, s sentence) (matches []catalog.Match, team string, err error) {
	matches, err = p.matcherFor(s).MatchTeam(s.team, s.language, text, s.keyword)
	name, rest := splitBracket(text)
	if err != nil || name == "" || name != s.team && !p.catalog.Names(name) {
		return matches, s.team, err
	}
	if own := slices.DeleteFunc(matches, func(m catalog.Match) bool { return !startsWithBracket(m) }); len(own) > 0 {
		return own, s.team, nil
	}
	matches, err = p.matcherFor(s).MatchTeam(name, s.language, rest, s.keyword)
	if p.startsWithWait(rest, s) {
		matches = spellingOut(matches, rest)
	}
	return matches, name, err
}

// openingBracket finds a pattern that spells a bracket at its start, as a regular expression.
var openingBracket = regexp.MustCompile(`^(?:\^|\\A|\(\?[a-zA-Z]*[:)]|\(\?P?<\w+>|\()*(?:\\\[|\[\[\])`)

func startsWithBracket(m catalog.Match) bool {
	return m.Start == 0 && openingBracket.MatchString(m.Compiled.Regex())
}

// bracketHint says why a step that starts with a bracket has no owner, or is empty.
func (p *Planner) bracketHint(s sentence) string {
	name, rest := splitBracket(s.text)
	if name == "" {
		return ""
	}
	if !p.catalog.Names(name) {
		var names []string
		for _, team := range p.catalog.Teams() {
			names = append(names, team.Name)
		}
		return fmt.Sprintf("There is no team %s; the nearest is %q.", name, spelling.Nearest(name, names))
	}
	if p.startsWithWait(rest, s) {
		return "A wait stands before the bracket."
	}
	// The team has a pattern for it, which may not take these words.
	if p.owned(s.text, s) {
		return ""
	}
	others, _ := p.matcherFor(s).Match(s.language, rest, s.keyword)
	if len(others) == 0 {
		return ""
	}
	return fmt.Sprintf("Team %s does not have this step, and %s does.", name, others[0].Team())
}

// MistypedTeam returns the team whose name a bracket almost has, if the step's owner takes that bracket as part of a value.
func (p *Planner) MistypedTeam(step *recordv1.Step) (written, meant string) {
	name, _ := splitBracket(strings.TrimPrefix(step.GetText(), step.GetWait().GetText()))
	if name == "" || Owner(step) == nil || p.catalog.Names(name) {
		return "", ""
	}
	if _, values := reference.Holes(step); values != nil && strings.HasPrefix(values[0], "[") {
		return "", ""
	}
	for _, team := range p.catalog.Teams() {
		if spelling.Slip(name, team.Name) {
			return name, team.Name
		}
	}
	return "", ""
}

// ChoiceAdvice says how to settle an ambiguous step by choosing a team. It is empty if that cannot be done.
func ChoiceAdvice(step *recordv1.Step) string {
	patterns := map[string]int{}
	for _, b := range step.GetBindings() {
		patterns[b.GetTeam()]++
	}
	i := slices.IndexFunc(step.GetBindings(), func(b *recordv1.Binding) bool { return patterns[b.GetTeam()] == 1 && b.GetTeam() != catalog.Project })
	if i < 0 || len(patterns) < 2 {
		return ""
	}
	team := step.GetBindings()[i].GetTeam()
	advice := fmt.Sprintf("To choose a team, put [%s] in front of the step", team)
	if step.GetWait() != nil {
		advice += " and after its wait"
	}
	if step.GetInner().GetPublisher() != "" {
		return advice + "."
	}
	return advice + ", or tag the scenario " + PreferTag + team + "."
}
