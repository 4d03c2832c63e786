package web

import (
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func runPages(s *site) pages {
	return pages{
		"/projects/{project}/runs": s.inProject("runs", s.runs),
		"/runs/{run}":              s.run,
		"/runs/{run}/errors":       s.errorGroups,
	}
}

func (s *site) runs(v *visit) error {
	list := ask(v, s.api.Runs.ListRuns, &apiv1.ListRunsRequest{
		Project: v.Project, Definition: v.Query("definition"), WithoutTrials: v.Query("trials") == "", PageSize: runsOnAPage, PageToken: v.Query("page"),
	})
	v.Live = quietRefresh
	if slices.ContainsFunc(list.GetRuns(), func(r *apiv1.RunSummary) bool { return r.GetRun().GetFinished() == nil }) {
		v.Live = 2
	}
	return v.show("runs", "Runs", data{"Runs": list})
}

// openRun returns the run that the address names, and keeps the page live until that has finished.
func (s *site) openRun(v *visit) *apiv1.RunSummary {
	found := ask(v, s.api.Runs.GetRun, &apiv1.GetRunRequest{Run: int64(v.number("run"))})
	summary := found.GetSummary()
	v.Overruns = found.GetOverruns()
	if run := summary.GetRun(); run != nil && run.GetFinished() == nil {
		v.Live = 1
	}
	switch project := summary.GetRun().GetProject(); {
	case summary == nil || summary.GetPartial():
	case project == "":
		// Only an administrator sees all of a run that was started with no server.
		v.Member = true
	default:
		s.enter(v, project, "runs")
	}
	return summary
}

// scenariosOnAPage keeps a large run's page quick. Past it, each feature has pages of its own.
const scenariosOnAPage = 200

type feature struct {
	*apiv1.FeatureProgress
	Scenarios []*apiv1.ScenarioSummary
}

func (s *site) run(v *visit) error {
	summary := s.openRun(v)
	file := v.Query("feature")
	notPassed := v.Query("show") == "not-passed"
	id := summary.GetRun().GetId()
	features := &apiv1.ListFeaturesRequest{Run: id, NotPassed: notPassed, PageSize: scenariosOnAPage, PageToken: v.Query("page")}
	scenarios := &apiv1.ListScenariosRequest{Run: id, NotPassed: notPassed, Uri: file, PageSize: scenariosOnAPage}
	var listed *apiv1.ListFeaturesResponse
	if file == "" {
		listed = ask(v, s.api.Runs.ListFeatures, features)
	} else {
		features.PageToken = ""
		scenarios.PageToken = v.Query("page")
		listed = askAll(v, s.api.Runs.ListFeatures, features)
	}
	found := ask(v, s.api.Runs.ListScenarios, scenarios)
	var shown []feature
	for _, f := range listed.GetFeatures() {
		own := slices.DeleteFunc(slices.Clone(found.GetScenarios()), func(s *apiv1.ScenarioSummary) bool {
			return s.GetUri() != f.GetUri() || file == "" && f.GetUri() != "" && found.GetNextPageToken() != ""
		})
		// Run-level hooks are of interest only when they hold the run up or fail it.
		quiet := f.GetUri() == "" && !f.GetProgress().GetFailed() && f.GetProgress().GetRunning() == 0
		if !quiet && (file == "" || file == f.GetUri()) {
			shown = append(shown, feature{f, own})
		}
	}
	next := found.GetNextPageToken()
	if file == "" {
		next = listed.GetNextPageToken()
	}
	return v.show("run", fmt.Sprint("Run ", id, ": ", runState(summary)), data{"Summary": summary, "Features": shown, "Next": next, "NotPassed": countNotPassed(summary)})
}

func countNotPassed(summary *apiv1.RunSummary) (n uint32) {
	for _, c := range summary.GetProgress().GetStatuses() {
		if verdict.Of(&apiv1.ScenarioSummary{Phase: recordv1.Phase_PHASE_DONE, Status: c.GetStatus()}).Troubled() {
			n += c.GetCount()
		}
	}
	return n + summary.GetProgress().GetHeld()
}

func (s *site) errorGroups(v *visit) error {
	summary := s.openRun(v)
	groups := ask(v, s.api.Insight.ListErrorGroups, &apiv1.ListErrorGroupsRequest{Run: summary.GetRun().GetId(), Sort: v.Query("sort"), PageSize: runsOnAPage, PageToken: v.Query("page")})
	return v.show("errors", fmt.Sprint("Errors of run ", summary.GetRun().GetId()), data{
		"Summary": summary, "Groups": groups, "Sorts": diagnose.Sorts, "NotPassed": countNotPassed(summary), "OnErrors": true,
	})
}
