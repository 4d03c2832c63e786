package app

import (
	"context"
	"errors"
	"slices"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func (s *Server) invite(t *record.Token) (*apiv1.Invitation, error) {
	var code string
	code, t.Hash = access.NewSecret()
	t.Expires = s.store.Now().Add(duration.Day)
	if t.Kind == record.Invitation {
		t.Expires = s.store.Now().Add(7 * duration.Day)
	}
	// What follows # reaches no log of a proxy.
	return &apiv1.Invitation{Code: code, Url: s.url + "/join#" + code, Expires: timestamppb.New(t.Expires)}, s.store.AddToken(t)
}

// InviteAdministrator is for whoever starts the coordinator. Unless forced it returns nil if there is one.
func (s *Server) InviteAdministrator(ctx context.Context, force bool) (*apiv1.Invitation, error) {
	t := &record.Token{Kind: record.SetUp, Person: access.Operator}
	if force {
		t.Kind = record.Rescue
	} else if has, err := s.store.HasAdministrator(ctx); has || err != nil {
		return nil, err
	}
	return s.invite(t)
}

// InviteUser invites a newcomer to no project, or lets a user set a new password.
func (s *Server) InviteUser(ctx context.Context, r *apiv1.InviteUserRequest) (*apiv1.InviteUserResponse, error) {
	caller, err := administrator(ctx)
	if err != nil {
		return nil, err
	}
	t := &record.Token{Kind: record.Invitation, Person: caller.GetName(), Subject: access.Name(r.GetName())}
	if t.Subject != "" {
		if _, err := s.store.User(ctx, t.Subject); err != nil {
			return nil, about(err, "user", t.Subject)
		}
		t.Kind = record.Reset
	}
	invitation, err := s.invite(t)
	return &apiv1.InviteUserResponse{Invitation: invitation}, err
}

// InviteMember invites one person to a project.
func (s *Server) InviteMember(ctx context.Context, r *apiv1.InviteMemberRequest) (*apiv1.InviteMemberResponse, error) {
	caller, err := s.allow(ctx, r.GetProject(), member)
	if err != nil {
		return nil, err
	}
	if r.GetRole() != viewer && r.GetRole() != member {
		return nil, invalid("an invitation's role is ROLE_MEMBER or ROLE_VIEWER")
	}
	invitation, err := s.invite(&record.Token{Kind: record.Invitation, Person: caller.GetName(), Subject: r.GetProject(), Role: r.GetRole()})
	return &apiv1.InviteMemberResponse{Invitation: invitation}, err
}

var errNoInvitation = refuse(connect.CodeNotFound, "the invitation has been used, has expired or was mistyped; ask for a new one")

func (s *Server) invitation(ctx context.Context, code string) (*record.Token, error) {
	t, err := s.store.Token(ctx, access.Hash(code))
	if errors.Is(err, record.ErrNotFound) || err == nil && !slices.Contains([]string{record.Invitation, record.Reset, record.SetUp, record.Rescue}, t.Kind) {
		return nil, errNoInvitation
	}
	return t, err
}

// Offer is what an invitation is for.
type Offer struct {
	// By has made it. Project and Role are empty unless it is to a project.
	By, Project string
	Role        apiv1.Role
	// Reset is the user whose password it sets.
	Reset         string
	Administrator bool
}

// ReadInvitation tells whoever has its code what an invitation is for.
func (s *Server) ReadInvitation(ctx context.Context, code string) (Offer, error) {
	t, err := s.invitation(ctx, code)
	switch {
	case err != nil:
		return Offer{}, err
	case t.Kind == record.Invitation:
		return Offer{By: t.Person, Project: t.Subject, Role: t.Role}, nil
	case t.Kind == record.Reset:
		return Offer{By: t.Person, Reset: t.Subject}, nil
	}
	return Offer{Administrator: true}, nil
}

// Join uses up an invitation.
func (s *Server) Join(ctx context.Context, r *apiv1.JoinRequest) (*apiv1.JoinResponse, error) {
	invitation, err := s.invitation(ctx, r.GetCode())
	if err != nil {
		return nil, err
	}
	joined := &apiv1.JoinResponse{}
	who := record.Newcomer{Name: access.From(ctx).GetName()}
	if who.Name == "" || invitation.Kind == record.Reset {
		who, joined.Secret, err = s.newcomer(ctx, invitation, r)
		if err != nil {
			return nil, err
		}
	}
	joined.Project, err = s.join(ctx, invitation, who)
	return joined, err
}

// join returns the project that an invitation has led to, if any.
func (s *Server) join(ctx context.Context, invitation *record.Token, who record.Newcomer) (string, error) {
	switch err := s.store.Join(invitation.Hash, who); {
	case errors.Is(err, record.ErrNotFound):
		return "", errNoInvitation
	case err != nil:
		return "", about(err, "user", who.Name)
	case invitation.Kind == record.Invitation:
		return invitation.Subject, nil
	case invitation.Kind == record.SetUp:
		return s.makeFirstProject(access.With(ctx, access.Caller{User: &apiv1.User{Name: who.Name, Administrator: true}})), nil
	}
	return "", nil
}

func (s *Server) newcomer(ctx context.Context, invitation *record.Token, r *apiv1.JoinRequest) (who record.Newcomer, secret string, err error) {
	who.Name = access.Name(r.GetName())
	if invitation.Kind == record.Reset && who.Name != invitation.Subject {
		return who, "", invalid("this link sets the password of %s", invitation.Subject)
	}
	err = access.CheckName(who.Name)
	if err == nil {
		who.Password, err = access.HashPassword(r.GetPassword())
	}
	if err != nil {
		return who, "", blame(err)
	}
	secret, who.Token, err = s.newToken(ctx, who.Name, r.GetTokenName())
	return who, secret, err
}
