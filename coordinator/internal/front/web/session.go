package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/accounts"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// form is what the pages for signing in send.
type form struct{ Name, Password, Code, Next string }

// action answers a script with JSON.
type action func(http.ResponseWriter, *http.Request, form) (any, error)

const maxForm = 16 << 10

func (a action) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var f form
	var answer any
	caller := access.From(r.Context())
	caller.SigningIn = true
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxForm)).Decode(&f)
	if err != nil {
		err = mistake{errors.New("the request is not JSON of up to 16 KiB")}
	} else {
		answer, err = a(w, r.WithContext(access.With(r.Context(), caller)), f)
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		failed, message := explain(r, err)
		w.WriteHeader(failed.status)
		answer = data{"message": message}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *site) secure() bool { return strings.HasPrefix(s.api.URL, "https:") }

// setCookie deletes the cookie if the value is empty. Lax lets a link in a chat open signed in.
func (s *site) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	if value == "" {
		life = -time.Second
	}
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, Secure: s.secure(), SameSite: http.SameSiteLaxMode})
}

// landing returns where a visitor goes after signing in, which is never another site. A browser takes a backslash
// for a slash and drops tabs, and a redirect cleans the fragment as if it were part of the path, so no part may have one.
func landing(next, project string) string {
	misread := func(r rune) bool { return r == '\\' || unicode.IsControl(r) }
	if project != "" {
		return address("projects", project)
	}
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsFunc(next, misread) {
		return "/"
	}
	return next
}

func (s *site) signInPage(v *visit) error {
	if v.User != nil {
		return v.redirect(landing(v.Query("next"), ""))
	}
	v.Script = "sign-in"
	return v.show("sign-in", "Sign in", data{"Provider": s.provider})
}

func (s *site) joinPage(v *visit) error {
	v.Script = "sign-in"
	return v.show("join", "Welcome", data{"Provider": s.provider})
}

func (s *site) signIn(w http.ResponseWriter, r *http.Request, f form) (any, error) {
	signed, err := s.api.Accounts.SignIn(r.Context(), &apiv1.SignInRequest{Name: f.Name, Password: f.Password, TokenName: "browser"})
	if err != nil {
		return nil, err
	}
	s.setCookie(w, api.SessionCookie, signed.GetSecret(), accounts.SessionLife)
	return data{"url": landing(f.Next, "")}, nil
}

func (s *site) readInvitation(_ http.ResponseWriter, r *http.Request, f form) (any, error) {
	offer, err := s.accounts.ReadInvitation(r.Context(), f.Code)
	says := offer.By + " has invited you."
	switch {
	case offer.Administrator:
		says = "This link makes you an administrator of this coordinator."
	case offer.Reset != "":
		says = "Choose a new password. That revokes your tokens, and disconnects any single sign-on."
	case offer.Project != "":
		says = fmt.Sprintf("%s has invited you to the project %s, as a %s.", offer.By, offer.Project, roleName(offer.Role))
	}
	return data{"says": says, "reset": offer.Reset}, err
}

func (s *site) join(w http.ResponseWriter, r *http.Request, f form) (any, error) {
	joined, err := s.api.Accounts.Join(r.Context(), &apiv1.JoinRequest{Code: f.Code, Name: f.Name, Password: f.Password, TokenName: "browser"})
	if err != nil {
		return nil, err
	}
	if joined.GetSecret() != "" {
		s.setCookie(w, api.SessionCookie, joined.GetSecret(), accounts.SessionLife)
	}
	return data{"url": landing("", joined.GetProject())}, nil
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request, _ form) (any, error) {
	_, err := s.api.Accounts.RevokeToken(r.Context(), &apiv1.RevokeTokenRequest{})
	if err != nil && !errors.Is(err, access.ErrStranger) {
		return nil, err
	}
	s.setCookie(w, api.SessionCookie, "", 0)
	return data{"url": "/sign-in"}, nil
}
