package mask

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Result learns the secrets that a result declares or names, and then hides in it all that it knows.
// Secret session values and the masks stay as they are. Of the other session values that it has changed, it returns the real JSON.
func (m *Masker) Result(r *stepv1.Result) (whole map[string]string) {
	m.inflated = 0
	m.AddMasks(r.GetMasks()...)
	keys := slices.Sorted(maps.Keys(r.GetChanges()))
	for _, key := range keys {
		if value := r.GetChanges()[key]; value.GetSecret() {
			m.AddJSON(value.GetJson())
		}
	}
	c := m.contentsOf(r)
	named := m.learnContents(c)
	for _, key := range keys {
		if value := r.GetChanges()[key]; !value.GetSecret() && m.learnJSON(KeyName(key), value.GetJson()) {
			named = true
		}
	}
	if !named && m.index.isEmpty() {
		return nil
	}
	m.inflated = 0
	m.hideContents(c)
	for _, key := range keys {
		value := r.GetChanges()[key]
		if value.GetSecret() || value.GetJson() == "" {
			continue
		}
		if shown := m.hideJSON(KeyName(key), value.GetJson()); shown != value.GetJson() {
			if whole == nil {
				whole = map[string]string{}
			}
			whole[key] = value.GetJson()
			r.Changes[key] = &stepv1.Value{Json: shown}
		}
	}
	return whole
}

// contents is all that a handler can put text into, but for the session.
type contents struct {
	texts   []*string
	headers []*stepv1.Header
	spans   []*stepv1.Span
	// log is read as one text, since a credential and its name may be on different lines.
	log    []*string
	bodies []body
}

type body struct {
	data
	place *[]byte
}

const unreadNote = "all or part of an attachment is hidden, as it could not be searched for secrets: it is damaged or encrypted, or unpacks to more than 64 MiB"

// contentsOf also notes in the result that an attachment cannot be read, as whoever saves it would not see why.
func (m *Masker) contentsOf(r *stepv1.Result) (c contents) {
	evidence := r.GetEvidence()
	c.texts = []*string{&r.Message, &r.ErrorType, &r.Stack, &r.Delegate}
	c.spans = evidence.GetSpans()
	unread := false
	for _, a := range evidence.GetAttachments() {
		text, isText := a.GetBody().(*stepv1.Attachment_Text)
		if isText && a.GetMediaType() == registry.LogMediaType {
			c.log = append(c.log, &text.Text)
			continue
		}
		c.texts = append(c.texts, &a.MediaType, &a.FileName)
		if isText {
			c.texts = append(c.texts, &text.Text)
		} else if written, ok := a.GetBody().(*stepv1.Attachment_Data); ok {
			opened := m.open(written.Data, false)
			c.bodies = append(c.bodies, body{opened, &written.Data})
			unread = unread || opened.partlyUnread()
		}
	}
	if unread && !slices.Contains(evidence.GetNotes(), unreadNote) {
		evidence.Notes = append(evidence.Notes, unreadNote)
	}
	for i := range evidence.GetNotes() {
		c.texts = append(c.texts, &evidence.Notes[i])
	}
	for _, call := range evidence.GetCalls() {
		c.texts = append(c.texts, &call.Method, &call.Url, &call.Error)
		for _, p := range []*stepv1.Payload{call.GetRequest(), call.GetResponse()} {
			if p != nil {
				c.headers = append(c.headers, p.GetHeaders()...)
				c.bodies = append(c.bodies, body{m.openPayload(p), &p.Body})
			}
		}
	}
	for _, h := range c.headers {
		c.texts = append(c.texts, &h.Name)
	}
	for _, s := range c.spans {
		c.texts = append(c.texts, &s.Name, &s.Error)
	}
	return c
}

// openPayload gives up on a body that is compressed in a way which it cannot undo.
func (m *Masker) openPayload(p *stepv1.Payload) data {
	d := m.open(p.GetBody(), p.GetSize() > uint64(len(p.GetBody())))
	encoded := slices.ContainsFunc(p.GetHeaders(), func(h *stepv1.Header) bool {
		return strings.EqualFold(h.GetName(), "Content-Encoding") && !strings.EqualFold(h.GetValue(), "identity")
	})
	if encoded && d.layers == nil && !utf8.Valid(d.plain) {
		d.unread = true
	}
	return d
}

func (c contents) wholeLog() string {
	var log strings.Builder
	for _, line := range c.log {
		log.WriteString(*line)
		log.WriteByte('\n')
	}
	return log.String()
}

// learnContents says whether there is anything to hide but the secrets that were known.
func (m *Masker) learnContents(c contents) (found bool) {
	note := func(named bool) { found = found || named }
	for _, h := range c.headers {
		note(m.learnField(h.GetName(), h.GetValue()))
	}
	for _, s := range c.spans {
		for _, name := range slices.Sorted(maps.Keys(s.GetTextAttributes())) {
			note(m.learnField(name, s.GetTextAttributes()[name]))
		}
	}
	for _, text := range c.texts {
		note(m.learn(view{text: *text}))
	}
	note(m.learn(view{text: c.wholeLog()}))
	for _, b := range c.bodies {
		note(m.learnData(b.data))
	}
	return found
}

func (m *Masker) hideContents(c contents) {
	for _, h := range c.headers {
		h.Value = m.field(h.GetName(), h.GetValue())
	}
	for _, s := range c.spans {
		m.hideAttributes(s)
	}
	for _, text := range c.texts {
		*text = m.text(*text)
	}
	m.hideLog(c)
	for _, b := range c.bodies {
		*b.place = m.hideData(b.data)
	}
}

func (m *Masker) hideAttributes(s *stepv1.Span) {
	if len(s.GetTextAttributes()) == 0 {
		return
	}
	hidden := map[string]string{}
	for name, value := range s.GetTextAttributes() {
		hidden[m.text(name)] = m.field(name, value)
	}
	s.TextAttributes = hidden
}

// hideLog gives each line its part of what was found in the whole log.
func (m *Masker) hideLog(c contents) {
	found := merged(m.find(view{text: c.wholeLog()}))
	start := 0
	for _, line := range c.log {
		for len(found) > 0 && found[0].end <= start {
			found = found[1:]
		}
		end := start + len(*line)
		var own []span
		for i := 0; i < len(found) && found[i].start < end; i++ {
			own = append(own, span{max(found[i].start, start) - start, found[i].end - start})
		}
		*line = strings.ToValidUTF8(replace(*line, own), "\uFFFD")
		start = end + 1
	}
}
