package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// decision is what a person wants for a held scenario.
type decision struct {
	end bool
	// checked says that they have checked a step which may have had its effect.
	checked bool
	// sameText keeps the scenario's text, whatever has become of its file.
	sameText bool
}

// heldRun passes on the decisions about the held scenarios of a run.
type heldRun struct {
	from     *api.Services
	run      *recordv1.Run
	settings *settings
	console  *console
}

// decide returns once a decision about one hold is in the record.
func (h heldRun) decide(ctx context.Context, s *recordv1.Scenario, d decision) (err error) {
	request := &apiv1.ContinueScenarioRequest{
		Run: h.run.GetId(), Ordinal: s.GetPlan().GetOrdinal(), Hold: s.GetHold().GetNumber(), End: d.end, Unsettled: d.checked, SameText: d.sameText,
	}
	if !d.end && !d.sameText {
		request.Files, err = h.todaysFiles(ctx, s.GetPlan().GetUri())
		if err != nil {
			return err
		}
		request.OwnSteps = len(request.GetFiles()) > 1
	}
	_, err = h.from.Runs.ContinueScenario(ctx, request)
	return err
}

// todaysFiles returns none where the coordinator has them itself.
func (h heldRun) todaysFiles(ctx context.Context, uri string) ([]*apiv1.File, error) {
	if !h.run.GetStored() {
		return h.filesHere(ctx, uri)
	}
	if h.run.GetServed() {
		return nil, nil
	}
	// A job has fetched them from the project that it publishes to.
	launch := h.run.GetLaunch()
	server, err := clientOf(launch.GetPublish(), h.console)
	if err != nil {
		return nil, err
	}
	fetched, err := server.Pipelines.FetchProject(ctx, &apiv1.FetchProjectRequest{Project: launch.GetPublishProject()})
	if err != nil {
		return nil, err
	}
	files := fetched.GetFiles()
	if !slices.ContainsFunc(files, func(f *apiv1.File) bool { return f.GetPath() == uri }) {
		return nil, fmt.Errorf("project %s has no %s any more; keep the scenario's text with --same-text", launch.GetPublishProject(), uri)
	}
	return files, nil
}

// filesHere reads a scenario's file as it is now, and the .steps files that a run of it would have.
func (h heldRun) filesHere(ctx context.Context, uri string) ([]*apiv1.File, error) {
	if _, err := os.Stat(uri); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not here; continue where the run was started, or keep the scenario's text with 'stepmesh continue %d --same-text'", uri, h.run.GetId())
	}
	sources, err := paging.All(ctx, h.from.Runs.ListSources, &apiv1.ListSourcesRequest{Run: h.run.GetId()})
	if err != nil {
		return nil, err
	}
	named := []string{asArgument(uri)}
	for _, source := range sources.GetSources() {
		// It may lie beside another of the run's files.
		if composite.IsFile(source.GetUri()) && exists(source.GetUri()) {
			named = append(named, asArgument(source.GetUri()))
		}
	}
	read, _, err := selection.Read(named, h.settings.DefaultPaths()...)
	if err != nil {
		return nil, err
	}
	var files []*apiv1.File
	for _, file := range read {
		files = append(files, &apiv1.File{Path: file.URI, Text: file.Text})
	}
	files[0].Path = uri
	return files, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// asArgument keeps a file's name from being read as that of a rerun file.
func asArgument(path string) string {
	if selection.IsRerun(path) {
		return "./" + path
	}
	return path
}

// advice says how to go on with a held scenario.
func (h heldRun) advice(s *recordv1.Scenario) string {
	server := ""
	switch {
	case h.run.GetServed():
		server = " --server " + string(h.settings.Server)
	case h.run.GetLaunch().GetPublish() != "":
		// A pipeline names its coordinator in STEPMESH_SERVER, where this number is another run's.
		server = " --server ''"
	}
	again := "To try the step again and go on: "
	if s.GetHold().GetUnsettled() {
		again = "To run it again then: "
	}
	if warning := report.RepeatWarning(s.GetHold()); warning != "" {
		again = warning + "\n  " + again
	}
	return fmt.Sprintf("  %s%s%s\n  To give up: stepmesh continue %d --scenario %d --end%[3]s",
		again, report.ContinueCommand(h.run.GetId(), s), server, h.run.GetId(), s.GetPlan().GetOrdinal())
}

// held returns the scenarios that are held now: those with some ordinals, or with none all.
func (h heldRun) held(ctx context.Context, ordinals []uint) ([]*recordv1.Scenario, error) {
	listed, err := paging.All(ctx, h.from.Runs.ListScenarios, &apiv1.ListScenariosRequest{Run: h.run.GetId(), Held: true})
	if err != nil {
		return nil, err
	}
	var all []uint
	for _, summary := range listed.GetScenarios() {
		all = append(all, uint(summary.GetOrdinal()))
	}
	if all == nil {
		return nil, h.nothingHeld()
	}
	for _, ordinal := range ordinals {
		if !slices.Contains(all, ordinal) {
			return nil, fmt.Errorf("scenario %d of run %d is not held; these are: %v", ordinal, h.run.GetId(), all)
		}
	}
	var scenarios []*recordv1.Scenario
	for _, ordinal := range all {
		if ordinals != nil && !slices.Contains(ordinals, ordinal) {
			continue
		}
		s, err := h.scenario(ctx, uint32(ordinal))
		if err != nil {
			return nil, err
		}
		if s.GetHold() == nil {
			return nil, fmt.Errorf("the hold of scenario %d has ended just now", ordinal)
		}
		scenarios = append(scenarios, s)
	}
	return scenarios, nil
}

func (h heldRun) nothingHeld() error {
	switch id := h.run.GetId(); {
	case h.run.GetHold() == nil:
		return fmt.Errorf("run %d holds no scenario, as it was started without --hold", id)
	case h.run.GetFinished() != nil:
		return fmt.Errorf("run %d has finished, so its holds are over; 'stepmesh trace %[1]d' shows how they ended", id)
	default:
		return fmt.Errorf("no scenario of run %d is held now", id)
	}
}

func (h heldRun) scenario(ctx context.Context, ordinal uint32) (*recordv1.Scenario, error) {
	found, err := h.from.Runs.GetScenario(ctx, &apiv1.GetScenarioRequest{Run: h.run.GetId(), Ordinal: ordinal})
	return found.GetScenario(), err
}
