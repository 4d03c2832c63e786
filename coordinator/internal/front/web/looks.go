package web

import (
	"cmp"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// look shows a state by an icon as well as a colour.
type look struct{ Tone, Icon string }

const continuedPass = "passed, continued"

var looks = map[string]look{
	"passed": {"good", "check"}, "online": {"good", "check"}, "owned": {"good", "check"},
	"running": {"busy", "spin"}, "cancelling": {"busy", "spin"}, "waiting": {"wait", "clock"}, "blocked": {"wait", "lock"},
	"finished": {"none", "dash"}, "queued": {"none", "ring"}, "skipped": {"none", "dash"}, "not run": {"none", "dash"}, "suggestion": {"none", "ring"},
	"undefined": {"doubt", "question"}, "pending": {"doubt", "question"}, "cancelled": {"doubt", "stop"}, "warning": {"doubt", "alert"},
	"outcome unknown": {"bad", "alert"}, "held": {"bad", "clock"}, continuedPass: {"doubt", "again"},
	"free": {"good", "check"}, "lent": {"wait", "lock"}, "out": {"bad", "alert"}, "used up": {"none", "dash"},
}

func lookOf(state string) look { return cmp.Or(looks[state], look{"bad", "cross"}) }

func scenarioState(s *recordv1.Scenario) string { return summaryState(verdict.Summarize(s)) }

func summaryState(s *apiv1.ScenarioSummary) string {
	if s.GetHold() > 0 {
		return "held"
	}
	if verdict.ContinuedPass(s) {
		return continuedPass
	}
	switch s.GetPhase() {
	case recordv1.Phase_PHASE_DONE:
		return view.StatusName(s.GetStatus())
	case recordv1.Phase_PHASE_WAITING:
		return "waiting"
	case recordv1.Phase_PHASE_QUEUED:
		return "queued"
	}
	return "running"
}

// runState is [report.State], and marks a pass for which somebody has continued a scenario.
func runState(s *apiv1.RunSummary) string {
	state := report.State(s)
	if state == "passed" && s.GetProgress().GetContinued() > 0 {
		return continuedPass
	}
	return state
}

// segment is a part of a bar of progress, in percent.
type segment struct {
	Tone     string
	X, Width float64
}

func segments(p *apiv1.Progress) (all []segment) {
	x := 0.0
	add := func(state string, n uint32) {
		if width := 100 * float64(n) / float64(max(p.GetTotal(), 1)); n > 0 {
			all = append(all, segment{lookOf(state).Tone, x, width})
			x += width
		}
	}
	for _, c := range p.GetStatuses() {
		if c.GetStatus() == recordv1.Status_STATUS_PASSED {
			add("passed", c.GetCount()-p.GetContinued())
			add(continuedPass, p.GetContinued())
			continue
		}
		add(view.StatusName(c.GetStatus()), c.GetCount())
	}
	add("running", p.GetRunning())
	add("held", p.GetHeld())
	add("waiting", p.GetWaiting()-p.GetHeld())
	return all
}
