package call

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/theory/jsonpath"

	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// signInCall signs in with a call of the system's own.
type signInCall struct {
	target  *target
	headers *template.Template
	body    *body
	token   *jsonpath.Path
	header  string
	lasts   time.Duration
}

func compileSignInCall(compiler *template.Compiler, n *template.Node) (auth, error) {
	if err := n.CheckKeys("call", "headers", "json", "form", "token", "header", "lasts"); err != nil {
		return nil, err
	}
	if n.Get("call") == nil {
		return nil, n.Errorf("the key call is missing")
	}
	s := &signInCall{}
	var targetErr, headersErr, bodyErr, headerErr error
	s.target, targetErr = compileTarget(compiler, n.Get("call"), nil, nil)
	if targetErr == nil && s.target.isLink {
		targetErr = n.Get("call").Errorf("write a path under the connection's url")
	}
	s.headers, headersErr = compileHeaders(compiler, n.Get("headers"))
	s.body, bodyErr = compileBody(compiler, n, nil)
	if targetErr == nil && bodyErr == nil {
		bodyErr = checkBodyFits(s.target, s.body)
	}
	s.header, headerErr = n.Get("header").Scalar()
	return s, errors.Join(targetErr, headersErr, bodyErr, headerErr, s.readToken(n.Get("token")), s.readLasts(n.Get("lasts")))
}

func (s *signInCall) readToken(n *template.Node) (err error) {
	if n == nil {
		return nil
	}
	s.token, err = jsonpath.Parse(n.Text)
	if err != nil {
		return n.Errorf("write a JSONPath, such as $.token: %w", err)
	}
	return nil
}

func (s *signInCall) readLasts(n *template.Node) (err error) {
	if n == nil {
		return nil
	}
	s.lasts, err = duration.Parse(n.Text)
	if err != nil {
		return n.Errorf("%w", err)
	}
	return nil
}

func (s *signInCall) fill(home *connection, scope template.Scope) (*credential, error) {
	request, err := home.fill(scope, s.target, s.headers, s.body)
	secrets := s.headers.Variables()
	if s.body != nil {
		secrets = append(secrets, s.body.value.Variables()...)
	}
	return &credential{signIn: &signIn{request: request, token: s.token, header: s.header, lasts: s.lasts}, secrets: secrets}, err
}

// signIn is a request whose reply has a credential.
type signIn struct {
	request sender.Request
	// token is nil if the reply's cookies are the credential.
	token *jsonpath.Path
	// header is empty for a bearer token.
	header string
	lasts  time.Duration
}

func (s *signIn) do(t *stepsdk.T, home *connection) (*grant, error) {
	request := s.request
	request.Anonymous = !home.isHome(request.URL)
	// The time is that of the wall clock, which goes on while the machine sleeps.
	g := &grant{began: time.Now().Round(0)}
	reply, err := home.sender.Send(t.Context(), t, request)
	if err != nil {
		return nil, err
	}
	redirectsWithCookies := s.token == nil && reply.Status/100 == 3
	if reply.Status/100 != 2 && !redirectsWithCookies {
		return nil, fmt.Errorf("%s %s has the status %d", request.Method, request.URL.Path, reply.Status)
	}
	if s.token == nil {
		err = g.takeCookies(s.request, reply)
	} else {
		err = g.takeToken(s, reply)
	}
	if s.lasts > 0 {
		g.expires = g.began.Add(s.lasts)
	}
	return g, err
}

func (g *grant) takeCookies(request sender.Request, reply sender.Reply) error {
	cookies := jar{}.with(request.URL, reply.Header, g.began)
	if len(cookies) == 0 {
		return errors.New("the reply sets no cookie; if it has a token, say where with token")
	}
	var pairs []string
	for _, c := range cookies {
		pairs = append(pairs, c.Name+"="+c.Value)
		if !c.Expires.IsZero() && (g.expires.IsZero() || c.Expires.Before(g.expires)) {
			g.expires = c.Expires
		}
	}
	g.secret = strings.Join(pairs, "; ")
	g.header = http.Header{"Cookie": {g.secret}}
	return nil
}

func (g *grant) takeToken(s *signIn, reply sender.Reply) error {
	whole, err := match.DecodeJSON(reply.Body)
	if err != nil {
		return fmt.Errorf("the reply is not JSON: %w", err)
	}
	if found := s.token.Select(whole); len(found) == 1 {
		g.secret, _ = found[0].(string)
	}
	if g.secret == "" {
		return fmt.Errorf("the reply has no token at %v", s.token)
	}
	g.header = http.Header{"Authorization": {"Bearer " + g.secret}}
	if s.header != "" {
		g.header = http.Header{http.CanonicalHeaderKey(s.header): {g.secret}}
	}
	g.expires = expiryOfJWT(g.secret)
	fields, _ := whole.(map[string]any)
	if life, err := time.ParseDuration(template.TextOf(fields["expires_in"]) + "s"); err == nil && life > 0 {
		g.expires = g.began.Add(life)
	}
	return nil
}

// expiryOfJWT returns the zero time for a token that does not tell.
func expiryOfJWT(token string) time.Time {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	var claims struct{ Exp int64 }
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	if json.Unmarshal(payload, &claims) != nil || claims.Exp == 0 {
		return time.Time{}
	}
	return time.Unix(claims.Exp, 0)
}
