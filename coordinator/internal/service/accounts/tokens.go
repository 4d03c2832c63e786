package accounts

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	stored "github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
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

// Authenticate returns who a token's secret stands for, or [access.ErrStranger].
func (s *Service) Authenticate(ctx context.Context, secret string) (*apiv1.User, int64, error) {
	t, err := s.Tokens.Get(ctx, access.Hash(secret))
	if err != nil {
		return nil, 0, strangerIfNotFound(err)
	}
	if t.Kind != stored.Personal && t.Kind != stored.Session {
		return nil, 0, access.ErrStranger
	}
	owner, err := s.Users.Get(ctx, t.Person)
	if err != nil {
		return nil, 0, strangerIfNotFound(err)
	}
	if owner.Disabled {
		return nil, 0, access.ErrStranger
	}
	if s.Now().Sub(t.Used) > time.Hour {
		// A full disk must not keep people from reading.
		if err := s.Tokens.MarkUsed(t.ID); err != nil && !database.Full(err) {
			return nil, 0, err
		}
	}
	return userMessage(owner), t.ID, nil
}

func strangerIfNotFound(err error) error {
	if errors.Is(err, database.ErrNotFound) {
		return access.ErrStranger
	}
	return err
}

// newToken returns a token for the caller's kind of client. It is not stored yet.
func newToken(ctx context.Context, person, name string, now time.Time) (secret string, t *stored.Token, err error) {
	if len(name) > maxTokenName {
		return "", nil, refusal.Invalid("a token's name has up to %d bytes", maxTokenName)
	}
	secret, hash := access.NewSecret()
	t = &stored.Token{Hash: hash, Kind: stored.Personal, Person: person, Subject: cmp.Or(name, "sign-in"), Expires: now.Add(tokenLife)}
	if access.From(ctx).SigningIn {
		t.Kind = stored.Session
		t.Expires = now.Add(SessionLife)
	}
	return secret, t, nil
}

func tokenMessage(t stored.Token) *apiv1.Token {
	return &apiv1.Token{
		Id: t.ID, Name: t.Subject, Session: t.Kind == stored.Session,
		Created: convert.Time(t.Created), Expires: convert.Time(t.Expires), LastUsed: convert.Time(t.Used),
	}
}

// CreateToken makes a token that has all of the caller's rights.
func (s *Service) CreateToken(ctx context.Context, r *apiv1.CreateTokenRequest) (*apiv1.CreateTokenResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	life := tokenLife
	if r.GetLifetime() != nil {
		life = r.GetLifetime().AsDuration()
	}
	if r.GetName() == "" || life <= 0 || life > maxTokenLife {
		return nil, refusal.Invalid("a token needs a name, and lives for up to five years")
	}
	secret, t, err := newToken(ctx, caller.GetName(), r.GetName(), s.Now())
	if err != nil {
		return nil, err
	}
	t.Expires = s.Now().Add(life)
	if err := s.Tokens.Add(t); err != nil {
		return nil, refusal.About(err, "token", r.GetName())
	}
	return &apiv1.CreateTokenResponse{Secret: secret, Token: tokenMessage(*t)}, nil
}

// ListTokens lists the caller's.
func (s *Service) ListTokens(ctx context.Context, r *apiv1.ListTokensRequest) (*apiv1.ListTokensResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	list := func(after int64, n int) ([]stored.Token, error) {
		return s.Tokens.List(ctx, caller.GetName(), after, n)
	}
	tokens, next, err := paging.ByKey(r, list, func(t stored.Token) int64 { return t.ID })
	if err != nil {
		return nil, err
	}
	return &apiv1.ListTokensResponse{Tokens: convert.Each(tokens, tokenMessage), NextPageToken: next}, nil
}

// RevokeToken takes effect at once, on every coordinator.
func (s *Service) RevokeToken(ctx context.Context, r *apiv1.RevokeTokenRequest) (*apiv1.RevokeTokenResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.Tokens.Revoke(caller.GetName(), cmp.Or(r.GetId(), caller.Token)); err != nil {
		return nil, err
	}
	return &apiv1.RevokeTokenResponse{}, nil
}
