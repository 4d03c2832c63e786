package web

import (
	"cmp"
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func dataPages(s *site) pages {
	return pages{
		"/projects/{project}/data": s.inProject("data", s.testData),
	}
}

// stateTab leads to a set's rows in one state. That of all rows has no Value.
type stateTab struct {
	Title, Value string
	Count        uint32
}

func stateTabs(set *apiv1.DataSet) []stateTab {
	tabs := []stateTab{
		{"All", "", set.GetFree() + set.GetLent() + set.GetOut() + set.GetUsedUp()},
		{"Free", "FREE", set.GetFree()}, {"Lent", "LENT", set.GetLent()}, {"Out", "OUT", set.GetOut()},
	}
	if set.GetSingleUse() || set.GetUsedUp() > 0 {
		tabs = append(tabs, stateTab{"Used up", "USED_UP", set.GetUsedUp()})
	}
	return tabs
}

// dataRow is one with its cells in the order of the columns.
type dataRow struct {
	*apiv1.DataRow
	Shown []string
	// Word is its state, and Link the word between that and its borrower.
	Word, Link string
	// GiveBack is nil unless the visitor can do that. It names the loan that they see.
	GiveBack *apiv1.GiveBackRowRequest
}

func (s *site) testData(v *visit) error {
	v.Live = quietRefresh
	environments := s.environments(v)
	d := data{"Environments": environments}
	if len(environments) == 0 {
		return v.show("data", "Test data", d)
	}
	environment := v.Query("env")
	// The default one may be reserved for other projects.
	if !slices.ContainsFunc(environments, (*apiv1.Environment).GetDefault) {
		environment = cmp.Or(environment, environments[0].GetName())
	}
	listed := askAll(v, s.api.Data.ListDataSets, &apiv1.ListDataSetsRequest{Project: v.Project, Environment: environment})
	// An environment that is out of reach must leave a way to choose another.
	if code, problem := refusal.Explain(v.err); code == connect.CodeFailedPrecondition {
		v.err = nil
		d["Problem"] = problem
	}
	d["Environment"] = listed.GetEnvironment()
	d["Sets"] = listed.GetSets()
	// Another environment may not have the set that was chosen.
	set := cmp.Or(report.FindDataSet(listed.GetSets(), v.Query("set")), cmp.Or(listed.GetSets()...))
	if set == nil {
		return v.show("data", "Test data", d)
	}
	found := ask(v, s.api.Data.ListDataRows, &apiv1.ListDataRowsRequest{
		Project: v.Project, Environment: environment, Set: set.GetName(),
		State: apiv1.RowState(apiv1.RowState_value["ROW_STATE_"+v.Query("state")]), Query: v.Query("q"), PageToken: v.Query("page"),
	})
	d["Set"] = set
	d["Tabs"] = stateTabs(set)
	d["Header"] = report.DataHeader(set)
	d["Rows"] = dataRows(v, environment, set, found.GetRows())
	d["Next"] = found.GetNextPageToken()
	return v.show("data", "Test data", d)
}

func dataRows(v *visit, environment string, set *apiv1.DataSet, rows []*apiv1.DataRow) (all []dataRow) {
	for _, row := range rows {
		state := row.GetState()
		shown := dataRow{DataRow: row, Shown: report.DataCells(set, row), Word: report.RowState(state), Link: report.LoanWords(state)}
		if v.Member && report.AwaitsPerson(row) {
			shown.GiveBack = &apiv1.GiveBackRowRequest{Project: v.Project, Environment: environment, Set: set.GetName(), Row: row.GetName(), Since: row.GetLoan().GetSince()}
		}
		all = append(all, shown)
	}
	return all
}
