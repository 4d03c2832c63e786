package accounts

import (
	"context"
	"errors"
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	stored "github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// InviteAdministrator is for whoever starts the coordinator. Unless forced it returns nil if there is one.
func (s *Service) InviteAdministrator(ctx context.Context, force bool) (*apiv1.Invitation, error) {
	if force {
		return s.Invitations.Issue(stored.Token{Kind: stored.Rescue, Person: access.Operator})
	}
	exists, err := s.Users.HasAdministrator(ctx)
	if err != nil || exists {
		return nil, err
	}
	return s.Invitations.Issue(stored.Token{Kind: stored.SetUp, Person: access.Operator})
}

// InviteUser invites a newcomer to no project, or lets a user set a new password.
func (s *Service) InviteUser(ctx context.Context, r *apiv1.InviteUserRequest) (*apiv1.InviteUserResponse, error) {
	caller, err := access.Administrator(ctx)
	if err != nil {
		return nil, err
	}
	t := stored.Token{Kind: stored.Invitation, Person: caller.GetName(), Subject: access.Name(r.GetName())}
	if t.Subject != "" {
		if _, err := s.Users.Get(ctx, t.Subject); err != nil {
			return nil, refusal.About(err, "user", t.Subject)
		}
		t.Kind = stored.Reset
	}
	invitation, err := s.Invitations.Issue(t)
	if err != nil {
		return nil, err
	}
	return &apiv1.InviteUserResponse{Invitation: invitation}, nil
}

var errNoInvitation = refusal.New(connect.CodeNotFound, "the invitation has been used, has expired or was mistyped; ask for a new one")

func (s *Service) invitation(ctx context.Context, code string) (stored.Token, error) {
	t, err := s.Tokens.Get(ctx, access.Hash(code))
	if errors.Is(err, database.ErrNotFound) {
		return stored.Token{}, errNoInvitation
	}
	if err != nil {
		return stored.Token{}, err
	}
	if !slices.Contains([]string{stored.Invitation, stored.Reset, stored.SetUp, stored.Rescue}, t.Kind) {
		return stored.Token{}, errNoInvitation
	}
	return t, nil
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
func (s *Service) ReadInvitation(ctx context.Context, code string) (Offer, error) {
	t, err := s.invitation(ctx, code)
	switch {
	case err != nil:
		return Offer{}, err
	case t.Kind == stored.Invitation:
		return Offer{By: t.Person, Project: t.Subject, Role: apiv1.Role(t.Role)}, nil
	case t.Kind == stored.Reset:
		return Offer{By: t.Person, Reset: t.Subject}, nil
	}
	return Offer{Administrator: true}, nil
}

// Join uses up an invitation.
func (s *Service) Join(ctx context.Context, r *apiv1.JoinRequest) (*apiv1.JoinResponse, error) {
	invitation, err := s.invitation(ctx, r.GetCode())
	if err != nil {
		return nil, err
	}
	who := stored.Newcomer{Name: access.From(ctx).GetName()}
	secret := ""
	if who.Name == "" || invitation.Kind == stored.Reset {
		who, err = newcomer(invitation, r)
		if err != nil {
			return nil, err
		}
		secret, who.Token, err = newToken(ctx, who.Name, r.GetTokenName(), s.Now())
		if err != nil {
			return nil, err
		}
	}
	project, err := s.join(ctx, invitation, who)
	if err != nil {
		return nil, err
	}
	return &apiv1.JoinResponse{Secret: secret, Project: project}, nil
}

func newcomer(invitation stored.Token, r *apiv1.JoinRequest) (stored.Newcomer, error) {
	name := access.Name(r.GetName())
	if invitation.Kind == stored.Reset && name != invitation.Subject {
		return stored.Newcomer{}, refusal.Invalid("this link sets the password of %s", invitation.Subject)
	}
	if err := access.CheckName(name); err != nil {
		return stored.Newcomer{}, refusal.Blame(err)
	}
	hash, err := access.HashPassword(r.GetPassword())
	if err != nil {
		return stored.Newcomer{}, refusal.Blame(err)
	}
	return stored.Newcomer{Name: name, Password: hash}, nil
}

// join returns the project that an invitation has led to, if any.
func (s *Service) join(ctx context.Context, invitation stored.Token, who stored.Newcomer) (string, error) {
	err := s.Users.Join(invitation.Hash, who)
	switch {
	case errors.Is(err, database.ErrNotFound):
		return "", errNoInvitation
	case err != nil:
		return "", refusal.About(err, "user", who.Name)
	case invitation.Kind == stored.Invitation:
		return invitation.Subject, nil
	case invitation.Kind == stored.SetUp:
		administrator := access.Caller{User: &apiv1.User{Name: who.Name, Administrator: true}}
		return s.FirstProject(access.With(ctx, administrator)), nil
	}
	return "", nil
}
