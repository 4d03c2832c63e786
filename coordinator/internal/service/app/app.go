// Package app holds each operation that Stepmesh offers, with its access check, and wires the parts together for it.
//
// The operations of the API take their caller from the context. Those of [App] need only
// a record, and those of [Server] a shared coordinator.
package app

import (
	"context"
	"errors"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
)

// RecordOf says where the settings keep the record.
func RecordOf(c config.Settings) record.Location {
	return record.Location{Dir: string(c.Data), Database: string(c.Database), Lease: time.Duration(c.Lease)}
}

// App is a coordinator with its record.
type App struct {
	config config.Settings
	store  *record.Store
	// dir is the data folder.
	dir     string
	runner  runner.Runner
	backend *tracing.Backend
	// url is where people reach the coordinator, if it is shared.
	url string
	// heavyWork bounds the requests that hold many files at once. Reports take turns apart, so that they hold up no run.
	heavyWork, reporting turns
}

// Open opens the record, and makes it if need be.
func Open(ctx context.Context, c config.Settings) (*App, error) {
	dir, err := filepath.Abs(string(c.Data))
	if err != nil {
		return nil, err
	}
	store, err := record.Open(ctx, RecordOf(c))
	if err != nil {
		return nil, err
	}
	scratch := filepath.Join(dir, "nats")
	if store.Shared() {
		scratch = filepath.Join(os.TempDir(), "stepmesh-nats")
	}
	a := &App{config: c, store: store, dir: dir, runner: runner.Runner{Store: store, Bus: timers.NewBus(string(c.NATS), scratch), Sweep: time.Duration(c.Sweep)}}
	a.heavyWork = make(turns, max(2, runtime.GOMAXPROCS(0)))
	a.reporting = make(turns, 2)
	a.backend, err = tracing.OpenBackend(ctx)
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Close closes the record and the connections.
func (a *App) Close() error {
	a.runner.Bus.Close()
	if a.backend != nil {
		a.backend.Close()
	}
	return a.store.Close()
}

// turns lets as many go at once as it has room for.
type turns chan struct{}

func (t turns) take(ctx context.Context) (release func(), err error) {
	select {
	case t <- struct{}{}:
		return func() { <-t }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// URL returns where people reach the coordinator, if it is shared.
func (a *App) URL() string { return a.url }

// ID names this process among the coordinators of its record.
func (a *App) ID() string { return a.store.ID() }

// Backup writes the record as it is at one moment.
func (a *App) Backup(ctx context.Context, w io.Writer) error { return a.store.Backup(ctx, w) }

// Restore fills an empty record from a backup, as [record.Restore] does.
func Restore(ctx context.Context, c config.Settings, backup io.Reader, carryOn bool) (unfinished []int64, err error) {
	return record.Restore(ctx, RecordOf(c), backup, carryOn)
}

// localUser names who does something with no server.
func localUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "(unknown)"
}
