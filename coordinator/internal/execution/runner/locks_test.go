package runner_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// lockKey stands in for Consul's key, which the fake clock could not wait for.
type lockKey struct {
	mu      sync.Mutex
	value   []byte
	version uint64
	calls   int
	// cutOff holds the machines that cannot reach it.
	cutOff map[string]bool
}

func (k *lockKey) change(do func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	do()
}

func (k *lockKey) wipe() {
	k.value = nil
	k.version++
}

// machine has a record of its own, and the fixture's team.
type machine struct {
	*fixture
	key     *lockKey
	name    string
	holdups sync.Map
	// data is nil unless the test lends rows.
	data dataset.Source
}

func (m *machine) Read(context.Context) ([]byte, uint64, error) {
	m.key.mu.Lock()
	defer m.key.mu.Unlock()
	m.key.calls++
	if m.key.cutOff[m.name] {
		return nil, 0, errors.New("connection refused")
	}
	return m.key.value, m.key.version, nil
}

func (m *machine) Swap(_ context.Context, value []byte, version uint64) (bool, error) {
	m.key.mu.Lock()
	defer m.key.mu.Unlock()
	m.key.calls++
	if version != m.key.version {
		return false, nil
	}
	m.key.value = value
	m.key.version++
	return true, nil
}

func (m *machine) HeldUp(h *apiv1.Holdup) { m.holdups.Store(h.GetReason(), true) }

func (m *machine) told(reason string) bool {
	_, told := m.holdups.Load(reason)
	return told
}

func withMachines(t *testing.T, test func(t *testing.T, laptop, server *machine)) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		s, err := store.Open(t.Context(), database.Location{Dir: t.TempDir()})
		require.NoError(t, err)
		defer s.Close()
		other := &fixture{t: t, store: s, mesh: f.mesh, runs: 100}
		other.runner = runner.Runner{Record: runner.RecordOf(s), NewClock: newDeadClock, Sweep: time.Second}
		key := &lockKey{cutOff: map[string]bool{}}
		test(t, &machine{fixture: f, key: key, name: "laptop"}, &machine{fixture: other, key: key, name: "server"})
	})
}

func (m *machine) sharingJob(run *recordv1.Run) *runner.Job {
	job := m.job(run)
	job.Observer = m
	job.Copies[0].Locks = &locks.Settings{Key: m, Who: m.name, Lease: locks.Lease}
	job.Copies[0].TestData = m.data
	return job
}

// process is one that executes a run.
type process struct {
	*machine
	run   *recordv1.Run
	stop  context.CancelFunc
	ended chan error
}

func (m *machine) resume(run *recordv1.Run) *process {
	ctx, stop := context.WithCancel(m.t.Context())
	p := &process{machine: m, run: run, stop: stop, ended: make(chan error, 1)}
	go func() { p.ended <- m.runner.Drive(ctx, m.sharingJob(run)) }()
	time.Sleep(100 * time.Millisecond)
	return p
}

func (m *machine) start(plans ...*recordv1.Plan) *process { return m.resume(m.submit(false, plans...)) }

func (m *machine) submitPatiently(plans ...*recordv1.Plan) *process {
	run := m.submit(false, plans...)
	run.TeamWait = durationpb.New(time.Hour)
	return m.resume(run)
}

func (p *process) kill() {
	p.stop()
	<-p.ended
}

func (p *process) attempt() *recordv1.Attempt {
	select {
	case err := <-p.ended:
		require.NoError(p.t, err)
	case <-time.After(time.Hour):
		require.FailNow(p.t, "the run does not end")
	}
	ended, err := p.store.Journal.Scenario(p.t.Context(), p.run.GetId(), 0)
	require.NoError(p.t, err)
	return view.Last(ended.GetAttempts())
}

func (p *process) passes() *recordv1.Attempt {
	attempt := p.attempt()
	require.Equal(p.t, "passed", view.StatusName(attempt.GetStatus()), view.Decisive(attempt).GetMessage())
	return attempt
}

func (p *process) failsWith(message string) {
	attempt := p.attempt()
	assert.Equal(p.t, "failed", view.StatusName(attempt.GetStatus()))
	assert.Contains(p.t, view.Decisive(attempt).GetMessage(), message)
}

func inOrder(t *testing.T, first, second *recordv1.Attempt) {
	t.Helper()
	assert.False(t, second.GetStarted().AsTime().Before(first.GetEnded().AsTime()), "the second began before the first had ended")
}

const slowPayment = "after 3 minutes it pays"

func TestLocksHoldAcrossRecordsThroughAWait(t *testing.T) {
	for _, c := range []struct{ held, wanted, reason string }{
		{"@lock:a", "@lock:a,b", "waits for @lock:a, which run 1 of laptop holds"},
		{"@exclusive", "@plain", "waits for run 1 of laptop, which has the whole environment"},
		{"@plain", "@exclusive", "needs the whole environment, and waits for run 1 of laptop"},
	} {
		withMachines(t, func(t *testing.T, laptop, server *machine) {
			holder := laptop.start(scenario(slowPayment, c.held))
			waiter := server.start(scenario("it pays", c.wanted))
			inOrder(t, holder.passes(), waiter.passes())
			assert.True(t, server.told(c.reason), c.reason)
		})
	}
}

func TestAShortScenarioPassesAnExclusiveOneThatWaitsAndALongOneDoesNot(t *testing.T) {
	withMachines(t, func(t *testing.T, laptop, server *machine) {
		holder := server.start(scenario(slowPayment))
		exclusive := laptop.start(scenario("it pays", "@exclusive"))
		time.Sleep(20 * time.Second)
		short := []*recordv1.Attempt{laptop.start(scenario("it pays")).passes(), server.start(scenario("it pays")).passes()}
		long := server.start(scenario(slowPayment))
		held := holder.passes()
		for _, attempt := range short {
			assert.Less(t, attempt.GetEnded().AsTime(), held.GetEnded().AsTime())
		}
		inOrder(t, exclusive.passes(), long.passes())
	})
}

func TestScenariosWithNoLockMakeNoCallsOfTheirOwn(t *testing.T) {
	withMachines(t, func(t *testing.T, laptop, _ *machine) {
		var plans []*recordv1.Plan
		for range 50 {
			plans = append(plans, scenario("it pays"))
		}
		laptop.start(plans...).passes()
		assert.EqualValues(t, 50, laptop.payments.Load())
		assert.Less(t, laptop.key.calls, 10)
		assert.Contains(t, string(laptop.key.value), `"tickets":[]`)
	})
}

func TestAnOverrunKeepsOtherRecordsOutAfterItsRunHasEnded(t *testing.T) {
	withMachines(t, func(t *testing.T, laptop, server *machine) {
		laptop.start(scenario("it hangs", "@lock:a")).attempt()
		for range 4 {
			waiter := server.start(scenario("it pays", "@lock:a"))
			require.NoError(t, <-waiter.ended)
			blocked, err := server.store.Journal.Scenario(t.Context(), waiter.run.GetId(), 0)
			require.NoError(t, err)
			assert.Equal(t, recordv1.Status_STATUS_NOT_RUN, blocked.GetStatus())
			assert.Contains(t, blocked.GetReason(), "for run 1 of laptop, which has overrun")
		}
		patient := server.submitPatiently(scenario("it pays", "@lock:a"))
		time.Sleep(2 * locks.Lease)
		assert.Zero(t, laptop.payments.Load())
		close(laptop.unhang)
		patient.passes()
	})
}

func TestALockIsHandedOverAsSoonAsItsScenarioHasEnded(t *testing.T) {
	withMachines(t, func(_ *testing.T, laptop, server *machine) {
		laptop.start(scenario("it pays", "@lock:a"), scenario(slowPayment))
		began := time.Now()
		server.start(scenario("it pays", "@lock:a")).passes()
		assert.Less(t, time.Since(began), 4*time.Second, "on the fake clock")
	})
}

func TestAProcessThatIsBackWithinTheLeaseKeepsItsLocks(t *testing.T) {
	withMachines(t, func(t *testing.T, laptop, server *machine) {
		holder := server.start(scenario(slowPayment, "@lock:a"))
		waiter := laptop.start(scenario("it pays", "@lock:a"))
		holder.kill()
		time.Sleep(locks.Lease - 5*time.Second)
		inOrder(t, server.resume(holder.run).passes(), waiter.passes())
	})
}

func TestAHolderThatIsGoneLosesItsLocksAndSendsNothingMore(t *testing.T) {
	for _, tag := range []string{"@lock:a", "@plain"} {
		withMachines(t, func(t *testing.T, laptop, server *machine) {
			holder := laptop.start(scenario("after 2 days it pays", tag))
			holder.kill()
			began := time.Now()
			server.start(scenario("it pays", "@exclusive")).passes()
			assert.InDelta(t, locks.Lease.Seconds(), time.Since(began).Seconds(), 5)
			laptop.start(scenario("it pays")).passes()
			laptop.resume(holder.run).failsWith("nothing renewed it in Consul for 1m")
			assert.EqualValues(t, 2, laptop.payments.Load())
		})
	}
}

func TestWhileConsulIsAwayOnlyScenariosWithNoLockGoOn(t *testing.T) {
	withMachines(t, func(t *testing.T, laptop, server *machine) {
		locked := server.start(scenario(slowPayment, "@lock:a"))
		plain := laptop.start(scenario(slowPayment))
		waiter := laptop.start(scenario("it pays", "@lock:a"))
		key := laptop.key
		key.change(func() { key.cutOff = map[string]bool{"laptop": true, "server": true} })
		plain.passes()
		time.Sleep(locks.Lease)
		assert.EqualValues(t, 1, laptop.payments.Load())
		// The one that waits is the first to find Consul empty.
		key.change(func() {
			key.wipe()
			key.cutOff["laptop"] = false
		})
		time.Sleep(10 * time.Second)
		key.change(func() { key.cutOff = nil })
		inOrder(t, locked.passes(), waiter.passes())
	})
}

func TestALockThatAnotherTookFromAnEmptyConsulIsLost(t *testing.T) {
	withMachines(t, func(_ *testing.T, laptop, server *machine) {
		holder := server.start(scenario(slowPayment, "@lock:a"))
		key := laptop.key
		key.change(func() {
			key.wipe()
			key.cutOff["server"] = true
		})
		laptop.start(scenario("it pays", "@lock:a")).passes()
		key.change(func() { key.cutOff = nil })
		holder.failsWith("Consul lost its data")
	})
}

func (m *machine) Open(ctx context.Context, id int64) (*runner.Job, func(), error) {
	run, err := m.store.Runs.Get(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	return m.sharingJob(run), func() {}, nil
}

func (*machine) Finish(context.Context, int64) error { return nil }
func (*machine) Changed(int64)                       {}

func TestACoordinatorRenewsTheLocksOfARunThatOnlyWaits(t *testing.T) {
	withMachines(t, func(t *testing.T, laptop, server *machine) {
		server.submit(true, scenario("after 2 days it pays", "@lock:a"))
		first := runner.NewPool(server.runner, server)
		first.Start("served", time.Second)
		time.Sleep(time.Second)
		waiter := laptop.start(scenario("it pays", "@lock:a"))
		first.Drain(t.Context())
		second := runner.NewPool(server.runner, server)
		second.Start("served", time.Second)
		time.Sleep(3 * locks.Lease)
		assert.Zero(t, laptop.payments.Load())
		second.Drain(t.Context())
		waiter.passes()
	})
}

func TestAStepThatNeverArrivedIsNotStartedOnceItsLockIsLost(t *testing.T) {
	withMachines(t, func(_ *testing.T, laptop, server *machine) {
		key := laptop.key
		var first sync.Once
		laptop.intercept = func(request proto.Message) error {
			var err error
			if _, executes := request.(*stepv1.ExecuteRequest); executes {
				first.Do(func() { err = errors.New("the connection was reset") })
			}
			if err != nil {
				key.change(func() { key.cutOff["laptop"] = true })
				time.Sleep(2 * locks.Lease)
				key.change(func() { key.cutOff = nil })
			}
			return err
		}
		run := laptop.submit(false, scenario("it pays", "@lock:a"))
		run.StepTimeout = durationpb.New(time.Hour)
		holder := laptop.resume(run)
		server.start(scenario("it pays", "@lock:a")).passes()
		holder.failsWith("the scenario lost @lock:a")
		assert.EqualValues(t, 1, laptop.payments.Load())
	})
}
