package simulation

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// place names a scenario, or a team's run-level hooks.
type place struct {
	run     int64
	ordinal uint32
}

func (p place) String() string { return fmt.Sprintf("%d/%d", p.run, p.ordinal) }

type run struct {
	id        int64
	spec      *recordv1.Run
	scenarios map[uint32]*scenario
	// catalog has its composite steps.
	catalog *catalog.Catalog
	closed  bool
}

// scenario is one as it is written. The checks go by this, and not by its plan.
type scenario struct {
	tags []string
	// requests holds the steps that lend rows, which come before all others.
	requests []request
	steps    []step
	// composed counts the last steps, which are written in a composite step. With round, "within" repeats them together.
	composed int
	round    bool
	// heading is that of the composite step, and is unique in the run.
	heading string
	// added counts the steps that edits have put after all those.
	added int
}

type step struct {
	team, sentence string
	// after and within are zero for a step with no such wait.
	after, within time.Duration
	script        script
}

// script is what a handler does.
type script struct {
	takes time.Duration
	// stubborn ignores the timeout and a cancellation.
	stubborn bool
	// failsAttempts is the number of a scenario's attempts in which it fails.
	failsAttempts int
	// mended says that it fails no more once its scenario has been continued.
	mended bool
	// trueAfter is how long after its first try it begins to pass.
	trueAfter time.Duration
	handsOnAs string
}

func (s step) text() string {
	switch {
	case s.after > 0:
		return fmt.Sprintf("after %.0f seconds %s", s.after.Seconds(), s.sentence)
	case s.within > 0:
		return fmt.Sprintf("within %.0f seconds %s", s.within.Seconds(), s.sentence)
	}
	return s.sentence
}

// stepKinds holds what a scenario is made of. A feature joins the simulation with a line here.
var stepKinds = []func(w *world, team, label string) step{
	payment, check, delayedPayment, polledCheck, handedOn,
}

// mix is what a seed's scenarios are mostly about. A narrow one makes them meet each other.
type mix struct {
	teams []string
	kinds []func(w *world, team, label string) step
	// locking is the share of scenarios that have locks, and slow that of handlers that take most of their time.
	locking, slow float64
	// borrowing is the share that borrow test data.
	borrowing float64
}

func (w *world) chooseMix() {
	all := []string{bank, ledger, browser}
	w.mix = mix{
		teams:     pick(w.scheduler, all, all, []string{ledger}, []string{ledger}, []string{bank}, []string{browser}),
		kinds:     slices.Clone(stepKinds),
		locking:   pick(w.scheduler, 0, 0.3, 0.9),
		slow:      pick(w.scheduler, 0.1, 0.6),
		borrowing: pick(w.scheduler, 0, 0, 0.5, 1),
	}
	favourite := pick(w.scheduler, stepKinds...)
	for range stepKinds {
		w.mix.kinds = append(w.mix.kinds, favourite)
	}
}

func payment(w *world, team, label string) step {
	return step{team: team, sentence: team + " pays " + label, script: w.newScript()}
}

func check(w *world, team, label string) step {
	return step{team: team, sentence: team + " checks " + label, script: w.newScript()}
}

func delayedPayment(w *world, team, label string) step {
	s := payment(w, team, label)
	s.after = pick(w.scheduler, 2*time.Second, 4*time.Second, 20*time.Second)
	return s
}

func polledCheck(w *world, team, label string) step {
	s := check(w, team, label)
	s.within = pick(w.scheduler, 3*time.Second, 6*time.Second)
	s.script.trueAfter = pick(w.scheduler, 0, time.Second, time.Second, s.within+5*time.Second)
	return s
}

func handedOn(w *world, team, label string) step {
	s := step{team: team, sentence: team + " forwards " + label, script: w.newScript()}
	s.script.handsOnAs = pick(w.scheduler, audit, ledger) + " pays " + label
	return s
}

func (w *world) quickScript() script {
	return script{takes: w.between(0, pick(w.scheduler, 20*time.Millisecond, 400*time.Millisecond))}
}

func (w *world) newScript() script {
	s := w.quickScript()
	switch {
	case w.chance(0.06):
		s.failsAttempts = pick(w.scheduler, 1, math.MaxInt)
		s.mended = w.chance(0.7)
	case w.calm:
	case w.chance(w.mix.slow):
		s.takes = w.between(time.Second, stepTimeout+stepTimeout/8)
	case w.chance(0.05):
		s.takes = stepTimeout + w.outage()/2
		s.stubborn = true
	}
	return s
}

// scriptOf draws a script for a handler that no scenario has written: a hook, or what a step is handed on as.
func (w *world) scriptOf(h *handler) script {
	written := w.scenarioAt(h.place)
	if i := written.find(h.what); i >= 0 && written.steps[i].sentence == h.what {
		return written.steps[i].script
	}
	if w.calm || w.chance(0.7) {
		return w.quickScript()
	}
	return w.newScript()
}

// scenarioAt returns nil for run-level hooks.
func (w *world) scenarioAt(p place) *scenario { return w.runs[p.run-1].scenarios[p.ordinal] }

// find returns the position of the step that has a sentence or is handed on as it, or -1.
func (s *scenario) find(sentence string) int {
	if s == nil {
		return -1
	}
	return slices.IndexFunc(s.steps, func(step step) bool { return step.sentence == sentence || step.script.handsOnAs == sentence })
}

func (w *world) newScenario() *scenario {
	s := &scenario{requests: w.newRequests()}
	if w.chance(w.mix.locking) {
		s.tags = pick(w.scheduler, []string{"@lock:a"}, []string{"@lock:a"}, []string{"@lock:b"}, []string{"@lock:a", "@lock:b"}, []string{"@exclusive"})
	}
	for i := range 1 + w.random.IntN(4) {
		kind := pick(w.scheduler, w.mix.kinds...)
		if i == 0 {
			// A wait is measured from the step before it.
			kind = payment
		}
		s.steps = append(s.steps, kind(w, pick(w.scheduler, w.mix.teams...), fmt.Sprint("s", i+1)))
	}
	w.compose(s)
	return s
}

func (w *world) planRuns() {
	var at time.Duration
	for i := range 1 + w.random.IntN(3) {
		r := &run{id: int64(i + 1), scenarios: map[uint32]*scenario{}}
		w.runs = append(w.runs, r)
		at += 10*time.Millisecond + w.outage()/2
		w.after(at, func() { w.submitRun(r) })
		if !w.calm && w.chance(0.15) {
			w.after(at+w.outage()/2, func() { w.cancelRun(r) })
		}
	}
}

func (w *world) submitRun(r *run) {
	r.spec = &recordv1.Run{
		Uid: fmt.Sprint("r", r.id), Environment: environment, TimeZone: "UTC", Submitted: timestamppb.Now(),
		Served: w.chance(0.7), Parallel: pick[uint32](w.scheduler, 1, 2, 4, 4), Retry: pick[uint32](w.scheduler, 0, 1, 2),
		FailFast:    !w.calm && w.chance(0.1),
		StepTimeout: durationpb.New(stepTimeout), TeamWait: durationpb.New(pick(w.scheduler, time.Second, 4*time.Second)),
	}
	w.chooseHold(r.spec)
	w.log("user", "submits run %d: served %v, parallel %d, retry %d, fail-fast %v, team-wait %s, hold %s, trial %v",
		r.id, r.spec.GetServed(), r.spec.GetParallel(), r.spec.GetRetry(), r.spec.GetFailFast(), r.spec.GetTeamWait().AsDuration(),
		r.spec.GetHold().AsDuration(), r.spec.GetTrial())
	plans, err := w.writeScenarios(r)
	if !w.ok(err) {
		return
	}
	if !w.ok(w.admin.Runs.Submit(runs.Submission{Run: r.spec, Plans: plans})) {
		return
	}
	if r.spec.GetServed() {
		w.spreadNews(nil, r.id)
		return
	}
	w.ok(w.admin.Coordinators.LetGo(r.id))
	w.startCommand(r)
}

func (w *world) writeScenarios(r *run) ([]*recordv1.Plan, error) {
	var written []*scenario
	var plans []*recordv1.Plan
	var definitions strings.Builder
	for i := range 2 + w.random.IntN(3) {
		s := w.newScenario()
		p := &recordv1.Plan{Stage: recordv1.Stage_STAGE_SCENARIOS, Uri: "simulated.feature", Line: uint32(i + 1), Tags: s.tags}
		var definition string
		s.heading = fmt.Sprint("part ", i+1)
		p.Steps, definition = s.write()
		definitions.WriteString(definition)
		written = append(written, s)
		plans = append(plans, p)
	}
	composites, err := composite.Parse("simulated.steps", definitions.String())
	if err != nil {
		return nil, err
	}
	r.catalog = catalog.New(*w.teams.listed.Load(), nil).WithProject(composites)
	all, err := plan.New(r.catalog).Run(plans)
	if err != nil {
		return nil, err
	}
	for i, p := range plans {
		r.scenarios[p.GetOrdinal()] = written[i]
		parts := slices.Clone(written[i].tags)
		for _, r := range written[i].requests {
			parts = append(parts, fmt.Sprint(r))
		}
		for _, step := range written[i].steps {
			parts = append(parts, step.text())
		}
		w.log("user", "  %s: %s", place{r.id, p.GetOrdinal()}, strings.Join(parts, " | "))
	}
	return all, nil
}

func (w *world) cancelRun(r *run) {
	if r.closed {
		return
	}
	w.log("user", "cancels run %d", r.id)
	w.ok(w.admin.Runs.Cancel(r.id, "user"))
	if r.spec.GetServed() {
		w.spreadNews(nil, r.id)
	}
}
