// Package web is the web app. Its pages are drawn from the calls of the API, as their
// visitor; their scripts change things through the API.
package web

import (
	"net/http"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
)

// site is the web app of one coordinator.
type site struct {
	api *api.Services
	// accounts has what signing in needs beyond the API.
	accounts *accounts.Service
	// provider is nil without single sign-on.
	provider *provider
}

// pages holds those for visitors who are signed in, by the patterns of their addresses.
type pages map[string]page

// areas holds a function for each file of pages. It stands at the top of that file, and lists their addresses.
var areas = []func(*site) pages{homePages, peoplePages, filePages, downloadPages, schedulePages, progressPages, runPages, scenarioPages, dataPages, teamPages}

// Mount adds the web app to a mux, whose requests must have been through [api.Identify].
func Mount(mux *http.ServeMux, services *api.Services, signIn *accounts.Service, settings config.Settings) error {
	provider, err := newProvider(settings, services.URL)
	if err != nil {
		return err
	}
	s := &site{api: services, accounts: signIn, provider: provider}
	for _, area := range areas {
		for pattern, page := range area(s) {
			mux.Handle("GET "+pattern, s.handle(signedIn(page)))
		}
	}
	s.mountSigningIn(mux)
	mux.HandleFunc("GET /static/{name...}", sendStatic)
	mux.Handle("/", s.handle(func(*visit) error { return errNoPage }))
	return nil
}

// mountSigningIn adds all that a stranger can reach.
func (s *site) mountSigningIn(mux *http.ServeMux) {
	mux.Handle("GET /sign-in", s.handle(s.signInPage))
	mux.Handle("GET /join", s.handle(s.joinPage))
	mux.Handle("GET /oidc/return", s.handle(s.returnFromProvider))
	mux.Handle("POST /sign-in", action(s.signIn))
	mux.Handle("POST /join", action(s.join))
	mux.Handle("POST /invitation", action(s.readInvitation))
	mux.Handle("POST /sign-out", action(s.signOut))
	mux.Handle("POST /oidc/start", action(s.goToProvider))
}
