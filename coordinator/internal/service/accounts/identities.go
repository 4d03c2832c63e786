package accounts

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	stored "github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Identity is somebody whom the provider of OpenID Connect vouches for.
type Identity struct {
	// ID is the issuer with the subject, which never changes. Email is empty if the provider doubts it.
	ID, Email string
	// Confirmed says that the provider has checked the address. With some, users choose theirs freely.
	Confirmed bool
}

// SignInAs starts a session for an identity. A newcomer needs an invitation's code, or a confirmed address in one of
// the operator's domains. It returns the project that the invitation has led to, if any.
func (s *Service) SignInAs(ctx context.Context, id Identity, code string) (secret, project string, err error) {
	who, err := identify(ctx, s.Users, id)
	if err != nil {
		return "", "", err
	}
	secret, who.Token, err = newToken(ctx, who.Name, "", s.Now())
	if err != nil {
		return "", "", err
	}
	_, domain, _ := strings.Cut(who.Name, "@")
	switch {
	case code != "":
		project, err = s.joinAs(ctx, who, code)
	case who.Identity == "":
		// The identity has an account already.
		err = s.Tokens.Add(who.Token)
	case !slices.ContainsFunc(s.Domains, func(d config.Text) bool { return strings.EqualFold(string(d), domain) }):
		err = refusal.New(connect.CodePermissionDenied, "%s has no account here yet; ask a colleague for an invitation", who.Name)
	case !id.Confirmed:
		err = refusal.New(connect.CodePermissionDenied, "the provider does not say that %s is confirmed; ask a colleague for an invitation", who.Name)
	default:
		err = s.Users.Add(who)
	}
	if err != nil {
		return "", "", err
	}
	return secret, project, nil
}

// identify returns the name of an identity's account, or the account that it could get.
func identify(ctx context.Context, users *stored.Users, id Identity) (stored.Newcomer, error) {
	known, err := users.Identified(ctx, id.ID)
	switch {
	case errors.Is(err, database.ErrNotFound):
		return newAccount(ctx, users, id)
	case err != nil:
		return stored.Newcomer{}, err
	case known.Disabled:
		return stored.Newcomer{}, refusal.New(connect.CodePermissionDenied, "the account %s is disabled", known.Name)
	}
	return stored.Newcomer{Name: known.Name}, nil
}

// newAccount never gives an identity the account that has its name: anybody with an invitation can have taken that name.
func newAccount(ctx context.Context, users *stored.Users, id Identity) (stored.Newcomer, error) {
	name := access.Name(id.Email)
	if access.CheckName(name) != nil || strings.Count(name, "@") != 1 {
		return stored.Newcomer{}, refusal.New(connect.CodePermissionDenied, "the provider gave no confirmed e-mail address that can be a name here")
	}
	_, err := users.Get(ctx, name)
	if errors.Is(err, database.ErrNotFound) {
		return stored.Newcomer{Name: name, Identity: id.ID}, nil
	}
	if err != nil {
		return stored.Newcomer{}, err
	}
	return stored.Newcomer{}, refusal.New(connect.CodeAlreadyExists, "%s has an account already; sign in with its password, and connect single sign-on on the Account page", name)
}

func (s *Service) joinAs(ctx context.Context, who stored.Newcomer, code string) (project string, err error) {
	invitation, err := s.invitation(ctx, code)
	if err != nil {
		return "", err
	}
	if invitation.Kind == stored.Reset {
		return "", refusal.Invalid("this link sets a password")
	}
	return s.join(ctx, invitation, who)
}

// TripLife is how long somebody may take at the provider.
const TripLife = 15 * time.Minute

var errConnected = refusal.New(connect.CodeAlreadyExists, "this account has a sign-on already, or that one belongs to another account here")

// BeginConnecting trades the caller's password for the code that [Service.ConnectIdentity] needs, so that a stolen token cannot take the account.
func (s *Service) BeginConnecting(ctx context.Context, password string) (code string, err error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return "", err
	}
	if caller.GetSingleSignOn() {
		return "", errConnected
	}
	err = s.checkPassword(ctx, caller.GetName(), password)
	if errors.Is(err, errWrongPassword) {
		return "", refusal.Invalid("the password is wrong")
	}
	if err != nil {
		return "", err
	}
	code, hash := access.NewSecret()
	if err := s.Tokens.Add(&stored.Token{Hash: hash, Kind: stored.Connect, Person: caller.GetName(), Expires: s.Now().Add(TripLife)}); err != nil {
		return "", err
	}
	return code, nil
}

// ConnectIdentity lets the caller sign in through OpenID Connect from now on.
func (s *Service) ConnectIdentity(ctx context.Context, id Identity, code string) error {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return err
	}
	err = s.Users.SetIdentity(caller.GetName(), id.ID, access.Hash(code))
	switch {
	case errors.Is(err, database.ErrNotFound):
		return refusal.New(connect.CodePermissionDenied, "connecting needs your password; start again on the Account page")
	case errors.Is(err, database.ErrTaken):
		return errConnected
	}
	return err
}
