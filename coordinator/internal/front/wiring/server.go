package wiring

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/web"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/conclude"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// Server is a shared coordinator. Any number of them may serve one PostgreSQL.
type Server struct {
	parts    *Coordinator
	receiver *tracing.Receiver
	// closers run last to first.
	closers []func()
}

// Serve takes up the open runs and the schedules. url is where people reach it. End it with Drain and Close.
func Serve(ctx context.Context, settings config.Settings, sites []environments.Site, url string) (*Server, error) {
	if settings.Database != "" && os.Getenv("STEPMESH_KEY") == "" {
		return nil, errors.New("coordinators on PostgreSQL must share the key that secrets are encrypted with; set STEPMESH_KEY to 24 or more random characters")
	}
	parts, err := open(ctx, settings, url)
	if err != nil {
		return nil, err
	}
	s := &Server{parts: parts}
	if err := s.start(ctx, sites); err != nil {
		closeErr := s.Close()
		return nil, errors.Join(err, closeErr)
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, sites []environments.Site) error {
	c := s.parts
	senders, err := c.Notices.Senders()
	if err != nil {
		return err
	}
	if err := s.claimRecord(); err != nil {
		return err
	}
	if err := s.warnOfLostKey(ctx); err != nil {
		return err
	}
	s.receiver, err = c.newReceiver(ctx, traces.SharedPort)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.receiver.Close)
	for _, site := range sites {
		if err := c.jobs.environments.Add(site); err != nil {
			return err
		}
	}
	stopMetrics, err := tracing.ExportMetrics(ctx, s.ID())
	if err != nil {
		return err
	}
	// The news goes on while the server drains.
	news, stopNews := context.WithCancel(context.Background())
	s.closers = append(s.closers, stopMetrics, stopNews)
	if err := c.jobs.served.Start(news, s.ID(), time.Duration(c.settings.Lease)); err != nil {
		return err
	}
	s.startChores(senders)
	return nil
}

// startChores lists all that a shared coordinator does unasked, beside executing runs.
func (s *Server) startChores(senders conclude.Senders) {
	c := s.parts
	every := c.chores.Every
	c.jobs.environments.Start()
	every(time.Second, "starting scheduled runs", c.jobs.scheduler.StartDue)
	every(5*time.Second, "asking about handlers that have overrun", c.jobs.served.TendOverruns)
	every(time.Minute, "looking at published runs", c.jobs.published.Tend)
	every(time.Minute, "following a clock that has jumped", c.store.SettleClock)
	every(time.Minute, "erasing the prints of secrets", func(context.Context) error { return c.store.Spans.EraseFingerprints() })
	every(time.Minute, "tidying the inbox of spans", func(context.Context) error { return c.store.Inbox.Tidy() })
	every(max(time.Duration(c.settings.Sweep), time.Second), "picking up abandoned runs", func(ctx context.Context) error {
		return c.Executor.PickUp(ctx, c.chores)
	})
	if len(senders) > 0 {
		c.HoldNotices.Start(c.chores)
		every(250*time.Millisecond, "sending notifications", func(ctx context.Context) error { return c.Notices.StartDue(ctx, senders, c.chores) })
	}
	if keep := time.Duration(c.settings.Retention); keep != 0 {
		every(10*time.Minute, "deleting old runs", func(ctx context.Context) error { return c.store.Retention.Expire(ctx, c.store.Now().Add(-keep)) })
	}
}

// claimRecord makes this process one of those that serve. SQLite takes only one.
func (s *Server) claimRecord() error {
	record := s.parts.store
	if record.Shared() {
		if err := record.Coordinators.Serve(true); err != nil {
			return err
		}
		return record.Coordinators.CheckKey()
	}
	lock := flock.New(filepath.Join(s.parts.dir, "locks", "serve"))
	patience, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(patience, 10*time.Millisecond); err != nil {
		return fmt.Errorf("another coordinator serves %s; several need PostgreSQL, with --database", s.parts.dir)
	}
	s.closers = append(s.closers, func() { _ = lock.Close() })
	return record.Coordinators.Serve(true)
}

func (s *Server) warnOfLostKey(ctx context.Context) error {
	runs, err := s.parts.store.Runs.WithLostKey(ctx)
	if err != nil {
		return err
	}
	if len(runs) > 0 {
		slog.Error("these runs cannot go on, as their secrets were encrypted with another key; "+
			"start again with that STEPMESH_KEY, or give each run up with 'stepmesh cancel RUN'", "runs", runs)
	}
	return nil
}

// Handler answers the API, the web app and the spans of components.
func (s *Server) Handler() (http.Handler, error) {
	c := s.parts
	mux := http.NewServeMux()
	api.Mount(mux, c.API, s.ready)
	s.receiver.Mount(mux)
	if err := web.Mount(mux, c.API, c.accounts, c.settings); err != nil {
		return nil, err
	}
	return api.Identify(c.accounts, c.API.URL, c.settings.BehindProxy, mux)
}

// ID names this process among the coordinators of its record.
func (s *Server) ID() string { return s.parts.store.ID() }

// InviteAdministrator is for whoever starts the coordinator. Unless forced it returns nil if there is one.
func (s *Server) InviteAdministrator(ctx context.Context, force bool) (*apiv1.Invitation, error) {
	return s.parts.accounts.InviteAdministrator(ctx, force)
}

// ready says why the server should get no requests.
func (s *Server) ready(ctx context.Context) error {
	if s.parts.chores.Context().Err() != nil {
		return errors.New("draining")
	}
	if err := s.parts.store.Ready(ctx); err != nil {
		return errors.New(database.Describe(err))
	}
	return nil
}

// handOverPatience is how long the database gets to take the runs back, once the time to drain is up.
const handOverPatience = 3 * time.Second

// Drain starts nothing more, and hands the runs over. It waits for the steps in flight until ctx ends.
func (s *Server) Drain(ctx context.Context) {
	drained := make(chan struct{})
	defer close(drained)
	stop := context.AfterFunc(ctx, func() { s.cutOffUnless(drained) })
	defer stop()
	s.parts.chores.Stop()
	s.parts.jobs.served.Drain(ctx)
	s.parts.chores.Wait()
}

// cutOffUnless keeps a database that does not answer from holding the process up.
func (s *Server) cutOffUnless(drained <-chan struct{}) {
	select {
	case <-drained:
	case <-time.After(handOverPatience):
		s.parts.store.CutOff()
	}
}

// Close leaves the services running if a run may still need their state.
func (s *Server) Close() error {
	s.parts.chores.Stop()
	s.parts.jobs.environments.Close()
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
	return s.parts.Close()
}
