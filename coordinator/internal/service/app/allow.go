package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	viewer = apiv1.Role_ROLE_VIEWER
	member = apiv1.Role_ROLE_MEMBER
)

// ErrStranger refuses a caller who has not signed in.
var ErrStranger = refuse(connect.CodeUnauthenticated, "the request has no valid token; sign in, or send one as \"Authorization: Bearer TOKEN\"")

func signedIn(ctx context.Context) (access.Caller, error) {
	caller := access.From(ctx)
	if caller.Direct {
		caller.User = &apiv1.User{Name: localUser()}
	} else if caller.User == nil {
		return caller, ErrStranger
	}
	return caller, nil
}

func administrator(ctx context.Context) (access.Caller, error) {
	caller, err := signedIn(ctx)
	if err == nil && !caller.GetAdministrator() {
		err = refuse(connect.CodePermissionDenied, "only an administrator may do this")
	}
	return caller, err
}

// role returns the caller's role in a project. The runs that were started with no server have the project "".
func (a *App) role(ctx context.Context, project string) (apiv1.Role, error) {
	caller, err := signedIn(ctx)
	switch {
	case err != nil:
		return 0, err
	case caller.Direct, project == "" && caller.GetAdministrator():
		return member, nil
	}
	return a.store.Role(ctx, project, caller.GetName())
}

// allow refuses a caller who lacks a role in a project. It tells one with no role nothing of it.
func (a *App) allow(ctx context.Context, project string, need apiv1.Role) (access.Caller, error) {
	caller, _ := signedIn(ctx)
	_, err := a.allowedRole(ctx, project, need)
	return caller, err
}

// allowedRole is [App.allow] for one who needs the role that the caller has.
func (a *App) allowedRole(ctx context.Context, project string, need apiv1.Role) (apiv1.Role, error) {
	role, err := a.role(ctx, project)
	switch {
	case err != nil:
		return 0, err
	case project == "" && !access.From(ctx).Direct:
		return 0, invalid("name a project")
	case role == apiv1.Role_ROLE_UNSPECIFIED:
		return 0, refuse(connect.CodeNotFound, "project %.80q does not exist, or you are not in it", project)
	case role < need:
		return 0, refuse(connect.CodePermissionDenied, "you are a viewer of project %s, and this is for its members", project)
	}
	return role, nil
}

// runView is as much of a run as a caller may see.
type runView struct {
	run    *recordv1.Run
	caller access.Caller
	role   apiv1.Role
}

// partial says that the caller sees only the scenarios of their teams.
func (v runView) partial() bool { return v.role == apiv1.Role_ROLE_UNSPECIFIED }

func (v runView) shows(s *apiv1.ScenarioSummary) bool {
	return !v.partial() || v.caller.InTeam(s.GetTeams()...)
}

// see refuses a caller who lacks a role in a run's project. The people of its teams need none to see their part.
func (a *App) see(ctx context.Context, id int64, need apiv1.Role) (v runView, err error) {
	v.caller, err = signedIn(ctx)
	if err != nil {
		return v, err
	}
	hidden := refuse(connect.CodeNotFound, "run %d does not exist, or is not yours to see", id)
	v.run, err = a.store.Run(ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		return v, hidden
	}
	if err != nil {
		return v, err
	}
	v.role, err = a.role(ctx, v.run.GetProject())
	if err == nil && v.partial() {
		var teams []string
		teams, err = a.store.Teams(ctx, id)
		if err == nil && !v.caller.InTeam(teams...) {
			return v, hidden
		}
		v.run = outline(v.run)
	}
	if err == nil && v.role < need {
		err = refuse(connect.CodePermissionDenied, "this is for the members of project %s", v.run.GetProject())
	}
	return v, err
}

const ownScenarios = apiv1.Role_ROLE_UNSPECIFIED

// outline is what somebody needs of a run to make sense of one of its scenarios, and to know whom to answer.
func outline(r *recordv1.Run) *recordv1.Run {
	return &recordv1.Run{
		Id: r.GetId(), Project: r.GetProject(), Environment: r.GetEnvironment(), TimeZone: r.GetTimeZone(), StartedBy: r.GetStartedBy(),
		Submitted: r.GetSubmitted(), Finished: r.GetFinished(), Cancelled: r.GetCancelled(), Trial: r.GetTrial(),
	}
}

// seeScenario refuses one that the caller may not see as if it were not there.
func (a *App) seeScenario(ctx context.Context, run int64, ordinal uint32) (runView, error) {
	v, err := a.see(ctx, run, ownScenarios)
	if err != nil {
		return v, err
	}
	found, err := a.store.Summaries(ctx, run, ordinal, 1)
	if err == nil && !slices.ContainsFunc(found, func(s *apiv1.ScenarioSummary) bool { return s.GetOrdinal() == ordinal && v.shows(s) }) {
		err = fmt.Errorf("scenario %d of run %d: %w", ordinal, run, record.ErrNotFound)
	}
	return v, err
}
