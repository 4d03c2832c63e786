package messaging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// probePath is where an inbox says which instance it is.
	probePath = "/.stepmesh-instance"
	// probes is how many connections are tried, as a proxy may spread them over instances.
	probes       = 8
	probeTimeout = 5 * time.Second
)

// isProbe allows for a proxy that leaves the path of the inbox's URL in front.
func isProbe(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, probePath)
}

// checkInbox makes sure that the URL which the system calls leads to this instance. Another
// one would take the scenario's calls, and this one would never know of them.
func (s *Service) checkInbox(ctx context.Context) error {
	if s.file.Inbox == "" || s.file.CheckInbox != nil && !*s.file.CheckInbox {
		return nil
	}
	for range probes {
		instance, err := s.probe(ctx)
		if err != nil {
			return fmt.Errorf("cannot tell whether the system's calls reach this instance: %w\n"+
				"Let GET %s through to it. If only the system can reach that URL, set check-inbox: false in %s", err, s.address+probePath, s.file.path)
		}
		if instance != s.inbox.instance {
			return fmt.Errorf("another instance answers at the inbox %s, and may have taken calls of this scenario. "+
				"Run one instance, and stop it before the next one starts", s.address)
		}
	}
	return nil
}

func (s *Service) probe(ctx context.Context) (instance string, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.address+probePath, nil)
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New("the inbox's URL answers " + response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	return string(body), err
}
