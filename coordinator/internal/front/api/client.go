package api

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"

	rpc "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1/apiv1connect"
)

// Client calls a shared coordinator. Once it has had an answer, it outlasts any loss of its connection.
type Client struct {
	rpc.AccountServiceClient
	rpc.ProjectServiceClient
	rpc.FileServiceClient
	rpc.RunServiceClient
	rpc.CatalogServiceClient
	rpc.InsightServiceClient
	rpc.PipelineServiceClient
	URL string

	token    string
	notify   func(string)
	answered atomic.Bool
}

// NewClient takes a URL that [CleanURL] has passed.
func NewClient(url, token string, notify func(string)) *Client {
	c := &Client{URL: url, token: token, notify: notify}
	web := &http.Client{Transport: transport(), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	option := connect.WithInterceptors(connect.UnaryInterceptorFunc(c.intercept))
	c.AccountServiceClient = rpc.NewAccountServiceClient(web, url, option)
	c.ProjectServiceClient = rpc.NewProjectServiceClient(web, url, option)
	c.FileServiceClient = rpc.NewFileServiceClient(web, url, option)
	c.RunServiceClient = rpc.NewRunServiceClient(web, url, option)
	c.CatalogServiceClient = rpc.NewCatalogServiceClient(web, url, option)
	c.InsightServiceClient = rpc.NewInsightServiceClient(web, url, option)
	c.PipelineServiceClient = rpc.NewPipelineServiceClient(web, url, option)
	return c
}

// transport also trusts the authority of the teams, which may have signed the coordinator's certificate too.
func transport() http.RoundTripper {
	t := http.DefaultTransport.(*http.Transport).Clone()
	roots, err := x509.SystemCertPool()
	if own, readErr := os.ReadFile(os.Getenv("STEPMESH_TLS_CA")); err == nil && readErr == nil && roots.AppendCertsFromPEM(own) {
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

// unrepeatable holds the methods that a second try could not tell its own first from.
var unrepeatable = append([]string{rpc.ProjectServiceCreateProjectProcedure}, public...)

func (c *Client) intercept(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
		if c.token != "" {
			request.Header().Set("Authorization", "Bearer "+c.token)
		}
		for began, pause := time.Now(), time.Duration(0); ; pause = min(2*pause+100*time.Millisecond, 2*time.Second) {
			response, err := c.try(ctx, next, request)
			failure, failed := errors.AsType[*connect.Error](err)
			switch {
			case ctx.Err() != nil:
				return nil, context.Cause(ctx)
			case !failed:
				c.answered.Store(true)
				return response, err
			case connect.IsWireError(err) && failure.Code() != connect.CodeUnavailable && failure.Code() != connect.CodeDeadlineExceeded:
				c.answered.Store(true)
				return nil, c.refusal(failure)
			case !c.answered.Load() && time.Since(began) > firstPatience, slices.Contains(unrepeatable, request.Spec().Procedure),
				!slices.Contains([]connect.Code{connect.CodeUnavailable, connect.CodeDeadlineExceeded}, failure.Code()) && request.Spec().Procedure != rpc.RunServiceFollowRunProcedure:
				return nil, fmt.Errorf("no coordinator answers at %s: %s", c.URL, failure.Message())
			case pause == 0 && c.answered.Load():
				c.notify(fmt.Sprintf("Lost touch with %s (%s). Trying again.", c.URL, failure.Message()))
			}
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	}
}

// try gives up on a coordinator that has gone silent.
func (c *Client) try(ctx context.Context, next connect.UnaryFunc, request connect.AnyRequest) (connect.AnyResponse, error) {
	limit := 15 * time.Minute
	if request.Spec().Procedure == rpc.RunServiceFollowRunProcedure {
		limit = time.Minute
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return next(ctx, request)
}

func (c *Client) refusal(failure *connect.Error) error {
	if failure.Code() == connect.CodeUnauthenticated && c.token != "" {
		return &Refusal{failure.Code(), fmt.Sprintf("the token is wrong, has expired or was revoked; run 'stepmesh login --server %s', or set STEPMESH_TOKEN", c.URL)}
	}
	return &Refusal{failure.Code(), failure.Message()}
}
