package app

import (
	"context"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// SetTeamPerson says whether a user is one of a team's people.
func (s *Server) SetTeamPerson(ctx context.Context, r *apiv1.SetTeamPersonRequest) (*apiv1.SetTeamPersonResponse, error) {
	caller, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	if !caller.GetAdministrator() && !caller.InTeam(r.GetTeam()) {
		return nil, refuse(connect.CodePermissionDenied, "only an administrator or one of the team's people may do this")
	}
	if err := registry.CheckName("a team", r.GetTeam()); err != nil {
		return nil, blame(err)
	}
	return &apiv1.SetTeamPersonResponse{}, s.store.SetTeamPerson(r.GetTeam(), access.Name(r.GetUser()), !r.GetRemove(), caller.GetName())
}

// ListUsers gives others than administrators only the names of a team's people.
func (s *Server) ListUsers(ctx context.Context, r *apiv1.ListUsersRequest) (*apiv1.ListUsersResponse, error) {
	check := signedIn
	if r.GetTeam() == "" {
		check = administrator
	}
	caller, err := check(ctx)
	if err != nil {
		return nil, err
	}
	users, next, err := page(r, func(after string, n int) ([]*apiv1.User, error) { return s.store.Users(ctx, r.GetTeam(), after, n) }, (*apiv1.User).GetName)
	for i, user := range users {
		if !caller.GetAdministrator() {
			users[i] = &apiv1.User{Name: user.GetName()}
		}
	}
	return &apiv1.ListUsersResponse{Users: users, NextPageToken: next}, err
}

// UpdateUser never leaves the server without an administrator.
func (s *Server) UpdateUser(ctx context.Context, r *apiv1.UpdateUserRequest) (*apiv1.UpdateUserResponse, error) {
	caller, err := administrator(ctx)
	if err != nil {
		return nil, err
	}
	r.Name = access.Name(r.GetName())
	return &apiv1.UpdateUserResponse{}, about(s.store.UpdateUser(r, caller.GetName()), "user", r.GetName())
}

// ListEvents says who did what.
func (s *Server) ListEvents(ctx context.Context, r *apiv1.ListEventsRequest) (_ *apiv1.ListEventsResponse, err error) {
	if r.GetProject() == "" {
		_, err = administrator(ctx)
	} else {
		_, err = s.allow(ctx, r.GetProject(), viewer)
	}
	if err != nil {
		return nil, err
	}
	events, next, err := page(r, func(before int64, n int) ([]*apiv1.Event, error) {
		return s.store.Events(ctx, r.GetProject(), before, n)
	}, (*apiv1.Event).GetId)
	return &apiv1.ListEventsResponse{Events: events, NextPageToken: next}, err
}
