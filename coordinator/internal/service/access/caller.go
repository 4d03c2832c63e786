// Package access holds who is calling, and the secrets by which people prove it. It does no I/O.
package access

import (
	"context"
	"slices"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// Caller is who an operation is done for. One with no user is a stranger.
type Caller struct {
	*apiv1.User
	// Token is the id of the token that they came with.
	Token int64
	// Address is where they call from.
	Address string
	// SigningIn says that a browser asks for a session, rather than a program for a token.
	SigningIn bool
	// Direct says that they have opened the record themselves, and so may do anything.
	Direct bool
}

type contextKey struct{}

// With returns a context whose operations are done for a caller.
func With(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, contextKey{}, c)
}

// From returns the caller of an operation.
func From(ctx context.Context) Caller {
	c, _ := ctx.Value(contextKey{}).(Caller)
	return c
}

// InTeam says whether the caller is one of the people of any of some teams.
func (c Caller) InTeam(teams ...string) bool {
	return slices.ContainsFunc(teams, func(team string) bool { return slices.Contains(c.GetTeams(), team) })
}
