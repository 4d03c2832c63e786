package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
)

// Request is a call to a component.
type Request struct {
	URL string
	// Body makes the request a POST.
	Body           any
	Token          string
	IdempotencyKey string
}

// Call makes a request and reads its answer. An answer other than success is an [*Error].
func Call[Out any](ctx context.Context, client *http.Client, r Request) (Out, error) {
	var out Out
	request, err := r.build(ctx)
	if err != nil {
		return out, err
	}
	response, err := client.Do(request)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal := &Error{Status: response.StatusCode}
		_ = json.NewDecoder(response.Body).Decode(refusal)
		return out, fmt.Errorf("%s %s: %w", request.Method, request.URL.Path, refusal)
	}
	err = json.NewDecoder(response.Body).Decode(&out)
	return out, err
}

func (r Request) build(ctx context.Context) (request *http.Request, err error) {
	method := http.MethodGet
	body := []byte(nil)
	if r.Body != nil {
		method = http.MethodPost
		body, err = json.Marshal(r.Body)
		if err != nil {
			return nil, err
		}
	}
	request, err = http.NewRequestWithContext(ctx, method, r.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	// The components follow the URLs that they are given, so they keep to their own machine.
	if !net.ParseIP(request.URL.Hostname()).IsLoopback() {
		return nil, Refuse("%s is not a part of this shop", r.URL)
	}
	if r.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if r.Token != "" {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}
	if r.IdempotencyKey != "" {
		request.Header.Set("Idempotency-Key", r.IdempotencyKey)
	}
	return request, nil
}
