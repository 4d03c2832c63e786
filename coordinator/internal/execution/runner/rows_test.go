package runner_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset/datasettest"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const oneAccount = "account,password,pin,note\n007,correct-horse-9,p&<00471108,its PIN is p&<00471108\n"

// debtor borrows an account, and then has one more step.
func debtor(step string) *recordv1.Plan {
	p := scenario("Stepmesh lends debtor from accounts")
	p.Steps = append(p.Steps, &recordv1.Step{Text: step})
	return p
}

func (f *fixture) driveWith(ctx context.Context, run *recordv1.Run, accounts string) error {
	job := f.job(run)
	job.Copies[0].TestData = datasettest.Source{"accounts": accounts}
	return f.runner.Drive(ctx, job)
}

func (f *fixture) outcome(run *recordv1.Run, ordinal uint32) *recordv1.Scenario {
	s, err := f.store.Journal.Scenario(f.t.Context(), run.GetId(), ordinal)
	require.NoError(f.t, err)
	return s
}

func (f *fixture) takenRows() []queue.Loan {
	loans, err := f.store.Loans.List(f.t.Context(), "", "accounts")
	require.NoError(f.t, err)
	return loans
}

// storedBytes returns every value of the record.
func (f *fixture) storedBytes() string {
	var packed bytes.Buffer
	require.NoError(f.t, f.store.Backup(f.t.Context(), &packed))
	unpacked, err := gzip.NewReader(&packed)
	require.NoError(f.t, err)
	all, err := io.ReadAll(unpacked)
	require.NoError(f.t, err)
	return string(all)
}

func TestAScenarioKeepsItsCellsThroughACrashAndNoSecretIsStored(t *testing.T) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		var sessions []string
		f.intercept = func(request proto.Message) error {
			if execute, ok := request.(*stepv1.ExecuteRequest); ok {
				sessions = append(sessions, execute.GetSession()["debtor"].GetJson())
			}
			return nil
		}
		late := debtor("it pays")
		late.Steps = append([]*recordv1.Step{{Text: slowPayment}}, late.Steps...)
		run := f.submit(false, late, debtor("it pays"))
		crashing, crash := context.WithTimeout(t.Context(), time.Minute)
		defer crash()
		require.Error(t, f.driveWith(crashing, run, oneAccount))
		assert.Empty(t, sessions, "the second scenario waits for the row")
		stored := f.storedBytes()

		require.NoError(t, f.driveWith(t.Context(), run, "account,pin\n7,55501234\n"))
		require.Len(t, sessions, 3)
		assert.JSONEq(t, `{"account": "007", "password": "correct-horse-9", "pin": "p&<00471108", "note": "its PIN is p&<00471108"}`, sessions[1])
		assert.JSONEq(t, `{"account": "7", "pin": "55501234"}`, sessions[2])
		assert.Equal(t, "007", f.outcome(run, 0).GetAttempts()[0].GetSteps()[1].GetLent().GetRow())
		assert.Empty(t, f.takenRows())
		stored += f.storedBytes()
		assert.Contains(t, stored, "its PIN is [hidden]")
		for _, secret := range []string{"correct-horse-9", "00471108", "55501234"} {
			assert.NotContains(t, stored, secret)
		}
	})
}

func TestAScenarioThatOnlyAnOutRowFitsEndsWithNothingSent(t *testing.T) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		run := f.submit(false, debtor("it hangs"), debtor("it pays"), debtor("it pays"))
		began := time.Now()
		require.NoError(t, f.driveWith(t.Context(), run, oneAccount))
		assert.InDelta(t, teamWait.Seconds(), time.Since(began).Seconds(), 1)
		assert.Equal(t, "not run", view.StatusName(f.outcome(run, 2).GetStatus()))
		assert.Contains(t, f.outcome(run, 2).GetReason(), "none is left: 007 is out")
		assert.Zero(t, f.payments.Load())
		assert.Equal(t, `the outcome of "it hangs" is unknown, as its handler had not returned in time`, f.takenRows()[0].Reason)

		time.AfterFunc(teamWait/2, func() {
			_, err := f.store.Overruns.Release(run.GetId(), "ada")
			assert.NoError(t, err)
			_, err = f.store.Loans.GiveBack("", "accounts", "007", queue.Giver{Name: "ada"})
			assert.NoError(t, err)
		})
		require.NoError(t, f.driveWith(t.Context(), f.submit(false, debtor("it pays")), oneAccount))
		assert.EqualValues(t, 1, f.payments.Load())
	})
}

func TestABrokenFileEndsNoScenarioAndCancellingFreesTheRows(t *testing.T) {
	withFixture(t, 0, func(t *testing.T, f *fixture) {
		run := f.submit(false, debtor(slowPayment))
		patient, stop := context.WithTimeout(t.Context(), 10*teamWait)
		defer stop()
		require.Error(t, f.driveWith(patient, run, "account,pin\n\"007"))
		assert.Empty(t, f.takenRows())

		time.AfterFunc(time.Minute, func() {
			assert.Len(t, f.takenRows(), 1)
			assert.NoError(t, f.store.Runs.Cancel(run.GetId(), "ada"))
		})
		require.NoError(t, f.driveWith(t.Context(), run, oneAccount))
		assert.Equal(t, "cancelled", view.StatusName(f.outcome(run, 0).GetStatus()))
		assert.Empty(t, f.takenRows())
	})
}
