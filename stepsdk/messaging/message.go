package messaging

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
)

const (
	rowMark      = "{row}"
	headerPrefix = "header:"
	maxRows      = 1000
	// inboxField has the address at which the system reaches the participants.
	inboxField = "inbox"
)

var errPathsClash = errors.New("it does not fit with the paths of the other fields")

// format writes and reads the bodies of one message.
type format interface {
	// check reports a path that cannot be read, or with writing cannot be set.
	check(path string, writing bool) error
	// firstRow is what {row} starts at.
	firstRow() int
	write(settings []setting, header http.Header) ([]byte, error)
	// read returns a way to look up paths, or an error if the body is not this message. A null is found as nil.
	read(p packet) (func(path string) []*value, error)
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
	sender         *sender.Sender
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
	return listed || slices.Contains(placeholders(m.REST+m.Step), field) || m.inHeaders(field)
}

func (m *message) inHeaders(field string) bool {
	return m.sends && m.method != "" && slices.ContainsFunc(slices.Collect(maps.Values(m.channel.Headers)), func(t text) bool {
		return slices.Contains(placeholders(string(t)), field)
	})
}

// lacks says that the mapping lists a field with no path, as this version of the message does not have it.
func (m *message) lacks(field string) bool {
	path, listed := m.Fields[field]
	return listed && path == "" && !slices.Contains(placeholders(m.REST), field)
}

func (m *message) atRow(path string, row int) string {
	return strings.ReplaceAll(path, rowMark, strconv.Itoa(m.format.firstRow()+row))
}

// spelt returns values as the channel writes them.
func (m *message) spelt(values fields) fields {
	out := fields{}
	for name, rows := range values {
		for _, v := range rows {
			if v != nil && m.channel.Values[name][text(v.Text)] != "" {
				v = loosely(string(m.channel.Values[name][text(v.Text)]), v.Kind)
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

func (p packet) charset() string {
	_, parameters, _ := mime.ParseMediaType(p.header.Get("Content-Type"))
	return parameters["charset"]
}

func setHeader(header http.Header, name, text string) error {
	name = strings.TrimSpace(name)
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%q cannot be the name of a header", name)
	}
	if !httpguts.ValidHeaderFieldValue(text) {
		return fmt.Errorf("the header %s cannot hold a line break or a control character", name)
	}
	header.Set(name, text)
	return nil
}

// headerNames returns those that the mapping writes out for the message, its own before its channel's.
func (m *message) headerNames() (names []string) {
	for _, path := range slices.Concat(slices.Sorted(maps.Values(m.Fields)), sortedKeys(m.Fixed)) {
		if name, isHeader := strings.CutPrefix(path, headerPrefix); isHeader {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return append(names, sortedKeys(m.channel.Headers)...)
}

func (m *message) fixedAt(path string) *value {
	// It was expanded once at start-up.
	expanded, _ := text(m.Fixed[path].Text).expanded()
	return &value{expanded, m.Fixed[path].Kind}
}

// channelHeaders leaves out one that has no value yet, such as that for a token before the reply to logging in.
func (m *message) channelHeaders(values fields) (http.Header, error) {
	header := http.Header{}
	if m.method == "" {
		return header, nil
	}
	missing := func(field string) bool { return values.first(field) == nil }
	for name, template := range m.channel.Headers {
		if slices.ContainsFunc(placeholders(string(template)), missing) {
			continue
		}
		filled, err := fill(string(template), values, verbatim)
		if err != nil {
			return header, err
		}
		if err := setHeader(header, name, filled); err != nil {
			return header, err
		}
	}
	return header, nil
}

func (m *message) write(values fields) (packet, error) {
	p := packet{status: cmp.Or(m.Status, http.StatusOK), header: http.Header{}}
	if m.Fault != "" {
		p.status = cmp.Or(m.Status, http.StatusInternalServerError)
	}
	var settings []setting
	own, err := m.channelHeaders(values)
	if err != nil {
		return p, err
	}
	put := func(path string, v *value) error {
		if path == "" || v == nil {
			return nil
		}
		if name, ok := strings.CutPrefix(path, headerPrefix); ok {
			return setHeader(own, name, v.Text)
		}
		settings = append(settings, setting{path, v})
		return nil
	}
	for _, path := range sortedKeys(m.Fixed) {
		if err := put(path, m.fixedAt(path)); err != nil {
			return p, err
		}
	}
	for _, name := range sortedKeys(m.Fields) {
		if path := m.Fields[name]; len(values[name]) > 1 && path != "" && !strings.Contains(path, rowMark) {
			return p, fmt.Errorf("the field %q has %d rows, and its path in %v has no %s", name, len(values[name]), m, rowMark)
		}
		for row, v := range values[name] {
			if err := put(m.atRow(m.Fields[name], row), v); err != nil {
				return p, err
			}
		}
	}
	p.body, err = m.format.write(settings, p.header)
	maps.Copy(p.header, own)
	return p, err
}

// read returns the values of all of the message's fields, in the words of scenarios.
func (m *message) read(p packet) (fields, error) {
	inBody, err := m.format.read(p)
	if err != nil {
		return nil, err
	}
	find := func(path string) []*value {
		name, isHeader := strings.CutPrefix(path, headerPrefix)
		if !isHeader {
			return inBody(path)
		}
		if texts := p.header.Values(strings.TrimSpace(name)); texts != nil {
			return []*value{{Text: strings.Join(texts, ", ")}}
		}
		return nil
	}
	for _, path := range sortedKeys(m.Fixed) {
		if m.fixedAt(path).check(path, single(find(path))) != nil {
			return nil, fmt.Errorf("it does not have the fixed value at %s", path)
		}
	}
	values := fields{}
	for _, name := range placeholders(m.REST) {
		values[name] = p.inPath[name]
	}
	for name, path := range m.Fields {
		if strings.Contains(path, rowMark) {
			values[name], err = m.readRows(path, find)
		} else if path != "" {
			values[name] = []*value{single(find(path))}
		}
		if err != nil {
			return nil, fmt.Errorf("the field %q: %w", name, err)
		}
	}
	for name, rows := range values {
		for _, v := range rows {
			m.translate(name, v)
		}
	}
	return values, nil
}

// readRows goes on past a row that lacks the field or is null, as long as the row itself is there.
func (m *message) readRows(path string, find func(string) []*value) (rows []*value, err error) {
	if soap, isSOAP := m.format.(*soapFormat); isSOAP {
		path = soap.byRow(path)
	}
	whole, _, _ := strings.Cut(path, rowMark)
	whole += rowMark + "]"
	if m.format.check(m.atRow(whole, 0), false) != nil {
		whole = path
	}
	if find(m.atRow(whole, maxRows)) != nil {
		return nil, fmt.Errorf("it has more than %w of %d rows", document.ErrLimit, maxRows)
	}
	for row := 0; row < maxRows && find(m.atRow(whole, row)) != nil; row++ {
		rows = append(rows, single(find(m.atRow(path, row))))
	}
	return rows, nil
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
