package environments

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/chores"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// warmPool is the copies of an environment that has an up command. Each run gets one of its own, which no other run gets after it.
type warmPool struct {
	launcher *Launcher
	chores   *chores.Group
	site     Site
	// size is how many are kept ready, and most how many may be up.
	size, most int

	mu    sync.Mutex
	ready Copies
	// coming counts those that are on their way into ready, and up every copy that is not down.
	coming, up int
	// latest is the catalog of the copy that came up last.
	latest *catalog.Catalog
}

// spareCopies is how many more than its pool an environment may have, unless the configuration says so.
const spareCopies = 8

// count changes the number of copies that are up, and returns it.
func (w *warmPool) count(change int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.up += change
	return w.up
}

func (w *warmPool) bringUp(ctx context.Context, site Site) (*Copy, error) {
	up := w.count(1)
	if up > w.most {
		w.count(-1)
		return nil, errorOf(ErrAllInUse, "environment %s has its %d copies in use; try again when a run has finished", site.Environment, w.most)
	}
	c := &Copy{memory: w.launcher.Memory}
	p := &provider{copy: c, all: true, oneRun: true, dir: w.launcher.folder(NewID()), notify: Logged}
	if err := p.bringUp(ctx, site); err != nil {
		w.discard(c)
		return nil, outOfReach(site.Environment, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest = c.mesh.Catalog()
	return c, nil
}

func (w *warmPool) discard(c *Copy) {
	c.stop()
	w.count(-1)
}

// retryWarming keeps an up command that fails from running all the time.
const retryWarming = time.Minute

// refill starts to warm the copies that are lacking.
func (w *warmPool) refill(context.Context) error {
	for slot := range w.size {
		if !w.lacksOne() {
			break
		}
		w.chores.Once(fmt.Sprint("warming ", w.site.Environment, " ", slot), retryWarming, w.warm)
	}
	return nil
}

func (w *warmPool) lacksOne() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.ready)+w.coming < w.size && w.up < w.most
}

// reserve takes a place among the ready copies for one that is coming, if there is a place.
func (w *warmPool) reserve() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.ready)+w.coming >= w.size {
		return false
	}
	w.coming++
	return true
}

func (w *warmPool) warm(ctx context.Context) error {
	if !w.reserve() {
		return nil
	}
	c, err := w.bringUp(ctx, w.site)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.coming--
	if err != nil {
		return err
	}
	w.ready = append(w.ready, c)
	return nil
}

// take returns a warm copy if the run has the parameters that those were brought up with, and otherwise a new one.
func (w *warmPool) take(ctx context.Context, run *recordv1.Run) (*Copy, error) {
	site := w.site.For(run)
	if !maps.Equal(site.Parameters, w.site.Parameters) {
		return w.bringUp(ctx, site)
	}
	for {
		c := w.takeReady()
		if c == nil {
			return w.bringUp(ctx, site)
		}
		c.poll(ctx)
		if !slices.ContainsFunc(c.mesh.Catalog().Teams(), func(team registry.Team) bool { return !team.Online() }) {
			return c, nil
		}
		w.chores.Go(func() { w.discard(c) })
	}
}

// takeReady returns nil if no copy is ready.
func (w *warmPool) takeReady() *Copy {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.ready) == 0 {
		return nil
	}
	c := w.ready[0]
	w.ready = w.ready[1:]
	return c
}

func (w *warmPool) catalog(only []string) (*catalog.Catalog, error) {
	w.mu.Lock()
	latest := w.latest
	w.mu.Unlock()
	if latest == nil {
		return nil, errorOf(ErrNotReady, "no copy of environment %s has come up yet, so its steps are not known", w.site.Environment)
	}
	return catalog.Limited(latest.Teams(), only, latest), nil
}

// stop takes down the copies that no run has.
func (w *warmPool) stop() {
	if len(w.ready) > 0 {
		w.ready.Stop()
	}
}
