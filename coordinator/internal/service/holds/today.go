package holds

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/duration"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// texts is the files that bear on one scenario: as its run was frozen with them, as it last went on with them, and as they are today.
type texts struct{ frozen, last, today []selection.File }

// planRest returns the steps with which a held scenario would go on.
func (h *Holds) planRest(ctx context.Context, r Request, held queue.Snapshot) (*recordv1.Continued, error) {
	sources, err := h.Runs.Sources(ctx, r.Run)
	if err != nil {
		return nil, err
	}
	uri := held.Scenario().GetPlan().GetUri()
	t := texts{frozen: bearingOn(uri, filesOf(sources)), today: bearingOn(uri, r.Files)}
	t.last = bearingOn(uri, filesOf(slices.Concat(held.EditedSources(), sources)))
	if len(r.Files) == 0 {
		t.today = t.last
	}
	c, err := h.catalogOf(ctx, r, held)
	if err != nil {
		return nil, err
	}
	to, err := t.plan(held, c.WithClock(wait.ClockOf(held.Run)))
	if err != nil {
		return nil, r.refuse("%w", err)
	}
	to.Sources = t.changed()
	if err := h.checkWaits(held.Run, to); err != nil {
		return nil, r.refuse("%w", err)
	}
	return to, nil
}

func filesOf(sources []*recordv1.Source) []selection.File {
	var files []selection.File
	for _, source := range sources {
		files = append(files, selection.File{URI: source.GetUri(), Text: source.GetText()})
	}
	return files
}

// bearingOn returns a file of scenarios, whole, and the .steps files. Of two with one name the first counts.
func bearingOn(uri string, files []selection.File) []selection.File {
	var kept []selection.File
	seen := map[string]bool{}
	for _, file := range files {
		if !seen[file.URI] && (file.URI == uri || composite.IsFile(file.URI)) {
			seen[file.URI] = true
			kept = append(kept, selection.File{URI: file.URI, Text: file.Text})
		}
	}
	return kept
}

func (t texts) changed() []*recordv1.Source {
	frozen := map[string]string{}
	for _, file := range t.frozen {
		frozen[file.URI] = file.Text
	}
	var changed []*recordv1.Source
	for _, file := range t.today {
		if frozen[file.URI] != file.Text {
			changed = append(changed, &recordv1.Source{Uri: file.URI, Text: file.Text})
		}
	}
	return changed
}

// plan fails only for what is in the texts.
func (t texts) plan(held queue.Snapshot, c *catalog.Catalog) (*recordv1.Continued, error) {
	filter := selection.Filter{Mappings: held.Run.GetMappings()}
	before, err := selection.Select(t.last, filter)
	if err != nil {
		return nil, err
	}
	today, err := selection.Select(t.today, filter)
	if err != nil {
		return nil, err
	}
	if faults := slices.Concat(today.Faults, today.MistypedSteps(c)); len(faults) > 0 {
		return nil, gherkin.Join(faults)
	}
	at := held.Failure()
	found, err := today.FindAgain(before, held.EditedKey(), at.PassedSteps())
	if err != nil {
		return nil, err
	}
	planner := plan.New(c.WithProject(today.Composites))
	planner.ForRun(held.Run)
	to, err := planner.Continue(at, found)
	if err != nil {
		return nil, err
	}
	next := slices.IndexFunc(to.GetSteps(), func(step *recordv1.Step) bool { return !plan.IsHook(step) })
	if next >= 0 && plan.Owner(to.GetSteps()[next]) == nil {
		return nil, fmt.Errorf("%s: %s", plan.StepPlace(found, to.GetSteps()[next]), report.Unowned(to.GetSteps()[next]))
	}
	return to, nil
}

func (h *Holds) checkWaits(run *recordv1.Run, to *recordv1.Continued) error {
	fromNow := &recordv1.Run{Submitted: timestamppb.New(h.Now()), TimeZone: run.GetTimeZone(), Calendar: run.GetCalendar(), CutWaits: run.GetCutWaits()}
	total, err := plan.Waiting(&recordv1.Plan{Steps: to.GetSteps()}, fromNow)
	if err != nil {
		return err
	}
	if !to.GetEdited() && to.GetSources() == nil {
		return nil
	}
	if run.GetServed() && h.MaxWait >= 0 && total > h.MaxWait {
		return fmt.Errorf("it may now wait %s, and this coordinator allows %s", duration.Format(total), duration.Format(h.MaxWait))
	}
	if limit := run.GetMaxWait(); limit != nil && total > limit.AsDuration() {
		return fmt.Errorf("it may now wait %s, and its run's max-wait is %s", duration.Format(total), duration.Format(limit.AsDuration()))
	}
	return nil
}
