//go:build unix

package store_test

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/accounts"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

func anInvitationIsUsedOnce(r rig) {
	invite := func(hash, kind, by, subject string, life time.Duration) {
		require.NoError(r, r.Tokens.Add(&accounts.Token{Hash: hash, Kind: kind, Person: by, Subject: subject, Role: accounts.Member, Expires: time.Now().Add(life)}))
	}
	invite("first", accounts.SetUp, "", "", time.Hour)
	invite("second", accounts.SetUp, "", "", time.Hour)
	require.NoError(r, r.Users.Join("first", accounts.Newcomer{Name: "ada", Password: "x"}))
	assert.ErrorIs(r, r.Users.Join("second", accounts.Newcomer{Name: "eve", Password: "x"}), database.ErrNotFound)
	assert.ErrorIs(r, r.Users.Update(accounts.UserChange{Name: "ada", Disabled: new(true)}, "ada"), database.ErrLast)

	require.NoError(r, r.Projects.Create("shop", "ada"))
	invite("shop", accounts.Invitation, "ada", "shop", time.Hour)
	invite("old", accounts.Invitation, "ada", "shop", -time.Second)
	assert.ErrorIs(r, r.Users.Join("old", accounts.Newcomer{Name: "bo", Password: "x"}), database.ErrNotFound)
	assert.ErrorIs(r, r.Users.Join("shop", accounts.Newcomer{Name: "ada", Password: "y"}), database.ErrTaken)
	require.NoError(r, r.Users.Join("shop", accounts.Newcomer{Name: "bo", Password: "x"}))
	assert.ErrorIs(r, r.Users.Join("shop", accounts.Newcomer{Name: "cy", Password: "x"}), database.ErrNotFound)

	invite("way back", accounts.Invitation, "bo", "shop", time.Hour)
	require.NoError(r, r.Projects.SetMember("shop", "bo", 0, "ada"))
	assert.ErrorIs(r, r.Users.Join("way back", accounts.Newcomer{Name: "bo"}), database.ErrNotFound)
	assert.ErrorIs(r, r.Projects.SetMember("shop", "ada", accounts.Viewer, "ada"), database.ErrLast)
}

func tokensOfAUser(r rig) {
	for _, t := range []accounts.Token{
		{Hash: "own", Kind: accounts.Personal, Person: "ada"},
		{Hash: "browser", Kind: accounts.Session, Person: "ada"},
		{Hash: "invitation", Kind: accounts.Invitation, Person: "ada"},
		{Hash: "foreign", Kind: accounts.Personal, Person: "bo"},
	} {
		t.Expires = r.Now().Add(time.Hour)
		require.NoError(r, r.Tokens.Add(&t))
	}
	tokens, err := r.Tokens.List(r.Context(), "ada", 0, 10)
	require.NoError(r, err)
	require.Len(r, tokens, 2)
	assert.Equal(r, []string{"own", "browser"}, []string{tokens[0].Hash, tokens[1].Hash})
	assert.Zero(r, tokens[0].Used)

	assert.ErrorIs(r, r.Tokens.Revoke("bo", tokens[0].ID), database.ErrNotFound)
	require.NoError(r, r.Tokens.Revoke("ada", tokens[0].ID))
	_, err = r.Tokens.Get(r.Context(), "own")
	assert.ErrorIs(r, err, database.ErrNotFound)
}
