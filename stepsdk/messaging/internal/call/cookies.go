package call

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/stepsdk"
)

const (
	maxCookies     = 100
	maxCookieBytes = 8 << 10
)

// jar holds one person's cookies. That of net/http cannot be stored, and does not tell ports apart.
type jar []cookie

type cookie struct {
	Origin, Path, Name, Value string
	// Expires is zero for a cookie that lasts as long as the scenario.
	Expires time.Time `json:",omitzero"`
}

func (c cookie) expired(now time.Time) bool { return !c.Expires.IsZero() && !c.Expires.After(now) }

func (c cookie) goesTo(address *url.URL) bool {
	folder := strings.TrimSuffix(c.Path, "/") + "/"
	path := "/" + strings.TrimPrefix(address.EscapedPath(), "/")
	return c.Origin == origin(address) && (path == c.Path || strings.HasPrefix(path, folder))
}

// header returns the value of the header Cookie.
func (j jar) header(address *url.URL, now time.Time) string {
	longestFirst := slices.SortedStableFunc(slices.Values(j), func(a, b cookie) int { return len(b.Path) - len(a.Path) })
	var pairs []string
	for _, c := range longestFirst {
		if c.goesTo(address) && !c.expired(now) {
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	return strings.Join(pairs, "; ")
}

// with returns the jar as it is after a reply.
func (j jar) with(address *url.URL, reply http.Header, now time.Time) jar {
	j = slices.Clone(j)
	for _, line := range reply.Values("Set-Cookie") {
		set, ok := parseCookie(address, line, now)
		if !ok {
			continue
		}
		j = slices.DeleteFunc(j, func(c cookie) bool { return c.Origin == set.Origin && c.Path == set.Path && c.Name == set.Name })
		j = append(j, set)
	}
	return slices.DeleteFunc(j, func(c cookie) bool { return c.expired(now) })
}

func parseCookie(address *url.URL, line string, now time.Time) (cookie, bool) {
	// net/http refuses values that browsers send back, such as JSON, so it reads only the attributes.
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, ok := strings.Cut(pair, "=")
	set, err := http.ParseSetCookie("name=value;" + attributes)
	if !ok || err != nil || len(pair) > maxCookieBytes {
		return cookie{}, false
	}
	c := cookie{Origin: origin(address), Path: set.Path, Name: strings.TrimSpace(name), Value: strings.TrimSpace(value), Expires: set.Expires}
	if !strings.HasPrefix(c.Path, "/") {
		path := address.EscapedPath()
		c.Path = "/" + strings.TrimPrefix(path[:max(0, strings.LastIndex(path, "/"))], "/")
	}
	if set.MaxAge != 0 {
		const longest = 400 * 24 * 60 * 60
		c.Expires = now.Add(time.Duration(min(set.MaxAge, longest)) * time.Second)
	}
	return c, true
}

// jarKey holds bytes, which are one text in JSON. Of an object, each name and path would be hidden as a secret.
func (c *connection) jarKey(person string) stepsdk.Key[[]byte] {
	return stepsdk.NewKey[[]byte](c.spec.Team+"-cookies", stepsdk.Secret()).For(person)
}

func (c *connection) loadJar(t *stepsdk.T, person string) (j jar, err error) {
	if person == "" {
		return nil, nil
	}
	stored, err := c.jarKey(person).Get(t)
	if errors.Is(err, stepsdk.ErrMissing) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(stored, &j)
	return j, err
}

func (c *connection) storeJar(t *stepsdk.T, person string, j jar) error {
	if len(j) > maxCookies {
		return fmt.Errorf("%s has more than the limit of %d cookies", person, maxCookies)
	}
	if len(j) == 0 {
		c.jarKey(person).Delete(t)
		return nil
	}
	stored, err := json.Marshal(j)
	if err != nil {
		return err
	}
	c.jarKey(person).Set(t, stored)
	return nil
}
