package runner_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/internal/instance"
	"github.com/stepmesh/stepmesh/internal/link"
	"github.com/stepmesh/stepmesh/internal/link/linktest"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

const teamWait = 5 * time.Second

// fixture is a real record and a real instance of one team. The step "it hangs" is abandoned, and runs until unhang closes.
type fixture struct {
	t       *testing.T
	store   *store.Store
	runner  runner.Runner
	teams   []registry.Team
	service *instance.Service
	mesh    *dispatch.Mesh
	unhang  chan struct{}
	// intercept, unless it is nil, sees each call first. An error keeps it from the instance.
	intercept func(request proto.Message) error
	// adjust, unless it is nil, changes each run before it is stored.
	adjust func(*recordv1.Run)

	runs     int
	payments atomic.Int32
}

func withFixture(t *testing.T, maxConcurrent uint32, test func(*testing.T, *fixture)) {
	t.Setenv("STEPMESH_KEY", "a key that only these tests use")
	synctest.Test(t, func(t *testing.T) {
		s, err := store.Open(t.Context(), database.Location{Dir: t.TempDir()})
		require.NoError(t, err)
		defer s.Close()
		raw := catalogtest.Manifest("bank", "it pays", "it hangs")
		raw.MaxConcurrent = maxConcurrent
		manifest, err := registry.NewManifest(raw)
		require.NoError(t, err)

		f := &fixture{t: t, store: s, unhang: make(chan struct{})}
		f.teams = []registry.Team{{
			Name: "bank", Manifests: []*registry.Manifest{manifest},
			Instances: []registry.Instance{{Address: "bank", ManifestHash: manifest.Hash, Healthy: true}},
		}}
		f.service = instance.New(manifest, steps{f}, "", "first")
		f.mesh = dispatch.NewMesh(&link.Pool{Network: linktest.Network(f.answer)}, nil, f)
		f.runner = runner.Runner{Record: runner.RecordOf(s), NewClock: newDeadClock, Sweep: time.Second}
		test(t, f)
		f.endHanging()
		time.Sleep(time.Minute)
	})
}

func (f *fixture) endHanging() {
	select {
	case <-f.unhang:
	default:
		close(f.unhang)
	}
}

func (f *fixture) Teams() *[]registry.Team       { return &f.teams }
func (*fixture) Refresh(context.Context, string) {}
func (*fixture) Rested(*recordv1.Scenario)       {}
func (*fixture) HeldUp(*apiv1.Holdup)            {}

func (f *fixture) answer(ctx context.Context, request proto.Message) (proto.Message, error) {
	if f.intercept != nil {
		if err := f.intercept(request); err != nil {
			return nil, err
		}
	}
	switch r := request.(type) {
	case *stepv1.DescribeRequest:
		return f.service.Describe(ctx, r)
	case *stepv1.ExecuteRequest:
		// A request that is held up is still answered, however late.
		return f.service.Execute(context.WithoutCancel(ctx), r)
	case *stepv1.CancelRequest:
		return f.service.Cancel(ctx, r)
	case *stepv1.InspectRequest:
		return f.service.Inspect(ctx, r)
	}
	return nil, nil
}

type steps struct{ *fixture }

func (steps) Holds(string) bool { return false }
func (steps) Open() bool        { return false }

func (s steps) Execute(_ context.Context, request *stepv1.ExecuteRequest) instance.Report {
	report := instance.Report{Began: time.Now(), Ended: time.Now()}
	if request.GetDefinitionId() == "it hangs" {
		report.Result = &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_TIMED_OUT, Abandoned: true}
		report.Returned = s.unhang
		return report
	}
	s.payments.Add(1)
	returned := make(chan struct{})
	close(returned)
	report.Result = &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_PASSED}
	report.Returned = returned
	return report
}

// deadClock loses every timer.
type deadClock struct{}

func newDeadClock(context.Context, string, bool, runner.StoredTimers) runner.Clock {
	return deadClock{}
}

func (deadClock) Arm(queue.Timer)           {}
func (deadClock) Fired() <-chan queue.Timer { return nil }
func (deadClock) Suspect()                  {}
func (deadClock) Close(bool)                {}

func scenario(step string, tags ...string) *recordv1.Plan {
	return &recordv1.Plan{Stage: recordv1.Stage_STAGE_SCENARIOS, Uri: "a.feature", Line: 1, Tags: tags, Steps: []*recordv1.Step{{Text: step}}}
}

func (f *fixture) submit(served bool, scenarios ...*recordv1.Plan) *recordv1.Run {
	plans, err := plan.New(f.mesh.Catalog()).Run(scenarios)
	require.NoError(f.t, err)
	f.runs++
	run := &recordv1.Run{
		Uid: fmt.Sprint("r", f.runs), TimeZone: "UTC", Parallel: 1, Served: served,
		StepTimeout: durationpb.New(time.Second), TeamWait: durationpb.New(teamWait),
	}
	if f.adjust != nil {
		f.adjust(run)
	}
	require.NoError(f.t, f.store.Runs.Submit(runs.Submission{Run: run, Plans: plans}))
	return run
}

func (f *fixture) job(run *recordv1.Run) *runner.Job {
	return &runner.Job{Run: run, Copies: []runner.Copy{{Mesh: f.mesh}}, Observer: f, Nudges: runner.NewSignal()}
}

// run drives a run of one scenario, and returns its status.
func (f *fixture) run(p *recordv1.Plan) string {
	run := f.submit(false, p)
	require.NoError(f.t, f.runner.Drive(f.t.Context(), f.job(run)))
	ended, err := f.store.Journal.Scenario(f.t.Context(), run.GetId(), 0)
	require.NoError(f.t, err)
	return view.StatusName(ended.GetStatus())
}
