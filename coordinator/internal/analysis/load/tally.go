package load

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

type key struct{ team, name string }

func compareKeys(a, b key) int {
	return cmp.Or(cmp.Compare(a.team, b.team), cmp.Compare(a.name, b.name))
}

type series struct {
	times  []time.Duration
	failed uint32
}

type table map[key]*series

func (t table) add(k key, took time.Duration, passed bool) {
	if t[k] == nil {
		t[k] = &series{}
	}
	t[k].times = append(t[k].times, max(took, 0))
	if !passed {
		t[k].failed++
	}
}

// Tally gathers the times of one run.
type Tally struct {
	run *recordv1.Run
	// latencies has a series for each step, one for each team (with an empty name), and one for whole scenarios (with the zero key).
	latencies table
	// own holds the time of each span without the spans below it, and calls that of each step's call alone.
	own, calls table
	// rounds holds how long each scenario took with its waits.
	rounds []time.Duration
	last   time.Time
	// failedAt counts the scenarios that have failed at a step, by its team.
	failedAt map[string]uint32
	// No threshold allows these: run-level hooks that did not pass, and scenarios that did not run or have an unknown outcome.
	failedHooks, notRun, unsettled int
}

// NewTally returns an empty one.
func NewTally(run *recordv1.Run) *Tally {
	return &Tally{run: run, latencies: table{}, own: table{}, calls: table{}, failedAt: map[string]uint32{}}
}

// Add takes in a scenario that has ended. At a set rate, its first step counts from when the scenario was due, so that
// a stall shows in all the scenarios that it has held back, and not only in the one that met it.
func (t *Tally) Add(s diagnose.Traced) {
	attempt := view.Last(s.GetAttempts())
	l := t.run.GetLoad()
	if !t.admit(verdict.Summarize(s.Scenario)) {
		return
	}
	var late, whole time.Duration
	if l.GetRate() > 0 {
		due := l.GetBegan().AsTime().Add(time.Duration(float64(s.GetPlan().GetOrdinal()-l.GetFirst()) / l.GetRate() * float64(time.Second)))
		late = max(0, attempt.GetStarted().AsTime().Sub(due))
	}
	for _, written := range view.Written(attempt.GetSteps()) {
		took, sent := t.addWritten(written, late, view.Decisive(attempt))
		if sent {
			whole += took
			late = 0
		}
	}
	t.latencies.add(key{}, whole+late, !verdict.OfScenario(s.Scenario).Troubled())
	t.rounds = append(t.rounds, attempt.GetEnded().AsTime().Sub(attempt.GetStarted().AsTime()))
	if attempt.GetEnded().AsTime().After(t.last) {
		t.last = attempt.GetEnded().AsTime()
	}
	t.addSpans(diagnose.Waterfall(s.Scenario, s.Spans))
}

// addWritten takes in a step that began late by some time. A composite step gets a series of its own, which no team's has a part in.
func (t *Tally) addWritten(written *view.Node, late time.Duration, decisive *recordv1.StepRecord) (whole time.Duration, sent bool) {
	for _, leaf := range written.Leaves() {
		step := leaf.StepRecord
		try := view.LastTry(step)
		if try == nil {
			continue
		}
		owner := plan.Owner(step.GetStep())
		from := view.Began(step)
		passed := view.Acceptable(step.GetStatus())
		if plan.Waits(step.GetStep()) != nil || plan.Within(step.GetStep()) != nil {
			from = try.GetStarted()
		}
		k := key{owner.GetTeam(), owner.GetPattern()}
		took := late + step.GetEnded().AsTime().Sub(from.AsTime())
		t.latencies.add(k, took, passed)
		t.latencies.add(key{team: k.team}, took, passed)
		t.calls.add(k, try.GetEnded().AsTime().Sub(try.GetStarted().AsTime()), passed)
		whole += took
		late = 0
		sent = true
		if !passed && step == decisive {
			t.failedAt[k.team]++
		}
	}
	if sent && written.Inner != nil {
		owner := plan.Owner(written.GetStep())
		t.latencies.add(key{owner.GetTeam(), owner.GetPattern()}, whole, view.Acceptable(written.GetStatus()))
	}
	return whole, sent
}

// admit notes what fails the run whatever its thresholds, and says whether a scenario has times that count.
func (t *Tally) admit(s *apiv1.ScenarioSummary) bool {
	if s.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
		if verdict.Of(s) == verdict.Failed {
			t.failedHooks++
		}
		return false
	}
	if s.GetUnsettled() {
		t.unsettled++
	}
	if s.GetStatus() == recordv1.Status_STATUS_NOT_RUN {
		t.notRun++
	}
	return !verdict.Stopped(s.GetStatus())
}

// faults returns what fails the run whatever its thresholds.
func (t *Tally) faults() []string {
	faults := verdict.RunFaults(t.run, nil)
	if t.run.GetCancelled() {
		return append(faults, "it was cancelled before its time was up")
	}
	if t.failedHooks > 0 {
		faults = append(faults, "a run-level hook did not pass")
	}
	if t.notRun > 0 {
		faults = append(faults, fmt.Sprintf("%d of its scenarios did not run", t.notRun))
	}
	if t.unsettled > 0 {
		faults = append(faults, fmt.Sprintf("in %d of its scenarios a step may or may not have had its effect, which no threshold allows", t.unsettled))
	}
	return faults
}

func (t *Tally) addSpans(spans []*apiv1.TraceSpan) {
	for i, span := range spans {
		if span.GetDepth() == 0 || span.GetWait() {
			continue
		}
		at := span.GetOffset().AsDuration()
		own := span.GetDuration().AsDuration()
		end := at + span.GetDuration().AsDuration()
		// Those below it are in order of their starts, and may overlap.
		for j := i + 1; j < len(spans) && spans[j].GetDepth() > span.GetDepth(); j++ {
			from := spans[j].GetOffset().AsDuration()
			if to := min(from+spans[j].GetDuration().AsDuration(), end); spans[j].GetDepth() == span.GetDepth()+1 && to > max(at, from) {
				own -= (to - max(at, from))
				at = to
			}
		}
		// A handler's call and the component's answer to it often have one name.
		team, inHandler := strings.CutSuffix(span.GetService(), "-steps")
		name := span.GetName()
		if inHandler {
			name = "its step code: " + name
		}
		t.own.add(key{team, name}, own, true)
	}
}

func rank(sorted []time.Duration, position float64) time.Duration {
	return sorted[min(max(int(math.Ceil(position))-1, 0), len(sorted)-1)]
}

func quantile(sorted []time.Duration, q float64) time.Duration {
	return rank(sorted, q*float64(len(sorted)))
}

// maxOmitted bounds the memory that one series takes for the scenarios that were not started.
const maxOmitted = 5_000_000

// withOmitted adds what a fixed number of users could not start while they were held up: one sample for each usual round.
func withOmitted(times []time.Duration, round time.Duration) []time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	for _, took := range times {
		for took -= round; round > 0 && took >= round && len(sorted) < len(times)+maxOmitted; took -= round {
			sorted = append(sorted, took)
		}
	}
	slices.Sort(sorted)
	return sorted
}

// Report sums the run up, and compares it with a baseline unless that is nil.
func (t *Tally) Report(baseline *Tally) *apiv1.LoadReport {
	l := t.run.GetLoad()
	r := &apiv1.LoadReport{Run: t.run.GetId(), Load: l}
	round := time.Duration(0)
	if l.GetConcurrency() > 0 && t.rounds != nil {
		round = quantile(slices.Sorted(slices.Values(t.rounds)), 0.5)
	}
	for _, k := range slices.SortedFunc(maps.Keys(t.latencies), compareKeys) {
		s := t.latencies[k]
		sorted := withOmitted(s.times, round)
		n := uint32(len(s.times))
		at := func(q float64) *durationpb.Duration { return durationpb.New(quantile(sorted, q)) }
		row := &apiv1.Latency{
			Team:      k.team,
			Name:      k.name,
			Count:     n,
			Failed:    s.failed,
			PerSecond: float64(n-s.failed) / t.seconds(),
			P50:       at(0.5),
			P95:       at(0.95),
			P99:       at(0.99),
			Max:       at(1),
		}
		switch {
		case k.team == "":
			r.Scenarios = row
		case k.name == "":
			r.Teams = append(r.Teams, row)
		default:
			r.Steps = append(r.Steps, row)
		}
	}
	r.Breaches = append(breaches(r, t.failedAt), t.faults()...)
	if baseline != nil {
		r.Baseline = baseline.run.GetId()
		r.Causes = slowdowns(baseline.own, t.own)
		r.SlowerSteps = slowdowns(baseline.calls, t.calls)
	}
	return r
}

// seconds is the time over which the scenarios ended: a backlog makes it longer, and the waits that all have do not.
func (t *Tally) seconds() float64 {
	l := t.run.GetLoad()
	return max(l.GetDuration().AsDuration(), t.last.Sub(l.GetBegan().AsTime())-slices.Min(t.rounds)).Seconds()
}
