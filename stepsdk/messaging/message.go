package messaging

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	rowMark      = "{row}"
	headerPrefix = "header:"
	maxRows      = 1000
)

// format writes and reads the bodies of one message.
type format interface {
	// check reports a path that cannot be read, or with writing cannot be set.
	check(path string, writing bool) error
	// firstRow is what {row} starts at.
	firstRow() int
	write(settings []setting, header http.Header) ([]byte, error)
	// read returns a way to look up paths, or an error if the body is not this message.
	read(body []byte) (func(path string) []*value, error)
}

type setting struct {
	path  string
	value *value
}

// message is one that a participant sends or receives in a channel.
type message struct {
	messageSpec
	channel           channel
	channelName       string
	participant, name string
	sends             bool
	format            format
	// method and target are for a request. The target of one that comes in is a path.
	method, target string
	// request is what it answers, and answers what may answer it.
	request *message
	answers []*message
	// keys leads to it in the file.
	keys []string
}

func (m *message) String() string { return fmt.Sprintf("%q in the channel %s", m.name, m.channelName) }

// sentence is the step that a diagram writes for the message.
func (m *message) sentence() string {
	if m.sends {
		return fmt.Sprintf(`%s sends "%s" to %s`, m.participant, m.name, m.System)
	}
	return fmt.Sprintf(`%s receives "%s" from %s`, m.participant, m.name, m.System)
}

// has says whether the message has a place for a field, or is said to lack it.
func (m *message) has(field string) bool {
	_, listed := m.Fields[field]
	return listed || slices.Contains(placeholders(m.REST+m.Step), field)
}

func (m *message) atRow(path string, row int) string {
	return strings.ReplaceAll(path, rowMark, strconv.Itoa(m.format.firstRow()+row))
}

// spelt returns values as the channel writes them.
func (m *message) spelt(values fields) fields {
	out := fields{}
	for name, rows := range values {
		for _, v := range rows {
			if v != nil {
				v = &value{cmp.Or(string(m.channel.Values[name][text(v.Text)]), v.Text), v.Kind}
			}
			out[name] = append(out[name], v)
		}
	}
	return out
}

// packet is a request or a response, as HTTP carries it.
type packet struct {
	status int
	header http.Header
	body   []byte
	// inPath holds the fields that a request's path has.
	inPath fields
}

func (m *message) write(values fields) (packet, error) {
	p := packet{status: cmp.Or(m.Status, http.StatusOK), header: http.Header{}}
	if m.Fault != "" {
		p.status = cmp.Or(m.Status, http.StatusInternalServerError)
	}
	var settings []setting
	put := func(path string, v *value) {
		if name, ok := strings.CutPrefix(path, headerPrefix); ok && v != nil {
			p.header.Set(strings.TrimSpace(name), v.Text)
		} else if path != "" && v != nil {
			settings = append(settings, setting{path, v})
		}
	}
	for _, path := range sortedKeys(m.Fixed) {
		put(path, &value{Text: string(m.Fixed[path])})
	}
	for _, name := range sortedKeys(m.Fields) {
		if path := m.Fields[name]; len(values[name]) > 1 && path != "" && !strings.Contains(path, rowMark) {
			return p, fmt.Errorf("the field %q has %d rows, and its path in %v has no %s", name, len(values[name]), m, rowMark)
		}
		for row, v := range values[name] {
			put(m.atRow(m.Fields[name], row), v)
		}
	}
	var err error
	p.body, err = m.format.write(settings, p.header)
	return p, err
}

// read returns the values of all of the message's fields, in the words of scenarios.
func (m *message) read(p packet) (fields, error) {
	find, err := m.format.read(p.body)
	if err != nil {
		return nil, err
	}
	values := fields{}
	maps.Copy(values, p.inPath)
	for row, more := 0, true; more && row <= maxRows; row++ {
		more = false
		for name, path := range m.Fields {
			inTable := strings.Contains(path, rowMark)
			if header, ok := strings.CutPrefix(path, headerPrefix); ok && row == 0 {
				for _, text := range p.header.Values(strings.TrimSpace(header)) {
					values[name] = []*value{{Text: text}}
				}
			} else if path != "" && (row == 0 || inTable) {
				v := single(find(m.atRow(path, row)))
				values[name], more = append(values[name], v), more || inTable && v != nil
			}
		}
	}
	for name, rows := range values {
		for _, v := range rows {
			m.translate(name, v)
		}
	}
	return values, nil
}

// translate turns the channel's word into the scenario's. A scenario's word that the channel should have spelt in its own way equals nothing.
func (m *message) translate(field string, v *value) {
	if v == nil {
		return
	}
	for word, spelling := range m.channel.Values[field] {
		if string(spelling) == v.Text {
			v.Text = string(word)
			return
		}
	}
	if spelling, ok := m.channel.Values[field][text(v.Text)]; ok {
		*v = value{fmt.Sprintf("%q, which this channel spells %q", v.Text, spelling), several}
	}
}

// matches returns the fields in the path of a request, if that is the message's.
func (m *message) matches(r *http.Request) (fields, bool) {
	route, query, _ := strings.Cut(m.target, "?")
	want, got, values := strings.Split(route, "/"), strings.Split(r.URL.EscapedPath(), "/"), fields{}
	if r.Method != m.method || len(want) != len(got) {
		return nil, false
	}
	for i := range got {
		got[i], _ = url.PathUnescape(got[i])
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, template, _ := strings.Cut(pair, "=")
		want, got = append(want, template), append(got, r.URL.Query().Get(key))
	}
	for i, part := range want {
		if names := placeholders(part); len(names) == 1 && part == "{"+names[0]+"}" {
			values[names[0]] = []*value{{Text: got[i]}}
		} else if part != got[i] {
			return nil, false
		}
	}
	return values, true
}
