package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/singleflight"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/notify"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
)

// Server is a shared coordinator. Any number of them may serve one PostgreSQL.
type Server struct {
	*App
	environments map[string]*environment
	guards       *guards
	news         *timers.News
	pool         *runner.Pool
	meters       *meters
	usable       map[string]*notify.Sender

	// ctx ends, and draining closes, when the server begins to stop.
	ctx      context.Context
	drain    context.CancelFunc
	draining <-chan struct{}
	chores   sync.WaitGroup
	busy     sync.Map
	// lent holds the teams of each run that has a copy of its own, by its uid.
	lent     sync.Map
	adopting singleflight.Group
	// closers run last to first.
	closers []func()
}

// Serve takes up the open runs and the schedules. url is where people reach it. End it with Drain and Close.
func Serve(ctx context.Context, settings config.Settings, sites []Site, url string) (*Server, error) {
	if settings.Database != "" && os.Getenv("STEPMESH_KEY") == "" {
		return nil, errors.New("coordinators on PostgreSQL must share the key that secrets are encrypted with; set STEPMESH_KEY to 24 or more random characters")
	}
	a, err := Open(ctx, settings)
	if err != nil {
		return nil, err
	}
	a.url = url
	s := &Server{App: a, environments: map[string]*environment{}, guards: newGuards()}
	s.ctx, s.drain = context.WithCancel(context.Background())
	s.draining = s.ctx.Done()
	s.pool = runner.NewPool(a.runner, host{s})
	if err := s.begin(ctx, sites); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) begin(ctx context.Context, sites []Site) (err error) {
	s.usable, err = s.senders()
	if err != nil {
		return err
	}
	if err := s.claimRecord(); err != nil {
		return err
	}
	for _, site := range sites {
		site, err := s.directServices(site)
		if err != nil {
			return err
		}
		s.environments[site.Environment] = &environment{site: site, warm: newWarmPool(s, site)}
	}
	stopMetrics, err := tracing.ExportMetrics(ctx, s.store.ID())
	if err != nil {
		return err
	}
	news, stopNews := context.WithCancel(context.Background())
	s.closers = append(s.closers, stopMetrics, stopNews)
	s.meters = newMeters(s.store)
	scope, err := s.store.Identity()
	if err == nil {
		s.news, err = s.runner.Bus.News(news, scope, s.store.ID(), s.pool.Nudge)
	}
	if err != nil {
		return err
	}
	s.pool.Start(scope, time.Duration(s.config.Lease)/5)
	s.every(time.Second, "starting scheduled runs", s.fireSchedules)
	s.every(5*time.Second, "looking at the teams", s.tendTeams)
	s.every(max(time.Duration(s.config.Sweep), time.Second), "picking up abandoned runs", s.pickUp)
	s.every(5*time.Second, "asking about handlers that have overrun", s.tendOverruns)
	s.every(time.Minute, "looking at published runs", s.tendPublished)
	if len(s.usable) > 0 {
		s.every(250*time.Millisecond, "sending notifications", s.deliverAll)
	}
	s.every(10*time.Minute, "deleting old runs", s.expire)
	s.every(time.Minute, "erasing the prints of secrets", func(context.Context) error { return s.store.ErasePrints() })
	s.once(s.ctx, "taking over copies of environments", 0, s.holdLent)
	for name, e := range s.environments {
		if e.warm != nil {
			s.every(time.Second, "warming copies", e.warm.refill)
		} else if name == s.environmentName("") {
			s.once(s.ctx, "connecting", 0, func(context.Context) error {
				_, _, err := s.mesh(name, nil)
				return err
			})
		}
	}
	return nil
}

// claimRecord makes this process one of those that serve. SQLite takes only one.
func (s *Server) claimRecord() error {
	if s.store.Shared() {
		if err := s.store.Serve(true); err != nil {
			return err
		}
		return s.store.CheckKey()
	}
	lock := flock.New(filepath.Join(s.dir, "locks", "serve"))
	patience, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(patience, 10*time.Millisecond); err != nil {
		return fmt.Errorf("another coordinator serves %s; several need PostgreSQL, with --database", s.dir)
	}
	s.closers = append(s.closers, func() { _ = lock.Close() })
	return s.store.Serve(true)
}

// every does a chore now, and again after each pause, until the server drains. It logs only the first of a row of failures.
func (s *Server) every(pause time.Duration, what string, chore func(context.Context) error) {
	s.chores.Go(func() {
		for failing := false; ; {
			err := chore(s.ctx)
			if err != nil && !failing && s.ctx.Err() == nil {
				slog.Warn(what+" failed; trying again", "error", err)
			}
			failing = err != nil
			select {
			case <-s.draining:
				return
			case <-time.After(pause):
			}
		}
	})
}

// once starts a chore, unless one of its name is under way or failed less than a pause ago.
func (s *Server) once(ctx context.Context, name string, pause time.Duration, chore func(context.Context) error) {
	if _, underWay := s.busy.LoadOrStore(name, nil); underWay {
		return
	}
	s.chores.Go(func() {
		defer s.busy.Delete(name)
		if err := chore(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("a chore failed", "chore", name, "error", err)
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	})
}

func (s *Server) expire(ctx context.Context) error {
	if s.config.Retention == 0 {
		return nil
	}
	return s.store.Expire(ctx, s.store.Now().Add(-time.Duration(s.config.Retention)))
}

// changed makes every coordinator and follower look at a run.
func (s *Server) changed(run int64) {
	s.pool.Nudge(run)
	s.news.Tell(run)
}

// Ready says why the server should get no requests.
func (s *Server) Ready(ctx context.Context) error {
	if s.ctx.Err() != nil {
		return errors.New("draining")
	}
	if s.store.Ping(ctx) != nil {
		return errors.New("the database is out of reach")
	}
	return nil
}

// Drain starts nothing more, and hands the runs over. It waits for the steps in flight until ctx ends.
func (s *Server) Drain(ctx context.Context) {
	s.drain()
	// The others take its share of the slots. If this fails they do so when its lease runs out.
	_ = s.store.Serve(false)
	s.pool.Drain(ctx)
	s.chores.Wait()
}

// Close leaves the services running if a run may still need their state.
func (s *Server) Close() error {
	s.drain()
	open, err := s.store.OpenRuns(context.Background(), true)
	for _, t := range s.connected() {
		if open == nil && err == nil {
			t.stop()
		} else {
			t.close()
		}
	}
	for _, e := range s.environments {
		if e.warm != nil && len(e.warm.ready) > 0 {
			copies(e.warm.ready).stop()
		}
	}
	for _, t := range s.lent.Range {
		t.(*teams).close()
	}
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
	return s.App.Close()
}
