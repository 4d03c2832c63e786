package accounts

import (
	"context"
	"errors"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

var errWrongPassword = refusal.New(connect.CodeUnauthenticated, "the name or the password is wrong")

func (s *Service) checkPassword(ctx context.Context, name, password string) error {
	from := access.From(ctx).Address
	wait := s.Guesses.Try(from, name, time.Now())
	if wait > 0 {
		return refusal.New(connect.CodeResourceExhausted, "too many tries; wait %s", duration.Format(wait.Truncate(time.Second)+time.Second))
	}
	hash, err := s.Users.Password(ctx, name)
	if err != nil {
		s.Guesses.Forgive(from, name)
		return err
	}
	if !access.Matches(hash, password) {
		return errWrongPassword
	}
	s.Guesses.Forgive(from, name)
	return nil
}

// SignIn trades a password for a token.
func (s *Service) SignIn(ctx context.Context, r *apiv1.SignInRequest) (*apiv1.SignInResponse, error) {
	name := access.Name(r.GetName())
	secret, t, err := newToken(ctx, name, r.GetTokenName(), s.Now())
	if err != nil {
		return nil, err
	}
	if err := s.checkPassword(ctx, name, r.GetPassword()); err != nil {
		return nil, err
	}
	if err := s.Tokens.Add(t); err != nil {
		return nil, err
	}
	return &apiv1.SignInResponse{Secret: secret}, nil
}

// ChangePassword needs the old one, so that a stolen token cannot take the account.
func (s *Service) ChangePassword(ctx context.Context, r *apiv1.ChangePasswordRequest) (*apiv1.ChangePasswordResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	err = s.checkPassword(ctx, caller.GetName(), r.GetOldPassword())
	if errors.Is(err, errWrongPassword) {
		return nil, refusal.Invalid("the old password is wrong")
	}
	if err != nil {
		return nil, err
	}
	hash, err := access.HashPassword(r.GetNewPassword())
	if err != nil {
		return nil, refusal.Blame(err)
	}
	if err := s.Users.SetPassword(caller.GetName(), hash, caller.Token); err != nil {
		return nil, err
	}
	return &apiv1.ChangePasswordResponse{}, nil
}
