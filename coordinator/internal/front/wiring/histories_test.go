package wiring

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/notify"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// history makes runs with faults, and keeps its own account of what the team really did, which nothing deletes.
type history struct {
	*testing.T
	*Coordinator
	ctx    context.Context
	random *rand.Rand
	bank   *catalog.Catalog
	// amounts holds today's text of each scenario. The first scenario is in quarantine.
	amounts [3]int
	truth   []*trueRun
	deleted bool
}

type trueRun struct {
	id    int64
	setup string
	// asked holds the scenarios of the run, and did what the team did for each that reached it.
	asked   []int
	did     map[int]string
	amounts [3]int
	// hooksPassed is about the before-run hook and the after-run hook.
	hooksPassed [2]bool
	// first is the run that it repeats a part of.
	first *trueRun
}

func (h *history) choose(lines []int) *selection.Selection {
	text := "Feature: F\n"
	for i, amount := range h.amounts {
		text += fmt.Sprintf("Scenario: S%d\nGiven %d pays %d\n", i, i, amount)
	}
	chosen, err := selection.Select([]selection.File{{URI: "a.feature", Text: text, Lines: lines}}, selection.Filter{})
	require.NoError(h, err)
	return chosen
}

func (h *history) run(chosen *selection.Selection, setup string, first *trueRun) *trueRun {
	environment, variant, _ := strings.Cut(setup, " ")
	run := &recordv1.Run{
		Uid: environments.NewID(), Environment: environment, TimeZone: "UTC", Parallel: 1, FailFast: h.random.IntN(5) == 0,
		Labels: map[string]string{"artifact": "v7", "build": fmt.Sprint(len(h.truth))},
		Launch: map[string]*recordv1.Launch{"way": {Ways: map[string]string{"bank": "mock"}}, "team": {ReplacedTeams: []string{"bank"}}}[variant],
	}
	truth := &trueRun{setup: setup, did: map[int]string{}, amounts: h.amounts, first: first}
	for _, p := range chosen.Plans() {
		truth.asked = append(truth.asked, int(p.Line/2-1))
	}
	submission, err := submit.Request{Run: run, Selection: chosen, MaxWait: -1}.Plan(h.bank, h.store.Now(), func(string) {})
	require.NoError(h, err)
	require.NoError(h, h.jobs.recorder.Store(h.ctx, submission))
	truth.id = run.Id
	for {
		turn, err := h.store.Queue.Claim(run.Id, math.MaxInt32, h.store.Now())
		require.NoError(h, err)
		if turn.Finished {
			break
		}
		h.work(run, turn.Claims[0], truth)
		if h.random.IntN(40) == 0 {
			require.NoError(h, h.store.Runs.Cancel(run.Id, "ada"))
		}
	}
	require.NoError(h, h.jobs.closer.Close(h.ctx, run.Id))
	h.truth = append(h.truth, truth)
	return truth
}

func (h *history) work(run *recordv1.Run, claim *queue.Claim, truth *trueRun) {
	p, facts, secrets, err := h.store.Queue.Load(claim)
	require.NoError(h, err)
	state, err := engine.Restore(run, p, facts, secrets)
	require.NoError(h, err)
	state.Handle(engine.Proceed{}, h.store.Now())
	state.Handle(engine.Routed{}, h.store.Now())
	did := "passed"
	if h.random.IntN(7) == 0 {
		did = []string{"failed", "failed", "pending", "skipped", "lost", "abandoned"}[h.random.IntN(6)]
	}
	switch p.Stage {
	case recordv1.Stage_STAGE_SCENARIOS:
		truth.did[int(p.Line/2-1)] = did
	default:
		truth.hooksPassed[p.Stage/2] = did == "passed" || did == "skipped"
	}
	var event engine.Event = engine.Lost{}
	if did != "lost" {
		outcome := cmp.Or(stepv1.Outcome(stepv1.Outcome_value["OUTCOME_"+strings.ToUpper(did)]), stepv1.Outcome_OUTCOME_TIMED_OUT)
		event = engine.Answered{Result: &stepv1.Result{Outcome: outcome, Abandoned: did == "abandoned"}}
	}
	require.Equal(h, engine.Done{}, state.Handle(event, h.store.Now()))
	change := queue.Change{Phase: recordv1.Phase_PHASE_DONE, Ended: state.Scenario()}
	change.Facts, _ = state.Unsaved()
	if run.FailFast && verdict.OfScenario(state.Scenario()) == verdict.Failed {
		change.StopRun = "fail-fast"
	}
	require.NoError(h, h.store.Queue.Commit(claim, change))
}

func (h *history) report(id int64, format string) string {
	var out strings.Builder
	require.NoError(h, h.jobs.results.Report(h.ctx, &out, id, format, 0))
	return out.String()
}

// green returns what each view says of a run.
func (h *history) green(id int64) map[string]bool {
	found, err := h.API.Runs.GetRun(h.ctx, &apiv1.GetRunRequest{Run: id})
	require.NoError(h, err)
	body, err := notify.News{Summary: found.Summary}.Body(config.Target{On: config.List{"finish"}, Webhook: config.Parameter{Value: "http://127.0.0.1"}})
	require.NoError(h, err)
	return map[string]bool{
		"exit status": verdict.RunPassed(found.Summary.Run, found.Summary.Progress),
		"page":        report.State(found.Summary) == "passed",
		"API":         !found.Summary.Progress.Failed,
		"webhook":     strings.Contains(string(body), `"state":"passed"`),
		"pretty":      strings.Contains(h.report(id, "pretty"), fmt.Sprintf("Run %d passed", id)),
		"message":     strings.Contains(h.report(id, "message"), `"success":true`),
		"junit":       !strings.Contains(h.report(id, "junit"), "<failure"),
		"html":        strings.Contains(strings.SplitAfter(h.report(id, "html"), "</h1>")[0], "✓ passed"),
	}
}

// madeGood says whether each scenario of a chain of reruns has an acceptable last result, from a run whose hooks have passed.
func (r *trueRun) madeGood(scenario int) bool {
	if !slices.Contains(r.asked, scenario) {
		return r.first == nil || r.first.madeGood(scenario)
	}
	did := r.did[scenario]
	excused := scenario == 0 && (did == "failed" || did == "pending")
	return r.hooksPassed == [2]bool{true, true} && (did == "passed" || did == "skipped" && r.first == nil || excused)
}

func (h *history) checkRun(r *trueRun) {
	good := r.madeGood(0) && r.madeGood(1) && r.madeGood(2)
	green := h.green(r.id)
	for view, says := range green {
		require.Equal(h, green["exit status"], says, "the %s of run %d differs from its exit status", view, r.id)
	}
	if !green["exit status"] {
		json := h.report(r.id, "json")
		require.True(h, strings.Contains(json, `"status": "failed"`) || strings.Contains(json, `"status": "pending"`), "the JSON of run %d is green", r.id)
	}
	if green["exit status"] || r.first == nil {
		require.Equal(h, good, green["exit status"], "run %d: %+v", r.id, r)
	}
}

func (h *history) rerun(first *trueRun) {
	var lines []int
	var leftOut []string
	for line := range strings.Lines(h.report(first.id, "rerun")) {
		if what, found := strings.CutPrefix(line, selection.LeftOutMark); found {
			leftOut = append(leftOut, what)
			continue
		}
		_, lines = selection.SplitLines(strings.TrimSpace(line))
	}
	if lines == nil {
		require.Equal(h, h.green(first.id)["exit status"], leftOut == nil, "the rerun file of run %d", first.id)
		return
	}
	chosen := h.choose(lines)
	chosen.Rerun = true
	chosen.LeftOut = leftOut
	second := h.run(chosen, first.setup, first)
	for _, scenario := range second.asked {
		require.NotContains(h, []string{"lost", "abandoned", "passed"}, first.did[scenario], "run %d repeats too much", second.id)
	}
	h.checkRun(second)
}

// releasable goes through the true runs in order, for one scenario.
func (h *history) releasable(scenario int) bool {
	latest := map[string]string{}
	for _, r := range h.truth {
		switch {
		case !slices.Contains(r.asked, scenario):
		case r.did[scenario] != "passed" || !r.hooksPassed[1]:
			latest[r.setup] = "shut"
		case r.amounts[scenario] == h.amounts[scenario]:
			latest[r.setup] = "proven"
		default:
			latest[r.setup] = "outdated"
		}
	}
	all := fmt.Sprint(latest)
	return strings.Contains(all, "proven") && !strings.Contains(all, "shut")
}

func (h *history) checkGate() (open bool) {
	gate, err := h.Gatekeeper.Judge(h.ctx, &apiv1.CheckGateRequest{Labels: map[string]string{"artifact": "v7"}}, h.choose(nil), nil)
	require.NoError(h, err)
	if gate.Open || !h.deleted {
		require.Equal(h, h.releasable(0) && h.releasable(1) && h.releasable(2), gate.Open, "%v", gate)
	}
	return gate.Open
}

func (h *history) step() {
	setups := []string{"dev", "dev", "dev", "dev", "acceptance", "dev way", "dev team"}
	switch chance := h.random.IntN(10); {
	case chance == 0:
		h.amounts[h.random.IntN(3)]++
	case chance < 3:
		h.deleted = true
		require.NoError(h, h.store.Retention.Expire(h.ctx, h.store.Now().Add(time.Hour)))
	default:
		r := h.run(h.choose(nil), setups[h.random.IntN(len(setups))], nil)
		h.checkRun(r)
		require.NoError(h, h.store.Runs.Pin(r.id, h.random.IntN(3) == 0, "ada"))
		for tries := 0; tries < 2 && h.random.IntN(2) == 0; tries++ {
			h.rerun(h.truth[len(h.truth)-1])
		}
	}
}

func TestNothingIsGreenUnlessEachScenarioReallyPassed(t *testing.T) {
	bank := catalogtest.Manifest("bank", "{int} pays {int}")
	bank.Hooks = []*stepv1.Hook{{Id: "opens", Kind: stepv1.HookKind_HOOK_KIND_BEFORE_RUN}, {Id: "closes", Kind: stepv1.HookKind_HOOK_KIND_AFTER_RUN}}
	opened := map[bool]int{}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			settings := config.Defaults()
			settings.Data = config.Text(t.TempDir())
			a, err := Open(t.Context(), settings)
			require.NoError(t, err)
			defer a.Close()
			h := &history{T: t, Coordinator: a, ctx: access.With(t.Context(), access.Caller{Direct: true}), random: rand.New(rand.NewPCG(seed, 0)), bank: catalogtest.New(bank)}
			_, err = a.API.Insight.SetQuarantine(h.ctx, &apiv1.SetQuarantineRequest{Key: h.choose(nil).Plans()[0].Key, Reason: "flaky", Until: timestamppb.New(time.Now().Add(time.Hour))})
			require.NoError(t, err)
			for range 10 {
				h.step()
				opened[h.checkGate()]++
			}
		})
	}
	require.Greater(t, min(opened[true], opened[false]), 30, "the histories must have both")
}
