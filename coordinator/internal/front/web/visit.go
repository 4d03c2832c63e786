package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// page answers a visit, or returns why it cannot.
type page func(*visit) error

// visit is one request for a page. Templates see its exported fields.
type visit struct {
	w http.ResponseWriter
	r *http.Request
	// err is that of the first operation that failed. No other is asked after it.
	err error

	Title string
	User  *apiv1.User
	// Project is empty outside a project. Member says that the visitor may change it.
	Project string
	Member  bool
	// Section is the tab that the page belongs to.
	Section string
	// Live is the number of seconds after which the page looks for news, or 0.
	Live int
	// Overruns holds those of the run that the page is about.
	Overruns []*apiv1.Overrun
	// Script names the page's own script, if it has one.
	Script string
	Data   data
}

type data = map[string]any

// policy lets a page load only our own files, and lets no script make markup out of text.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

var errNoPage = errors.New("there is no such page")

func (s *site) handle(p page) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "same-origin")
		if s.secure() {
			w.Header().Set("Strict-Transport-Security", "max-age=31536000")
		}
		v := &visit{w: w, r: r, User: access.From(r.Context()).User}
		if err := p(v); err != nil {
			v.note(err)
			v.fail(v.err)
		}
	})
}

func signedIn(p page) page {
	return func(v *visit) error {
		if v.User == nil {
			return v.redirect("/sign-in?" + url.Values{"next": {v.r.URL.RequestURI()}}.Encode())
		}
		return p(v)
	}
}

func (s *site) inProject(section string, p page) page {
	return func(v *visit) error {
		s.enter(v, v.r.PathValue("project"), section)
		if v.err != nil {
			return v.err
		}
		return p(v)
	}
}

func (s *site) enter(v *visit, project, section string) {
	found := ask(v, s.api.Projects.GetProject, &apiv1.GetProjectRequest{Project: project}).GetProject()
	v.Project = found.GetName()
	v.Section = section
	v.Member = found.GetRole() == apiv1.Role_ROLE_MEMBER
}

// note keeps the first error of a visit, which is the one that its visitor is shown.
func (v *visit) note(err error) {
	if v.err == nil {
		v.err = err
	}
}

// ask does an operation as the visitor. After any failure it returns nil, whose getters give zeros.
func ask[Q, A any](v *visit, operation func(context.Context, Q) (A, error), question Q) (none A) {
	if v.err != nil {
		return none
	}
	answer, err := operation(v.r.Context(), question)
	v.err = err
	if err != nil {
		return none
	}
	return answer
}

// askAll puts all the pages of a list together.
func askAll[Q proto.Message, A paging.Response](v *visit, operation func(context.Context, Q) (A, error), question Q) A {
	return ask(v, func(ctx context.Context, question Q) (A, error) { return paging.All(ctx, operation, question) }, question)
}

// Query returns a value of the address's query.
func (v *visit) Query(name string) string { return v.r.URL.Query().Get(name) }

// With returns the page's address with other values, given as names and values in turn, and back on its first page.
func (v *visit) With(pairs ...any) string {
	query := v.r.URL.Query()
	query.Del("page")
	for pair := range slices.Chunk(pairs, 2) {
		name := fmt.Sprint(pair[0])
		value := fmt.Sprint(pair[1])
		query.Set(name, value)
		if value == "" {
			query.Del(name)
		}
	}
	return strings.TrimSuffix(v.r.URL.EscapedPath()+"?"+query.Encode(), "?")
}

// number returns a part of the path. One that is no number makes the page not found.
func (v *visit) number(name string) uint32 {
	n, err := strconv.ParseUint(v.r.PathValue(name), 10, 31)
	if err != nil {
		v.note(errNoPage)
	}
	return uint32(n)
}

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

//go:embed templates
var templateFiles embed.FS

// templates holds a set for each page: its own file, with the parts that all share.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(templateFiles, "templates/shared/*.html"))
	names, _ := fs.Glob(templateFiles, "templates/*.html")
	all := map[string]*template.Template{}
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(templateFiles, name))
	}
	return all
})

// show draws a page, unless an operation has failed.
func (v *visit) show(name, title string, d data) error {
	if v.err != nil {
		return v.err
	}
	return v.draw(http.StatusOK, name, title, d)
}

func (v *visit) draw(status int, name, title string, d data) error {
	var out bytes.Buffer
	v.Title = title
	v.Data = d
	if err := templates()[name].ExecuteTemplate(&out, "layout", v); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = out.WriteTo(v.w)
	return nil
}
