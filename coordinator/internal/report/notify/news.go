// Package notify writes what Slack and webhooks are told of a run, and sends it.
package notify

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// News is a run that has finished.
type News struct {
	Summary  *apiv1.RunSummary
	Failures []*apiv1.Failure
	// Recovered holds why those that pass now had failed the time before.
	Recovered []*apiv1.Failure
	// Teams holds those whose steps it has.
	Teams []string
}

// event is the body of a webhook.
type event struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      content   `json:"data"`
}

type content struct {
	Run         int64             `json:"run"`
	Project     string            `json:"project,omitempty"`
	Definition  string            `json:"definition,omitempty"`
	Environment string            `json:"environment"`
	Labels      map[string]string `json:"labels,omitempty"`
	State       string            `json:"state"`
	Counts      map[string]uint32 `json:"counts"`
	Recovered   int               `json:"recovered,omitempty"`
	Continued   uint32            `json:"continued,omitempty"`
	Breaches    []string          `json:"breaches,omitempty"`
	// Teams holds those that own a failing step, or in whose component its cause lies.
	Teams      []string `json:"teams,omitempty"`
	Groups     []group  `json:"groups,omitempty"`
	MoreGroups int      `json:"moreGroups,omitempty"`
	URL        string   `json:"url,omitempty"`
	Hold       *hold    `json:"hold,omitempty"`

	counts string
}

type group struct {
	Count    uint32   `json:"count"`
	Status   string   `json:"status"`
	Step     string   `json:"step"`
	Why      string   `json:"why,omitempty"`
	Scenario string   `json:"scenario"`
	Teams    []string `json:"teams,omitempty"`
	URL      string   `json:"url,omitempty"`
}

const topGroups = 5

func blamed(failures ...*apiv1.Failure) (teams []string) {
	for _, f := range failures {
		teams = append(teams, f.GetTeam(), f.GetService())
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(teams))), func(team string) bool { return team == "" })
}

// Body returns what a target is told, or nil if the run is not for it.
func (n News) Body(t config.Target) ([]byte, error) {
	if !watches(t, n.Summary.GetRun()) {
		return nil, nil
	}
	failures := concerning(t, n.Failures)
	recovered := concerning(t, n.Recovered)
	occasion := config.Text("finish")
	kind := "run.finished"
	switch state := report.State(n.Summary); {
	case len(failures) > 0 && state != "passed", state == "failed" && t.Team == "":
		occasion = "failure"
		kind = "run.failed"
	case len(recovered) > 0 && (state == "passed" || t.Team != "" && n.onlyOthersFailed()):
		occasion = "recovery"
		kind = "run.recovered"
	case t.Team != "" && !slices.Contains(n.Teams, string(t.Team)):
		return nil, nil
	}
	if !wants(t, occasion) {
		return nil, nil
	}
	e := event{kind, n.Summary.GetRun().GetFinished().AsTime(), n.content(failures)}
	e.Data.Recovered = len(recovered)
	return encode(e, t)
}

func encode(e event, t config.Target) ([]byte, error) {
	if t.Webhook == (config.Parameter{}) {
		return json.Marshal(slackMessage(e, string(t.Channel), string(t.Team)))
	}
	return json.Marshal(e)
}

// watches says whether a run passes a target's filters. No target is told of an author's trial.
func watches(t config.Target, run *recordv1.Run) bool {
	allows := func(list config.List, value string) bool {
		return list == nil || slices.Contains(list, config.Text(value))
	}
	return !run.GetTrial() && allows(t.Projects, run.GetProject()) &&
		allows(t.Environments, run.GetEnvironment()) && allows(t.Definitions, run.GetDefinition())
}

// wants says whether a target has asked for an occasion. The default is all but "finish", which stands for every run's end.
func wants(t config.Target, occasion config.Text) bool {
	if t.On == nil {
		return occasion != "finish"
	}
	return slices.Contains(t.On, occasion) || occasion != "hold" && slices.Contains(t.On, "finish")
}

// concerning leaves out the failures that are quarantined, cancelled, or of another team than the target's.
func concerning(t config.Target, failures []*apiv1.Failure) []*apiv1.Failure {
	return slices.DeleteFunc(slices.Clone(failures), func(f *apiv1.Failure) bool {
		if f.GetQuarantined() || f.GetStatus() == recordv1.Status_STATUS_CANCELLED {
			return true
		}
		return t.Team != "" && !slices.Contains(blamed(f), string(t.Team))
	})
}

// onlyOthersFailed says that nothing is left out or not run, which may be of any team.
func (n News) onlyOthersFailed() bool {
	stopped := slices.ContainsFunc(n.Summary.GetProgress().GetStatuses(), func(c *apiv1.StatusCount) bool { return verdict.Stopped(c.GetStatus()) })
	return !stopped && len(verdict.RunFaults(n.Summary.GetRun(), n.Summary.GetProgress())) == 0
}

func (n News) content(failures []*apiv1.Failure) content {
	run := n.Summary.GetRun()
	progress := n.Summary.GetProgress()
	c := content{
		Run:         run.GetId(),
		Project:     run.GetProject(),
		Definition:  run.GetDefinition(),
		Environment: run.GetEnvironment(),
		Labels:      run.GetLabels(),
		URL:         n.Summary.GetUrl(),
		State:       report.State(n.Summary),
		Counts:      map[string]uint32{},
		Continued:   progress.GetContinued(),
		Teams:       blamed(failures...),
		Breaches:    verdict.RunFaults(run, progress),
		counts:      report.Counts(progress),
	}
	for _, count := range progress.GetStatuses() {
		c.Counts[view.StatusName(count.GetStatus())] = count.GetCount()
	}
	groups := diagnose.Group(failures, "")
	for _, g := range groups[:min(len(groups), topGroups)] {
		f := g.GetFailures()[0]
		told := group{g.GetCount(), view.StatusName(f.GetStatus()), f.GetStep(), report.Why(f), f.GetScenario(), blamed(g.GetFailures()...), ""}
		if c.URL != "" {
			told.URL = fmt.Sprint(c.URL, "/scenarios/", f.GetOrdinal())
		}
		c.Groups = append(c.Groups, told)
	}
	c.MoreGroups = len(groups) - len(c.Groups)
	return c
}
