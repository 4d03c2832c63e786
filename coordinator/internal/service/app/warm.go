package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// warmPool is the copies of an environment that has an up command. Each run gets one of its own, which no other run gets after it.
type warmPool struct {
	*Server
	site       Site
	size, most int

	mu    sync.Mutex
	ready []*teams
	// coming counts those that are on their way into ready, and all every copy that is not down.
	coming, all int
	// latest is the catalog of the copy that came up last.
	latest *catalog.Catalog
}

const spareCopies = 8

func newWarmPool(s *Server, site Site) *warmPool {
	if !slices.ContainsFunc(site.Services, func(spec services.Spec) bool { return spec.Name == services.Environment }) {
		return nil
	}
	c := s.config.SiteOf(config.Text(site.Environment))
	return &warmPool{Server: s, site: site, size: int(c.Pool), most: int(cmp.Or(c.MaxCopies, c.Pool+spareCopies))}
}

func (w *warmPool) change(edit func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	edit()
}

func (w *warmPool) bringUp(ctx context.Context, site Site) (*teams, error) {
	t := &teams{store: w.store}
	full := false
	w.change(func() { w.all++; full = w.all > w.most })
	if full {
		w.discard(t)
		return nil, refuse(connect.CodeResourceExhausted, "environment %s has its %d copies in use; try again when a run has finished", site.Environment, w.most)
	}
	err := t.connect(ctx, site)
	if err == nil {
		err = (&provider{teams: t, all: true, dir: filepath.Join(servicesIn(w.dir), newID()), notify: logged}).provide(ctx)
	}
	if err != nil {
		w.discard(t)
		return nil, outOfReach(site.Environment, err)
	}
	w.change(func() { w.latest = t.mesh.Catalog() })
	return t, nil
}

func (w *warmPool) discard(t *teams) {
	t.stop()
	w.change(func() { w.all-- })
}

// retryWarming keeps an up command that fails from running all the time.
const retryWarming = time.Minute

func (w *warmPool) refill(ctx context.Context) error {
	for slot := range w.size {
		lacks := false
		w.change(func() { lacks = len(w.ready)+w.coming < w.size && w.all < w.most })
		if !lacks {
			break
		}
		w.once(ctx, fmt.Sprint("warming ", w.site.Environment, " ", slot), retryWarming, w.warm)
	}
	return nil
}

func (w *warmPool) warm(ctx context.Context) error {
	lacks := false
	w.change(func() { w.coming++; lacks = len(w.ready)+w.coming <= w.size })
	if !lacks {
		w.change(func() { w.coming-- })
		return nil
	}
	t, err := w.bringUp(ctx, w.site)
	w.change(func() {
		w.coming--
		if err == nil {
			w.ready = append(w.ready, t)
		}
	})
	return err
}

// take returns a warm copy if the run has the parameters that those were brought up with, and otherwise a new one.
func (w *warmPool) take(ctx context.Context, run *recordv1.Run) (*teams, error) {
	site := w.site
	site.Parameters = openParameters(run)
	for maps.Equal(site.Parameters, w.site.Parameters) {
		var t *teams
		w.change(func() {
			t = cmp.Or(w.ready...)
			w.ready = w.ready[min(1, len(w.ready)):]
		})
		if t == nil {
			break
		}
		t.poll(ctx)
		if !slices.ContainsFunc(t.mesh.Catalog().Teams(), func(team registry.Team) bool { return !team.Online() }) {
			return t, nil
		}
		w.chores.Go(func() { w.discard(t) })
	}
	return w.bringUp(ctx, site)
}

func (w *warmPool) catalog(only []string) (c *catalog.Catalog, err error) {
	w.change(func() { c = w.latest })
	if c == nil {
		return nil, refuse(connect.CodeFailedPrecondition, "no copy of environment %s has come up yet, so its steps are not known", w.site.Environment)
	}
	return catalog.Limited(c.Teams(), only, c), nil
}

// lend gives a run a copy, and notes that in the run.
func (w *warmPool) lend(ctx context.Context, run *recordv1.Run) (*catalog.Catalog, error) {
	t, err := w.take(ctx, run)
	if err != nil {
		return nil, err
	}
	w.lent.Store(run.GetUid(), t)
	t.noteSetup(run.GetLaunch())
	run.Launch.Services = []string{filepath.Base(t.services.Dir())}
	run.Launch.Started = describeServices(t)
	run.Isolated = w.site.ownCopy()
	return t.check(t.mesh.Only(run.GetOnlyTeams()).Catalog(), run.GetOnlyTeams())
}

// lentTo returns a run's own copy. After a restart it takes that over.
func (s *Server) lentTo(ctx context.Context, run *recordv1.Run) (*teams, error) {
	t, err, _ := s.adopting.Do(run.GetUid(), func() (any, error) {
		if t, known := s.lent.Load(run.GetUid()); known {
			return t, nil
		}
		site := Site{Environment: run.GetEnvironment()}
		if e := s.environments[run.GetEnvironment()]; e != nil {
			site = e.site
		}
		t := &teams{store: s.store}
		if err := t.resume(ctx, site, filepath.Join(servicesIn(s.dir), run.GetLaunch().GetServices()[0]), run); err != nil {
			t.close()
			return t, err
		}
		s.lent.Store(run.GetUid(), t)
		s.countCopy(run, 1)
		return t, nil
	})
	return t.(*teams), err
}

func (s *Server) countCopy(run *recordv1.Run, change int) {
	if e := s.environments[run.GetEnvironment()]; e != nil && e.warm != nil {
		e.warm.change(func() { e.warm.all += change })
	}
}

// takeBack ends the copy of a run that has finished, or that could not be started.
func (s *Server) takeBack(run *recordv1.Run, failed bool) {
	if t, known := s.lent.LoadAndDelete(run.GetUid()); known {
		copies{t.(*teams)}.end(run, failed, logged)
		s.countCopy(run, -1)
	}
}

// holdLent keeps the copies of the runs that only wait from running out of their linger.
func (s *Server) holdLent(ctx context.Context) error {
	s.tidy(ctx, logged)
	open, err := s.store.OpenRuns(ctx, true)
	for _, id := range open {
		run, runErr := s.store.Run(ctx, id)
		if run.GetLaunch().GetServices() != nil && run.GetFinished() == nil {
			_, runErr = s.lentTo(ctx, run)
		}
		err = errors.Join(err, runErr)
	}
	return err
}

func logged(text string) { slog.Info(text) }
