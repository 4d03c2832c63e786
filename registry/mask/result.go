package mask

import (
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// AddRequest adds the secret parameters and session values of a request.
func (m *Masker) AddRequest(request *stepv1.ExecuteRequest) {
	for _, p := range request.GetParameters() {
		if p.GetSecret() {
			m.Add(p.GetValue())
		}
	}
	m.addValues(request.GetSession())
}

func (m *Masker) addValues(values map[string]*stepv1.Value) {
	for _, v := range values {
		if v.GetSecret() {
			m.AddJSON(v.GetJson())
		}
	}
}

// Learn adds the secrets and credentials in a result. It hides the headers that are nothing else.
func (m *Masker) Learn(r *stepv1.Result) {
	m.Add(r.GetMasks()...)
	m.addValues(r.GetChanges())
	for _, span := range r.GetEvidence().GetSpans() {
		for name, value := range span.GetTextAttributes() {
			m.LearnField(name, &value)
		}
	}
	for _, call := range r.GetEvidence().GetCalls() {
		m.learnPayload(call.GetRequest())
		m.learnPayload(call.GetResponse())
	}
	eachText(r, func(s *string) { m.learn(*s) })
}

// LearnField adds the credentials in a named text, such as an attribute of a span.
func (m *Masker) LearnField(name string, value *string) { m.learnHeader(fieldName(name), *value) }

// Field hides every secret in a named text, and all of it if its name is that of a credential.
func (m *Masker) Field(name, value string) string {
	if holdsCredential(fieldName(name)) {
		return Hidden
	}
	return m.Text(value)
}

// fieldName returns the header in a name such as http.request.header.set_cookie.
func fieldName(name string) string {
	return strings.ReplaceAll(name[strings.LastIndex(name, ".")+1:], "_", "-")
}

// Hide hides all known secrets in a result. A session value cannot be altered, so one that holds a secret becomes secret.
func (m *Masker) Hide(r *stepv1.Result) {
	eachText(r, func(s *string) { *s = m.Text(*s) })
	for _, call := range r.GetEvidence().GetCalls() {
		for _, p := range []*stepv1.Payload{call.GetRequest(), call.GetResponse()} {
			if p != nil {
				p.Body = m.Bytes(p.GetBody())
			}
		}
	}
	for _, a := range r.GetEvidence().GetAttachments() {
		if body, ok := a.GetBody().(*stepv1.Attachment_Data); ok {
			body.Data = m.Bytes(body.Data)
		}
	}
	for _, v := range r.GetChanges() {
		if v != nil && m.hide(v.GetJson(), 1) != v.GetJson() {
			v.Secret = true
		}
	}
}

func (m *Masker) learnPayload(p *stepv1.Payload) {
	for _, h := range p.GetHeaders() {
		if m.learnHeader(h.GetName(), h.GetValue()) {
			h.Value = Hidden
		}
	}
	m.learn(string(p.GetBody()))
}

// eachText visits all that a handler can put text into, but for the session.
func eachText(r *stepv1.Result, visit func(*string)) {
	visit(&r.Message)
	visit(&r.Stack)
	visit(&r.Delegate)
	evidence := r.GetEvidence()
	for i := range evidence.GetNotes() {
		visit(&evidence.Notes[i])
	}
	for _, a := range evidence.GetAttachments() {
		visit(&a.MediaType)
		visit(&a.FileName)
		if body, ok := a.GetBody().(*stepv1.Attachment_Text); ok {
			visit(&body.Text)
		}
	}
	for _, call := range evidence.GetCalls() {
		visit(&call.Method)
		visit(&call.Url)
		visit(&call.Error)
		for _, p := range []*stepv1.Payload{call.GetRequest(), call.GetResponse()} {
			for _, h := range p.GetHeaders() {
				visit(&h.Name)
				visit(&h.Value)
			}
		}
	}
	for _, span := range evidence.GetSpans() {
		visit(&span.Name)
		visit(&span.Error)
		for key, value := range span.GetTextAttributes() {
			visit(&value)
			span.TextAttributes[key] = value
		}
	}
}
