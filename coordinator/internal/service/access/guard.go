package access

import (
	"context"
	"errors"
	"fmt"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// The roles that a check can ask for.
const (
	// OwnScenarios is met by the people of a run's teams too, who see only their part of it.
	OwnScenarios = apiv1.Role_ROLE_UNSPECIFIED
	Viewer       = apiv1.Role_ROLE_VIEWER
	Member       = apiv1.Role_ROLE_MEMBER
)

// ErrStranger refuses a caller who has not signed in.
var ErrStranger = refusal.New(connect.CodeUnauthenticated, "the request has no valid token; sign in, or send one as \"Authorization: Bearer TOKEN\"")

// SignedIn returns the caller, and refuses a stranger.
func SignedIn(ctx context.Context) (Caller, error) {
	caller := From(ctx)
	if caller.Direct {
		caller.User = &apiv1.User{Name: LocalUser()}
	}
	if caller.User == nil {
		return Caller{}, ErrStranger
	}
	return caller, nil
}

// Administrator returns the caller, and refuses anybody else.
func Administrator(ctx context.Context) (Caller, error) {
	caller, err := SignedIn(ctx)
	if err != nil {
		return Caller{}, err
	}
	if !caller.GetAdministrator() {
		return Caller{}, refusal.New(connect.CodePermissionDenied, "only an administrator may do this")
	}
	return caller, nil
}

// Guard checks a caller's role in a project, and what they may see of a run.
type Guard struct {
	Projects interface {
		Role(ctx context.Context, project, person string) (accounts.Role, error)
	}
	Runs interface {
		Get(ctx context.Context, id int64) (*recordv1.Run, error)
		Teams(ctx context.Context, run int64) ([]string, error)
	}
	Journal interface {
		Summaries(ctx context.Context, run int64, first uint32, n int) ([]journal.Summary, error)
	}
}

// role returns a caller's role in a project. The runs that were started with no server have the project "".
func (g *Guard) role(ctx context.Context, caller Caller, project string) (apiv1.Role, error) {
	if caller.Direct || project == "" && caller.GetAdministrator() {
		return Member, nil
	}
	role, err := g.Projects.Role(ctx, project, caller.GetName())
	return apiv1.Role(role), err
}

// Participant is a caller with their role in a project.
type Participant struct {
	Caller
	Role apiv1.Role
}

// Project refuses a caller who lacks a role in a project. It tells one with no role nothing of it.
func (g *Guard) Project(ctx context.Context, project string, need apiv1.Role) (Participant, error) {
	caller, err := SignedIn(ctx)
	if err != nil {
		return Participant{}, err
	}
	if project == "" && !caller.Direct {
		return Participant{}, refusal.Invalid("name a project")
	}
	role, err := g.role(ctx, caller, project)
	switch {
	case err != nil:
		return Participant{}, err
	case role == apiv1.Role_ROLE_UNSPECIFIED:
		return Participant{}, refusal.New(connect.CodeNotFound, "project %.80q does not exist, or you are not in it", project)
	case role < need:
		return Participant{}, refusal.New(connect.CodePermissionDenied, "you are a viewer of project %s, and this is for its members", project)
	}
	return Participant{Caller: caller, Role: role}, nil
}

// ProjectIfNamed is for calls that anybody may make who is signed in, and that may be about a project.
func (g *Guard) ProjectIfNamed(ctx context.Context, project string) error {
	if project == "" {
		_, err := SignedIn(ctx)
		return err
	}
	_, err := g.Project(ctx, project, Viewer)
	return err
}

// RunView is as much of a run as a caller may see.
type RunView struct {
	Run    *recordv1.Run
	Caller Caller
	// Partial says that the caller sees only the scenarios of their teams.
	Partial bool
}

// Shows says whether the caller may see a scenario that uses the steps of some teams.
func (v RunView) Shows(teams []string) bool { return !v.Partial || v.Caller.InTeam(teams...) }

// Run refuses a caller who lacks a role in a run's project. The people of its teams need none to see their part.
func (g *Guard) Run(ctx context.Context, id int64, need apiv1.Role) (RunView, error) {
	caller, err := SignedIn(ctx)
	if err != nil {
		return RunView{}, err
	}
	hidden := refusal.New(connect.CodeNotFound, "run %d does not exist, or is not yours to see", id)
	run, err := g.Runs.Get(ctx, id)
	if errors.Is(err, database.ErrNotFound) {
		return RunView{}, hidden
	}
	if err != nil {
		return RunView{}, err
	}
	role, err := g.role(ctx, caller, run.GetProject())
	if err != nil {
		return RunView{}, err
	}
	partial := role == apiv1.Role_ROLE_UNSPECIFIED
	if partial {
		teams, err := g.Runs.Teams(ctx, id)
		if err != nil {
			return RunView{}, err
		}
		if !caller.InTeam(teams...) {
			return RunView{}, hidden
		}
		run = outline(run)
	}
	if role < need {
		return RunView{}, refusal.New(connect.CodePermissionDenied, "this is for the members of project %s", run.GetProject())
	}
	return RunView{Run: run, Caller: caller, Partial: partial}, nil
}

// outline is what somebody needs of a run to make sense of one of its scenarios, and to know whom to answer.
func outline(r *recordv1.Run) *recordv1.Run {
	return &recordv1.Run{
		Id: r.GetId(), Project: r.GetProject(), Environment: r.GetEnvironment(), TimeZone: r.GetTimeZone(), StartedBy: r.GetStartedBy(),
		Submitted: r.GetSubmitted(), Finished: r.GetFinished(), Cancelled: r.GetCancelled(), Trial: r.GetTrial(), Calendar: r.GetCalendar(),
	}
}

// Scenario refuses one that the caller may not see as if it were not there.
func (g *Guard) Scenario(ctx context.Context, run int64, ordinal uint32) (RunView, error) {
	v, err := g.Run(ctx, run, OwnScenarios)
	if err != nil {
		return RunView{}, err
	}
	found, err := g.Journal.Summaries(ctx, run, ordinal, 1)
	if err != nil {
		return RunView{}, err
	}
	if len(found) == 0 || found[0].Ordinal != ordinal || !v.Shows(found[0].Teams) {
		return RunView{}, fmt.Errorf("scenario %d of run %d: %w", ordinal, run, database.ErrNotFound)
	}
	return v, nil
}
