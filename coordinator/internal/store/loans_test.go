//go:build unix

package store_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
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
		Set: "accounts", Row: "nl1", Key: "nl1", State: queue.Lent, Run: first.run, Role: "debtor", Place: "a.feature:1", Who: "ada", Since: time.Unix(0, noon.UnixNano()),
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
