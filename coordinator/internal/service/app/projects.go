package app

import (
	"context"
	"slices"

	"connectrpc.com/connect"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// CreateProject makes the caller its first member.
func (s *Server) CreateProject(ctx context.Context, r *apiv1.CreateProjectRequest) (*apiv1.CreateProjectResponse, error) {
	caller, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	if err := registry.CheckName("a project", r.GetName()); err != nil {
		return nil, blame(err)
	}
	for name := range s.environments {
		// Anybody could otherwise get into a reserved environment by taking the name first.
		if slices.Contains(s.reservation(name), config.Text(r.GetName())) && !caller.GetAdministrator() {
			return nil, refuse(connect.CodePermissionDenied, "an environment is reserved for a project of this name, so only an administrator may create it")
		}
	}
	return &apiv1.CreateProjectResponse{Project: &apiv1.Project{Name: r.GetName(), Role: member}},
		about(s.store.CreateProject(r.GetName(), caller.GetName()), "project", r.GetName())
}

// GetProject gives the caller's role in it.
func (s *Server) GetProject(ctx context.Context, r *apiv1.GetProjectRequest) (*apiv1.GetProjectResponse, error) {
	role, err := s.allowedRole(ctx, r.GetProject(), viewer)
	if err != nil {
		return nil, err
	}
	return &apiv1.GetProjectResponse{Project: &apiv1.Project{Name: r.GetProject(), Role: role}}, nil
}

// ListProjects lists the caller's.
func (s *Server) ListProjects(ctx context.Context, r *apiv1.ListProjectsRequest) (*apiv1.ListProjectsResponse, error) {
	caller, err := signedIn(ctx)
	if err != nil {
		return nil, err
	}
	projects, next, err := page(r, func(after string, n int) ([]*apiv1.Project, error) {
		return s.store.Projects(ctx, caller.GetName(), after, n)
	}, (*apiv1.Project).GetName)
	return &apiv1.ListProjectsResponse{Projects: projects, NextPageToken: next}, err
}

// DeleteProject deletes its files and runs too.
func (s *Server) DeleteProject(ctx context.Context, r *apiv1.DeleteProjectRequest) (*apiv1.DeleteProjectResponse, error) {
	caller, err := s.allow(ctx, r.GetProject(), member)
	if err != nil {
		return nil, err
	}
	return &apiv1.DeleteProjectResponse{}, about(s.store.DeleteProject(r.GetProject(), caller.GetName()), "project", r.GetProject())
}

// ListMembers lists a project's members and viewers.
func (s *Server) ListMembers(ctx context.Context, r *apiv1.ListMembersRequest) (*apiv1.ListMembersResponse, error) {
	if _, err := s.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	members, next, err := page(r, func(after string, n int) ([]*apiv1.Member, error) {
		return s.store.Members(ctx, r.GetProject(), after, n)
	}, (*apiv1.Member).GetUser)
	return &apiv1.ListMembersResponse{Members: members, NextPageToken: next}, err
}

// SetMember lets an administrator in too, for a project whose members have all gone.
func (s *Server) SetMember(ctx context.Context, r *apiv1.SetMemberRequest) (*apiv1.SetMemberResponse, error) {
	user := access.Name(r.GetUser())
	need := member
	if user == access.From(ctx).GetName() && r.GetRole() == apiv1.Role_ROLE_UNSPECIFIED {
		need = viewer
	}
	caller, err := s.allow(ctx, r.GetProject(), need)
	if err != nil && !caller.GetAdministrator() {
		return nil, err
	}
	if apiv1.Role_name[int32(r.GetRole())] == "" {
		return nil, invalid("there is no role %d", r.GetRole())
	}
	return &apiv1.SetMemberResponse{}, s.store.SetMember(r.GetProject(), user, r.GetRole(), caller.GetName())
}
