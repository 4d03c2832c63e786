package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/mask"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// fetchingJob runs the stored scenarios that touch some names here, in one run for each project, and publishes each run to its project.
type fetchingJob struct {
	*runCommand
	server *api.Services
	url    string
	site   environments.Site
	filter selection.Filter
	// template is the request that each project's is made from.
	template submit.Request
	// here is nil in a dry run.
	here *wiring.Coordinator
	// The end of first cancels the job, and that of second leaves its run for a resume.
	first, second context.Context

	parts []report.Part
	// notChecked holds what belongs to none of the parts.
	notChecked []*recordv1.NotChecked
	// filtered holds what the filters that were asked for leave out.
	filtered []*recordv1.NotChecked
	// touched says that some scenario touches the names, be it in another shard.
	touched bool
}

func (r *runCommand) runFetched(ctx context.Context, args []string, given *apiv1.Settings, reports []*recordv1.Report) error {
	if err := r.checkFetching(args, reports); err != nil {
		return err
	}
	j, err := r.newFetchingJob(given, reports)
	if err != nil {
		return err
	}
	began := time.Now()
	projects, err := j.findProjects(ctx)
	if err != nil {
		return err
	}
	if !r.dry {
		j.here, err = wiring.Open(ctx, r.Settings)
		if err != nil {
			return err
		}
		defer j.here.Close()
	}
	j.first, j.second = interrupts(ctx)
	runErr := j.runProjects(projects)
	if errors.Is(runErr, selection.ErrUnknownName) && j.parts == nil {
		return runErr
	}
	if !j.touched && j.notChecked == nil {
		return fmt.Errorf("no stored scenario that the filters pick touches %s", j.names())
	}
	return gravest([]error{runErr, j.conclude(began, reports)})
}

// findProjects also notes what the job cannot check, and what its filters leave out.
// The configuration's tags may keep it from harm, so they hold, but they excuse nothing.
func (j *fetchingJob) findProjects(ctx context.Context) ([]string, error) {
	request := &apiv1.FindTouchingRequest{Selection: j.packed(&selection.Selection{Filter: j.filter}, nil), Environment: j.template.Run.GetEnvironment()}
	if j.tags == nil {
		request.Selection.Tags = nil
		request.ConfiguredTags = string(j.Tags)
	}
	found, err := j.server.Pipelines.FindTouching(ctx, request)
	if err != nil {
		return nil, err
	}
	for _, missed := range found.GetNotChecked() {
		if missed.GetAllowed() {
			j.filtered = append(j.filtered, missed)
		} else {
			j.excuse(missed)
		}
	}
	return found.GetProjects(), nil
}

func (r *runCommand) checkFetching(args []string, reports []*recordv1.Report) error {
	if len(args) > 0 {
		return errors.New("--stored with --touching and --publish takes the scenarios of every project, so leave the paths out")
	}
	for _, flag := range []string{"detach", "key", "definition"} {
		if r.flags.Changed(flag) {
			return fmt.Errorf("--%s is for a run on a shared coordinator, and --publish runs here", flag)
		}
	}
	if slices.ContainsFunc(reports, func(r *recordv1.Report) bool { return r.GetFormat() == "rerun" }) {
		return errors.New("a rerun file names files on this disk, and these scenarios are fetched; leave that format out")
	}
	return nil
}

func (r *runCommand) newFetchingJob(given *apiv1.Settings, reports []*recordv1.Report) (j *fetchingJob, err error) {
	j = &fetchingJob{runCommand: r, filter: r.filter(false, r.console.note)}
	if j.filter.Tags != nil && r.tags == nil {
		r.console.note(fmt.Sprintf(`The configuration's tags hold in every project: %s. What they leave out is not checked. --tags "" lifts them.`, r.Tags))
	}
	j.server, j.url, err = r.publishClient()
	if err != nil {
		return nil, err
	}
	j.template, err = submit.NewRequest(given, r.Settings)
	if err != nil {
		return nil, err
	}
	j.template.Run.Launch.Reports = slices.DeleteFunc(slices.Clone(reports), func(r *recordv1.Report) bool { return !shownLive(r) })
	j.site, err = r.siteOptions().Site(r.console.note)
	return j, err
}

// shownLive says that each run shows itself in a report. The others are written once, for the whole job.
func shownLive(r *recordv1.Report) bool {
	return r.GetPath() == "" && report.NewTerminal(r.GetFormat(), false) != nil
}

func (j *fetchingJob) names() string { return strings.Join(j.touching, " or ") }

// excuse notes what --allow-unchecked lets the job pass without.
func (j *fetchingJob) excuse(all ...*recordv1.NotChecked) {
	for _, missed := range all {
		missed.Allowed = j.allowUnchecked
		j.notChecked = append(j.notChecked, missed)
	}
}

// runProjects goes on after a project that cannot be run, so that one try shows all that is wrong.
func (j *fetchingJob) runProjects(projects []string) error {
	var errs []error
	for _, project := range projects {
		if j.stopped() {
			j.notChecked = append(j.notChecked, &recordv1.NotChecked{Reason: "of project " + project + ", as the job stopped before it"})
			continue
		}
		ran := len(j.parts)
		err := j.runProject(project)
		if err == nil {
			continue
		}
		if len(j.parts) == ran {
			j.notChecked = append(j.notChecked, &recordv1.NotChecked{Reason: "of project " + project + ", which could not be run here"})
		}
		if errors.Is(err, selection.ErrUnknownName) {
			return gravest(append(errs, err))
		}
		errs = append(errs, fmt.Errorf("project %s: %w", project, err))
	}
	return gravest(errs)
}

func (j *fetchingJob) stopped() bool {
	failed := slices.ContainsFunc(j.parts, func(part report.Part) bool { return part.Progress.GetFailed() })
	return j.first.Err() != nil || j.FailFast && failed
}

func (j *fetchingJob) runProject(project string) error {
	chosen, err := j.fetch(project)
	if err != nil || len(chosen.Scenarios)+chosen.Elsewhere == 0 {
		return err
	}
	j.console.note("Project " + project + ":")
	request := j.template
	request.Run = proto.CloneOf(j.template.Run)
	request.Selection = chosen
	request.Fetched = &submit.Fetched{Project: project, AllowUnchecked: j.allowUnchecked}
	execute := j.execute
	if j.dry {
		execute = j.plan
	}
	err = execute(project, request)
	if errors.Is(err, selection.ErrUntouched) {
		j.console.note("None of its scenarios touches " + j.names() + ".")
		return nil
	}
	j.touched = true
	if errors.Is(err, submit.ErrNothingLeft) {
		j.excuse(request.Run.GetNotChecked()...)
		return nil
	}
	return err
}

// fetch returns a project's selection with its traces. A file with a fault keeps only its own scenarios from running.
func (j *fetchingJob) fetch(project string) (*selection.Selection, error) {
	fetched, err := j.server.Pipelines.FetchProject(j.first, &apiv1.FetchProjectRequest{Project: project})
	if err != nil {
		return nil, err
	}
	var files []selection.File
	for _, file := range fetched.GetFiles() {
		files = append(files, selection.File{URI: file.GetPath(), Text: file.GetText()})
	}
	filter := j.filter
	if len(filter.Mappings) == 0 {
		filter.Mappings = fetched.GetMappings()
	}
	chosen, err := selection.Select(files, filter)
	if err != nil {
		return nil, err
	}
	if chosen.Faults != nil {
		j.console.note(fmt.Sprintf("Project %s has files with faults:\n%v", project, gherkin.Join(chosen.Faults)))
		j.excuse(&recordv1.NotChecked{Reason: "in files with faults, of project " + project})
		chosen.Faults = nil
	}
	return chosen, readSightings(j.first, j.server, project, chosen)
}

func (j *fetchingJob) plan(project string, request submit.Request) error {
	record, err := submit.DryRun(j.first, wiring.Survey(j.Settings, j.site, j.console.note), request)
	if err != nil {
		return err
	}
	j.parts = append(j.parts, report.Part{Project: project, Record: record})
	return show(j.console, request.Run.GetLaunch().GetReports(), record)
}

func (j *fetchingJob) execute(project string, request submit.Request) (err error) {
	run := request.Run
	run.Stored = true
	run.Launch.Publish = j.url
	run.Launch.PublishProject = project
	request.Quarantines, err = quarantinesAt(j.first, j.console, run)
	if err != nil {
		return err
	}
	execution, err := j.here.Executor.Start(j.first, request, j.site, j.console.note)
	if err != nil {
		return err
	}
	followErr := followOwn(j.first, j.second, j.console, j.settings, j.here, execution, nil)
	record, err := publishedRecord(j.second, j.console, j.here, run.GetId())
	if err == nil {
		j.parts = append(j.parts, report.Part{Project: project, Record: record})
	}
	return gravest([]error{followErr, err})
}

// conclude sums the job up, and writes its reports.
func (j *fetchingJob) conclude(began time.Time, reports []*recordv1.Report) error {
	whole := j.template.Run
	whole.Submitted = timestamppb.New(began)
	whole.DryRun = j.dry
	whole.Touching = j.touching
	whole.NotChecked = slices.Concat(j.notChecked, j.filtered)
	mask.HideParameters(whole.GetParameters())
	joined, err := report.Join(whole, j.parts)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(reports, shownLive) {
		j.console.print("\n" + j.console.style.Job(joined, j.parts))
	} else {
		j.console.note(report.Style(false).Job(joined, j.parts))
	}
	write := func(w io.Writer, format string) error { return report.Write(w, format, joined) }
	if err := writeReports(j.console, slices.DeleteFunc(reports, shownLive), write); err != nil {
		return err
	}
	return exitOf(&apiv1.RunSummary{Run: joined.Run, Progress: joined.Progress})
}
