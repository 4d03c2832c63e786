// Package accounts is the API's AccountService: people, their tokens, and the log of what they did.
// It also has what the web app needs to sign people in.
package accounts

import (
	"context"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/invitations"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	stored "github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Service answers the calls of AccountService.
type Service struct {
	Guard       *access.Guard
	Guesses     *access.Guesses
	Users       *stored.Users
	Tokens      *stored.Tokens
	Audit       *audit.Log
	Invitations *invitations.Issuer
	Now         func() time.Time
	// Domains holds those whose confirmed addresses may sign in with no invitation.
	Domains config.List
	// FirstProject makes a project for the first administrator, who is the caller. It returns its name, if any.
	FirstProject func(context.Context) string
}

func userMessage(u stored.User) *apiv1.User {
	return &apiv1.User{Name: u.Name, Administrator: u.Administrator, Disabled: u.Disabled, Teams: u.Teams, HasPassword: u.HasPassword, SingleSignOn: u.SingleSignOn}
}

// GetSelf returns the caller.
func (s *Service) GetSelf(ctx context.Context, _ *apiv1.GetSelfRequest) (*apiv1.GetSelfResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	return &apiv1.GetSelfResponse{User: caller.User}, nil
}

// SetTeamPerson says whether a user is one of a team's people.
func (s *Service) SetTeamPerson(ctx context.Context, r *apiv1.SetTeamPersonRequest) (*apiv1.SetTeamPersonResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	if !caller.GetAdministrator() && !caller.InTeam(r.GetTeam()) {
		return nil, refusal.New(connect.CodePermissionDenied, "only an administrator or one of the team's people may do this")
	}
	if err := registry.CheckName("a team", r.GetTeam()); err != nil {
		return nil, refusal.Blame(err)
	}
	if err := s.Users.SetTeamPerson(r.GetTeam(), access.Name(r.GetUser()), !r.GetRemove(), caller.GetName()); err != nil {
		return nil, err
	}
	return &apiv1.SetTeamPersonResponse{}, nil
}

// ListUsers gives others than administrators only the names of a team's people.
func (s *Service) ListUsers(ctx context.Context, r *apiv1.ListUsersRequest) (*apiv1.ListUsersResponse, error) {
	check := access.SignedIn
	if r.GetTeam() == "" {
		check = access.Administrator
	}
	caller, err := check(ctx)
	if err != nil {
		return nil, err
	}
	list := func(after string, n int) ([]stored.User, error) { return s.Users.List(ctx, r.GetTeam(), after, n) }
	users, next, err := paging.ByKey(r, list, func(u stored.User) string { return u.Name })
	if err != nil {
		return nil, err
	}
	response := &apiv1.ListUsersResponse{NextPageToken: next}
	for _, u := range users {
		if !caller.GetAdministrator() {
			u = stored.User{Name: u.Name}
		}
		response.Users = append(response.Users, userMessage(u))
	}
	return response, nil
}

// UpdateUser never leaves the server without an administrator.
func (s *Service) UpdateUser(ctx context.Context, r *apiv1.UpdateUserRequest) (*apiv1.UpdateUserResponse, error) {
	caller, err := access.Administrator(ctx)
	if err != nil {
		return nil, err
	}
	change := stored.UserChange{Name: access.Name(r.GetName()), Administrator: r.Administrator, Disabled: r.Disabled}
	if err := s.Users.Update(change, caller.GetName()); err != nil {
		return nil, refusal.About(err, "user", change.Name)
	}
	return &apiv1.UpdateUserResponse{}, nil
}

// ListEvents says who did what.
func (s *Service) ListEvents(ctx context.Context, r *apiv1.ListEventsRequest) (*apiv1.ListEventsResponse, error) {
	var err error
	if r.GetProject() == "" {
		_, err = access.Administrator(ctx)
	} else {
		_, err = s.Guard.Project(ctx, r.GetProject(), access.Viewer)
	}
	if err != nil {
		return nil, err
	}
	list := func(before int64, n int) ([]audit.Event, error) {
		return s.Audit.Events(ctx, r.GetProject(), before, n)
	}
	events, next, err := paging.ByKey(r, list, func(e audit.Event) int64 { return e.ID })
	if err != nil {
		return nil, err
	}
	return &apiv1.ListEventsResponse{Events: convert.Each(events, eventMessage), NextPageToken: next}, nil
}

func eventMessage(e audit.Event) *apiv1.Event {
	return &apiv1.Event{Id: e.ID, Time: convert.Time(e.Time), Actor: e.Actor, Action: e.Action, Subject: e.Subject, Project: e.Project}
}
