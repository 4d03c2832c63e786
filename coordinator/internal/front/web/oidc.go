package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/internal/link"
)

// provider is that of OpenID Connect. It is asked anew at each sign-in, so that its outage does not stop a start.
type provider struct {
	Name   string
	issuer string
	client oauth2.Config
}

func newProvider(settings config.Settings, own string) (*provider, error) {
	c := settings.OIDC
	if c.Issuer+c.ClientID == "" {
		return nil, nil
	}
	issuer, err := url.Parse(string(c.Issuer))
	if err != nil || c.ClientID == "" || issuer.Scheme != "https" && !link.Loopback(net.JoinHostPort(issuer.Hostname(), "0")) {
		return nil, errors.New("oidc needs a client-id, and an issuer that starts with https://")
	}
	secret, err := settings.Resolve(c.ClientSecret)
	if err != nil {
		return nil, fmt.Errorf("the client-secret of oidc: %w", err)
	}
	return &provider{cmp.Or(string(c.Name), "single sign-on"), string(c.Issuer), oauth2.Config{
		ClientID: string(c.ClientID), ClientSecret: secret.GetValue(), RedirectURL: own + "/oidc/return", Scopes: []string{oidc.ScopeOpenID, "email"},
	}}, nil
}

const providerTimeout = 15 * time.Second

func (p *provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	if p == nil {
		return nil, nil, errNoPage
	}
	found, err := oidc.NewProvider(ctx, p.issuer)
	if err != nil {
		return nil, nil, p.trouble(err)
	}
	client := p.client
	client.Endpoint = found.Endpoint()
	return found, &client, nil
}

func (p *provider) trouble(err error) error {
	slog.Warn("single sign-on failed", "issuer", p.issuer, "error", err)
	return mistake{fmt.Errorf("signing in with %s failed; the coordinator's log says why", p.Name)}
}

func (s *site) goToProvider(w http.ResponseWriter, r *http.Request, f form) (any, error) {
	ctx, cancel := context.WithTimeout(r.Context(), providerTimeout)
	defer cancel()
	_, client, err := s.provider.discover(ctx)
	if err != nil {
		return nil, err
	}
	if access.From(ctx).User != nil {
		f.Code, err = s.accounts.BeginConnecting(ctx, f.Password)
		if err != nil {
			return nil, err
		}
	}
	state := rand.Text()
	nonce := rand.Text()
	verifier := oauth2.GenerateVerifier()
	trip := url.Values{"nonce": {nonce}, "verifier": {verifier}, "code": {f.Code}, "next": {f.Next}, "user": {access.From(ctx).GetName()}}
	s.beginTrip(w, r, state, trip)
	return data{"url": client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier))}, nil
}

func (s *site) returnFromProvider(v *visit) error {
	trip, begun := s.endTrip(v.w, v.r)
	// Somebody who set out as a stranger is signing in, even if another tab has done so meanwhile.
	connecting := trip.Get("user") != ""
	if !begun || connecting && trip.Get("user") != v.User.GetName() {
		return mistake{errors.New("this sign-in was not started here, or took too long; start again")}
	}
	id, err := s.provider.identity(v.r.Context(), v.r.URL.Query(), trip)
	if err != nil {
		return err
	}
	if connecting {
		if err := s.accounts.ConnectIdentity(v.r.Context(), id, trip.Get("code")); err != nil {
			return err
		}
		return v.redirect("/account")
	}
	secret, project, err := s.accounts.SignInAs(access.With(v.r.Context(), access.Caller{SigningIn: true}), id, trip.Get("code"))
	if err != nil {
		return err
	}
	s.setCookie(v.w, api.SessionCookie, secret, accounts.SessionLife)
	return v.redirect(landing(trip.Get("next"), project))
}

func (p *provider) identity(ctx context.Context, answer, trip url.Values) (id accounts.Identity, err error) {
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	found, client, err := p.discover(ctx)
	if err != nil {
		return id, err
	}
	if answer.Has("error") {
		return id, mistake{fmt.Errorf("%s did not sign you in: %.200s", p.Name, cmp.Or(answer.Get("error_description"), answer.Get("error")))}
	}
	tokens, err := client.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(trip.Get("verifier")))
	if err != nil {
		return id, p.trouble(err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := found.Verifier(&oidc.Config{ClientID: client.ClientID}).Verify(ctx, raw)
	if err != nil {
		return id, p.trouble(err)
	}
	if token.Nonce != trip.Get("nonce") || token.Subject == "" {
		return id, p.trouble(errors.New("the token has another nonce, or no subject"))
	}
	var claims claims
	if err := token.Claims(&claims); err != nil {
		return id, err
	}
	claims, err = claims.completed(ctx, found, tokens, token.Subject)
	if err != nil {
		// A user who is known needs no address.
		slog.Warn("single sign-on cannot use the provider's userinfo", "issuer", p.issuer, "error", err)
	}
	return claims.identity(p.issuer, token.Subject), nil
}

// completed asks userinfo for what the ID token lacks. The standard lets a provider keep the address
// out of the token, and Okta keeps email_verified out. With an error it returns the claims as they were.
func (c claims) completed(ctx context.Context, from *oidc.Provider, tokens *oauth2.Token, subject string) (claims, error) {
	saysVerified := c.Verified != nil || c.DomainVerified != nil
	if c.Email != "" && saysVerified || from.UserInfoEndpoint() == "" {
		return c, nil
	}
	info, err := from.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return c, err
	}
	if info.Subject != subject {
		return c, errors.New("it is about another subject than the ID token")
	}
	completed := c
	if err := info.Claims(&completed); err != nil {
		return c, err
	}
	return completed, nil
}

// claims is what a provider says of an address. Some send a truth value as a text.
type claims struct {
	Email    string `json:"email"`
	Verified any    `json:"email_verified"`
	// DomainVerified is what Microsoft Entra ID can send in place of Verified.
	DomainVerified any `json:"xms_edov"`
	// Organisation is the domain that manages a Google account. A private account keeps an address that its owner has lost.
	Organisation string `json:"hd"`
}

const google = "https://accounts.google.com"

func (c claims) identity(issuer, subject string) accounts.Identity {
	id := accounts.Identity{ID: issuer + " " + subject}
	verified := fmt.Sprint(cmp.Or(c.Verified, c.DomainVerified))
	if confirmed, err := strconv.ParseBool(verified); confirmed || err != nil {
		id.Email = c.Email
		id.Confirmed = confirmed && (issuer != google || c.Organisation != "")
	}
	return id
}
