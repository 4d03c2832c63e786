//go:build unix

package store_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// files is test data whose files a test can change.
type files struct {
	sets     map[string]*dataset.Set
	problems map[string]error
}

const accountsFile = "name,country,pin\nde1,DE,pin-of-de1\nde2,DE,pin-of-de2\nnl1,NL,pin-of-nl1\n"

func newFiles(accounts string) *files {
	f := &files{sets: map[string]*dataset.Set{}, problems: map[string]error{}}
	f.save(accounts, false)
	return f
}

func (f *files) save(text string, singleUse bool) {
	spec := dataset.Spec{File: "accounts.csv", Secret: []string{"pin"}, SingleUse: singleUse}
	f.sets["accounts"], f.problems["accounts"] = dataset.Parse("accounts", []byte(text), spec)
}

func (f *files) Names() []string { return slices.Sorted(maps.Keys(f.sets)) }

func (f *files) Set(name string) (*dataset.Set, error) {
	if !slices.Contains(f.Names(), name) {
		return nil, fmt.Errorf("%w: %s", dataset.ErrNoSet, name)
	}
	return f.sets[name], f.problems[name]
}

// perCopy marks the accounts so, until they are saved again.
func (f *files) perCopy() *files {
	f.sets["accounts"].PerCopy = true
	return f
}

var bo = queue.Giver{Name: "bo", Project: "bank"}

// borrowing is a submission whose scenarios have words beside their tags: "debtor" borrows any account, and "debtor:country=DE" one with that cell.
func borrowing(parallel int, scenarios ...string) runs.Submission {
	sub := submission(parallel, scenarios...)
	sub.Run.StartedBy = "ada"
	for _, p := range sub.Plans {
		var steps []*recordv1.Step
		for _, word := range p.Tags {
			if strings.HasPrefix(word, "@") {
				continue
			}
			role, cell, _ := strings.Cut(word, ":")
			request := &recordv1.RowRequest{Role: role, Set: "accounts"}
			if column, value, ok := strings.Cut(cell, "="); ok {
				request.Wanted = []*recordv1.Cell{{Column: column, Value: value}}
			}
			steps = append(steps, &recordv1.Step{Text: "it borrows", Lends: request})
		}
		p.Steps = append(steps, p.Steps...)
	}
	return sub
}

// borrower is a run as one process executes it.
type borrower struct {
	rig
	run   int64
	stock *queue.Stock
}

func (r rig) borrow(data *files, sub runs.Submission) borrower {
	return borrower{r, r.submit(sub), queue.NewStock(data)}
}

// take asks for a turn. Each claim is wanted as its ordinal and its rows, as in "0 de1 nl1".
func (b borrower) take(want ...string) queue.Turn {
	b.Helper()
	turn, err := b.Queue.ClaimIn(queue.Environment{Stock: b.stock}, b.run, math.MaxInt32, noon)
	require.NoError(b, err)
	var got []string
	for _, claim := range turn.Claims {
		words := []string{fmt.Sprint(claim.Ordinal)}
		for _, row := range b.rowsOf(claim) {
			words = append(words, row.GetRow())
		}
		got = append(got, strings.Join(words, " "))
	}
	require.Equal(b, want, got)
	return turn
}

func (r rig) rowsOf(claim *queue.Claim) []*recordv1.LentRow {
	s, err := r.Journal.Scenario(r.Context(), claim.Run, claim.Ordinal)
	require.NoError(r, err)
	return s.GetLent()
}

// waits returns why the first scenario is blocked, in a turn that claims none.
func (b borrower) waits() string {
	b.Helper()
	blocked := b.take().Blocked
	require.NotEmpty(b, blocked)
	return blocked[0].Reason
}

// endAs ends a scenario that has used its rows, and whose last step has a status.
func (r rig) endAs(claim *queue.Claim, status recordv1.Status, overruns ...queue.Overrunning) {
	attempt := &recordv1.Attempt{}
	for _, row := range r.rowsOf(claim) {
		attempt.Steps = append(attempt.Steps, &recordv1.StepRecord{Status: recordv1.Status_STATUS_PASSED, Lent: row})
	}
	attempt.Steps = append(attempt.Steps, &recordv1.StepRecord{Step: &recordv1.Step{Text: "it pays"}, Status: status})
	ended := &recordv1.Scenario{Status: status, Attempts: []*recordv1.Attempt{attempt}}
	require.NoError(r, r.Queue.Commit(claim, queue.Change{Phase: done, Ended: ended, Overruns: overruns}))
}

func (r rig) wait(claim *queue.Claim, d time.Duration) {
	require.NoError(r, r.Queue.Commit(claim, queue.Change{Phase: waiting, WakeAt: noon.Add(d)}))
}

var stateNames = map[queue.LoanState]string{queue.Lent: "lent", queue.Out: "out", queue.UsedUp: "used up"}

// loans returns those of the environment, as in "de1 out".
func (r rig) loans() (all []string) {
	loans, err := r.Loans.List(r.Context(), "test", "")
	require.NoError(r, err)
	for _, loan := range loans {
		all = append(all, loan.Row+" "+stateNames[loan.State])
	}
	return all
}

func rowsAreKeptThroughWaits(r rig) {
	data := newFiles(accountsFile)
	first := r.borrow(data, borrowing(1, "debtor:country=NL"))
	r.wait(first.take("0 nl1").Claims[0], time.Hour)
	loans, err := r.Loans.List(r.Context(), "test", "accounts")
	require.NoError(r, err)
	assert.Equal(r, []queue.Loan{{
		Set: "accounts", Row: "nl1", Key: "nl1", Origin: dataset.Origin{File: "accounts.csv", Column: "name", Digest: "GENlNJaA"},
		State: queue.Lent, Run: first.run, Role: "debtor", Place: "a.feature:1", Who: "ada", Since: time.Unix(0, noon.UnixNano()),
	}}, loans)

	elsewhere := borrowing(1, "debtor:country=NL")
	elsewhere.Run.Environment = "other"
	r.borrow(data, elsewhere).take("0 nl1")

	second := r.peer().borrow(data, borrowing(1, "payee:country=NL", "payee:country=DE"))
	turn := second.take("1 de1")
	assert.Equal(r, `waits for a row of accounts for payee, with country "NL"; nl1 is lent to a.feature:1 of run 1`, turn.Blocked[0].Reason)
	assert.Empty(r, turn.Shortages)
	r.end(turn.Claims...)

	require.NoError(r, r.Projects.Create("other", "ada"))
	foreign := borrowing(1, "payee:country=NL")
	foreign.Run.Project = "other"
	assert.Contains(r, r.borrow(data, foreign).waits(), "nl1 is lent to run 1 of another project")

	require.NoError(r, r.Runs.Cancel(first.run, "ada"))
	cleaningUp := first.take("0 nl1").Claims
	second.take()
	r.end(cleaningUp...)
	second.take("0 nl1")
}

func rowsAreTakenAtOnce(r rig) {
	data := newFiles(accountsFile)
	b := r.borrow(data, borrowing(9, "@lock:a", "@lock:a debtor:country=NL", "debtor payee:name=de1"))
	turn := b.take("0", "2 de2 de1")
	assert.Equal(r, []string{"de1 lent", "de2 lent"}, r.loans(), "one that waits for a lock has no row")
	r.end(turn.Claims...)
	r.end(b.take("1 nl1").Claims...)
	assert.True(r, b.take().Finished)
	assert.Empty(r, r.loans())
	assert.Zero(r, r.count("lock_queue"))
}

const (
	passed  = recordv1.Status_STATUS_PASSED
	unknown = recordv1.Status_STATUS_OUTCOME_UNKNOWN
)

func theOldestRowIsLent(r rig) {
	b := r.borrow(newFiles(accountsFile), borrowing(2, slices.Repeat([]string{"debtor"}, 6)...))
	first := b.take("0 de1", "1 de2").Claims
	r.end(first[1], first[0])
	second := b.take("2 nl1", "3 de2").Claims
	r.end(second...)
	b.stock = queue.NewStock(newFiles(accountsFile))
	b.take("4 de1", "5 nl1")
}

func twoRowsAreNotStarved(r rig) {
	data := newFiles(accountsFile + "nl2,NL,pin-of-nl2\n")
	small := r.borrow(data, borrowing(2, slices.Repeat([]string{"a:country=DE"}, 5)...))
	first := small.take("0 de1", "1 de2").Claims
	large := r.borrow(data, borrowing(1, "a:country=DE b:country=DE c:country=NL"))
	large.take()
	r.end(first[0])
	assert.Equal(r, "waits behind a.feature:1 of run 2, which asked for a row of accounts first", small.waits())

	dutch := r.borrow(data, borrowing(2, "a:name=nl1", "a:name=nl2"))
	assert.Contains(r, dutch.take("0 nl1").Blocked[0].Reason, "waits behind", "the waiting one keeps one Dutch row, and either will do")

	r.end(first[1])
	small.take()
	r.end(large.take("0 de1 de2 nl2").Claims...)
	small.take("2 de1", "3 de2")
}

func aQuickBorrowerPasses(r rig) {
	data := newFiles(accountsFile)
	r.wait(r.borrow(data, borrowing(1, "a:name=de1")).take("0 de1").Claims[0], time.Hour)
	r.borrow(data, borrowing(1, "@lock:x a:name=de1 b:name=de2")).take()
	r.end(r.borrow(data, borrowing(1, "a:name=de2")).take("0 de2").Claims...)
	r.end(r.claim(r.submit(submission(1, "@lock:x")), 0)...)
	data.save(accountsFile, true)
	assert.Contains(r, r.borrow(data, borrowing(1, "a:name=de2")).waits(), "waits behind", "it would use the row up")
	data.save(accountsFile, false)
	assert.Contains(r, r.borrow(data, borrowing(1, "@slow a:name=de2")).waits(), "waits behind a.feature:1 of run 2")
	r.claim(r.submit(submission(1, "@slow @lock:x")))
}

func aRowStaysOut(r rig) {
	require.NoError(r, r.Projects.Create(bo.Project, "ada"))
	require.NoError(r, r.Projects.Create("shop", "ada"))
	data := newFiles(accountsFile)
	sub := borrowing(9, "a:name=de1", "@lock:x a:name=de1 b:name=nl1", "@lock:x a:name=de1 b:name=nl1", "@lock:x a:name=nl1")
	sub.Run.Project = "shop"
	b := r.borrow(data, sub)
	holder := b.take("0 de1").Claims[0]
	_, err := r.Loans.GiveBack("test", "accounts", "de1", bo)
	require.ErrorIs(r, err, queue.ErrRowLent)
	r.endAs(holder, unknown)
	assert.Equal(r, []string{"de1 out"}, r.loans())

	turn := b.take("3 nl1")
	const reason = `needs a row of accounts for a, with name "de1", and none is left: de1 is out. 'stepmesh data accounts' says more; give a row back, or add one to the file`
	assert.Equal(r, reason, turn.Blocked[0].Reason)
	require.Len(r, turn.Shortages, 1)
	require.NoError(r, r.Queue.DropShort(b.run, turn.Shortages[0]))
	r.end(turn.Claims...)
	assert.True(r, b.take().Finished)
	summaries, err := r.Journal.Summaries(r.Context(), b.run, 0, 9)
	require.NoError(r, err)
	for _, s := range summaries[1:3] {
		assert.Equal(r, []any{recordv1.Status_STATUS_NOT_RUN, reason}, []any{s.Status, s.Reason})
	}

	later := r.borrow(data, borrowing(1, "a:name=de1"))
	later.take()
	was, err := r.peer().Loans.GiveBack("test", "accounts", " DE1", bo)
	require.NoError(r, err)
	assert.Equal(r, `the outcome of "it pays" is unknown`, was.Reason)
	_, err = r.Loans.GiveBack("test", "accounts", "de1", bo)
	require.ErrorIs(r, err, queue.ErrRowFree)
	later.take("0 de1")
	for _, project := range []string{"shop", bo.Project} {
		events, err := r.Audit.Events(r.Context(), project, 0, 1)
		require.NoError(r, err)
		require.Len(r, events, 1)
		assert.Equal(r, []string{"bo", "gave back test data", "de1 of accounts in test"}, []string{events[0].Actor, events[0].Action, events[0].Subject})
	}
}

func aRowIsUsedUp(r rig) {
	data := newFiles("")
	data.save(accountsFile, true)
	b := r.borrow(data, borrowing(1, slices.Repeat([]string{"a:country=NL"}, 3)...))
	r.end(b.take("0 nl1").Claims...)
	assert.Empty(r, r.loans(), "no step had handed it over")
	user := b.take("1 nl1").Claims[0]
	r.wait(user, time.Hour)
	assert.Contains(r, b.waits(), "none is left: nl1 is being used up")
	data.save(accountsFile, false)
	r.endAs(user, recordv1.Status_STATUS_FAILED)
	assert.Equal(r, []string{"nl1 used up"}, r.loans())
	assert.Len(r, b.take().Shortages, 1)
	_, err := r.Loans.GiveBack("test", "accounts", "nl1", bo)
	require.NoError(r, err)
	b.take("2 nl1")
}

func anOverrunKeepsItsRows(r rig) {
	data := newFiles(accountsFile)
	first := r.borrow(data, borrowing(3, "a:name=de1", "a:name=de2", "a:name=nl1")).take("0 de1", "1 de2", "2 nl1").Claims
	handler := queue.Overrunning{Team: "bank", Sent: sentToBank}
	r.endAs(first[0], passed, handler)
	r.wait(first[1], time.Hour)
	r.endAs(first[2], unknown, handler)
	assert.Equal(r, []string{"de1 lent", "de2 lent", "nl1 out"}, r.loans())
	for _, row := range []string{"de1", "nl1"} {
		_, err := r.Loans.GiveBack("test", "accounts", row, bo)
		require.ErrorIs(r, err, queue.ErrRowOverrun)
	}

	b := r.borrow(data, borrowing(2, "a:country=DE", "a:name=de1"))
	turn := b.take()
	assert.Contains(r, turn.Blocked[0].Reason, "waits for a handler of team bank")
	assert.Equal(r, []bool{true, false}, []bool{turn.Stalls[0].Avoidable, turn.Stalls[1].Avoidable})
	require.NoError(r, r.Overruns.DropStalled(b.run, turn.Stalls[1], "too long"))
	require.NoError(r, r.Overruns.End(turn.Stalls[0].By))
	assert.Empty(r, b.take("0 de1").Blocked)
}

func aTrialsHoldYieldsItsRows(r rig) {
	data := newFiles(accountsFile)
	hold := func(row string, isTrial bool) borrower {
		sub := borrowing(1, "a:name="+row)
		sub.Run.Hold = durationpb.New(time.Hour)
		sub.Run.Trial = isTrial
		b := r.borrow(data, sub)
		r.fail(sub.Run, b.take("0 " + row).Claims[0], r.Now())
		return b
	}
	yielding := hold("de1", true)
	spared := hold("de2", true)
	hold("nl1", false)
	assert.Contains(r, r.borrow(data, borrowing(1, "a:country=NL")).waits(), "of run 3, which is held after a failure")

	asker := r.borrow(data, borrowing(1, "a"))
	assert.Equal(r, []int64{yielding.run}, asker.take().Woken)
	assert.Empty(r, asker.take().Woken, "one row is enough")
	assert.Equal(r, "another scenario needed its test data", r.holdsOf(yielding.run)[0].Reason)
	r.end(yielding.take("0 de1").Claims...)
	asker.take("0 de1")
	assert.Nil(r, r.holdsOf(spared.run)[0].Ended)
}

func theFileChanges(r rig) {
	data := newFiles("name,country,pin\n007,NL,pin-of-007\nAda,NL,pin-of-ada\n")
	b := r.borrow(data, borrowing(9, slices.Repeat([]string{"a:country=NL"}, 4)...))
	first := b.take("0 007", "1 Ada").Claims
	data.save("name,pin,country\nADA ,other-pin,NL\n7,other-pin,NL\n", false)
	b.take()

	data.save("name,pin,country\n\"bo", false)
	r.end(first[0])
	turn := b.take()
	assert.Contains(r, turn.Blocked[0].Reason, "waits until the test data accounts can be read: accounts.csv")
	assert.Empty(r, turn.Shortages)

	data.save("name,pin,country\nbo,pin-of-bo,DE\n", false)
	assert.Contains(r, b.waits(), "the file has no such row now")
	data.save("name,pin,country\nbo,pin-of-bo,NL\n", false)
	b.take("2 bo")
	assert.Equal(r, []string{"Ada lent", "bo lent"}, r.loans())
	_, facts, secrets, err := r.Queue.Load(first[1])
	require.NoError(r, err)
	assert.Equal(r, map[string]string{"name": "Ada", "country": "NL"}, facts[0].GetLent().GetCells())
	assert.Equal(r, map[string]string{"pin": "pin-of-ada"}, secrets.Cells["a"])

	assert.Len(r, r.turn(b.run, noon).Shortages, 1, "a process with no test data begins no scenario without its rows")
}

func aRenamedRowIsNotLent(r rig) {
	const swapped = "country,name,pin\nNL,nl1,pin-of-nl1\n"
	data := newFiles("name,country,pin\nnl1,NL,pin-of-nl1\n")
	b := r.borrow(data, borrowing(9, "a", "a", "a"))
	first := b.take("0 nl1").Claims[0]
	data.save(swapped, false)
	assert.Contains(r, b.waits(), `the first column of accounts.csv was "name" when it was lent`)
	r.end(first)
	r.endAs(b.take("1 NL").Claims[0], unknown)

	data.save("name,country,pin\nnl1,NL,pin-of-nl1\n", false)
	b.stock = queue.NewStock(data)
	assert.Len(r, b.take().Shortages, 1)
	_, err := r.Loans.GiveBack("test", "accounts", "NL", bo)
	require.NoError(r, err)
	b.take("2 nl1")
}

func copiesAndRows(r rig) {
	data := newFiles(accountsFile).perCopy()
	inCopies := func(isolated bool) borrower {
		sub := borrowing(2, slices.Repeat([]string{"a:country=NL"}, 4)...)
		sub.Run.Copies = 2
		sub.Run.Isolated = isolated
		return r.borrow(data, sub)
	}
	inCopies(false).take("0 nl1")
	inCopies(false).take()
	own := inCopies(true)
	first := own.take("0 nl1", "1 nl1").Claims
	r.endAs(first[0], unknown)
	assert.Empty(r, own.take().Shortages, "the other copy's row may come back")
	r.end(first[1])
	r.endAs(own.take("2 nl1").Claims[0], unknown)
	require.NoError(r, r.Queue.DropShort(own.run, own.take().Shortages[0]))
	r.expire(own)
	assert.Equal(r, 1, r.count("loans"))
}

// expire closes a run whose scenarios have ended, and deletes it.
func (r rig) expire(b borrower) {
	require.True(r, b.take().Finished)
	require.NoError(r, r.Coordinators.Hold(b.run))
	require.NoError(r, r.Coordinators.CloseRun(b.run, nil))
	require.NoError(r, r.Retention.Expire(r.Context(), noon.Add(time.Hour)))
	require.Zero(r, r.count(fmt.Sprint("runs WHERE id = ", b.run)))
}

func aLoadRunBorrows(r rig) {
	sub := borrowing(9, "a:country=NL", "")
	sub.Run.Load = &recordv1.Load{Concurrency: 4, Duration: durationpb.New(time.Second)}
	b := r.borrow(newFiles(accountsFile), sub)
	r.end(b.take("2 nl1", "3", "5").Claims[0])
	b.take("4 nl1")
}

func loansOutliveTheirRuns(r rig) {
	require.NoError(r, r.Projects.Create("shop", "ada"))
	data := newFiles(accountsFile)
	sub := borrowing(1, "a")
	sub.Run.Project = "shop"
	old := r.borrow(data, sub)
	r.endAs(old.take("0 de1").Claims[0], unknown)
	r.expire(old)
	require.NoError(r, r.Retention.DeleteProject("shop", "ada"))
	open := r.borrow(data, borrowing(1, "a"))
	r.wait(open.take("0 de2").Claims[0], time.Hour)

	restored := func(carryOn bool) rig {
		at := database.Location{Dir: r.TempDir()}
		_, err := restore(r.Context(), at, bytes.NewReader(r.backUp()), carryOn)
		require.NoError(r, err)
		return rig{T: r.T, at: at}.peer()
	}
	assert.Equal(r, []string{"de1 out", "de2 lent"}, restored(true).loans())
	recovered := restored(false)
	recovered.borrow(data, borrowing(2, "a", "a")).take("0 nl1")
	loans, err := recovered.Loans.List(r.Context(), "test", "accounts")
	require.NoError(r, err)
	assert.Equal(r, "shop (deleted)", loans[0].Project)
	assert.Equal(r, queue.Out, loans[1].State)
	assert.Contains(r, loans[1].Reason, "restored from a backup")
}

func serversNeverLendARowTwice(r rig) {
	data := newFiles(accountsFile)
	scenarios := slices.Repeat([]string{"a", "a:country=DE b", "@lock:x a:country=NL", "a:country=DE b:country=DE"}, 5)
	both := []int64{r.submit(borrowing(3, scenarios...)), r.submit(borrowing(3, scenarios...))}
	var inUse sync.Map
	var ended atomic.Int32
	var servers sync.WaitGroup
	for i := range 4 {
		server := r.peer()
		servers.Go(func() {
			environment := queue.Environment{Stock: queue.NewStock(data)}
			for !r.Failed() {
				turn, err := server.Queue.ClaimIn(environment, both[i%2], 1, noon)
				if !assert.NoError(r, err) || turn.Finished {
					return
				}
				for _, claim := range turn.Claims {
					rows := server.rowsOf(claim)
					assert.Len(r, rows, len(plan.RequestsOf(borrowing(1, scenarios[claim.Ordinal]).Plans[0])))
					for _, row := range rows {
						_, taken := inUse.LoadOrStore(row.GetRow(), true)
						assert.False(r, taken, row.GetRow())
					}
					assert.NoError(r, server.Queue.Commit(claim, queue.Change{Phase: running}))
					for _, row := range rows {
						inUse.Delete(row.GetRow())
					}
					server.end(claim)
					ended.Add(1)
				}
				time.Sleep(time.Millisecond)
			}
		})
	}
	servers.Wait()
	assert.EqualValues(r, 2*len(scenarios), ended.Load())
	assert.Empty(r, r.loans())
}

func aFailedTurnLendsNothing(r rig) {
	b := r.borrow(newFiles(accountsFile), borrowing(2, "a", "a"))
	// The second scenario's first entry then cannot be written.
	require.NoError(r, r.db.General.Exec(`INSERT INTO journal (run, ordinal, version, entry) VALUES ($1, 1, 1, $2)`, b.run, []byte{}))
	_, err := r.Queue.ClaimIn(queue.Environment{Stock: b.stock}, b.run, 2, noon)
	require.Error(r, err)
	assert.Empty(r, r.loans())
	require.NoError(r, r.db.General.Exec(`DELETE FROM journal`))
	b.take("0 de1", "1 de2")
}

func aCrowdWaitsForOneRow(r rig) {
	var scenarios []string
	for i := range 200 {
		scenarios = append(scenarios, fmt.Sprintf("role%d:country=NL", i))
	}
	b := r.borrow(newFiles(accountsFile), borrowing(9, append(scenarios, "a:name=de1", "a:name=de1")...))
	turn := b.take("0 nl1", "200 de1")
	assert.Len(r, turn.Blocked, 50)
	assert.Equal(r, 50, r.count("lock_queue"))
	r.end(turn.Claims...)
	assert.True(r, b.take("1 nl1").Partial)

	turn, err := r.Queue.ClaimIn(queue.Environment{Stock: b.stock}, b.run, 9, noon.Add(time.Second))
	require.NoError(r, err)
	require.Len(r, turn.Claims, 1)
	assert.EqualValues(r, 201, turn.Claims[0].Ordinal)
}
