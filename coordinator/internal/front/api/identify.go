package api

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// SessionCookie holds the token of a browser.
const SessionCookie = "stepmesh-session"

// Authenticator returns who a token's secret stands for, or [access.ErrStranger].
type Authenticator interface {
	Authenticate(ctx context.Context, secret string) (user *apiv1.User, token int64, err error)
}

// Identify puts the caller into each request's context, and refuses a change that the page of another site than url asks for.
func Identify(tokens Authenticator, url string, behindProxy bool, next http.Handler) (http.Handler, error) {
	origins := http.NewCrossOriginProtection()
	if err := origins.AddTrustedOrigin(url); err != nil {
		return nil, err
	}
	return origins.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		caller := access.Caller{Address: address(r, behindProxy)}
		if secret := secretOf(r); secret != "" {
			var err error
			caller.User, caller.Token, err = tokens.Authenticate(r.Context(), secret)
			if err != nil && !errors.Is(err, access.ErrStranger) {
				refuse(w, r, err)
				return
			}
		}
		next.ServeHTTP(w, r.WithContext(access.With(r.Context(), caller)))
	})), nil
}

func secretOf(r *http.Request) string {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "bearer") {
		return secret
	}
	if cookie, err := r.Cookie(SessionCookie); err == nil {
		return cookie.Value
	}
	return ""
}

// address trusts only the last entry of X-Forwarded-For, which is the proxy's own.
func address(r *http.Request, behindProxy bool) string {
	if forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ","); behindProxy && forwarded != "" {
		return strings.TrimSpace(forwarded[strings.LastIndex(forwarded, ",")+1:])
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}
