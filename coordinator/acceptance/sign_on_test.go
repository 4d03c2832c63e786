//go:build unix

package acceptance

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachTabHasItsOwnSignOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	w.env = append(w.env, "CLIENT_SECRET="+provider.ClientSecret)
	w.shared(fmt.Sprintf("oidc: {issuer: %q, client-id: %q, client-secret: {env: CLIENT_SECRET}, domains: [acme.example]}\n", provider.Issuer(), provider.ClientID), "alpha")
	v := newVisitor(t, http.DefaultTransport)
	var tabs []string
	for i := range 20 {
		tabs = append(tabs, v.setOut(w.vars["server"], fmt.Sprint("/runs/", i)))
	}
	server, err := url.Parse(w.vars["server"])
	require.NoError(t, err)
	assert.Len(t, v.client.Jar.Cookies(server), 8, "abandoned sign-ons do not pile up")
	for _, i := range []int{18, 19, 12} {
		provider.QueueUser(&mockoidc.MockUser{Subject: "7", Email: "lead@acme.example", EmailVerified: true})
		wayBack := v.open(tabs[i]).location
		assert.Equal(t, http.StatusBadRequest, newVisitor(t, http.DefaultTransport).open(wayBack).status, "another browser")
		assert.Equal(t, fmt.Sprint("/runs/", i), v.open(wayBack).location)
		assert.Contains(t, v.open(w.vars["server"]+"/account").text, "lead@acme.example")
	}
}
