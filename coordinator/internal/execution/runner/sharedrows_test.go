package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

type oneSet struct{ set *dataset.Set }

func (s oneSet) Set(string) (*dataset.Set, error) { return s.set, nil }
func (oneSet) Names() []string                    { return []string{"accounts"} }

// withAccounts gives both machines a file with some rows. Each has the secret cell 4711.
func withAccounts(t *testing.T, singleUse bool, names []string, test func(t *testing.T, laptop, server *machine)) {
	file := "name,pin\n" + strings.Join(names, ",pin4711\n") + ",pin4711\n"
	set, err := dataset.Parse("accounts", []byte(file), dataset.Spec{Secret: []string{"pin"}, SingleUse: singleUse})
	require.NoError(t, err)
	withMachines(t, func(t *testing.T, laptop, server *machine) {
		laptop.data = oneSet{set}
		server.data = oneSet{set}
		test(t, laptop, server)
	})
}

func withOneAccount(t *testing.T, test func(t *testing.T, laptop, server *machine)) {
	withAccounts(t, false, []string{"A1"}, test)
}

func borrowing(rows int, step string, tags ...string) *recordv1.Plan {
	p := scenario(step, tags...)
	for i := range rows {
		p.Steps = slices.Insert(p.Steps, i, &recordv1.Step{Text: fmt.Sprintf("Stepmesh lends role%d from accounts", i)})
	}
	return p
}

func times(n int, write func() *recordv1.Plan) (plans []*recordv1.Plan) {
	for range n {
		plans = append(plans, write())
	}
	return plans
}

func (m *machine) rows() locks.Rows {
	settings := locks.Settings{Key: m, Who: m.name, Lease: locks.Lease, MayBeRunning: m.mesh.MayBeRunning}
	return locks.Rows{Settings: settings, Record: m.store.Tickets, Now: m.store.Now}
}

func (m *machine) giveBack(key string) error {
	return m.rows().GiveBack(m.t.Context(), queue.IDOfRow("accounts", key))
}

// states returns the rows that are not free, after a look at the board.
func (m *machine) states() map[string]queue.LoanState {
	require.NoError(m.t, m.rows().Look(m.t.Context()))
	loans, err := m.store.Loans.List(m.t.Context(), "", "accounts")
	require.NoError(m.t, err)
	states := map[string]queue.LoanState{}
	for _, loan := range loans {
		states[loan.Key] = loan.State
	}
	return states
}

func (p *process) scenarioAt(ordinal uint32) *recordv1.Scenario {
	s, err := p.store.Journal.Scenario(p.t.Context(), p.run.GetId(), ordinal)
	require.NoError(p.t, err)
	return s
}

func (p *process) isNotRun(reason string) {
	p.attempt()
	assert.Equal(p.t, recordv1.Status_STATUS_NOT_RUN, p.scenarioAt(0).GetStatus())
	assert.Contains(p.t, p.scenarioAt(0).GetReason(), reason)
}

// leaveOut has a command end with its row out, and its handler returned.
func (m *machine) leaveOut() {
	m.start(borrowing(1, "it hangs")).attempt()
	m.endHanging()
	_, err := m.store.Overruns.Release(int64(m.runs%100), "ada")
	require.NoError(m.t, err)
	m.states()
}

func TestARowIsInOneRecordAtATime(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, server *machine) {
		holder := laptop.start(borrowing(1, slowPayment))
		waiter := server.start(borrowing(1, "it pays"))
		assert.NotContains(t, string(laptop.key.value), "pin4711")
		assert.Equal(t, map[string]queue.LoanState{"a1": queue.Lent}, server.states())
		require.ErrorIs(t, server.giveBack("a1"), queue.ErrRowLent)
		inOrder(t, holder.passes(), waiter.passes())
		assert.True(t, server.told("waits for a row of accounts, such as A1, which is lent to run 1 of laptop"))
		assert.Empty(t, laptop.states())
		assert.NotContains(t, string(laptop.key.value), "borrowers")
	})
}

func TestARowThatAnotherRecordHasUnderAnotherNameIsNotLent(t *testing.T) {
	withAccounts(t, true, []string{"A1"}, func(t *testing.T, laptop, server *machine) {
		numbered, err := dataset.Parse("accounts", []byte("no,name\n1,A1\n"), dataset.Spec{})
		require.NoError(t, err)
		server.data = oneSet{numbered}
		holder := laptop.start(borrowing(1, slowPayment))
		server.start(borrowing(1, "it pays")).isNotRun(`was "name" when it was lent`)
		holder.passes()

		laptop.key.value = nil
		laptop.states()
		server.start(borrowing(1, "it pays")).isNotRun("give-back accounts a1")
		require.NoError(t, server.giveBack("a1"))
		server.start(borrowing(1, "it pays")).passes()
	})
}

func TestTwoRecordsThatPreferTheSameRowGetOneEachAtOnce(t *testing.T) {
	withAccounts(t, false, []string{"A1", "A2"}, func(t *testing.T, laptop, server *machine) {
		var both []*process
		for _, m := range []*machine{laptop, server} {
			p := &process{machine: m, run: m.submit(false, borrowing(1, slowPayment)), ended: make(chan error, 1)}
			both = append(both, p)
		}
		began := time.Now()
		for _, p := range both {
			go func() { p.ended <- p.runner.Drive(t.Context(), p.sharingJob(p.run)) }()
		}
		var rows []string
		for _, p := range both {
			assert.Less(t, p.passes().GetStarted().AsTime().Sub(began), 100*time.Millisecond, "on the fake clock")
			rows = append(rows, p.scenarioAt(0).GetLent()[0].GetRow())
		}
		assert.ElementsMatch(t, []string{"A1", "A2"}, rows)
	})
}

func TestARowCostsAScenarioNoPauseAndFewCalls(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, _ *machine) {
		began := time.Now()
		laptop.start(times(30, func() *recordv1.Plan { return borrowing(1, "it pays") })...).passes()
		assert.EqualValues(t, 30, laptop.payments.Load())
		assert.Less(t, time.Since(began), time.Second, "on the fake clock")
		assert.Less(t, laptop.key.calls, 30*7)
	})
}

func TestARecordThatNeedsTwoRowsIsNotStarvedByOneThatNeedsOne(t *testing.T) {
	withAccounts(t, false, []string{"A1", "A2"}, func(t *testing.T, laptop, server *machine) {
		server.adjust = func(run *recordv1.Run) { run.Parallel = 2 }
		stream := times(12, func() *recordv1.Plan { return borrowing(1, "after 20 seconds it pays") })
		stream[0] = borrowing(1, "after 10 seconds it pays")
		busy := server.start(stream...)
		began := time.Now()
		assert.Less(t, laptop.start(borrowing(2, "it pays")).passes().GetStarted().AsTime().Sub(began), 30*time.Second, "on the fake clock")
		busy.passes()
	})
}

func TestAScenarioKeepsNoLockWhileItWaitsForARowNorARowWhileItWaitsForALock(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, server *machine) {
		holder := server.start(borrowing(1, slowPayment))
		waiter := laptop.start(borrowing(1, "it pays", "@lock:a"))
		passer := server.start(scenario("it pays", "@lock:a")).passes()
		inOrder(t, passer, waiter.passes())
		assert.Less(t, passer.GetEnded().AsTime(), holder.passes().GetEnded().AsTime())

		holder = server.start(scenario(slowPayment, "@lock:a"))
		waiter = laptop.start(borrowing(1, "it pays", "@lock:a"))
		passer = server.start(borrowing(1, "it pays")).passes()
		held := holder.passes()
		inOrder(t, held, waiter.passes())
		assert.Less(t, passer.GetEnded().AsTime(), held.GetEnded().AsTime())
	})
}

func TestARowStaysOutForAllAfterItsCommandHasEndedUntilAnyRecordGivesItBack(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, server *machine) {
		laptop.start(borrowing(1, "it hangs")).attempt()
		server.start(borrowing(1, "it pays")).isNotRun("A1 is out")
		time.Sleep(2 * locks.Lease)
		require.ErrorIs(t, server.giveBack("a1"), queue.ErrRowOverrun)
		assert.NotContains(t, string(laptop.key.value), "it hangs")
		laptop.endHanging()
		time.Sleep(time.Second)
		require.NoError(t, server.giveBack("a1"))
		require.ErrorIs(t, server.giveBack("a1"), queue.ErrRowFree)
		server.start(borrowing(1, "it pays")).passes()
		laptop.start(borrowing(1, "it pays")).passes()
		assert.Empty(t, laptop.states())
	})
}

func TestTheRowOfASilentRecordIsOutAndItsScenarioGoesOnIfNobodyGaveItBack(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, server *machine) {
		holder := laptop.start(borrowing(1, slowPayment))
		holder.kill()
		server.start(borrowing(1, "it pays")).isNotRun("A1 is out")
		assert.Equal(t, map[string]queue.LoanState{"a1": queue.Out}, server.states())
		laptop.resume(holder.run).passes()
		assert.Empty(t, server.states())
	})
}

func TestAScenarioWhoseRowWasGivenBackWhileItSleptSendsNothingMore(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, server *machine) {
		holder := laptop.start(borrowing(1, "after 2 days it pays"))
		holder.kill()
		require.ErrorIs(t, server.giveBack("a1"), queue.ErrRowLent)
		time.Sleep(2 * locks.Lease)
		require.NoError(t, server.giveBack("a1"))
		server.start(borrowing(1, "it pays")).passes()
		laptop.resume(holder.run).failsWith("the scenario lost its test data")
		assert.EqualValues(t, 1, laptop.payments.Load())
	})
}

func TestAWrongClockGivesNoLiveScenariosRowBack(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, server *machine) {
		holder := laptop.start(borrowing(1, slowPayment))
		rows := server.rows()
		rows.Now = func() time.Time { return time.Now().Add(time.Hour) }
		require.ErrorIs(t, rows.GiveBack(t.Context(), "accounts/a1"), queue.ErrRowLent)
		holder.passes()
	})
}

func TestLoansOutlastAConsulThatIsAwayAndComesBackEmpty(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, server *machine) {
		holder := server.start(borrowing(1, slowPayment))
		waiter := laptop.start(borrowing(1, "it pays"))
		key := laptop.key
		key.change(func() { key.cutOff = map[string]bool{"laptop": true, "server": true} })
		time.Sleep(4 * time.Minute)
		assert.Zero(t, laptop.payments.Load())
		assert.True(t, laptop.told("waits for Consul, which keeps the locks: connection refused"))
		key.change(func() {
			key.wipe()
			key.cutOff["laptop"] = false
		})
		time.Sleep(10 * time.Second)
		key.change(func() { key.cutOff = nil })
		inOrder(t, holder.passes(), waiter.passes())
	})
}

func TestARowThatAnotherTookFromAnEmptyConsulIsLost(t *testing.T) {
	withOneAccount(t, func(_ *testing.T, laptop, server *machine) {
		holder := server.start(borrowing(1, slowPayment))
		key := laptop.key
		key.change(func() {
			key.wipe()
			key.cutOff["server"] = true
		})
		laptop.start(borrowing(1, "it pays")).passes()
		key.change(func() { key.cutOff = nil })
		holder.failsWith("lost its test data: Consul lost its data")
	})
}

func TestAnyRecordThatHasSeenARowOutPutsThatBackInConsul(t *testing.T) {
	for _, snapshot := range []bool{false, true} {
		withOneAccount(t, func(_ *testing.T, laptop, server *machine) {
			laptop.start(borrowing(1, "it pays")).passes()
			key := laptop.key
			before := key.value
			laptop.leaveOut()
			server.states()
			key.wipe()
			if snapshot {
				key.value = before
			}
			server.start(borrowing(1, "it pays")).isNotRun("A1 is out")
		})
	}
}

// holdWithRow starts a scenario that borrows a row, and is then held at a step that is undefined.
func (m *machine) holdWithRow(trial bool) *process {
	m.adjust = holding(trial)
	defer func() { m.adjust = nil }()
	return m.start(borrowing(1, "it pais"))
}

func TestATrialsHoldYieldsItsRowToAnotherRecord(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, server *machine) {
		holder := server.holdWithRow(true)
		time.Sleep(time.Minute)
		asked := time.Now()
		waiter := laptop.start(borrowing(1, "it pays")).passes()
		assert.Less(t, time.Since(asked), 10*time.Second, "on the fake clock")
		held := holder.attempt()
		assert.Equal(t, "another run needed its test data", held.GetHolds()[0].GetReason())
		inOrder(t, held, waiter)
	})
}

func TestAHeldScenarioIsContinuedWithItsRowAndNoOther(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, server *machine) {
		holder := laptop.holdWithRow(false)
		waiter := server.start(borrowing(1, "it pays"))
		time.Sleep(time.Minute)
		held, err := laptop.store.Holds.Read(t.Context(), holder.run.GetId(), 0)
		require.NoError(t, err)
		planner := plan.New(laptop.mesh.Catalog())
		_, err = planner.Continue(held.Failure(), borrowing(2, "it pays"))
		require.ErrorContains(t, err, "needs another row of accounts for role1")

		to, err := planner.Continue(held.Failure(), borrowing(1, "it pays"))
		require.NoError(t, err)
		require.NoError(t, laptop.store.Holds.Continue(held, to))
		inOrder(t, holder.passes(), waiter.passes())
		assert.Equal(t, "A1", holder.scenarioAt(0).GetLent()[0].GetRow())
		assert.Empty(t, server.states())
	})
}

func TestARowThatIsUsedUpIsSoForAllRecords(t *testing.T) {
	withAccounts(t, true, []string{"A1", "A2"}, func(t *testing.T, laptop, server *machine) {
		laptop.start(borrowing(1, "it pays")).passes()
		server.start(borrowing(1, "it pays")).passes()
		laptop.start(borrowing(1, "it pays")).isNotRun("A1 is used up, A2 is used up")
		require.NoError(t, server.giveBack("a1"))
		laptop.start(borrowing(1, "it pays")).passes()
		assert.Equal(t, map[string]queue.LoanState{"a1": queue.UsedUp, "a2": queue.UsedUp}, server.states())
	})
}

func TestABoardThatIsFullOfUsedUpRowsRefusesRowsAndKeepsLocks(t *testing.T) {
	withOneAccount(t, func(t *testing.T, laptop, server *machine) {
		var kept []queue.KeptRow
		for i := range 20_000 {
			origin := dataset.Origin{File: "accounts.csv", Column: "name", Digest: "12345678*"}
			kept = append(kept, queue.KeptRow{Origin: origin, Row: queue.IDOfRow("accounts", fmt.Sprintf("de%020d", i)), State: queue.UsedUp, Run: int64(i)})
		}
		rows := server.rows()
		rows.Record = recordWith(kept)
		require.NoError(t, rows.Look(t.Context()))
		assert.Greater(t, strings.Count(string(laptop.key.value), "accounts/"), 6_000)
		laptop.start(borrowing(1, "it pays")).isNotRun("Consul has no room for more rows")
		laptop.start(scenario("it pays", "@lock:a")).passes()
		assert.Less(t, len(laptop.key.value), 480<<10)
	})
}

// recordWith is a record that has nothing but some rows that are out or used up.
type recordWith []queue.KeptRow

func (r recordWith) ReviewRows(string, time.Duration) (queue.RowReview, error) {
	return queue.RowReview{Kept: r}, nil
}

func (recordWith) NoteRows(string, queue.RowNote) (bool, error) { return true, nil }
