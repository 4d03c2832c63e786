package web

import (
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func peoplePages(s *site) pages {
	return pages{
		"/account":                    s.account,
		"/users":                      s.users,
		"/projects/{project}/members": s.inProject("members", s.members),
	}
}

func (s *site) account(v *visit) error {
	return v.show("account", "Account", data{
		"Tokens": askAll(v, s.api.Accounts.ListTokens, &apiv1.ListTokensRequest{}).GetTokens(), "Own": access.From(v.r.Context()).Token, "Provider": s.provider, "URL": s.api.URL,
	})
}

func (s *site) users(v *visit) error {
	v.Section = "users"
	return v.show("users", "Users", data{"Users": askAll(v, s.api.Accounts.ListUsers, &apiv1.ListUsersRequest{}).GetUsers(), "Events": s.events(v)})
}

func (s *site) members(v *visit) error {
	return v.show("members", "Members", data{"Members": askAll(v, s.api.Projects.ListMembers, &apiv1.ListMembersRequest{Project: v.Project}).GetMembers(), "Events": s.events(v)})
}

func (s *site) events(v *visit) *apiv1.ListEventsResponse {
	return ask(v, s.api.Accounts.ListEvents, &apiv1.ListEventsRequest{Project: v.Project, PageSize: 2 * shortList, PageToken: v.Query("page")})
}
