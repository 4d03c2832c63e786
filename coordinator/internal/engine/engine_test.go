package engine_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

var start = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

// driver plays the runner, with a journal that is all that survives a crash.
type driver struct {
	t       require.TestingT
	planner *plan.Planner
	run     *recordv1.Run
	plan    *recordv1.Plan
	state   *engine.State
	now     time.Time
	journal []*recordv1.Fact
	secrets json.RawMessage
}

const composites = `
Step: it settles
  * it checks
  * it sees ${session.a}
Step: it pays and checks
  * it pays
  * it checks
Step: it checks and pays
  * it checks
  * it pays
Step: it was {before:word}
  * it pays
  * it sees <before>-${session.a}
  * it had <before>+${session.a}
Step: it had {both:word}
  * it pays
  * it sees <both>
Step: it polls
  * within 10 seconds it checks
Step: it sleeps
  * after 1 hour it sees ${new.word}
`

// newDriver plans steps against one team. It has a hook on each side if the scenario has the tag @hooks.
func newDriver(t require.TestingT, steps []string, tags ...string) *driver {
	bank := catalogtest.Manifest("bank", "it pays", "it checks", "it refunds {int}", "it sees {word}")
	bank.Patterns[1].Repeatable = true
	bank.Patterns[3].Repeatable = true
	bank.StepsFiles = []*stepv1.StepsFile{{File: "bank.steps", Text: composites}}
	bank.Hooks = []*stepv1.Hook{
		{Id: "before", Tags: "@hooks", Kind: stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO},
		{Id: "after", Tags: "@hooks", Kind: stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO},
	}
	p := &recordv1.Plan{Stage: recordv1.Stage_STAGE_SCENARIOS, Tags: tags}
	for _, text := range steps {
		p.Steps = append(p.Steps, &recordv1.Step{Text: text})
	}
	mail := catalogtest.Manifest("mail", "it is mailed")
	mail.Patterns[0].Repeatable = true
	mail.Hooks = []*stepv1.Hook{{Id: "joins", Name: "joins", Kind: stepv1.HookKind_HOOK_KIND_BEFORE_SCENARIO}}
	mail.Hooks = append(mail.Hooks, &stepv1.Hook{Id: "leaves", Name: "leaves", Tags: "@leaves", Kind: stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO})
	planner := plan.New(catalogtest.New(bank, mail))
	_, err := planner.Run([]*recordv1.Plan{p})
	require.NoError(t, err)
	d := &driver{t: t, planner: planner, run: &recordv1.Run{Uid: "r", TimeZone: "UTC"}, plan: p, now: start}
	d.crash()
	return d
}

func (d *driver) crash() {
	facts := proto.CloneOf(&recordv1.Entry{Facts: d.journal}).Facts
	var secrets engine.Secrets
	if d.secrets != nil {
		require.NoError(d.t, json.Unmarshal(d.secrets, &secrets))
	}
	var err error
	d.state, err = engine.Restore(d.run, d.plan, facts, secrets)
	require.NoError(d.t, err)
}

func (d *driver) view() *recordv1.Scenario {
	scenario, err := engine.Fold(d.plan, d.journal)
	require.NoError(d.t, err)
	return scenario
}

// handle commits before every effect but a route, as the runner does.
func (d *driver) handle(event engine.Event) engine.Effect {
	effect := d.state.Handle(event, d.now)
	if _, routing := effect.(engine.Route); !routing {
		facts, secrets := d.state.Unsaved()
		d.journal = append(d.journal, proto.CloneOf(&recordv1.Entry{Facts: facts}).Facts...)
		if secrets != nil {
			d.secrets, _ = json.Marshal(secrets)
		}
	}
	return effect
}

// answer reads "OUTCOME [key=JSON] [!secret=JSON] [abandoned] [says:TEXT]".
func answer(words []string) engine.Event {
	r := &stepv1.Result{Outcome: stepv1.Outcome(stepv1.Outcome_value["OUTCOME_"+strings.ToUpper(words[0])]), Changes: map[string]*stepv1.Value{}}
	for _, word := range words[1:] {
		if key, value, ok := strings.Cut(word, "="); ok {
			r.Changes[strings.TrimPrefix(key, "!")] = &stepv1.Value{Json: value, Secret: key[0] == '!'}
		} else if said, ok := strings.CutPrefix(word, "says:"); ok {
			r.Message = said
		} else {
			r.Abandoned = true
		}
	}
	return engine.Answered{Result: r}
}

// timed reads "ago AGE took TOOK" in front of an answer.
func (d *driver) timed(words []string) engine.Event {
	age, err := time.ParseDuration(words[1])
	require.NoError(d.t, err)
	took, err := time.ParseDuration(words[3])
	require.NoError(d.t, err)
	e := answer(words[4:]).(engine.Answered)
	e.Ended = d.now.Add(-age)
	e.Took = durationpb.New(took)
	return e
}

// continueWith continues a held scenario as another process does: from its journal, and without its secrets.
func (d *driver) continueWith(steps []string) {
	today := &recordv1.Plan{Tags: d.plan.Tags}
	for _, text := range steps {
		today.Steps = append(today.Steps, &recordv1.Step{Text: text})
	}
	held, err := engine.Restore(d.run, d.plan, proto.CloneOf(&recordv1.Entry{Facts: d.journal}).Facts, engine.Secrets{})
	require.NoError(d.t, err)
	to, err := d.planner.Continue(held.Failure(), today)
	require.NoError(d.t, err)
	to.By = "Noor"
	held.Continue(to, d.now)
	facts, _ := held.Unsaved()
	d.journal = append(d.journal, facts...)
	d.crash()
}

func describeHold(hold *recordv1.Hold) string {
	end := hold.Reason
	if hold.Continued {
		end = fmt.Sprintf("continued by %s, edited %v", hold.By, hold.Edited)
	}
	return fmt.Sprintf("hold %d at %q, %s after %d tries, with %d other steps: %s",
		hold.Number, view.StepTitle(hold.Failed.Step), view.StatusName(hold.Failed.Status), len(hold.Failed.Tries), len(hold.Others), end)
}

func (d *driver) command(words []string) engine.Event {
	switch words[0] {
	case "retry":
		d.run.Retry = 1
	case "cut-waits":
		limit, err := time.ParseDuration(words[1])
		require.NoError(d.t, err)
		d.run.CutWaits = durationpb.New(limit)
	case "hold":
		d.run.Hold = durationpb.New(time.Hour)
	case "continue":
		d.continueWith(strings.Split(strings.Join(words[1:], " "), "; "))
		return engine.Proceed{}
	case "unlock":
		d.state.LoseLocks("the scenario lost its lock")
	case "restore":
		d.state.GiveUp("the record was restored", d.now)
		return engine.Proceed{}
	case "cancel":
		d.state.Cancel()
	case "pass":
		elapsed, err := time.ParseDuration(words[1])
		require.NoError(d.t, err)
		d.now = d.now.Add(elapsed)
	case "crash":
		d.crash()
		return engine.Proceed{}
	case "proceed":
		return engine.Proceed{}
	case "route":
		return engine.Routed{StartupID: words[1]}
	case "offline":
		return engine.Unroutable{Status: recordv1.Status_STATUS_OFFLINE, Reason: "it is offline"}
	case "unsent":
		return engine.NotStarted{}
	case "lost", "forgotten":
		return engine.Lost{Forgotten: words[0] == "forgotten", Reason: "it is gone"}
	case "cut":
		d.state.CutShort(d.state.Cursor(), "Noor", d.now)
		return engine.Proceed{}
	case "delegate":
		sentence := strings.Join(words[1:], " ")
		to, err := d.planner.Delegate(d.state.Position(), sentence)
		require.NoError(d.t, err)
		return engine.Answered{Result: &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_PASSED, Delegate: sentence}, Delegated: to}
	case "ago":
		return d.timed(words)
	default:
		return answer(words)
	}
	return nil
}

func (d *driver) describe(effect engine.Effect) string {
	switch e := effect.(type) {
	case engine.Route:
		return fmt.Sprintf("route %q, pinned to %q", view.StepTitle(e.Ahead[0]), e.Pin.GetExecution().GetStartupId())
	case engine.Call:
		var session []string
		for _, key := range slices.Sorted(maps.Keys(e.Request.Session)) {
			session = append(session, key+"="+e.Request.Session[key].Json)
		}
		return fmt.Sprintf("call %s on %s, first %v, text %q, session %v", e.Sent.Execution.Id, e.Sent.Execution.StartupId, e.First, e.Request.Step.GetText(), session)
	case engine.Pause:
		if hold := d.view().Hold; hold != nil {
			return fmt.Sprintf("held until +%v, unsettled %v", e.Until.Sub(start), hold.Unsettled)
		}
		return fmt.Sprintf("pause until +%v", e.Until.Sub(start))
	}
	var lines []string
	for _, attempt := range d.view().Attempts {
		lines = append(lines, "attempt "+view.StatusName(attempt.Status))
		for _, step := range attempt.Steps {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("- %s: %s %s", view.StepTitle(step.Step), view.StatusName(step.Status),
				strings.ReplaceAll(view.Explanation(step), "\n", " "))))
		}
		for _, hold := range attempt.Holds {
			lines = append(lines, describeHold(hold))
		}
	}
	return strings.Join(lines, "\n    ")
}

// In a transcript, "scenario" lists steps between bars, other plain lines are
// events, and the indented lines are what the engine answers.
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, err := os.ReadFile(file)
			require.NoError(t, err)
			var got strings.Builder
			var d *driver
			for line := range strings.Lines(string(want)) {
				words := strings.Fields(line)
				if strings.HasPrefix(line, "    ") {
					continue
				}
				got.WriteString(line)
				if len(words) == 0 || words[0] == "#" {
					continue
				}
				if head, steps, ok := strings.Cut(strings.TrimSpace(line), " | "); ok {
					d = newDriver(t, strings.Split(steps, " | "), strings.Fields(head)[1:]...)
				} else if event := d.command(words); event != nil {
					fmt.Fprintf(&got, "    %s\n", d.describe(d.handle(event)))
				}
			}
			if *update {
				require.NoError(t, os.WriteFile(file, []byte(got.String()), 0o644))
				return
			}
			require.Equal(t, string(want), got.String())
		})
	}
}

func TestACleanUpThatWasRenamedDoesNotPassUnrun(t *testing.T) {
	after := func(ids ...string) *plan.Planner {
		bank := catalogtest.Manifest("bank", "it pays")
		for _, id := range ids {
			bank.Hooks = append(bank.Hooks, &stepv1.Hook{Id: id, Kind: stepv1.HookKind_HOOK_KIND_AFTER_SCENARIO})
		}
		return plan.New(catalogtest.New(bank))
	}
	for want, deployed := range map[recordv1.Status]*plan.Planner{
		recordv1.Status_STATUS_PASSED: after("tidies"), recordv1.Status_STATUS_OFFLINE: after("audits anew", "tidies"),
	} {
		d := newDriver(t, nil)
		d.plan.Steps = []*recordv1.Step{{Text: "it pays"}}
		_, err := after("audits", "tidies").Run([]*recordv1.Plan{d.plan})
		require.NoError(t, err)
		d.handle(engine.Proceed{})
		for range 2 {
			d.handle(engine.Routed{})
			d.handle(answer([]string{"passed"}))
		}
		d.handle(engine.Rerouted{Replanned: deployed.Replan(d.state.Position())})
		require.Equal(t, want, d.view().Status)
	}
}
