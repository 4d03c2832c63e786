package runner_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/runner"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/link/linktest"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// aroundCommit puts a function around the first commit that has an execution as sent.
type aroundCommit struct {
	runner.Queue
	around func(commit func() error) error
	used   atomic.Bool
}

func (q *aroundCommit) Commit(claim *queue.Claim, change queue.Change) error {
	commit := func() error { return q.Queue.Commit(claim, change) }
	for _, fact := range change.Facts {
		if fact.GetSent() != nil && q.used.CompareAndSwap(false, true) {
			return q.around(commit)
		}
	}
	return commit()
}

func (f *fixture) aroundFirstSend(around func(commit func() error) error) {
	f.runner.Record.Queue = &aroundCommit{Queue: f.store.Queue, around: around}
}

func TestNothingIsSentWithoutItsCommit(t *testing.T) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		full := errors.New("the disk is full")
		f.aroundFirstSend(func(func() error) error { return full })
		run := f.submit(false, scenario("it pays"))
		assert.ErrorIs(t, f.runner.Drive(t.Context(), f.job(run)), full)
		assert.Zero(t, f.payments.Load())
	})
}

func TestACommitWhoseAnswerIsLostSendsItsStepOnce(t *testing.T) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		f.aroundFirstSend(func(commit func() error) error {
			assert.NoError(t, commit())
			return driver.ErrBadConn
		})
		assert.Equal(t, "passed", f.run(scenario("it pays")))
		assert.EqualValues(t, 1, f.payments.Load())
	})
}

func TestTheSweepEndsAWaitWhoseTimerIsLost(t *testing.T) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		began := time.Now()
		assert.Equal(t, "passed", f.run(scenario("after 30 seconds it pays")))
		assert.WithinRange(t, time.Now(), began.Add(30*time.Second), began.Add(33*time.Second))
	})
}

func TestAHandlerThatOverrunsKeepsWhatItHas(t *testing.T) {
	for title, c := range map[string]struct {
		maxConcurrent uint32
		tags          []string
	}{"a lock": {0, []string{"@lock:till"}}, "the environment": {0, []string{"@exclusive"}}, "a seat": {1, nil}} {
		t.Run(title, func(t *testing.T) {
			withFixture(t, c.maxConcurrent, func(t *testing.T, f *fixture) {
				assert.Equal(t, "timed out", f.run(scenario("it hangs", c.tags...)))
				began := time.Now()
				assert.Equal(t, "not run", f.run(scenario("it pays", c.tags...)))
				assert.GreaterOrEqual(t, time.Since(began), teamWait)
				assert.Zero(t, f.payments.Load())

				time.AfterFunc(teamWait/2, f.endHanging)
				assert.Equal(t, "passed", f.run(scenario("it pays", c.tags...)))
			})
		})
	}
}

func TestARequestThatArrivesAfterItsLockIsFreedNeverStarts(t *testing.T) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		var delayed atomic.Pointer[stepv1.ExecuteRequest]
		var back atomic.Bool
		f.intercept = func(request proto.Message) error {
			if execute, ok := request.(*stepv1.ExecuteRequest); ok && delayed.CompareAndSwap(nil, proto.CloneOf(execute)) {
				return errors.New("connection broken")
			}
			if delayed.Load() != nil && !back.Load() {
				return linktest.ErrSilent
			}
			return nil
		}
		assert.Equal(t, "outcome unknown", f.run(scenario("it pays", "@lock:till")))
		back.Store(true)
		assert.Equal(t, "passed", f.run(scenario("it pays", "@lock:till")))

		reply, err := f.service.Execute(t.Context(), delayed.Load())
		require.NoError(t, err)
		assert.Equal(t, stepv1.Refusal_REFUSAL_CANCELLED, reply.GetRefusal())
		assert.EqualValues(t, 1, f.payments.Load())
	})
}

// Each pause outlasts the seat. Meanwhile another run takes the team's one place, and overruns in it.
func TestAPausedCoordinatorThatHasLostItsSeatSendsNothing(t *testing.T) {
	for title, pauseAt := range map[string]func(f *fixture, pause func()){
		"before the commit": func(f *fixture, pause func()) {
			f.aroundFirstSend(func(commit func() error) error {
				pause()
				return commit()
			})
		},
		"before a commit whose answer is lost": func(f *fixture, pause func()) {
			f.aroundFirstSend(func(commit func() error) error {
				pause()
				_ = commit()
				return driver.ErrBadConn
			})
		},
		"before the call": func(f *fixture, pause func()) {
			var paused atomic.Bool
			f.intercept = func(request proto.Message) error {
				if _, ok := request.(*stepv1.ExecuteRequest); ok && paused.CompareAndSwap(false, true) {
					pause()
				}
				return nil
			}
		},
	} {
		t.Run(title, func(t *testing.T) {
			withFixture(t, 1, func(t *testing.T, f *fixture) {
				pauseAt(f, func() {
					time.Sleep(time.Minute)
					assert.Equal(t, "timed out", f.run(scenario("it hangs")))
					time.AfterFunc(teamWait/2, func() {
						assert.Zero(t, f.payments.Load())
						f.endHanging()
					})
				})
				assert.Equal(t, "passed", f.run(scenario("it pays")))
				assert.EqualValues(t, 1, f.payments.Load())
			})
		})
	}
}

// addNewerFact gives a run's first scenario a fact of a kind that this engine does not know.
func (f *fixture) addNewerFact(run *recordv1.Run) {
	turn, err := f.store.Queue.Claim(run.GetId(), 1, time.Now())
	require.NoError(f.t, err)
	require.Len(f.t, turn.Claims, 1)
	require.NoError(f.t, f.store.Queue.Commit(turn.Claims[0], queue.Change{Phase: recordv1.Phase_PHASE_READY, Facts: []*recordv1.Fact{{}}}))
}

func TestALocalRunStopsAtANewerEnginesScenario(t *testing.T) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		run := f.submit(false, scenario("it pays"))
		f.addNewerFact(run)
		err := f.runner.Drive(t.Context(), f.job(run))
		assert.ErrorIs(t, err, engine.ErrNewer)
		assert.ErrorContains(t, err, "a.feature:1")
		assert.Zero(t, f.payments.Load())
	})
}

type host struct {
	*fixture
	served   *recordv1.Run
	finished atomic.Bool
	told     atomic.Int32
}

func (h *host) Open(ctx context.Context, id int64) (*runner.Job, func(), error) {
	run, err := h.store.Runs.Get(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	return h.job(run), func() {}, nil
}

func (h *host) Finish(context.Context, int64) error {
	h.finished.Store(true)
	return nil
}

func (h *host) Changed(int64) { h.told.Add(1) }

func TestAServedRunGoesOnWithoutANewerEnginesScenario(t *testing.T) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		h := &host{fixture: f, served: f.submit(true, scenario("it pays"), scenario("it pays"))}
		f.addNewerFact(h.served)
		pool := runner.NewPool(f.runner, h)
		pool.Start("served", time.Second)
		time.Sleep(time.Minute)
		pool.Drain(t.Context())

		summaries, err := f.store.Journal.Summaries(t.Context(), h.served.GetId(), 0, 2)
		require.NoError(t, err)
		assert.Equal(t, recordv1.Phase_PHASE_READY, summaries[0].Phase)
		assert.Equal(t, recordv1.Status_STATUS_PASSED, summaries[1].Status)
		assert.EqualValues(t, 1, f.payments.Load())
		assert.False(t, h.finished.Load())
	})
}

func TestNewsOfAFinishedRunIsNotPassedOn(t *testing.T) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		h := &host{fixture: f, served: f.submit(true, scenario("it pays"))}
		pool := runner.NewPool(f.runner, h)
		pool.Start("served", time.Second)
		time.Sleep(time.Second / 2)
		require.True(t, h.finished.Load())
		pool.Nudge(h.served.GetId())
		time.Sleep(time.Minute)
		pool.Drain(t.Context())
		assert.EqualValues(t, 1, h.told.Load())
	})
}
