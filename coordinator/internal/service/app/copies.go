package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// copies is those of an environment that one run has. The first has the port for spans.
type copies []*teams

func (all copies) each(do func(i int, t *teams) error) error {
	var group errgroup.Group
	for i, t := range all {
		group.Go(func() error { return do(i, t) })
	}
	return group.Wait()
}

func (all copies) close() {
	for _, t := range all {
		t.close()
	}
}

// stop keeps the port for spans open to the last.
func (all copies) stop() {
	spans := all[0].spans
	all[0].spans = nil
	_ = all.each(func(_ int, t *teams) error { t.stop(); return nil })
	if spans != nil {
		spans.close()
	}
}

// assign notes whose they are. Unless until is zero, they stay up until then, though nobody holds them.
func (all copies) assign(run *recordv1.Run, until time.Time) error {
	return all.each(func(_ int, t *teams) error {
		if t.services == nil {
			return nil
		}
		return t.services.Note(services.About{Environment: run.GetEnvironment(), Run: run.GetId(), KeptUntil: until})
	})
}

// end takes them down, or after a failure keeps them for as long as the run says.
func (all copies) end(run *recordv1.Run, failed bool, notify Notify) {
	until := time.Now().Add(run.GetLaunch().GetKeep().AsDuration())
	keep := failed && !run.GetCancelled() && time.Until(until) > 0 && all.assign(run, until) == nil
	if keep {
		// Stopping would have flushed their last spans.
		time.Sleep(time.Second)
	} else {
		all.stop()
	}
	for _, t := range all {
		if t.services == nil || len(t.services.Specs()) == 0 {
			continue
		}
		if keep {
			notify(report.Copy(services.Copy{Name: filepath.Base(t.services.Dir()), Dir: t.services.Dir(), Alive: true, Reach: t.reach,
				About: services.About{Environment: run.GetEnvironment(), Run: run.GetId(), KeptUntil: until}}))
		} else if failed {
			notify("The services' logs are in " + t.services.Dir())
		}
	}
	all.close()
}

func servicesIn(data string) string { return filepath.Join(data, "services") }

// bringUp gives a run its copies, side by side. One that fails ends the others' start.
func (a *App) bringUp(ctx context.Context, all copies, request Request, site Site, notify Notify) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	run := request.Run
	site.Parameters = openParameters(run)
	_ = all.each(func(i int, t *teams) error {
		p := &provider{teams: t, dir: filepath.Join(servicesIn(a.dir), fmt.Sprint(run.GetUid(), "-", i+1)), scenarios: request.Selection.Plans(), notify: notify}
		if i > 0 {
			p.notify = func(string) {}
		}
		err := t.connect(ctx, site)
		if err == nil {
			err = p.provide(ctx)
		}
		if err == nil {
			err = p.keepOffers(ctx)
		}
		if err != nil {
			fail(err)
		}
		return nil
	})
	if err := context.Cause(ctx); err != nil {
		return err
	}
	all[0].noteSetup(run.GetLaunch())
	for _, t := range all {
		if t.services != nil {
			run.Launch.Services = append(run.Launch.Services, filepath.Base(t.services.Dir()))
			run.Launch.Started = describeServices(t)
		}
	}
	run.Isolated = site.ownCopy()
	run.Copies = uint32(len(all))
	return nil
}

func describeServices(t *teams) []string { return titles(t.site.Environment, t.services.Specs()) }

// titles names services for a person.
func titles(environment string, specs []services.Spec) (all []string) {
	for _, spec := range specs {
		if spec.Name == services.Environment {
			all = append(all, "environment "+environment)
		} else {
			all = append(all, strings.TrimSuffix(spec.Name+" ("+spec.Way+")", " ()"))
		}
	}
	return all
}

func openParameters(run *recordv1.Run) map[string]string {
	open := map[string]string{}
	for name, p := range run.GetParameters() {
		if !p.GetSecret() {
			open[name] = p.GetValue()
		}
	}
	return open
}

// logsKept is the number of copies whose logs stay after they are down.
const logsKept = 50

// tidy takes down the copies that no keeper or run will, as after a reboot, and deletes old logs.
func (a *App) tidy(ctx context.Context, notify Notify) {
	up, down := services.List(servicesIn(a.dir))
	for _, c := range up {
		if c.Held || c.Alive && (c.Run != 0 || c.Name == sharedName(c.Environment)) {
			continue
		}
		notify(fmt.Sprintf("Taking down %s, which an earlier process has left…", c.Name))
		if err := c.Remove(ctx); err != nil && !errors.Is(err, services.ErrInUse) {
			slog.Warn(err.Error())
		}
	}
	// An unfinished run starts its services again from their folders.
	if left, err := a.store.Abandoned(ctx); left == nil && err == nil {
		for _, dir := range down[:max(0, len(down)-logsKept)] {
			_ = os.RemoveAll(dir)
		}
	}
}

// Copies returns the copies of environments that are up from a data folder.
func Copies(data string) []services.Copy {
	dir, _ := filepath.Abs(data)
	up, _ := services.List(servicesIn(dir))
	return up
}
