package simulation

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/instance"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const (
	stepTimeout = 2 * time.Second
	// grace is how long after its timeout a handler is abandoned.
	grace = 3 * time.Second

	passed = stepv1.Outcome_OUTCOME_PASSED
	failed = stepv1.Outcome_OUTCOME_FAILED
)

// handler is one run of a step or hook, as it really went.
type handler struct {
	host    *host
	request *stepv1.ExecuteRequest
	place
	attempt int
	// what is the step's sentence, or the hook's id.
	what       string
	repeatable bool
	script     script
	// rows holds the test data that its session has.
	rows []queue.RowID
	// forgiven says that a person has asked for its step again, which had not passed for all they knew.
	forgiven bool

	// ended is when the code returned or its process died. It is zero until then.
	began, ended time.Time
	// result is nil until there is one. An abandoned handler has one before it ends.
	result *stepv1.Result

	reports  chan instance.Report
	returned chan struct{}
}

func (h *handler) running() bool { return h.ended.IsZero() }
func (h *handler) passed() bool  { return h.result.GetOutcome() == passed }
func (h *handler) team() string  { return h.host.machine.manifest.GetTeam() }

func (h *handler) String() string {
	return fmt.Sprintf("%q of %s, attempt %d (%s on %s)", h.what, h.place, h.attempt, h.request.GetExecution().GetId(), h.host.name)
}

// Execute has the scheduler play a handler, for [instance.Steps].
func (h *host) Execute(ctx context.Context, request *stepv1.ExecuteRequest) instance.Report {
	w := h.world
	run := &handler{host: h, request: request, reports: make(chan instance.Report, 1), returned: make(chan struct{})}
	key := h.name + " " + request.GetExecution().GetId()
	w.submit(key+" begins", run.begin)
	stop := context.AfterFunc(ctx, func() {
		w.submit(key+" is cancelled", func() { h.soon(run.cancel) })
	})
	defer stop()
	context.AfterFunc(h.life, func() {
		select {
		case <-run.returned:
		default:
			close(run.returned)
		}
	})
	select {
	case report := <-run.reports:
		return report
	case <-h.life.Done():
		return instance.Report{Result: &stepv1.Result{}, Returned: run.returned}
	}
}

func (h *handler) begin() {
	w := h.host.world
	if h.host.dead() {
		return
	}
	_, err := fmt.Sscanf(h.request.GetScenario().GetId(), "r%d-%d-a%d", &h.run, &h.ordinal, &h.attempt)
	if !w.ok(err) {
		return
	}
	text := h.request.GetStep().GetText()
	h.what = strings.Replace(h.request.GetDefinitionId(), "{word}", text[strings.LastIndex(text, " ")+1:], 1)
	h.repeatable = h.host.machine.manifest.Repeatable(h.request.GetDefinitionId())
	h.script = w.scriptOf(h)
	h.began = time.Now()
	h.host.log("begins %s", h)
	w.noteHandler(h)
	if h.team() == browser {
		h.host.scenarios.Store(h.request.GetScenario().GetId(), nil)
	}
	limit := h.request.GetTimeout().AsDuration()
	switch {
	case h.script.takes < limit:
		h.after(h.script.takes, func() { h.end(h.outcome()) })
	case h.script.stubborn:
		h.after(limit+grace, h.abandon)
		h.after(h.script.takes, func() { h.end(stepv1.Outcome_OUTCOME_TIMED_OUT) })
	default:
		h.after(limit, func() { h.end(stepv1.Outcome_OUTCOME_TIMED_OUT) })
	}
}

func (h *handler) after(d time.Duration, do func()) {
	h.host.world.after(d, func() { h.host.whenAwake(do) })
}

func (h *handler) outcome() stepv1.Outcome {
	first := h.host.world.account.runsOf(h.place, h.attempt, h.what)[0]
	mended := h.script.mended && h.host.world.account.continues[h.place] > 0
	if h.attempt <= h.script.failsAttempts && !mended || time.Since(first.began) < h.script.trueAfter {
		return failed
	}
	return passed
}

func (h *handler) cancel() {
	if !h.script.stubborn {
		h.end(stepv1.Outcome_OUTCOME_CANCELLED)
	}
}

func (h *handler) abandon() {
	if h.running() {
		h.host.log("abandons %s", h)
		h.host.world.reach("handler is abandoned")
		h.report(&stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_TIMED_OUT, Abandoned: true})
	}
}

func (h *handler) end(outcome stepv1.Outcome) {
	if !h.running() {
		return
	}
	h.ended = time.Now()
	h.host.log("ends %s: %s", h, word(outcome))
	if h.what == hookID(browser, after) {
		h.host.scenarios.Delete(h.request.GetScenario().GetId())
	}
	close(h.returned)
	if h.result != nil {
		return
	}
	result := &stepv1.Result{Outcome: outcome}
	if outcome == passed {
		result.Delegate = h.script.handsOnAs
		result.Changes = map[string]*stepv1.Value{sessionKey(h.what): {Json: "true"}}
	}
	h.report(result)
}

func (h *handler) report(result *stepv1.Result) {
	h.result = result
	h.reports <- instance.Report{Result: result, Began: h.began, Ended: time.Now(), Returned: h.returned}
}

// sessionKey is what a handler sets when it passes.
func sessionKey(what string) string { return strings.ReplaceAll(what, " ", "-") }
