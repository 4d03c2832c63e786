package environments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Runs finds a stored run.
type Runs interface {
	Get(ctx context.Context, id int64) (*recordv1.Run, error)
}

// Coordinators says which runs may still need a copy.
type Coordinators interface {
	Abandoned(ctx context.Context) ([]int64, error)
	OpenRuns(ctx context.Context, served bool) ([]int64, error)
}

// Launcher brings copies of environments up on this machine, and takes them down.
type Launcher struct {
	// Dir is the data folder, as an absolute path.
	Dir          string
	Memory       Memory
	Runs         Runs
	Coordinators Coordinators
	// NewReceiver returns what takes the spans of components.
	NewReceiver func(ctx context.Context, port string) (*tracing.Receiver, error)
	// Describe tells a person how to reach a copy that is kept.
	Describe func(services.Copy) string
}

// Demand is what a run that is executed here needs of its environment.
type Demand struct {
	Site      Site
	Selection *selection.Selection
	Copies    int
	// OTLPListen, unless it is empty, is where components that were not started here send their spans.
	OTLPListen string
}

func (l *Launcher) newCopies(n int) Copies {
	var all Copies
	for range max(n, 1) {
		all = append(all, &Copy{memory: l.Memory})
	}
	return all
}

func (l *Launcher) folder(name string) string { return filepath.Join(servicesIn(l.Dir), name) }

// BringUp gives a new run its copies, and writes into the run how a resume finds them again.
func (l *Launcher) BringUp(ctx context.Context, run *recordv1.Run, demand Demand, notify Notify) (Copies, error) {
	site := demand.Site.For(run).lingering(run.GetHold().AsDuration())
	launch := run.GetLaunch()
	launch.Consul = site.Consul
	launch.TeamAddresses = site.Addresses
	launch.OverrideAddresses = site.Overrides
	launch.TestData = site.dataFiles
	launch.OtlpShared = demand.OTLPListen != ""
	if site.Services != nil {
		l.tidy(ctx, notify)
		if err := database.PrepareFolder(l.Dir); err != nil {
			return nil, err
		}
	}
	all := l.newCopies(min(demand.Copies, len(demand.Selection.Scenarios)))
	if site.Services != nil || launch.GetOtlpShared() {
		port, err := l.openSpanPort(ctx, demand.OTLPListen)
		if err != nil {
			return nil, err
		}
		all[0].spans = port
		site = port.direct(site)
		launch.OtlpAddress = port.address
	}
	if err := l.startAll(ctx, all, run.GetUid(), site, demand.Selection, notify); err != nil {
		all.Stop()
		return nil, err
	}
	all[0].noteSetup(launch)
	for _, c := range all {
		c.noteServices(launch)
	}
	run.Isolated = site.isolated()
	run.Copies = uint32(len(all))
	return all, nil
}

// startAll starts copies side by side. One that fails ends the others' start. Only the first tells what it does.
func (l *Launcher) startAll(ctx context.Context, all Copies, uid string, site Site, chosen *selection.Selection, notify Notify) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var starting sync.WaitGroup
	for i, c := range all {
		p := &provider{copy: c, dir: l.folder(fmt.Sprint(uid, "-", i+1)), needs: chosen.Needs, oneRun: true, notify: notify}
		if i > 0 {
			p.notify = func(string) {}
		}
		starting.Go(func() {
			if err := p.bringUp(ctx, site); err != nil {
				fail(err)
				return
			}
			if err := p.keepOffers(ctx); err != nil {
				fail(err)
			}
		})
	}
	starting.Wait()
	return context.Cause(ctx)
}

// siteOfRun returns where a local run has its test data, and the teams that it has not started.
func siteOfRun(run *recordv1.Run) Site {
	launch := run.GetLaunch()
	return Site{
		Environment: run.GetEnvironment(), OnlyTeams: run.GetOnlyTeams(), Consul: launch.GetConsul(),
		Addresses: launch.GetTeamAddresses(), Overrides: launch.GetOverrideAddresses(),
		TestData: openTestData(run.GetEnvironment(), launch.GetTestData()),
	}
}

// TakeOver finds the copies of a run again whose process is gone. Where moved
// has overrides or a Consul, they take the place of the run's own.
func (l *Launcher) TakeOver(ctx context.Context, run *recordv1.Run, moved Site) (Copies, error) {
	launch := run.GetLaunch()
	site := siteOfRun(run)
	site.Consul = cmp.Or(moved.Consul, site.Consul)
	if moved.Overrides != nil {
		site.Addresses = slices.Concat(site.Overrides, site.Addresses)
		site.Overrides = moved.Overrides
	}
	all := l.newCopies(int(run.GetCopies()))
	if launch.GetOtlpAddress() != "" {
		port, err := l.openSpanPort(ctx, launch.GetOtlpAddress())
		if err != nil {
			slog.Warn("the spans of components are lost from here on", "error", err)
		}
		all[0].spans = port
	}
	err := all.each(func(i int, c *Copy) error {
		if i >= len(launch.GetServices()) {
			return c.resume(ctx, site, "", run)
		}
		return c.resume(ctx, site, l.folder(launch.GetServices()[i]), run)
	})
	if err != nil {
		all.Close()
		return nil, err
	}
	return all, nil
}

// End takes a run's copies down, or after a failure keeps them for as long as the run says.
func (l *Launcher) End(all Copies, run *recordv1.Run, failed bool, notify Notify) {
	defer all.Close()
	all.awaitSpans()
	if failed && l.keep(all, run, notify) {
		return
	}
	all.Stop()
	if !failed {
		return
	}
	for _, c := range all.withServices() {
		notify("The services' logs are in " + c.services.Dir())
	}
}

// keep leaves copies up though nobody holds them, and says whether it has.
func (l *Launcher) keep(all Copies, run *recordv1.Run, notify Notify) bool {
	length := run.GetLaunch().GetKeep().AsDuration()
	if run.GetCancelled() || length <= 0 {
		return false
	}
	about := services.About{Environment: run.GetEnvironment(), Run: run.GetId(), KeptUntil: time.Now().Add(length), SpansTo: run.GetLaunch().GetOtlpAddress()}
	if err := all.note(about); err != nil {
		return false
	}
	for _, c := range all.withServices() {
		notify(l.Describe(services.Copy{About: about, Name: filepath.Base(c.services.Dir()), Dir: c.services.Dir(), Alive: true, Reach: c.reach}))
	}
	return true
}

// logsKept is the number of copies whose logs stay after they are down.
const logsKept = 50

// tidy takes down the copies that no keeper or run will, as after a reboot, and deletes old logs.
func (l *Launcher) tidy(ctx context.Context, notify Notify) {
	up, down := services.List(servicesIn(l.Dir))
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
	abandoned, err := l.Coordinators.Abandoned(ctx)
	if err != nil || len(abandoned) > 0 {
		return
	}
	for _, dir := range down[:max(0, len(down)-logsKept)] {
		_ = os.RemoveAll(dir)
	}
}
