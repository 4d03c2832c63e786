//go:build unix

package store_test

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
)

// isolated is [borrowing] for a run that has started all of its teams.
func isolated(parallel int, scenarios ...string) runs.Submission {
	sub := borrowing(parallel, scenarios...)
	sub.Run.Isolated = true
	return sub
}

func isolatedRunsShareRows(r rig) {
	data := newFiles(accountsFile)
	sub := isolated(1, "a:country=NL", "a:country=NL")
	sub.Run.Copies = 2
	first := r.borrow(data, sub)
	holder := first.take("0 nl1").Claims[0]
	others := []borrower{r.borrow(data, isolated(1, "a:country=NL")), r.borrow(data, borrowing(1, "a:country=NL"))}
	for _, other := range others {
		assert.Contains(r, other.waits(), "nl1 is lent to a.feature:1 of run 1")
	}
	r.endAs(holder, unknown)
	require.NoError(r, r.Queue.DropShort(first.run, first.take().Shortages[0]))
	r.expire(first)
	for _, other := range others {
		assert.Contains(r, other.waits(), "nl1 is out")
	}
	_, err := r.Loans.GiveBack("test", "accounts", "nl1", bo)
	require.NoError(r, err)

	data.save(accountsFile, true)
	r.endAs(others[0].take("0 nl1").Claims[0], passed)
	assert.Contains(r, others[1].waits(), "nl1 is used up")
	assert.Contains(r, r.borrow(data, isolated(1, "a:country=NL")).waits(), "nl1 is used up")
}

func isolatedRunsQueueForRows(r rig) {
	data := newFiles(accountsFile)
	small := r.borrow(data, isolated(2, "a:country=DE", "a:country=DE", "a:country=DE"))
	first := small.take("0 de1", "1 de2").Claims
	large := r.borrow(data, isolated(1, "a:country=DE b:country=DE"))
	large.take()
	r.end(first[0])
	assert.Contains(r, small.waits(), "waits behind a.feature:1 of run 2")
	r.end(first[1])
	large.take("0 de1 de2")
}

func isolatedRunsShareNoLock(r rig) {
	data := newFiles(accountsFile)
	r.borrow(data, borrowing(1, "a:name=de1")).take("0 de1")
	r.borrow(data, isolated(1, "@exclusive a:name=de1")).take()
	r.borrow(data, borrowing(1, "@lock:x a:name=de2")).take("0 de2")

	sleeper := r.borrow(data, isolated(2, "@lock:x", "@lock:x a:name=nl1"))
	r.wait(sleeper.take("0").Claims[0], time.Hour)
	sleeper.take()
	r.borrow(data, isolated(1, "@lock:x a:name=nl1")).take("0 nl1")
}

func isolatedRunsOverrunAndYield(r rig) {
	data := newFiles(accountsFile)
	r.endAs(r.borrow(data, isolated(1, "a:name=de1")).take("0 de1").Claims[0], passed, queue.Overrunning{Team: "bank", Sent: sentToBank})
	assert.Contains(r, r.borrow(data, isolated(1, "a:name=de1")).waits(), "waits for a handler of team bank")

	sub := isolated(1, "a:name=nl1")
	sub.Run.Hold = durationpb.New(time.Hour)
	sub.Run.Trial = true
	trial := r.borrow(data, sub)
	r.fail(sub.Run, trial.take("0 nl1").Claims[0], r.Now())
	assert.Equal(r, []int64{trial.run}, r.borrow(data, isolated(1, "a:name=nl1")).take().Woken)
}

func bothKindsOfSet(r rig) {
	data := newFiles(accountsFile).perCopy()
	var err error
	data.sets["cards"], err = dataset.Parse("cards", []byte("card\nc1\nc2\n"), dataset.Spec{})
	require.NoError(r, err)
	both := func() borrower {
		sub := isolated(1, "a:country=NL b")
		sub.Plans[0].Steps[1].Lends.Set = "cards"
		return r.borrow(data, sub)
	}
	first := both().take("0 nl1 c1").Claims
	both().take("0 nl1 c2")
	third := both()
	assert.Contains(r, third.waits(), "waits for a row of cards")
	assert.Equal(r, []string{"c1 lent", "c2 lent"}, r.loans())
	r.borrow(data, isolated(1, "a:country=NL")).take("0 nl1")
	r.end(first...)
	third.take("0 nl1 c1")
}
