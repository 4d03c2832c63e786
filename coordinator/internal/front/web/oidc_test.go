package web

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
