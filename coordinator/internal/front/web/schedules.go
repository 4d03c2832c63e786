package web

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/choose"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func schedulePages(s *site) pages {
	return pages{
		"/projects/{project}/run":       s.inProject("runs", s.newRun),
		"/projects/{project}/schedules": s.inProject("schedules", s.schedules),
		"/projects/{project}/schedule":  s.inProject("schedules", s.schedule),
	}
}

func (s *site) definitions(v *visit, project string) []*apiv1.Definition {
	return askAll(v, s.api.Definitions.ListDefinitions, &apiv1.ListDefinitionsRequest{Project: project}).GetDefinitions()
}

func (s *site) environments(v *visit) []*apiv1.Environment {
	return askAll(v, s.api.Catalog.ListEnvironments, &apiv1.ListEnvironmentsRequest{Project: v.Project}).GetEnvironments()
}

// definition is one with its schedule in words, and its latest run.
type definition struct {
	*apiv1.Definition
	When string
	Last *apiv1.RunSummary
	// Lost holds the paths that the project does not have.
	Lost []string
}

func (s *site) describeDefinitions(v *visit) (all []definition) {
	files := s.listFiles(v, false)
	for _, d := range s.definitions(v, v.Project) {
		described := definition{Definition: d, Lost: choose.LostPaths(files, d.GetSelection().GetPaths())}
		if d.GetSchedule().GetEveryMinutes() > 0 || d.GetSchedule().GetTimes() != nil {
			described.When = ask(v, s.api.Definitions.PreviewSchedule, &apiv1.PreviewScheduleRequest{Schedule: d.GetSchedule(), Environment: d.GetSettings().GetEnvironment()}).GetDescription()
		}
		described.Last = cmp.Or(ask(v, s.api.Runs.ListRuns, &apiv1.ListRunsRequest{Project: v.Project, Definition: d.GetName(), PageSize: 1}).GetRuns()...)
		all = append(all, described)
	}
	return all
}

func (s *site) schedules(v *visit) error {
	v.Live = quietRefresh
	return v.show("schedules", "Schedules", data{"Definitions": s.describeDefinitions(v)})
}

// choice is a file or folder that a form offers.
type choice struct {
	Path, Name string
	Depth      int
	Folder     bool
	Scenarios  uint32
}

// choices also has the paths of a definition that are not plain files, so that saving it loses none.
func choices(files map[string]uint32, chosen []string) (all []*choice) {
	byPath := map[string]*choice{}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		names := strings.Split(file, "/")
		for depth, name := range names {
			path := strings.Join(names[:depth+1], "/")
			if byPath[path] == nil {
				byPath[path] = &choice{Path: path, Name: name, Depth: min(depth, 4), Folder: path != file}
				all = append(all, byPath[path])
			}
			byPath[path].Scenarios += files[file]
		}
	}
	for _, path := range chosen {
		if byPath[path] == nil {
			all = append(all, &choice{Path: path, Name: path})
		}
	}
	return all
}

func (s *site) choiceForm(v *visit, d *apiv1.Definition) data {
	v.Script = "choose"
	everything := ask(v, s.api.Runs.PreviewSelection, &apiv1.PreviewSelectionRequest{Project: v.Project})
	return data{
		"Definition": d, "Choices": choices(everything.GetFiles(), d.GetSelection().GetPaths()), "Tags": everything.GetTags(), "Environments": s.environments(v),
		"Diagrams": slices.ContainsFunc(slices.Collect(maps.Keys(everything.GetFiles())), selection.IsDiagram),
	}
}

// asked returns a definition of what the address names. Anybody can write a link, so it takes only what the form shows.
func asked(v *visit) *apiv1.Definition {
	linked := &apiv1.Settings{}
	// Settings that cannot be read leave the form with its own.
	_ = protojson.Unmarshal([]byte(v.Query("settings")), linked)
	settings := &apiv1.Settings{
		Environment: linked.GetEnvironment(), Parallel: linked.GetParallel(), Retry: linked.Retry, OnlyTeams: linked.GetOnlyTeams(), Parameters: map[string]*stepv1.Parameter{},
	}
	for name, p := range linked.GetParameters() {
		settings.Parameters[name] = &stepv1.Parameter{Value: p.GetValue()}
	}
	query := v.r.URL.Query()
	chosen := &apiv1.Selection{Paths: query["path"], Tags: query["tags"], Touching: query["touching"], Mappings: query["mapping"]}
	return &apiv1.Definition{Settings: settings, Selection: chosen}
}

func (s *site) newRun(v *visit) error { return v.show("choose", "New run", s.choiceForm(v, asked(v))) }

func (s *site) schedule(v *visit) error {
	if v.Query("name") == "" {
		return v.show("schedule", "New schedule", s.choiceForm(v, asked(v)))
	}
	for _, d := range s.definitions(v, v.Project) {
		if d.GetName() == v.Query("name") {
			return v.show("schedule", d.GetName(), s.choiceForm(v, d))
		}
	}
	return errNoPage
}
