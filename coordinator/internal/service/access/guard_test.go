package access

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// shop is a record with one project. Its run 1 has scenario 0 of team alpha, and 2 of beta. Run 2 was started with no server.
type shop struct{ broken error }

func (s shop) Role(_ context.Context, project, person string) (accounts.Role, error) {
	roles := map[string]accounts.Role{"shop/vic": accounts.Viewer, "shop/mem": accounts.Member}
	return roles[project+"/"+person], s.broken
}

func (shop) Get(_ context.Context, id int64) (*recordv1.Run, error) {
	switch id {
	case 1:
		return &recordv1.Run{Id: 1, Project: "shop", Labels: map[string]string{"build": "private"}}, nil
	case 2:
		return &recordv1.Run{Id: 2}, nil
	}
	return nil, database.ErrNotFound
}

func (shop) Teams(_ context.Context, run int64) ([]string, error) {
	return map[int64][]string{1: {"alpha", "beta"}}[run], nil
}

func (shop) Summaries(_ context.Context, _ int64, first uint32, _ int) ([]journal.Summary, error) {
	all := []journal.Summary{{Ordinal: 0, Teams: []string{"alpha"}}, {Ordinal: 2, Teams: []string{"beta"}}}
	return slices.DeleteFunc(all, func(s journal.Summary) bool { return s.Ordinal < first }), nil
}

func guardOf(s shop) *Guard { return &Guard{Projects: s, Runs: s, Journal: s} }

var (
	stranger      = Caller{}
	outsider      = Caller{User: &apiv1.User{Name: "otto", Teams: []string{"gamma"}}}
	ofAlpha       = Caller{User: &apiv1.User{Name: "tess", Teams: []string{"alpha"}}}
	viewer        = Caller{User: &apiv1.User{Name: "vic"}}
	member        = Caller{User: &apiv1.User{Name: "mem"}}
	administrator = Caller{User: &apiv1.User{Name: "ada", Administrator: true}}
	direct        = Caller{Direct: true}
)

func letterOf(err error) string {
	if err == nil {
		return "y"
	}
	letters := map[connect.Code]string{connect.CodeUnauthenticated: "u", connect.CodeNotFound: "n", connect.CodePermissionDenied: "d", connect.CodeInvalidArgument: "i"}
	return cmp.Or(letters[refusal.Code(err)], "?")
}

func errorOf[T any](_ T, err error) error { return err }

func TestEveryCheckAsEveryKindOfCaller(t *testing.T) {
	g := guardOf(shop{})
	for _, c := range []struct {
		// want has a letter for each caller below: y is allowed, and the others are the code of the refusal.
		name, want string
		check      func(context.Context) error
	}{
		{"signed in", "uyyyyyy", func(ctx context.Context) error { return errorOf(SignedIn(ctx)) }},
		{"administrator", "uddddyd", func(ctx context.Context) error { return errorOf(Administrator(ctx)) }},
		{"viewer", "unnyyny", func(ctx context.Context) error { return errorOf(g.Project(ctx, "shop", Viewer)) }},
		{"member", "unndyny", func(ctx context.Context) error { return errorOf(g.Project(ctx, "shop", Member)) }},
		{"no project", "uiiiiiy", func(ctx context.Context) error { return errorOf(g.Project(ctx, "", Viewer)) }},
		{"named", "unnyyny", func(ctx context.Context) error { return g.ProjectIfNamed(ctx, "shop") }},
		{"not named", "uyyyyyy", func(ctx context.Context) error { return g.ProjectIfNamed(ctx, "") }},
		{"part of a run", "unyyyny", func(ctx context.Context) error { return errorOf(g.Run(ctx, 1, OwnScenarios)) }},
		{"whole run", "undyyny", func(ctx context.Context) error { return errorOf(g.Run(ctx, 1, Viewer)) }},
		{"steering a run", "unddyny", func(ctx context.Context) error { return errorOf(g.Run(ctx, 1, Member)) }},
		{"run of no project", "unnnnyy", func(ctx context.Context) error { return errorOf(g.Run(ctx, 2, Member)) }},
		{"no run", "unnnnnn", func(ctx context.Context) error { return errorOf(g.Run(ctx, 3, OwnScenarios)) }},
		{"scenario of alpha", "unyyyny", func(ctx context.Context) error { return errorOf(g.Scenario(ctx, 1, 0)) }},
		{"scenario of beta", "unnyyny", func(ctx context.Context) error { return errorOf(g.Scenario(ctx, 1, 2)) }},
		{"no scenario", "unnnnnn", func(ctx context.Context) error { return errorOf(g.Scenario(ctx, 1, 1)) }},
	} {
		got := ""
		for _, caller := range []Caller{stranger, outsider, ofAlpha, viewer, member, administrator, direct} {
			got += letterOf(c.check(With(t.Context(), caller)))
		}
		assert.Equal(t, c.want, got, c.name)
	}
}

func TestATeamsPeopleSeeOnlyTheOutlineOfARun(t *testing.T) {
	v, err := guardOf(shop{}).Run(With(t.Context(), ofAlpha), 1, OwnScenarios)
	require.NoError(t, err)
	assert.Equal(t, "shop", v.Run.GetProject())
	assert.Empty(t, v.Run.GetLabels())
	assert.True(t, v.Shows([]string{"beta", "alpha"}))
	assert.False(t, v.Shows([]string{"beta"}))
	assert.False(t, v.Shows(nil))
}

func TestARoleThatCannotBeReadAllowsNothing(t *testing.T) {
	broken := errors.New("the disk is gone")
	g := guardOf(shop{broken: broken})
	ctx := With(t.Context(), member)
	assert.ErrorIs(t, errorOf(g.Project(ctx, "shop", Viewer)), broken)
	assert.ErrorIs(t, errorOf(g.Run(ctx, 1, OwnScenarios)), broken)
}
