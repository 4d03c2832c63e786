package call

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/theory/jsonpath"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

var accessToken = jsonpath.MustParse("$.access_token")

// client signs in with the client credentials of OAuth2.
type client struct {
	texts          map[string]*template.Template
	scopes, params *template.Template
	// inForm says that the id and the secret go in the form, and not in a header.
	inForm bool
}

func compileClient(compiler *template.Compiler, n *template.Node) (auth, error) {
	c := &client{}
	var textsErr, scopesErr, paramsErr error
	c.texts, textsErr = compileTexts(compiler, n, []string{"token-url", "client-id", "client-secret"}, "scopes", "params", "client-auth")
	c.scopes, scopesErr = compiler.Compile(n.Get("scopes"))
	c.params, paramsErr = compileMapping(compiler, n.Get("params"))
	way, wayErr := oneOf(n.Get("client-auth"), "basic", "form")
	c.inForm = way == "form"
	return c, errors.Join(textsErr, scopesErr, paramsErr, wayErr)
}

func (c *client) fill(home *connection, scope template.Scope) (*credential, error) {
	values := map[string]string{}
	var err error
	for key, text := range c.texts {
		values[key], err = singleValue(text, scope)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	address, err := parseAddress(values["token-url"])
	if err != nil {
		return nil, fmt.Errorf("token-url: %w", err)
	}
	form, err := c.form(scope)
	if err != nil {
		return nil, err
	}
	header := home.header.Clone()
	if !home.isHome(address) {
		header = http.Header{}
	}
	header.Set("Accept", "application/json")
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	encoded := encodeBasic(url.QueryEscape(values["client-id"]), url.QueryEscape(values["client-secret"]))
	if c.inForm {
		form.Set("client_id", values["client-id"])
		form.Set("client_secret", values["client-secret"])
	} else {
		header.Set("Authorization", "Basic "+encoded)
	}
	request := sender.Request{Method: http.MethodPost, URL: address, Header: header, Body: []byte(form.Encode())}
	return &credential{signIn: &signIn{request: request, token: accessToken}, secrets: []string{values["client-secret"], encoded}}, nil
}

func (c *client) form(scope template.Scope) (url.Values, error) {
	form := url.Values{"grant_type": {"client_credentials"}}
	for _, name := range keysOf(c.params) {
		value, err := singleValue(c.params.Get(name), scope)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		form.Set(name, value)
	}
	value, err := c.scopes.Fill(scope)
	if err != nil {
		return nil, err
	}
	scopes, err := textsOf(value)
	if scopes != nil {
		form.Set("scope", strings.Join(scopes, " "))
	}
	return form, err
}
