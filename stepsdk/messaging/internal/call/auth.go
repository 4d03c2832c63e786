package call

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// auth is a compiled way to sign in.
type auth interface {
	fill(*connection, template.Scope) (*credential, error)
}

// credential is a header that is sent as it is, or the sign-in that gives one.
type credential struct {
	header http.Header
	signIn *signIn
	// secrets holds what must be hidden.
	secrets []string
}

// compileAuth returns nil for none.
func compileAuth(compiler *template.Compiler, n *template.Node) (auth, error) {
	if n == nil || n.Kind == template.String && n.Text == "none" {
		return nil, nil
	}
	if len(n.Keys) != 1 {
		return nil, n.Errorf("auth is none, or has one of bearer, basic, oauth2 and sign-in")
	}
	switch n.Keys[0] {
	case "bearer":
		token, err := compiler.CompileText(n.Items[0])
		return bearer{token}, err
	case "basic":
		texts, err := compileTexts(compiler, n.Items[0], []string{"user", "password"})
		return basic{texts["user"], texts["password"]}, err
	case "oauth2":
		return compileClient(compiler, n.Items[0])
	case "sign-in":
		return compileSignInCall(compiler, n.Items[0])
	}
	return nil, n.CheckKeys("bearer", "basic", "oauth2", "sign-in")
}

// compileTexts compiles the required keys of a mapping, and refuses all but those and the optional ones.
func compileTexts(compiler *template.Compiler, n *template.Node, required []string, optional ...string) (map[string]*template.Template, error) {
	if err := n.CheckKeys(append(optional, required...)...); err != nil {
		return nil, err
	}
	texts := map[string]*template.Template{}
	var errs []error
	for _, key := range required {
		text, err := compiler.CompileText(n.Get(key))
		if n.Get(key) == nil {
			err = n.Errorf("the key %s is missing", key)
		}
		texts[key] = text
		errs = append(errs, err)
	}
	return texts, errors.Join(errs...)
}

type bearer struct{ token *template.Template }

func (b bearer) fill(_ *connection, scope template.Scope) (*credential, error) {
	token, err := singleValue(b.token, scope)
	token = strings.TrimSpace(token)
	return &credential{header: http.Header{"Authorization": {"Bearer " + token}}, secrets: append(b.token.Variables(), token)}, err
}

type basic struct{ user, password *template.Template }

func (b basic) fill(_ *connection, scope template.Scope) (*credential, error) {
	user, userErr := singleValue(b.user, scope)
	parts, passwordErr := singleParts(b.password, scope)
	if err := errors.Join(userErr, passwordErr); err != nil {
		return nil, err
	}
	if strings.Contains(user, ":") {
		return nil, errors.New("a user's name cannot have a colon")
	}
	password := template.Join(parts, nil)
	encoded := encodeBasic(user, password)
	secrets := []string{password, encoded}
	if password == "" {
		// The user is then an API key.
		secrets = []string{user, encoded}
	}
	return &credential{header: http.Header{"Authorization": {"Basic " + encoded}}, secrets: secrets}, nil
}

func encodeBasic(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}
