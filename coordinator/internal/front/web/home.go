package web

import (
	"slices"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func homePages(s *site) pages {
	return pages{
		"/{$}": s.home,
	}
}

const (
	shortList    = 10
	waitsPerRun  = 3
	runsOnAPage  = 50
	quietRefresh = 5
)

// openRun is an unfinished run, with a few of its scenarios that wait.
type openRun struct {
	*apiv1.RunSummary
	Waiting []*apiv1.ScenarioSummary
}

type occurrence struct {
	*apiv1.Definition
	Project string
}

func (s *site) home(v *visit) error {
	var open []openRun
	v.Live = quietRefresh
	v.Section = "home"
	for _, run := range ask(v, s.api.Runs.ListRuns, &apiv1.ListRunsRequest{Unfinished: true, PageSize: shortList}).GetRuns() {
		waiting := &apiv1.ListScenariosResponse{}
		v.Live = 2
		if run.GetProgress().GetWaiting() > 0 {
			waiting = ask(v, s.api.Runs.ListScenarios, &apiv1.ListScenariosRequest{Run: run.GetRun().GetId(), Waiting: true, PageSize: waitsPerRun})
		}
		open = append(open, openRun{run, waiting.GetScenarios()})
	}
	latest := ask(v, s.api.Runs.ListRuns, &apiv1.ListRunsRequest{WithoutTrials: true, PageSize: shortList + uint32(len(open))}).GetRuns()
	latest = slices.DeleteFunc(latest, func(r *apiv1.RunSummary) bool { return r.GetRun().GetFinished() == nil })
	ofTeams := map[string][]*apiv1.RunSummary{}
	for _, team := range v.User.GetTeams() {
		ofTeams[team] = ask(v, s.api.Runs.ListRuns, &apiv1.ListRunsRequest{Team: team, WithoutTrials: true, PageSize: shortList / 2}).GetRuns()
	}
	projects := askAll(v, s.api.Projects.ListProjects, &apiv1.ListProjectsRequest{}).GetProjects()
	return v.show("home", "Home", data{"Projects": projects, "Open": open, "Latest": latest, "OfTeams": ofTeams, "Next": s.nextOccurrences(v, projects)})
}

func (s *site) nextOccurrences(v *visit, projects []*apiv1.Project) (next []occurrence) {
	for _, p := range projects {
		for _, d := range s.definitions(v, p.GetName()) {
			if d.GetNextTime() != nil {
				next = append(next, occurrence{d, p.GetName()})
			}
		}
	}
	slices.SortStableFunc(next, func(a, b occurrence) int { return a.GetNextTime().AsTime().Compare(b.GetNextTime().AsTime()) })
	return next[:min(len(next), shortList)]
}
