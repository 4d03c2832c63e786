package notify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Held is a scenario whose hold has begun.
type Held struct {
	Summary  *apiv1.RunSummary
	Scenario *recordv1.Scenario
	Failure  *apiv1.Failure
}

// hold is the part of a webhook's body that says how to go on.
type hold struct {
	Scenario  uint32    `json:"scenario"`
	Number    uint32    `json:"number"`
	Until     time.Time `json:"until"`
	Unsettled bool      `json:"unsettled,omitempty"`
	Command   string    `json:"command"`

	title, warning string
}

func (h hold) text() string {
	advice := "To try the step again and go on"
	if h.Unsettled {
		advice = "To run it again then"
	}
	advice = strings.TrimSpace(h.warning + " " + advice)
	return fmt.Sprintf("Held until %s, with its data and its locks: %s\n%s: %s", h.Until.Format("Mon 2 Jan 15:04 MST"), text.Clip(h.title, 300), advice, h.Command)
}

// teams returns those that the hold concerns: also one that owes the step, and those that claim an ambiguous one.
func (h Held) teams() []string {
	step := h.Scenario.GetHold().GetFailed().GetStep()
	teams := append(blamed(h.Failure), step.GetAdvice().GetDebt().GetTeam())
	if plan.Owner(step) == nil {
		for _, rival := range step.GetBindings() {
			teams = append(teams, rival.GetTeam())
		}
	}
	slices.Sort(teams)
	return slices.DeleteFunc(slices.Compact(teams), func(team string) bool { return team == "" })
}

// Body returns what a target is told, or nil if the hold is not for it.
func (h Held) Body(t config.Target) ([]byte, error) {
	run := h.Summary.GetRun()
	if !watches(t, run) || !wants(t, "hold") || t.Team != "" && !slices.Contains(h.teams(), string(t.Team)) {
		return nil, nil
	}
	zone, err := wait.Zone(run.GetTimeZone())
	if err != nil {
		return nil, err
	}
	held := h.Scenario.GetHold()
	c := News{Summary: h.Summary}.content([]*apiv1.Failure{h.Failure})
	c.State = "held"
	c.Teams = h.teams()
	c.Hold = &hold{
		Scenario: h.Failure.GetOrdinal(), Number: held.GetNumber(), Until: held.GetUntil().AsTime().In(zone), Unsettled: held.GetUnsettled(),
		Command: report.ContinueCommand(run.GetId(), h.Scenario), title: h.Failure.GetScenario(), warning: report.RepeatWarning(held),
	}
	if server, _, found := strings.Cut(c.URL, fmt.Sprint("/runs/", run.GetId())); found && run.GetServed() {
		c.Hold.Command += " --server " + server
	}
	return encode(event{"scenario.held", held.GetBegan().AsTime(), c}, t)
}
