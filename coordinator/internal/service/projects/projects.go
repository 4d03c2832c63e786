// Package projects is the API's ProjectService: projects, and who is in them.
package projects

import (
	"context"
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/invitations"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	stored "github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/retention"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Service answers the calls of ProjectService.
type Service struct {
	Guard       *access.Guard
	Projects    *stored.Projects
	Retention   *retention.Retention
	Invitations *invitations.Issuer
	Rules       *environments.Rules
}

// CreateProject makes the caller its first member.
func (s *Service) CreateProject(ctx context.Context, r *apiv1.CreateProjectRequest) (*apiv1.CreateProjectResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	if err := registry.CheckName("a project", r.GetName()); err != nil {
		return nil, refusal.Blame(err)
	}
	for _, environment := range s.Rules.Names() {
		// Anybody could otherwise get into a reserved environment by taking the name first.
		if slices.Contains(s.Rules.ReservedFor(environment), config.Text(r.GetName())) && !caller.GetAdministrator() {
			return nil, refusal.New(connect.CodePermissionDenied, "an environment is reserved for a project of this name, so only an administrator may create it")
		}
	}
	if err := s.Projects.Create(r.GetName(), caller.GetName()); err != nil {
		return nil, refusal.About(err, "project", r.GetName())
	}
	return &apiv1.CreateProjectResponse{Project: &apiv1.Project{Name: r.GetName(), Role: access.Member}}, nil
}

// GetProject gives the caller's role in it.
func (s *Service) GetProject(ctx context.Context, r *apiv1.GetProjectRequest) (*apiv1.GetProjectResponse, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer)
	if err != nil {
		return nil, err
	}
	return &apiv1.GetProjectResponse{Project: &apiv1.Project{Name: r.GetProject(), Role: caller.Role}, EngineLevel: engine.Level}, nil
}

// ListProjects lists the caller's.
func (s *Service) ListProjects(ctx context.Context, r *apiv1.ListProjectsRequest) (*apiv1.ListProjectsResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	list := func(after string, n int) ([]stored.Project, error) {
		return s.Projects.List(ctx, caller.GetName(), after, n)
	}
	found, next, err := paging.ByKey(r, list, func(p stored.Project) string { return p.Name })
	if err != nil {
		return nil, err
	}
	response := &apiv1.ListProjectsResponse{NextPageToken: next}
	for _, p := range found {
		response.Projects = append(response.Projects, &apiv1.Project{Name: p.Name, Role: apiv1.Role(p.Role)})
	}
	return response, nil
}

// DeleteProject deletes its files and runs too.
func (s *Service) DeleteProject(ctx context.Context, r *apiv1.DeleteProjectRequest) (*apiv1.DeleteProjectResponse, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), access.Member)
	if err != nil {
		return nil, err
	}
	if err := s.Retention.DeleteProject(r.GetProject(), caller.GetName()); err != nil {
		return nil, refusal.About(err, "project", r.GetProject())
	}
	return &apiv1.DeleteProjectResponse{}, nil
}

// ListMembers lists a project's members and viewers.
func (s *Service) ListMembers(ctx context.Context, r *apiv1.ListMembersRequest) (*apiv1.ListMembersResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	list := func(after string, n int) ([]stored.Member, error) {
		return s.Projects.Members(ctx, r.GetProject(), after, n)
	}
	members, next, err := paging.ByKey(r, list, func(m stored.Member) string { return m.User })
	if err != nil {
		return nil, err
	}
	response := &apiv1.ListMembersResponse{NextPageToken: next}
	for _, m := range members {
		response.Members = append(response.Members, &apiv1.Member{User: m.User, Role: apiv1.Role(m.Role)})
	}
	return response, nil
}

// SetMember lets a viewer leave. It lets an administrator in too, for a project whose members have all gone.
func (s *Service) SetMember(ctx context.Context, r *apiv1.SetMemberRequest) (*apiv1.SetMemberResponse, error) {
	caller, err := access.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	person := access.Name(r.GetUser())
	need := access.Member
	if person == caller.GetName() && r.GetRole() == apiv1.Role_ROLE_UNSPECIFIED {
		need = access.Viewer
	}
	if !caller.GetAdministrator() {
		if _, err := s.Guard.Project(ctx, r.GetProject(), need); err != nil {
			return nil, err
		}
	}
	if apiv1.Role_name[int32(r.GetRole())] == "" {
		return nil, refusal.Invalid("there is no role %d", r.GetRole())
	}
	if err := s.Projects.SetMember(r.GetProject(), person, accounts.Role(r.GetRole()), caller.GetName()); err != nil {
		return nil, err
	}
	return &apiv1.SetMemberResponse{}, nil
}

// InviteMember invites one person to a project.
func (s *Service) InviteMember(ctx context.Context, r *apiv1.InviteMemberRequest) (*apiv1.InviteMemberResponse, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), access.Member)
	if err != nil {
		return nil, err
	}
	if r.GetRole() != access.Viewer && r.GetRole() != access.Member {
		return nil, refusal.Invalid("an invitation's role is ROLE_MEMBER or ROLE_VIEWER")
	}
	invitation, err := s.Invitations.Issue(accounts.Token{Kind: accounts.Invitation, Person: caller.GetName(), Subject: r.GetProject(), Role: accounts.Role(r.GetRole())})
	if err != nil {
		return nil, err
	}
	return &apiv1.InviteMemberResponse{Invitation: invitation}, nil
}
