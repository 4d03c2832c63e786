package messaging

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// routes returns the calls that the system may make, the most precise first.
func routes(all []*message) []*message {
	calls := slices.DeleteFunc(slices.Clone(all), func(m *message) bool { return m.sends || m.method == "" })
	precision := func(m *message) int { return len(placeholder.ReplaceAllString(m.target, "")) + len(m.Fixed) }
	slices.SortStableFunc(calls, func(a, b *message) int { return precision(b) - precision(a) })
	return calls
}

// checkLookalikes refuses two messages from the system that nothing tells apart.
func (s *Service) checkLookalikes() (err error) {
	seen := map[string]*message{}
	for _, m := range s.messages {
		if m.sends || m.Step != "" {
			continue
		}
		looks := fmt.Sprint(m.method, placeholder.ReplaceAllString(m.target, "{}"), m.Fixed)
		advice := "another path"
		if soap, isSOAP := m.format.(*soapFormat); m.request != nil {
			looks = fmt.Sprint(m.request.keys, m.Status, m.Fault, m.Fixed)
			advice = "a status or a fault"
		} else if isSOAP {
			looks += fmt.Sprint(soap.parts(), soap.operation.SOAP12)
		}
		if other := seen[looks]; other != nil {
			err = errors.Join(err, s.file.blame(fmt.Errorf("it looks like %v; give one of them %s, or a fixed value", other, advice), m.keys...))
		}
		seen[looks] = m
	}
	return err
}

// matches returns the fields in the path and the query of a request, if that is the message's.
func (m *message) matches(r *http.Request) (fields, bool) {
	route, query, _ := strings.Cut(m.target, "?")
	want := strings.Split(route, "/")
	got := strings.Split(r.URL.EscapedPath(), "/")
	values := fields{}
	if r.Method != m.method || len(want) != len(got) {
		return nil, false
	}
	for i := range got {
		got[i], _ = url.PathUnescape(got[i])
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, template, _ := strings.Cut(pair, "=")
		if names := placeholders(template); r.URL.Query().Has(key) || names == nil {
			want = append(want, template)
			got = append(got, r.URL.Query().Get(key))
		}
	}
	for i, template := range want {
		literals := placeholder.Split(template, -1)
		for j := range literals {
			literals[j] = regexp.QuoteMeta(literals[j])
		}
		found := regexp.MustCompile(`(?s)^` + strings.Join(literals, "(.*)") + `$`).FindStringSubmatch(got[i])
		if found == nil {
			return nil, false
		}
		for j, name := range placeholders(template) {
			values[name] = []*value{{Text: found[j+1]}}
		}
	}
	return values, true
}
