package call

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stepmesh/stepmesh/stepsdk"
)

const (
	// A sign-in that does not tell when it expires is trusted for less long by a call that cannot be sent again.
	trustToChange = time.Minute
	trustToRead   = 10 * time.Minute
	// maxMargin is how long before its end a sign-in is renewed. A short one is renewed in its last fifth.
	maxMargin  = 30 * time.Second
	maxSignIns = 10_000
)

// grant is what a sign-in has given.
type grant struct {
	header http.Header
	secret string
	// expires is zero if nothing tells.
	began, expires time.Time
	refused        atomic.Bool
}

func (g *grant) serves(reads bool, now time.Time) bool {
	switch {
	case g == nil || g.refused.Load():
		return false
	case !g.expires.IsZero():
		return now.Before(g.expires.Add(-min(maxMargin, g.expires.Sub(g.began)/5)))
	case reads:
		return now.Sub(g.began) < trustToRead
	}
	return now.Sub(g.began) < trustToChange
}

// signIns shares each sign-in of a connection among all scenarios.
type signIns struct {
	mu    sync.Mutex
	slots map[[sha256.Size]byte]*slot
}

type slot struct {
	// turn is a lock that a step can stop waiting for.
	turn  chan struct{}
	grant *grant
}

func (s *signIns) slotOf(in *signIn) *slot {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %v %q %v", in.request.Method, in.request.URL, in.request.Header, in.request.Body, in.token, in.header, in.lasts))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slots == nil || len(s.slots) >= maxSignIns {
		s.slots = map[[sha256.Size]byte]*slot{}
	}
	if s.slots[key] == nil {
		s.slots[key] = &slot{turn: make(chan struct{}, 1)}
	}
	return s.slots[key]
}

// grantOf signs in, unless an earlier sign-in still serves. It says whether the grant is new.
func (c *connection) grantOf(t *stepsdk.T, in *signIn, reads bool) (g *grant, isNew bool, err error) {
	s := c.signIns.slotOf(in)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-t.Context().Done():
		return nil, false, fmt.Errorf("another step is still signing in: %w", t.Context().Err())
	}
	if s.grant.serves(reads, time.Now()) {
		return s.grant, false, nil
	}
	g, err = in.do(t, c)
	if err != nil {
		return nil, false, err
	}
	s.grant = g
	return g, true, nil
}
