package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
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
func (s *Server) SignInAs(ctx context.Context, id Identity, code string) (secret, project string, err error) {
	who, err := s.identify(ctx, id)
	if err == nil {
		secret, who.Token, err = s.newToken(ctx, who.Name, "")
	}
	_, domain, _ := strings.Cut(who.Name, "@")
	switch {
	case err != nil:
	case code != "":
		project, err = s.joinAs(ctx, who, code)
	case who.Identity == "":
		err = s.store.AddToken(who.Token)
	case !slices.ContainsFunc(s.config.OIDC.Domains, func(d config.Text) bool { return strings.EqualFold(string(d), domain) }):
		err = refuse(connect.CodePermissionDenied, "%s has no account here yet; ask a colleague for an invitation", who.Name)
	case !id.Confirmed:
		err = refuse(connect.CodePermissionDenied, "the provider does not say that %s is confirmed; ask a colleague for an invitation", who.Name)
	default:
		err = s.store.AddUser(who)
	}
	return secret, project, err
}

// identify never gives an identity the account that has its name: anybody with an invitation can have taken that name.
func (s *Server) identify(ctx context.Context, id Identity) (record.Newcomer, error) {
	user, err := s.store.Identified(ctx, id.ID)
	if err == nil && user.GetDisabled() {
		err = refuse(connect.CodePermissionDenied, "the account %s is disabled", user.GetName())
	}
	if !errors.Is(err, record.ErrNotFound) {
		return record.Newcomer{Name: user.GetName()}, err
	}
	who := record.Newcomer{Name: access.Name(id.Email), Identity: id.ID}
	if access.CheckName(who.Name) != nil || strings.Count(who.Name, "@") != 1 {
		return who, refuse(connect.CodePermissionDenied, "the provider gave no confirmed e-mail address that can be a name here")
	}
	_, err = s.store.User(ctx, who.Name)
	if errors.Is(err, record.ErrNotFound) {
		return who, nil
	}
	return who, cmp.Or(err, refuse(connect.CodeAlreadyExists, "%s has an account already; sign in with its password, and connect single sign-on on the Account page", who.Name))
}

func (s *Server) joinAs(ctx context.Context, who record.Newcomer, code string) (project string, err error) {
	invitation, err := s.invitation(ctx, code)
	if err != nil {
		return "", err
	}
	if invitation.Kind == record.Reset {
		return "", invalid("this link sets a password")
	}
	return s.join(ctx, invitation, who)
}

// TripLife is how long somebody may take at the provider.
const TripLife = 15 * time.Minute

var errConnected = refuse(connect.CodeAlreadyExists, "this account has a sign-on already, or that one belongs to another account here")

// BeginConnecting trades the caller's password for the code that [Server.ConnectIdentity] needs, so that a stolen token cannot take the account.
func (s *Server) BeginConnecting(ctx context.Context, password string) (code string, err error) {
	caller, err := signedIn(ctx)
	if err != nil {
		return "", err
	}
	if caller.GetSingleSignOn() {
		return "", errConnected
	}
	if err := s.checkPassword(ctx, caller.GetName(), password); errors.Is(err, errWrongPassword) {
		return "", invalid("the password is wrong")
	} else if err != nil {
		return "", err
	}
	t := &record.Token{Kind: record.Connect, Person: caller.GetName(), Expires: s.store.Now().Add(TripLife)}
	code, t.Hash = access.NewSecret()
	return code, s.store.AddToken(t)
}

// ConnectIdentity lets the caller sign in through OpenID Connect from now on.
func (s *Server) ConnectIdentity(ctx context.Context, id Identity, code string) error {
	caller, err := signedIn(ctx)
	if err != nil {
		return err
	}
	err = s.store.SetIdentity(caller.GetName(), id.ID, access.Hash(code))
	switch {
	case errors.Is(err, record.ErrNotFound):
		return refuse(connect.CodePermissionDenied, "connecting needs your password; start again on the Account page")
	case errors.Is(err, record.ErrTaken):
		return errConnected
	}
	return err
}
