package app

import (
	"cmp"
	"context"
	"errors"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const (
	// SessionLife is how long a browser stays signed in.
	SessionLife  = 14 * duration.Day
	tokenLife    = 365 * duration.Day
	maxTokenLife = 5 * tokenLife
	maxTokenName = 100
)

// Authenticate returns who a token's secret stands for, or [ErrStranger].
func (s *Server) Authenticate(ctx context.Context, secret string) (user *apiv1.User, token int64, err error) {
	t, err := s.store.Token(ctx, access.Hash(secret))
	if err == nil && (t.Kind == record.Personal || t.Kind == record.Session) {
		user, err = s.store.User(ctx, t.Person)
	}
	if errors.Is(err, record.ErrNotFound) || err == nil && (user == nil || user.GetDisabled()) {
		return nil, 0, ErrStranger
	}
	if err == nil && s.store.Now().Sub(t.Used) > time.Hour {
		err = s.store.TokenUsed(t.ID)
	}
	return user, t.ID, err
}

// guards limits the guesses at passwords: from one place at one name, at one name, and from one place.
type guards [3]access.Throttle

func newGuards() *guards {
	return &guards{{Burst: 5, Interval: time.Minute}, {Burst: 30, Interval: time.Minute}, {Burst: 50, Interval: 10 * time.Second}}
}

var errWrongPassword = refuse(connect.CodeUnauthenticated, "the name or the password is wrong")

func (s *Server) checkPassword(ctx context.Context, name, password string) error {
	from := access.From(ctx).Address
	who := access.Hash(name)
	keys := []string{from + who, who, from}
	for i, key := range keys {
		if wait := s.guards[i].Try(key, time.Now()); wait > 0 {
			return refuse(connect.CodeResourceExhausted, "too many tries; wait %s", duration.Format(wait.Truncate(time.Second)+time.Second))
		}
	}
	hash, err := s.store.Password(ctx, name)
	if err == nil && !access.Matches(hash, password) {
		return errWrongPassword
	}
	for i, key := range keys {
		s.guards[i].Forgive(key)
	}
	return err
}

// newToken returns a token for the caller's kind of client.
func (s *Server) newToken(ctx context.Context, person, name string) (secret string, t *record.Token, err error) {
	if len(name) > maxTokenName {
		return "", nil, invalid("a token's name has up to %d bytes", maxTokenName)
	}
	t = &record.Token{Kind: record.Personal, Person: person, Subject: cmp.Or(name, "sign-in"), Expires: s.store.Now().Add(tokenLife)}
	if access.From(ctx).SigningIn {
		t.Kind = record.Session
		t.Expires = s.store.Now().Add(SessionLife)
	}
	secret, t.Hash = access.NewSecret()
	return secret, t, nil
}

// SignIn trades a password for a token.
func (s *Server) SignIn(ctx context.Context, r *apiv1.SignInRequest) (*apiv1.SignInResponse, error) {
	name := access.Name(r.GetName())
	secret, t, err := s.newToken(ctx, name, r.GetTokenName())
	if err == nil {
		err = s.checkPassword(ctx, name, r.GetPassword())
	}
	if err != nil {
		return nil, err
	}
	return &apiv1.SignInResponse{Secret: secret}, s.store.AddToken(t)
}

// GetSelf returns the caller.
func (s *Server) GetSelf(ctx context.Context, _ *apiv1.GetSelfRequest) (*apiv1.GetSelfResponse, error) {
	caller, err := signedIn(ctx)
	return &apiv1.GetSelfResponse{User: caller.User}, err
}

// ChangePassword needs the old one, so that a stolen token cannot take the account.
func (s *Server) ChangePassword(ctx context.Context, r *apiv1.ChangePasswordRequest) (*apiv1.ChangePasswordResponse, error) {
	caller, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.checkPassword(ctx, caller.GetName(), r.GetOldPassword()); errors.Is(err, errWrongPassword) {
		return nil, invalid("the old password is wrong")
	} else if err != nil {
		return nil, err
	}
	hash, err := access.HashPassword(r.GetNewPassword())
	if err != nil {
		return nil, blame(err)
	}
	return &apiv1.ChangePasswordResponse{}, s.store.SetPassword(caller.GetName(), hash, caller.Token)
}

// CreateToken makes a token that has all of the caller's rights.
func (s *Server) CreateToken(ctx context.Context, r *apiv1.CreateTokenRequest) (*apiv1.CreateTokenResponse, error) {
	caller, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	life := tokenLife
	if r.GetLifetime() != nil {
		life = r.GetLifetime().AsDuration()
	}
	if r.GetName() == "" || life <= 0 || life > maxTokenLife {
		return nil, invalid("a token needs a name, and lives for up to five years")
	}
	secret, t, err := s.newToken(ctx, caller.GetName(), r.GetName())
	if err != nil {
		return nil, err
	}
	t.Expires = s.store.Now().Add(life)
	if err := s.store.AddToken(t); err != nil {
		return nil, about(err, "token", r.GetName())
	}
	made, err := s.store.Tokens(ctx, caller.GetName(), t.ID-1, 1)
	return &apiv1.CreateTokenResponse{Secret: secret, Token: cmp.Or(made...)}, err
}

// ListTokens lists the caller's.
func (s *Server) ListTokens(ctx context.Context, r *apiv1.ListTokensRequest) (*apiv1.ListTokensResponse, error) {
	caller, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	tokens, next, err := page(r, func(after int64, n int) ([]*apiv1.Token, error) {
		return s.store.Tokens(ctx, caller.GetName(), after, n)
	}, (*apiv1.Token).GetId)
	return &apiv1.ListTokensResponse{Tokens: tokens, NextPageToken: next}, err
}

// RevokeToken takes effect at once, on every coordinator.
func (s *Server) RevokeToken(ctx context.Context, r *apiv1.RevokeTokenRequest) (*apiv1.RevokeTokenResponse, error) {
	caller, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	return &apiv1.RevokeTokenResponse{}, s.store.RevokeToken(caller.GetName(), cmp.Or(r.GetId(), caller.Token))
}
