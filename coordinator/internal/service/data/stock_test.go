package data

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// file is the text of the set accounts.
type file string

func (f file) Set(name string) (*dataset.Set, error) {
	return dataset.Parse(name, []byte(f), dataset.Spec{File: "accounts.csv", Secret: []string{"pin"}})
}

func (file) Names() []string { return []string{"accounts"} }

const accounts = file("name,country,pin\nde1,DE,4711\nNL1,NL,4712\nNL2,NL,4713\n")

func loan(name string, state queue.LoanState, project string, run int64) queue.Loan {
	l := queue.Loan{Set: "accounts", Row: name, Key: dataset.Key(name), State: state, Project: project, Run: run, Place: project + ".feature:3"}
	if state == queue.Out {
		l.Reason = "the step of " + project + " was lost"
	}
	return l
}

func shown(s *stock, state apiv1.RowState, query string) (rows []*apiv1.DataRow) {
	for _, r := range s.search(state, query) {
		rows = append(rows, s.show(r, "shop"))
	}
	return rows
}

func names(rows []*apiv1.DataRow) (all []string) {
	for _, r := range rows {
		all = append(all, r.GetName())
	}
	return all
}

func TestALoanOutlivesItsRowsSpellingAndItsRow(t *testing.T) {
	s := newStock(accounts, "accounts", []queue.Loan{loan("DE1", queue.Lent, "shop", 1), loan("FR1", queue.Out, "shop", 2)}, nil)
	rows := shown(s, 0, "")
	require.Equal(t, []string{"FR1", "de1", "NL1", "NL2"}, names(rows))
	assert.True(t, rows[0].GetDeleted())
	assert.Equal(t, "the step of shop was lost", rows[0].GetLoan().GetReason())
	assert.Equal(t, "shop.feature:3 of run 1", rows[1].GetLoan().GetBorrower())
	d := s.describe()
	assert.Equal(t, []uint32{2, 1, 1, 0}, []uint32{d.GetFree(), d.GetLent(), d.GetOut(), d.GetUsedUp()})
}

func TestABrokenFileHasNoFreeRowAndDeletesNone(t *testing.T) {
	s := newStock(file("name,pin\nDE1,1\nDE1,2\n"), "accounts", []queue.Loan{loan("DE1", queue.Out, "shop", 1)}, nil)
	assert.Contains(t, s.describe().GetProblem(), "accounts.csv")
	assert.Zero(t, s.describe().GetFree())
	rows := shown(s, 0, "")
	require.Equal(t, []string{"DE1"}, names(rows))
	assert.False(t, rows[0].GetDeleted())
	_, err := s.find("de1")
	assert.NoError(t, err, "it can still be given back")
}

func TestAnotherProjectLearnsOnlyTheNumberOfARun(t *testing.T) {
	s := newStock(accounts, "accounts", []queue.Loan{loan("NL1", queue.Out, "bank", 9)}, nil)
	rows := shown(s, apiv1.RowState_ROW_STATE_OUT, "")
	require.Len(t, rows, 1)
	assert.NotContains(t, rows[0].String(), "bank")
	assert.Equal(t, "run 9 of another project", rows[0].GetLoan().GetBorrower())
	assert.NotEmpty(t, rows[0].GetLoan().GetReason())
	assert.Zero(t, rows[0].GetLoan().GetRun())
}

func TestAnotherRecordsLoanNamesItsMachineAndNoRunOfThisOne(t *testing.T) {
	loans := []queue.Loan{
		{Set: "accounts", Row: "nl1", Key: "nl1", State: queue.Out, Who: "run 3 of ada@laptop", Reason: "it stopped answering", Elsewhere: true},
		{Set: "vouchers", Row: "nl2", Key: "nl2", State: queue.Out, Elsewhere: true},
	}
	s := newStock(accounts, "accounts", loans, nil)
	out := s.search(apiv1.RowState_ROW_STATE_OUT, "")
	require.Len(t, out, 1)
	row := s.show(out[0], "")
	assert.Equal(t, []string{"NL1", "run 3 of ada@laptop", "it stopped answering"}, []string{row.GetName(), row.GetLoan().GetBorrower(), row.GetLoan().GetReason()})
}

func TestASecretCellIsNeitherShownNorSearched(t *testing.T) {
	s := newStock(accounts, "accounts", nil, nil)
	assert.Equal(t, map[string]string{"name": "de1", "country": "DE"}, shown(s, 0, "")[0].GetCells())
	assert.Empty(t, shown(s, 0, "471"))
	assert.Equal(t, []string{"NL2"}, names(shown(s, 0, "nl 2")))
}

func TestALoanInARunsOwnCopyHidesNoSharedOne(t *testing.T) {
	inCopies := []queue.Loan{loan("NL1", queue.Lent, "shop", 2), loan("NL2", queue.Out, "shop", 2), loan("NL2", queue.Lent, "shop", 3)}
	rows := shown(newStock(accounts, "accounts", []queue.Loan{loan("NL1", queue.Out, "shop", 1)}, inCopies), 0, "NL")
	require.Len(t, rows, 2)
	assert.Equal(t, "shop.feature:3 of run 1", rows[0].GetLoan().GetBorrower())
	assert.True(t, report.AwaitsPerson(rows[0]))
	assert.Equal(t, "shop.feature:3 of run 2, in its own copy (one of 2)", rows[1].GetLoan().GetBorrower())
	assert.False(t, report.AwaitsPerson(rows[1]))
}
