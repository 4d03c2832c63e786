// Package touch decides which scenarios a change to a team or a component may touch, and says why. It does no I/O.
//
// A scenario is left out only on proof: none of its steps concerns the name, and it has left a whole trace,
// as it is written now, that does not pass through the component.
package touch

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/internal/spelling"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Limits on the names of one selection.
const (
	MaxNames     = 20
	maxNameBytes = 255
)

// CheckNames refuses what cannot be the names of teams or components.
func CheckNames(names []string) error {
	if len(names) > MaxNames {
		return fmt.Errorf("--touching takes up to %d names", MaxNames)
	}
	for _, name := range names {
		if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("--touching takes the name of a team or a component, of 1 to %d bytes, and not %.80q", maxNameBytes, name)
		}
	}
	return nil
}

// Reason says why a scenario touches a name. The zero value is for one that does not.
type Reason struct {
	// Text completes "It is chosen because …".
	Text string
	// Known says that the scenario has to do with the name. Otherwise nothing shows that it has not.
	Known bool
}

// Judge decides for the scenarios of one project, from one goroutine at a time.
type Judge struct {
	catalog   *catalog.Catalog
	planner   *plan.Planner
	sightings map[string]*recordv1.Sightings
}

// NewJudge takes a catalog that has the project's composite steps. A name with no sightings has no trace.
func NewJudge(c *catalog.Catalog, sightings []*recordv1.Sightings) *Judge {
	j := &Judge{catalog: c, planner: plan.New(c), sightings: map[string]*recordv1.Sightings{}}
	for _, s := range sightings {
		j.sightings[s.GetComponent()] = s
	}
	return j
}

// Why says whether a scenario, as it is written, touches one of some names. It prefers a reason that is known.
func (j *Judge) Why(written *recordv1.Plan, names ...string) Reason {
	scenario := plan.Sketch(written)
	// A step with a fault has no owner. Whoever runs or checks the scenario meets the fault again.
	_ = j.planner.Expand(scenario)
	for _, name := range names {
		if text := j.known(scenario, name); text != "" {
			return Reason{Text: text, Known: true}
		}
	}
	for _, name := range names {
		if text := j.doubt(scenario, name); text != "" {
			return Reason{Text: text}
		}
	}
	return Reason{}
}

func (j *Judge) known(scenario *recordv1.Plan, name string) string {
	if text := inText(scenario, name); text != "" {
		return text
	}
	sighting := j.sightings[name].GetScenarios()[scenario.GetKey()]
	if sighting.GetPassedThrough() {
		return fmt.Sprintf("its trace in run %d passed through %s", sighting.GetRun(), name)
	}
	if slices.Contains(sighting.GetClear().GetTeams(), name) {
		return fmt.Sprintf("team %s took part in it in run %d", name, sighting.GetRun())
	}
	hooks := j.sightings[name].GetHooks()
	for _, team := range slices.Concat(plan.Teams(scenario.GetSteps()), sighting.GetClear().GetTeams()) {
		if run := hooks[team]; run != 0 {
			return fmt.Sprintf("the run-level hooks of team %s passed through %s in run %d", team, name, run)
		}
	}
	return ""
}

// inText finds the name among a scenario's steps and tags. A team's hooks run only where it has a step.
func inText(scenario *recordv1.Plan, name string) string {
	for _, step := range scenario.GetSteps() {
		if owns(name, step) && plan.Owner(step) == nil {
			return fmt.Sprintf("team %s is one of those that match its step %.80q", name, step.GetText())
		}
		if owns(name, step) && step.GetParents() != nil {
			return fmt.Sprintf("its composite step %.80q has a step of team %s", step.GetParents()[0].GetStep().GetText(), name)
		}
		if owns(name, step) {
			return "it has a step of team " + name
		}
		if slices.ContainsFunc(step.GetParents(), func(parent *recordv1.Parent) bool { return owns(name, parent.GetStep()) }) {
			return "it has a composite step of team " + name
		}
		if plan.Owner(step).GetTeam() == builtin.Team && slices.Contains(reference.Arguments(step), name) {
			return fmt.Sprintf("its step %.80q names %s", step.GetText(), name)
		}
	}
	if slices.Contains(plan.NeededByTags(scenario), name) {
		return "it has the tag @needs:" + name
	}
	return ""
}

func owns(team string, step *recordv1.Step) bool {
	return slices.ContainsFunc(step.GetBindings(), func(b *recordv1.Binding) bool { return b.GetTeam() == team })
}

// doubt says why nothing proves that a scenario keeps clear of a name, or is empty.
func (j *Judge) doubt(scenario *recordv1.Plan, name string) string {
	for _, step := range scenario.GetSteps() {
		// The change itself may have taken the step away.
		if plan.Owner(step) == nil {
			return fmt.Sprintf("its step %.80q has no one owner", step.GetText())
		}
	}
	sighting := j.sightings[name].GetScenarios()[scenario.GetKey()]
	whole := sighting.GetClear()
	switch {
	case sighting == nil:
		return "it has no trace yet"
	case whole == nil:
		return fmt.Sprintf("its trace in run %d %s", sighting.GetRun(), sighting.GetDoubt())
	case !bytes.Equal(whole.GetSteps(), Fingerprint(scenario)) || !j.planner.SteeredAlike(scenario, whole.GetTags()):
		return fmt.Sprintf("its steps, their owners or its hooks have changed since its trace in run %d", sighting.GetRun())
	}
	return ""
}

// Fingerprint is the same for bound scenarios that send the same steps to the same teams.
func Fingerprint(scenario *recordv1.Plan) []byte {
	steps := plan.StepsHash(scenario)
	hash := sha256.New()
	hash.Write(steps[:])
	for _, step := range scenario.GetSteps() {
		if !plan.IsHook(step) {
			fmt.Fprintln(hash, plan.Owner(step).GetTeam())
		}
	}
	return hash.Sum(nil)
}

// Unknown says that a name is no team, and no component that has sent a span. It may be mistyped.
func (j *Judge) Unknown(name string) bool {
	return !j.catalog.Names(name) && !j.sightings[name].GetHeard()
}

// Silence says that a name has never sent a span, with the names that may be meant. It is empty for one that has.
func (j *Judge) Silence(name string) string {
	if j.sightings[name].GetHeard() {
		return ""
	}
	others := j.sightings[name].GetOthers()
	if !j.Unknown(name) {
		text := fmt.Sprintf("%s has never sent a span, so a scenario that reaches it only through another team is not found", name)
		return text + suggest(". If its component has another service.name, such as %q, name that too", name, others)
	}
	candidates := map[string]bool{}
	for _, other := range others {
		candidates[other] = true
	}
	for _, team := range j.catalog.Teams() {
		candidates[team.Name] = true
	}
	text := fmt.Sprintf("%q is no team, and has never sent a span", name)
	return text + suggest(". The nearest name is %q", name, slices.Sorted(maps.Keys(candidates)))
}

// suggest offers a candidate that holds the name, or is a few edits from it.
func suggest(format, name string, candidates []string) string {
	for _, candidate := range candidates {
		if strings.Contains(strings.ToLower(candidate), strings.ToLower(name)) {
			return fmt.Sprintf(format, candidate)
		}
	}
	nearest := spelling.Nearest(name, candidates)
	if nearest == "" || spelling.Distance(name, nearest) > max(2, len(name)/3) {
		return ""
	}
	return fmt.Sprintf(format, nearest)
}
