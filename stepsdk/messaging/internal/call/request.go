package call

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
)

const maxRedirects = 10

// harmless holds the headers that may go to another origin. Any other may be a credential.
var harmless = []string{"Accept", "Accept-Language", "Content-Type"}

// request is a filled call.
type request struct {
	call       *call
	first      sender.Request
	credential *credential
	person     string
	secrets    []string
	jar        jar
	// status is nil if any of 2xx will do.
	status *match.Expectation
}

// exchange is a request and the reply that has come to it.
type exchange struct {
	request sender.Request
	sender.Reply
	// failure is for a body that cannot be read, or cookies that cannot be kept.
	failure error
}

func (r *request) do(t *stepsdk.T) (*action.Reply, error) {
	if r.credential == nil {
		r.credential = &credential{}
	}
	for _, secret := range slices.Concat(r.secrets, r.credential.secrets) {
		t.Mask(strings.TrimSpace(secret))
	}
	var err error
	r.jar, err = r.call.connection.loadJar(t, r.person)
	if err != nil {
		return nil, err
	}
	first, err := r.signedIn(t, r.first)
	if err != nil {
		return nil, err
	}
	reply := r.judge(first, r.call.target.operation)
	if r.call.follows {
		reply = r.follow(t, first, reply)
	}
	reply.Refused = first.Status/100 == 4
	reply.Status = first.Status
	reply.Follows = r.call.follows
	return reply, nil
}

// follow returns the last reply that has come. The call is answered whatever becomes of its redirects.
func (r *request) follow(t *stepsdk.T, last exchange, reply *action.Reply) *action.Reply {
	for count := 0; reply.Failure == nil && last.redirects(); count++ {
		if count == maxRedirects {
			reply.Failure = fmt.Errorf("there are more than the limit of %d redirects", maxRedirects)
			return reply
		}
		next, err := last.redirected()
		if err == nil {
			last, err = r.signedIn(t, next)
		}
		if err != nil {
			reply.Failure = fmt.Errorf("following a redirect: %w", err)
			return reply
		}
		reply = r.judge(last, nil)
	}
	return reply
}

func (e exchange) redirects() bool {
	switch e.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther:
		return true
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return e.request.Method == http.MethodGet || e.request.Method == http.MethodHead
	}
	return false
}

func (e exchange) redirected() (sender.Request, error) {
	location, _, _ := strings.Cut(e.Header.Get("Location"), "#")
	address, err := e.request.URL.Parse(repair(location))
	if err != nil || location == "" {
		return sender.Request{}, errors.New("its header Location has no address")
	}
	next := sender.Request{Method: http.MethodGet, Header: e.request.Header.Clone(), Spellings: e.request.Spellings, Reads: e.request.Reads}
	next.Header.Del("Content-Type")
	next.URL, err = parseAddress(address.String())
	return next, err
}

// signedIn sends a request with what its origin may see.
func (r *request) signedIn(t *stepsdk.T, outgoing sender.Request) (exchange, error) {
	home := r.call.connection
	if r.credential.signIn == nil || !home.isHome(outgoing.URL) {
		return r.send(t, outgoing, r.credential.header)
	}
	outgoing.Spellings = slices.Concat(outgoing.Spellings, []string{r.credential.signIn.header})
	for try := 1; ; try++ {
		g, isNew, err := home.grantOf(t, r.credential.signIn, outgoing.Reads)
		if err != nil {
			return exchange{}, fmt.Errorf("the call was not made, as signing in failed: %w", err)
		}
		t.Mask(g.secret)
		e, err := r.send(t, outgoing, g.header)
		if err != nil || e.Status != http.StatusUnauthorized {
			return e, err
		}
		g.refused.Store(true)
		if isNew || !outgoing.Reads || try == 2 {
			return e, nil
		}
	}
}

func (r *request) send(t *stepsdk.T, outgoing sender.Request, credential http.Header) (exchange, error) {
	home := r.call.connection
	e := exchange{request: outgoing}
	outgoing.Anonymous = !home.isHome(outgoing.URL)
	outgoing.Header = r.header(outgoing, credential)
	e.Reply, e.failure = home.sender.Send(t.Context(), t, outgoing)
	if errors.Is(e.failure, sender.ErrNotSent) {
		return exchange{}, e.failure
	}
	if e.Status == 0 {
		return exchange{}, fmt.Errorf("%w: %w", action.ErrNoAnswer, e.failure)
	}
	if r.person != "" && e.Header.Get("Set-Cookie") != "" {
		r.jar = r.jar.with(outgoing.URL, e.Header, time.Now())
		e.failure = errors.Join(e.failure, home.storeJar(t, r.person, r.jar))
	}
	return e, nil
}

func (r *request) header(outgoing sender.Request, credential http.Header) http.Header {
	header := http.Header{}
	var cookies []string
	for _, from := range []http.Header{outgoing.Header, credential} {
		for name, values := range from {
			switch {
			case outgoing.Anonymous && (len(credential[name]) > 0 || !slices.Contains(harmless, name)):
			case name == "Cookie":
				cookies = append(cookies, values...)
			default:
				header[name] = values
			}
		}
	}
	if kept := r.jar.header(outgoing.URL, time.Now()); kept != "" {
		cookies = append(cookies, kept)
	}
	if cookies != nil {
		header.Set("Cookie", strings.Join(cookies, "; "))
	}
	return header
}
