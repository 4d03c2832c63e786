// Package app holds each operation that Stepmesh offers, and wires the parts together for it.
package app

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/record"
	"github.com/stepmesh/stepmesh/coordinator/internal/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/tracing"
)

// Storage says where runs are kept and how their waits are timed.
type Storage struct {
	Data, NATS string
	Sweep      time.Duration
}

// App is a coordinator with its record.
type App struct {
	store   *record.Store
	bus     *timers.Bus
	backend *tracing.Backend
	sweep   time.Duration
}

// Open opens the record, and makes it if need be.
func Open(ctx context.Context, storage Storage) (*App, error) {
	store, err := record.Open(ctx, storage.Data)
	if err != nil {
		return nil, err
	}
	a := &App{store: store, bus: timers.NewBus(storage.NATS, filepath.Join(store.Dir(), "nats")), sweep: storage.Sweep}
	if a.backend, err = tracing.OpenBackend(ctx); err == nil {
		err = a.bus.Check(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Close closes the record and the connections.
func (a *App) Close() error {
	a.bus.Close()
	if a.backend != nil {
		a.backend.Close()
	}
	return a.store.Close()
}
