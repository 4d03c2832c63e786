package tracecheck_test

import (
	"strings"
	"testing"
)

func TestAValueThatCouldNeverMatchIsNoAbsence(t *testing.T) {
	for _, c := range []struct {
		// span is a name and attributes, parted by |.
		span         string
		near, absent []string
	}{
		{
			"GET /status/<path:p>|http.route=/status/<path:p>",
			[]string{
				"name|GET /status/500", "name|GET /status/a/b", "name|/status/<path:p>", "name|/status/500", "name|GET /status/{p}", "name|GET",
				"name|GET http://bin:80/status/500?a=1", "http.route|/status/500", "http.route|GET /status/<path:p>",
			},
			[]string{"name|POST /status/500", "name|GET /delay/5", "name|/delay/<n>", "name|POST", "http.route|/delay/5"},
		},
		{
			"GET /users/{id}|http.route=/users/{id}",
			[]string{"name|GET /users/42", "name|/users/42/", "name|GET /users/{id}/", "name|GET /users/:user", "name|/users/*", "name|^GET /users/.*$"},
			[]string{"name|GET /users", "name|GET /users/", "name|GET /users/42/orders", "name|DELETE /users/{id}", "name|GET /"},
		},
		{"GET /users/me|http.route=/users/me", []string{"name|/users/*"}, []string{"name|GET /users/{id}", "name|GET /me"}},
		{"GET /{page}", []string{"name|GET /about"}, []string{"name|GET /", "name|GET /a/b"}},
		{"GET /files/{*rest}", []string{"name|GET /files/a/b", "name|GET /files"}, []string{"name|GET /filed/a/b"}},
		{`GET ^users/(?P<id>[^/]+)/$`, []string{"name|GET /users/42"}, []string{"name|GET /users/42/orders"}},
		{"POST /orders", []string{"name|POST /orders/", "name|/orders", "name|orders", "name|HTTP POST /orders"}, []string{"name|POST /orders/{id}", "name|/order-lines"}},
		{"run/shop.tasks.mail", []string{"name|shop.tasks.mail", "name|mail"}, []string{"name|apply_async/shop.tasks.mail", "name|run/shop.tasks.bill", "name|shop.tasks.mail_all"}},
		{
			"GET|http.method=GET|http.url=http://localhost:8080/status/500?user=a%40b&n=1",
			[]string{
				"http.url|/status/500", "http.url|/status/500/", "http.url|/status/{code}", "http.url|http://127.0.0.1/status/500", "http.url|localhost:8080/status/500",
				"http.url|/status/500?user=a@b", "http.url|http://localhost:8080", "name|GET /status/500", "name|/status/<code>",
			},
			[]string{
				"http.url|/status/200", "http.url|/status", "http.url|/", "http.url|http://bank/status/500", "http.url|http://localhost:9090/status/500",
				"http.url|/status/500?n=2", "name|POST /status/500", "name|GET /status/200",
			},
		},
		{"GET|db.system=redis", nil, []string{"name|GET /users", "name|SET"}},
		{
			"pay|code=200|urgent=true|id=12345678|state=paid",
			[]string{"code|5xx", "code|>=500", "code|500-599", "code|500,502", "code|5*", "code|200 OK", "urgent|no"},
			[]string{"code|500", "code|20", "urgent|false", "id|12ab34cd", "state|unpaid", "state|7"},
		},
	} {
		w := newWorld(t)
		parts := strings.Split(c.span, "|")
		w.span("web", parts[0], "first", server, 1, 2, parts[1:]...)
		for _, row := range c.near {
			for _, text := range []string{"no span of web", "at most 0 spans of web"} {
				w.fails("Stepmesh cannot tell: ", text, row)
				w.fails("The nearest spans:\n  web: "+parts[0], text, row)
			}
		}
		for _, row := range c.absent {
			w.holds("no span of web", row)
		}
	}
}

func TestAnAttributeWithATextMayHaveAnyValue(t *testing.T) {
	w := newWorld(t)
	w.span("web", "one", "first", server, 1, 2, "size=42")
	w.span("web", "other", "first", server, 1, 2, "size=small")
	w.holds("no span of web", "size|large")
}
