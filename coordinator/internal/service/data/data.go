// Package data is the API's DataService: which rows of test data are free, and giving back those that are not.
// It reads the sets' files and the loans. It shows no secret cell, and nothing of another project but the number of a run.
package data

import (
	"context"
	"errors"
	"slices"
	"strings"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxQuery bounds a search, which is tried on every row.
const maxQuery = 500

// Service answers the calls of DataService.
type Service struct {
	Guard *access.Guard
	Rules *environments.Rules
	// Loans has the rows that all runs in an environment share.
	Loans environments.Loans
	Sites interface {
		SiteOf(environment string) environments.Site
	}
	// Copies has the rows of the sets that are per copy, in the runs that have started all of their teams.
	Copies interface {
		InCopies(ctx context.Context, environment, set string) ([]queue.Loan, error)
	}
	Runs interface {
		Get(ctx context.Context, id int64) (*recordv1.Run, error)
	}
}

type request interface {
	GetProject() string
	GetEnvironment() string
}

// admit refuses a caller who lacks a role in a project that may use the environment.
func (s *Service) admit(ctx context.Context, r request, need apiv1.Role) (access.Participant, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), need)
	if err != nil || caller.Direct {
		return caller, err
	}
	return caller, s.Rules.CheckUse(r.GetProject(), r.GetEnvironment())
}

// ListDataSets lists a set whose file cannot be read too, with the reason.
func (s *Service) ListDataSets(ctx context.Context, r *apiv1.ListDataSetsRequest) (*apiv1.ListDataSetsResponse, error) {
	if _, err := s.admit(ctx, r, access.Viewer); err != nil {
		return nil, err
	}
	source := s.Rules.TestData(r.GetEnvironment())
	response := &apiv1.ListDataSetsResponse{Environment: s.Rules.Name(r.GetEnvironment())}
	if len(source.Names()) == 0 {
		return response, nil
	}
	shared, inCopies, err := s.loans(ctx, r)
	if err != nil {
		return nil, err
	}
	names, next, err := paging.ByPosition(r, setNames(source, shared))
	if err != nil {
		return nil, err
	}
	response.NextPageToken = next
	for _, name := range names {
		response.Sets = append(response.Sets, newStock(source, name, shared, inCopies).describe())
	}
	return response, nil
}

// ListDataRows lists a set's rows, each with its state.
func (s *Service) ListDataRows(ctx context.Context, r *apiv1.ListDataRowsRequest) (*apiv1.ListDataRowsResponse, error) {
	if _, err := s.admit(ctx, r, access.Viewer); err != nil {
		return nil, err
	}
	if len(r.GetQuery()) > maxQuery {
		return nil, refusal.Invalid("a query has up to %d bytes", maxQuery)
	}
	found, err := s.read(ctx, r, r.GetSet())
	if err != nil {
		return nil, err
	}
	page, next, err := paging.ByPosition(r, found.search(r.GetState(), r.GetQuery()))
	if err != nil {
		return nil, err
	}
	response := &apiv1.ListDataRowsResponse{NextPageToken: next}
	for _, row := range page {
		response.Rows = append(response.Rows, found.show(row, r.GetProject()))
	}
	if err := s.forgetDeletedRuns(ctx, response.GetRows()); err != nil {
		return nil, err
	}
	return response, nil
}

// forgetDeletedRuns keeps a loan from pointing at a run that it has outlived.
func (s *Service) forgetDeletedRuns(ctx context.Context, rows []*apiv1.DataRow) error {
	deleted := map[int64]bool{}
	for _, row := range rows {
		run := row.GetLoan().GetRun()
		if run == 0 {
			continue
		}
		if _, known := deleted[run]; !known {
			_, err := s.Runs.Get(ctx, run)
			deleted[run] = errors.Is(err, database.ErrNotFound)
			if err != nil && !deleted[run] {
				return err
			}
		}
		if deleted[run] {
			row.Loan.Run = 0
			row.Loan.Ordinal = 0
		}
	}
	return nil
}

// GiveBackRow is for the members of every project that may use the environment, as they share its rows.
func (s *Service) GiveBackRow(ctx context.Context, r *apiv1.GiveBackRowRequest) (*apiv1.GiveBackRowResponse, error) {
	caller, err := s.admit(ctx, r, access.Member)
	if err != nil {
		return nil, err
	}
	found, err := s.read(ctx, r, r.GetSet())
	if err != nil {
		return nil, err
	}
	row, err := found.find(r.GetRow())
	if err != nil {
		return nil, err
	}
	if row.loan == nil {
		return &apiv1.GiveBackRowResponse{Row: found.show(row, r.GetProject())}, nil
	}
	if row.copies > 0 {
		return nil, refusal.New(connect.CodeFailedPrecondition, "row %s is taken only in a copy that run %d has to itself; every other run can have it", row.Name, row.loan.Run)
	}
	if r.GetSince() != nil && !r.GetSince().AsTime().Equal(row.loan.Since) {
		return nil, refusal.New(connect.CodeAborted, "row %s has been lent again since you looked; check it once more", row.Name)
	}
	loan, err := s.Loans.GiveBack(ctx, s.site(r), r.GetSet(), row.Name, queue.Giver{Name: caller.GetName(), Project: r.GetProject()})
	switch {
	case errors.Is(err, queue.ErrRowFree):
		row.loan = nil
	case errors.Is(err, queue.ErrRowLent):
		return nil, refusal.New(connect.CodeFailedPrecondition, "row %s is lent to %s; wait until that ends, or cancel it", row.Name, borrower(loan, r.GetProject()))
	case errors.Is(err, queue.ErrRowOverrun):
		return nil, refusal.New(connect.CodeFailedPrecondition, "a handler of %s has overrun, and may still be using row %s; if it does nothing more, free that run with 'stepmesh release'",
			borrower(loan, r.GetProject()), row.Name)
	case err != nil:
		return nil, err
	default:
		row.loan = &loan
	}
	return &apiv1.GiveBackRowResponse{Row: found.show(row, r.GetProject())}, nil
}

// read puts a set's file and its loans together.
func (s *Service) read(ctx context.Context, r request, name string) (*stock, error) {
	environment := s.Rules.Name(r.GetEnvironment())
	source := s.Rules.TestData(environment)
	if len(source.Names()) == 0 {
		return nil, refusal.New(connect.CodeNotFound, "environment %s has no test data", environment)
	}
	shared, inCopies, err := s.loans(ctx, r)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(setNames(source, shared), name) {
		return nil, refusal.New(connect.CodeNotFound, "environment %s has no set %.80q; it has %s", environment, name, strings.Join(source.Names(), ", "))
	}
	return newStock(source, name, shared, inCopies), nil
}

// loans returns those of all sets, as a row may have moved from one to another.
func (s *Service) loans(ctx context.Context, r request) (shared, inCopies []queue.Loan, err error) {
	shared, err = s.Loans.List(ctx, s.site(r), "")
	if err != nil {
		return nil, nil, err
	}
	inCopies, err = s.Copies.InCopies(ctx, s.Rules.Name(r.GetEnvironment()), "")
	return shared, inCopies, err
}

func (s *Service) site(r request) environments.Site {
	return s.Sites.SiteOf(s.Rules.Name(r.GetEnvironment()))
}
