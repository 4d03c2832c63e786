// Package chores runs the background work of a shared coordinator, and lets it end together. It knows none of that work.
package chores

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/internal/sleep"
)

// Chore is a piece of background work. Its context ends when the coordinator begins to stop.
type Chore func(context.Context) error

// Group is the chores of one coordinator.
type Group struct {
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	// busy holds the names of those that [Group.Once] has started.
	busy sync.Map
}

// NewGroup returns a group with nothing to do. End it with Stop and Wait.
func NewGroup() *Group {
	ctx, stop := context.WithCancel(context.Background())
	return &Group{ctx: ctx, stop: stop}
}

// Context ends when the group is stopped.
func (g *Group) Context() context.Context { return g.ctx }

// Stop tells every chore to end.
func (g *Group) Stop() { g.stop() }

// Wait returns when every chore has ended.
func (g *Group) Wait() { g.running.Wait() }

// Go starts work that Wait waits for.
func (g *Group) Go(work func()) { g.running.Go(work) }

// Every does a chore now, and again after each pause. It logs only the first of a row of failures.
func (g *Group) Every(pause time.Duration, what string, chore Chore) {
	g.running.Go(func() {
		failing := false
		for {
			err := chore(g.ctx)
			if err != nil && !failing && g.ctx.Err() == nil {
				slog.Warn(what+" failed; trying again", "error", err)
			}
			failing = err != nil
			if !sleep.For(g.ctx, pause) {
				return
			}
		}
	})
}

// Once starts a chore, unless one of its name is under way or failed less than a pause ago.
func (g *Group) Once(name string, pause time.Duration, chore Chore) {
	if _, underWay := g.busy.LoadOrStore(name, nil); underWay {
		return
	}
	g.running.Go(func() {
		defer g.busy.Delete(name)
		err := chore(g.ctx)
		if err != nil && g.ctx.Err() == nil {
			slog.Warn("a chore failed", "chore", name, "error", err)
			sleep.For(g.ctx, pause)
		}
	})
}
