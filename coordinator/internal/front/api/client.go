package api

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	rpc "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1/apiv1connect"
)

// client sends the calls of [Dial], and tries them again.
type client struct {
	url, token string
	notify     func(string)
	// answered says that the coordinator has been reached once.
	answered atomic.Bool
}

// transport also trusts the authority of the teams, which may have signed the coordinator's certificate too.
func transport() http.RoundTripper {
	t := http.DefaultTransport.(*http.Transport).Clone()
	own, err := os.ReadFile(os.Getenv("STEPMESH_TLS_CA"))
	if err != nil {
		return t
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return t
	}
	if roots.AppendCertsFromPEM(own) {
		t.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	return t
}

// Refusal is a coordinator's answer that it will not do something.
type Refusal struct {
	Code    connect.Code
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Refused says whether an error is a refusal of some kind.
func Refused(err error, code connect.Code) bool {
	r, ok := errors.AsType[*Refusal](err)
	return ok && r.Code == code
}

// firstPatience is how long a coordinator that has never answered is tried.
const firstPatience = 3 * time.Second

func (c *client) intercept(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
		if c.token != "" {
			request.Header().Set("Authorization", "Bearer "+c.token)
		}
		began := time.Now()
		var pause time.Duration
		for {
			response, err := c.try(ctx, next, request)
			failure, failed := errors.AsType[*connect.Error](err)
			switch {
			case ctx.Err() != nil:
				return nil, context.Cause(ctx)
			case !failed:
				c.answered.Store(true)
				return response, err
			case connect.IsWireError(err) && !transient(failure):
				c.answered.Store(true)
				return nil, c.refusal(failure)
			case !c.mayRetry(request.Spec().Procedure, failure, began):
				return nil, fmt.Errorf("no coordinator answers at %s: %s", c.url, failure.Message())
			case pause == 0 && c.answered.Load():
				c.notify(fmt.Sprintf("Lost touch with %s (%s). Trying again.", c.url, failure.Message()))
			}
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
			pause = min(2*pause+100*time.Millisecond, 2*time.Second)
		}
	}
}

func transient(failure *connect.Error) bool {
	return failure.Code() == connect.CodeUnavailable || failure.Code() == connect.CodeDeadlineExceeded
}

// mayRetry follows a run through any failure of the connection, as its cursor misses nothing.
func (c *client) mayRetry(procedure string, failure *connect.Error, began time.Time) bool {
	if !c.answered.Load() && time.Since(began) > firstPatience {
		return false
	}
	if marked(procedure, apiv1.E_Unrepeatable) {
		return false
	}
	return transient(failure) || procedure == rpc.RunServiceFollowRunProcedure
}

// try gives up on a coordinator that has gone silent.
func (c *client) try(ctx context.Context, next connect.UnaryFunc, request connect.AnyRequest) (connect.AnyResponse, error) {
	limit := 15 * time.Minute
	if request.Spec().Procedure == rpc.RunServiceFollowRunProcedure {
		limit = time.Minute
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return next(ctx, request)
}

func (c *client) refusal(failure *connect.Error) error {
	if failure.Code() == connect.CodeUnauthenticated && c.token != "" {
		return &Refusal{failure.Code(), fmt.Sprintf("the token is wrong, has expired or was revoked; run 'stepmesh login --server %s', or set STEPMESH_TOKEN", c.url)}
	}
	return &Refusal{failure.Code(), failure.Message()}
}
