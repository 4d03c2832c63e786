// Package web is the web app. Its pages are drawn from the operations of package app, as their
// visitor; their scripts change things through the API.
package web

import (
	"net/http"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/app"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
)

// site is the web app of one coordinator.
type site struct {
	*app.Server
	// provider is nil without single sign-on.
	provider *provider
}

// Mount adds the web app to a mux, whose requests must have been through [api.Identify].
func Mount(mux *http.ServeMux, server *app.Server, settings config.Settings) (err error) {
	s := &site{Server: server}
	s.provider, err = newProvider(settings, server.URL())
	if err != nil {
		return err
	}
	for pattern, page := range s.pages() {
		mux.Handle("GET "+pattern, s.handle(signedIn(page)))
	}
	for pattern, page := range map[string]page{
		"GET /sign-in": s.signInPage, "GET /join": s.joinPage, "GET /oidc/return": s.returnFromProvider,
		"/": func(*visit) error { return errNoPage },
	} {
		mux.Handle(pattern, s.handle(page))
	}
	for pattern, action := range map[string]action{
		"/sign-in": s.signIn, "/join": s.join, "/invitation": s.readInvitation, "/sign-out": s.signOut, "/oidc/start": s.goToProvider,
	} {
		mux.Handle("POST "+pattern, action)
	}
	mux.HandleFunc("GET /static/{name...}", sendStatic)
	return nil
}

func (s *site) pages() map[string]page {
	return map[string]page{
		"/{$}":     s.home,
		"/account": s.account,
		"/users":   s.users,

		"/projects/{project}":                    s.inProject("files", s.files),
		"/projects/{project}/files/{path...}":    s.inProject("files", s.files),
		"/projects/{project}/deleted":            s.inProject("files", s.deleted),
		"/projects/{project}/history/{path...}":  s.inProject("files", s.history),
		"/projects/{project}/download/{path...}": s.inProject("files", s.downloadFiles),
		"/projects/{project}/run":                s.inProject("runs", s.choose),
		"/projects/{project}/runs":               s.inProject("runs", s.runs),
		"/projects/{project}/schedules":          s.inProject("schedules", s.schedules),
		"/projects/{project}/schedule":           s.inProject("schedules", s.schedule),
		"/projects/{project}/progress":           s.inProject("progress", s.progress),
		"/projects/{project}/members":            s.inProject("members", s.members),

		"/runs/{run}":                     s.run,
		"/runs/{run}/errors":              s.errorGroups,
		"/runs/{run}/log":                 s.downloadLog,
		"/runs/{run}/scenarios/{ordinal}": s.scenario,
		"/runs/{run}/scenarios/{ordinal}/attachments/{attempt}/{step}/{position}": s.downloadAttachment,

		"/teams":        s.teams,
		"/teams/{team}": s.team,
		"/steps":        s.steps,
		"/conflicts":    s.conflicts,
		"/gaps":         s.gaps,
	}
}
