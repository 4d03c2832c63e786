package simulation

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/link"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	lease = 5 * time.Second
	sweep = 3 * time.Second
)

// coordinator is a process of "stepmesh serve", which has a pool, or of "stepmesh run", which has one run.
type coordinator struct {
	*process
	db    *database.DB
	store *store.Store
	mesh  *dispatch.Mesh
	// jobs holds the latest job of each run.
	jobs sync.Map

	pool     *runner.Pool
	draining bool
	run      *run
	// replaced says that another process has been started in its place.
	replaced bool
}

// newCoordinator returns nil if the record cannot be opened.
func (w *world) newCoordinator(kind string) *coordinator {
	db, err := database.Open(context.Background(), database.Location{Dir: w.dir})
	if !w.ok(err) {
		return nil
	}
	c := &coordinator{process: w.newProcess(fmt.Sprint(kind, len(w.coordinators)+1)), db: db, store: store.New(db)}
	c.mesh = dispatch.NewMesh(&link.Pool{Network: network{c}}, nil, directory{c})
	w.coordinators = append(w.coordinators, c)
	c.log("starts")
	return c
}

func (c *coordinator) runner() runner.Runner {
	return runner.Runner{Record: c.record(), NewClock: c.newClock, Sweep: sweep}
}

func (w *world) startServer() {
	c := w.newCoordinator("serve")
	if c == nil || !w.ok(c.store.Coordinators.Serve(true)) {
		return
	}
	c.pool = runner.NewPool(c.runner(), c)
	c.pool.Start("served", lease/5)
	go c.tendOverruns()
	context.AfterFunc(c.life, func() {
		if !c.draining {
			c.pool.Drain(c.life)
		}
	})
}

// tendOverruns is the server's chore, which also ends the overruns that are in nobody's way.
func (c *coordinator) tendOverruns() {
	for !c.dead() {
		// After an error there are none, and the next round tries again.
		overruns, _ := ask(c, "list overruns", atPoll, func() ([]queue.Overrun, error) {
			return c.store.Overruns.All(context.Background())
		})
		runner.StillRunning(c.life, record{c}, c.mesh, overruns)
		time.Sleep(5 * time.Second)
	}
}

// startCommand starts a process that executes a run which is not served, or resumes it.
func (w *world) startCommand(r *run) {
	if r.closed {
		return
	}
	c := w.newCoordinator("run")
	if c == nil {
		return
	}
	c.run = r
	go func() {
		err := c.execute(r)
		w.submit(c.name+" exits", func() {
			c.soon(func() { c.exit(err) })
		})
	}()
}

func (c *coordinator) execute(r *run) error {
	err := c.query("hold the run", atChange, func() error { return c.store.Coordinators.Hold(r.id) })
	if err != nil {
		return err
	}
	job, _, err := c.Open(c.life, r.id)
	if err != nil {
		return err
	}
	job.Nudges = runner.NewSignal()
	if err := c.runner().Drive(c.life, job); err != nil {
		return err
	}
	return c.Finish(c.life, r.id)
}

// Open gives the runner a job, as a [runner.Host].
func (c *coordinator) Open(_ context.Context, id int64) (*runner.Job, func(), error) {
	spec, err := ask(c, fmt.Sprint("open run ", id), atPoll, func() (*recordv1.Run, error) {
		return c.store.Runs.Unseal(context.Background(), id)
	})
	if err != nil {
		return nil, nil, err
	}
	if c.pool != nil && !spec.GetServed() {
		return nil, nil, nil
	}
	job := &runner.Job{Run: spec, Copies: []runner.Copy{{Mesh: c.mesh, Locks: c.sharedLocks(), TestData: c.world.data}}, Observer: observer{c, id}}
	c.jobs.Store(id, job)
	return job, func() {}, nil
}

// mergeNudges makes the nudges of this instant one. Otherwise Go would decide whether a job that the first has woken also sees the second.
func (c *coordinator) mergeNudges(run int64) {
	job, _ := c.jobs.Load(run)
	c.world.submit(fmt.Sprint(c.name, " is nudged about run ", run), func() {
		select {
		case <-job.(*runner.Job).Nudges:
		default:
		}
	})
}

// Finish closes a run, as a [runner.Host].
func (c *coordinator) Finish(_ context.Context, id int64) error {
	err := c.query(fmt.Sprint("hold run ", id), atChange, func() error { return c.store.Coordinators.Hold(id) })
	if errors.Is(err, queue.ErrHeld) {
		return nil
	}
	if err != nil {
		return err
	}
	return c.query(fmt.Sprint("close run ", id), atChange, func() error {
		if err := c.store.Coordinators.CloseRun(id, nil); err != nil {
			return err
		}
		c.log("closes run %d", id)
		c.world.runs[id-1].closed = true
		return nil
	})
}

// Changed tells the other servers, as a [runner.Host].
func (c *coordinator) Changed(run int64) {
	if c.pool == nil || c.dead() {
		return
	}
	c.world.submit(fmt.Sprint(c.name, " tells of run ", run), func() {
		c.soon(func() { c.world.spreadNews(c, run) })
	})
}

type observer struct {
	*coordinator
	run int64
}

func (o observer) Rested(*recordv1.Scenario) { o.Changed(o.run) }
func (observer) HeldUp(*apiv1.Holdup)        {}

// mayFail is a point at which the process can crash, pause or be told to drain.
func (c *coordinator) mayFail(weight float64, where string) {
	w := c.world
	switch {
	case w.strikes(coordinatorCrash, weight, c.name, where):
		c.crash()
	case w.strikes(coordinatorPause, weight, c.name, where):
		c.pause(w.outage())
	case c.pool != nil && !c.draining && w.strikes(coordinatorDrain, weight, c.name, where):
		c.drain()
	}
}

// crash leaves the process counted as alive for no time, as on SQLite, or for its lease, as on PostgreSQL.
func (c *coordinator) crash() {
	c.kill()
	c.world.after(pick(c.world.scheduler, 0, lease), c.closeRecord)
	c.replace()
}

func (c *coordinator) pause(d time.Duration) {
	w := c.world
	c.paused = true
	w.afterOutage(d, func() {
		c.resume()
		// The renewal races with all that the process was about to do.
		c.soon(func() { w.ok(c.db.Enter()) })
	})
	// On SQLite, a paused process keeps its claims.
	if d < lease+time.Second || w.chance(0.3) {
		return
	}
	w.after(lease, func() {
		c.log("has let its lease run out")
		c.db.Leave()
		if c.run != nil {
			c.replace()
		}
	})
}

func (c *coordinator) drain() {
	c.draining = true
	ctx, cancel := context.WithTimeout(c.life, pick(c.world.scheduler, 100*time.Millisecond, 10*time.Second))
	go func() {
		defer cancel()
		c.pool.Drain(ctx)
		c.world.submit(c.name+" exits", func() {
			c.soon(func() { c.exit(nil) })
		})
	}()
}

func (c *coordinator) exit(err error) {
	c.log("exits (%v)", err)
	if !expected(err) {
		c.world.ok(err)
	}
	c.kill()
	c.closeRecord()
	c.replace()
}

func (c *coordinator) replace() {
	if c.replaced {
		return
	}
	c.replaced = true
	w := c.world
	if c.run == nil {
		w.after(w.between(0, 2*lease), w.startServer)
		return
	}
	w.after(w.between(time.Second, 2*lease), func() { w.startCommand(c.run) })
}

func (c *coordinator) closeRecord() {
	if c.db != nil {
		c.world.ok(c.db.Close())
		c.db = nil
	}
}
