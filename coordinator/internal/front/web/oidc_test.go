package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

func TestAnAddressIsConfirmedOnlyIfTheProviderSaysSo(t *testing.T) {
	const own, email = "https://login.acme.example", "lead@acme.example"
	for _, c := range []struct {
		issuer, claims, email string
		confirmed             bool
	}{
		{own, `{"email_verified": true}`, email, true},
		{own, `{"email_verified": "true"}`, email, true},
		{own, `{"xms_edov": true}`, email, true},
		{own, `{}`, email, false},
		{own, `{"email_verified": "False"}`, "", false},
		{own, `{"email_verified": false, "xms_edov": true}`, "", false},
		{google, `{"email_verified": true, "hd": "acme.example"}`, email, true},
		{google, `{"email_verified": true}`, email, false},
	} {
		said := claims{Email: email}
		require.NoError(t, json.Unmarshal([]byte(c.claims), &said))
		id := said.identity(c.issuer, "7")
		assert.Equal(t, c.email, id.Email, c.claims)
		assert.Equal(t, c.confirmed, id.Confirmed, c.claims)
	}
}

func TestUserinfoGivesWhatTheTokenLacks(t *testing.T) {
	const email = "lead@acme.example"
	for name, c := range map[string]struct {
		token     claims
		userinfo  string
		email     string
		confirmed bool
	}{
		"as with Okta":         {claims{Email: email}, `{"sub": "7", "email": "lead@acme.example", "email_verified": true}`, email, true},
		"no address":           {claims{}, `{"sub": "7", "email": "lead@acme.example", "email_verified": true}`, email, true},
		"another subject":      {claims{Email: email}, `{"sub": "8", "email": "lead@acme.example", "email_verified": true}`, email, false},
		"another address":      {claims{Email: email}, `{"sub": "7", "email": "own@home.example", "email_verified": true}`, "own@home.example", true},
		"unconfirmed":          {claims{Email: email}, `{"sub": "7", "email_verified": false}`, "", false},
		"the token has spoken": {claims{Email: email, Verified: false}, `{"sub": "7", "email_verified": true}`, "", false},
		"userinfo is broken":   {claims{Email: email}, `<html>`, email, false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.userinfo) }))
		from := (&oidc.ProviderConfig{UserInfoURL: server.URL}).NewProvider(t.Context())
		completed, _ := c.token.completed(t.Context(), from, &oauth2.Token{AccessToken: "a"}, "7")
		server.Close()
		id := completed.identity("https://login.acme.example", "7")
		assert.Equal(t, c.email, id.Email, name)
		assert.Equal(t, c.confirmed, id.Confirmed, name)
	}
}
