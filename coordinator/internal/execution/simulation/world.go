// Package simulation plays the real runner, engine, dispatch, store and instances against each other,
// on a fake clock and a fake network, with faults that a seed chooses. It checks the result against
// its own account of what the handlers did. Only its tests use it; see docs/simulation.md.
//
// It touches one folder, for SQLite, and opens no socket.
package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Outcome is what came of one seed.
type Outcome struct {
	// Violation is the first rule that was broken, or empty.
	Violation  string
	Transcript []string
	// Reached counts the faults that struck, and the situations that came about.
	Reached map[string]int
}

type world struct {
	*scheduler
	life context.Context
	dir  string
	// admin is the record as the users and the checks see it. No fault strikes it.
	admin *store.Store
	// calm says that nothing goes wrong, so each scenario must end as it is written.
	calm  bool
	rates map[fault]float64
	// atNextHandler holds the ends of faults that wait for a handler to begin.
	atNextHandler []func()
	mix           mix

	teams        *teams
	coordinators []*coordinator
	servers      int
	bus          bus
	runs         []*run
	account      account
	// lockKey is nil unless other records share the environment.
	lockKey   *lockKey
	rivals    []*rival
	borrowers []*rivalBorrower
	data      *testData

	violation string
	reached   map[string]int
}

const environment = "simulated"

// patience is how long after the last fault every run must have ended.
const patience = 15 * time.Minute

// Play plays a seed, inside a bubble of testing/synctest. The folder is empty, or has a record with no runs.
func Play(seed uint64, dir string) (Outcome, error) {
	admin, err := store.Open(context.Background(), database.Location{Dir: dir})
	if err != nil {
		return Outcome{}, err
	}
	life, end := context.WithCancel(context.Background())
	w := &world{
		scheduler: newScheduler(seed), life: life, dir: dir, admin: admin,
		calm: seed%10 == 0, rates: map[fault]float64{}, reached: map[string]int{}, account: account{continues: map[place]int{}},
	}
	w.play()
	end()
	// The goroutines of the real code run out meanwhile.
	time.Sleep(time.Hour)
	for _, c := range w.coordinators {
		c.closeRecord()
	}
	outcome := Outcome{Violation: w.violation, Transcript: w.transcript, Reached: w.reached}
	return outcome, admin.Close()
}

func (w *world) play() {
	if !w.calm {
		w.chooseFaults()
	}
	w.chooseMix()
	w.planRivals()
	w.planTestData()
	w.startTeams()
	w.servers = 1 + w.random.IntN(3)
	for range w.servers {
		w.startServer()
	}
	w.planRuns()
	w.after(faultsEnd+patience, func() {
		if !w.allClosed() {
			w.violate("every scenario ends", "%s", w.describeUnfinished())
		}
	})
	w.playUntil(func() bool { return w.violation != "" || w.allClosed() })
	w.checkQuiet()
	for _, r := range w.runs {
		if w.violation == "" {
			w.checkRun(r)
		}
	}
	w.checkLoans()
	w.log("end", "after %d events", w.played)
}

// checkQuiet makes sure, in a calm world, that the coordinators leave closed runs alone.
func (w *world) checkQuiet() {
	if !w.calm {
		return
	}
	over := false
	w.after(time.Second, func() {
		before := w.bus.news
		w.after(time.Second, func() {
			if w.bus.news > before {
				w.violate("a closed run costs nothing", "coordinators still tell each other of one")
			}
			over = true
		})
	})
	w.playUntil(func() bool { return w.violation != "" || over })
}

func (w *world) allClosed() bool {
	for _, r := range w.runs {
		if !r.closed {
			return false
		}
	}
	return true
}

// violate ends the simulation, after the present event.
func (w *world) violate(rule, format string, args ...any) {
	if w.violation == "" {
		w.violation = rule + ": " + fmt.Sprintf(format, args...)
		w.log("VIOLATION", "%s", w.violation)
	}
}

// ok is for what no fault strikes, and so must not fail.
func (w *world) ok(err error) bool {
	if err != nil {
		w.violate("no error without a fault", "%v", err)
	}
	return err == nil
}

func (w *world) reach(situation string) { w.reached[situation]++ }
