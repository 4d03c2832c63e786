// Package access holds who is calling, the secrets by which people prove it, and the checks of what they may do.
// It reads roles and runs from the record, and writes nothing.
package access

import (
	"context"
	"os/user"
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

// Direct returns a context for the operations on a record that a command has opened itself.
func Direct(ctx context.Context) context.Context { return With(ctx, Caller{Direct: true}) }

// LocalUser names who does something with no server.
func LocalUser() string {
	u, err := user.Current()
	if err != nil {
		return "(unknown)"
	}
	return u.Username
}
