package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/accounts"
)

const (
	// A trip's cookie ties the way back from the provider to the browser that set out, so any coordinator can take it.
	// Its name ends with the trip's state, so that each tab has its own.
	tripCookiePrefix = "stepmesh-trip-"
	// maxTrips keeps abandoned trips from growing the headers past what a proxy takes.
	maxTrips = 8
)

func (s *site) beginTrip(w http.ResponseWriter, r *http.Request, state string, trip url.Values) {
	s.setCookie(w, tripCookiePrefix+state, trip.Encode(), accounts.TripLife)
	// A browser sends its oldest cookies first.
	var earlier []string
	for _, cookie := range r.Cookies() {
		if strings.HasPrefix(cookie.Name, tripCookiePrefix) {
			earlier = append(earlier, cookie.Name)
		}
	}
	surplus := max(0, len(earlier)+1-maxTrips)
	for _, name := range earlier[:surplus] {
		s.setCookie(w, name, "", 0)
	}
}

// endTrip returns the trip that the provider's answer belongs to, if this browser has begun it.
func (s *site) endTrip(w http.ResponseWriter, r *http.Request) (trip url.Values, begun bool) {
	cookie, err := r.Cookie(tripCookiePrefix + r.URL.Query().Get("state"))
	if err != nil {
		return nil, false
	}
	s.setCookie(w, cookie.Name, "", 0)
	trip, err = url.ParseQuery(cookie.Value)
	return trip, err == nil
}
