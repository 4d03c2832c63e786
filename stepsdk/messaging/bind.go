package messaging

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/wsdl"
)

// bind returns the file's messages, each checked against its WSDL.
func (f *file) bind() (all []*message, err error) {
	b := &binder{file: f, definitions: map[string]*wsdl.Definitions{}}
	for _, channelName := range sortedKeys(f.Channels) {
		for _, participant := range sortedKeys(f.Channels[channelName].Participants) {
			own := f.messagesOf(channelName, participant)
			for _, m := range own {
				err = errors.Join(err, f.blame(b.bind(m, own), m.keys...))
			}
			all = append(all, own...)
		}
	}
	return all, errors.Join(err, f.checkMappings())
}

// messagesOf returns the requests before the answers.
func (f *file) messagesOf(channelName, participant string) (own []*message) {
	c := f.Channels[channelName]
	for way, specs := range map[string]map[string]messageSpec{"sends": c.Participants[participant].Sends, "receives": c.Participants[participant].Receives} {
		for name, spec := range specs {
			spec.System = cmp.Or(spec.System, f.System)
			own = append(own, &message{
				messageSpec: spec, channel: c, channelName: channelName, participant: participant, name: name, sends: way == "sends",
				keys: []string{"channels", channelName, "participants", participant, way, name},
			})
		}
	}
	slices.SortFunc(own, func(a, b *message) int {
		// An answer that fits any fault or any success is tried last.
		vague := func(m *message) int {
			if m.Fault == anyFault || m.Fault == "" && m.Status == 0 {
				return 1
			}
			return 0
		}
		return cmp.Or(cmp.Compare(a.Answers, b.Answers), len(b.Fixed)-len(a.Fixed), vague(a)-vague(b), slices.Compare(a.keys, b.keys))
	})
	return own
}

type binder struct {
	*file
	definitions map[string]*wsdl.Definitions
}

func (b *binder) bind(m *message, siblings []*message) (err error) {
	if err := m.checkKeys(); err != nil {
		return err
	}
	switch {
	case m.Operation != "":
		err = b.bindOperation(m)
	case m.REST != "":
		err = m.bindREST()
	case m.Step != "":
		m.format = jsonFormat{}
	default:
		err = m.bindAnswer(siblings)
	}
	if err != nil || m.format == nil {
		return err
	}
	return b.checkFields(m)
}

func (b *binder) bindOperation(m *message) error {
	name := cmp.Or(m.WSDL, m.channel.WSDL)
	if name == "" {
		return errors.New("an operation needs a wsdl, here or in its channel")
	}
	d, tried := b.definitions[name]
	if tried && d == nil {
		// The first message that needed the file has reported why it cannot be read.
		return nil
	}
	if !tried {
		path := filepath.Clean(name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(b.path), path)
		}
		d, err := wsdl.Load(path)
		b.definitions[name] = d
		if err != nil {
			return err
		}
	}
	o, err := b.definitions[name].Operation(m.Service, m.PortType, m.Port, m.Operation)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	m.format = newSOAP(o, o.Input, "", m.channel.Namespaces)
	m.method = http.MethodPost
	m.URL = cmp.Or(m.URL, m.channel.URL)
	if m.sends {
		return nil
	}
	if address, err := url.Parse(o.Address); err == nil && strings.HasPrefix(address.Path, "/") {
		m.target = address.Path
	}
	m.target = cmp.Or(m.At, m.target, "/")
	return nil
}

func (m *message) bindREST() error {
	method, target, _ := strings.Cut(m.REST, " ")
	m.format = jsonFormat{}
	m.method = strings.ToUpper(method)
	m.target = strings.TrimSpace(target)
	m.URL = cmp.Or(m.URL, m.channel.URL)
	if !strings.HasPrefix(m.target, "/") || !httpguts.ValidHeaderFieldName(method) {
		return errors.New("write rest as a method and a path, as in POST /orders/{order}")
	}
	return nil
}

func (m *message) bindAnswer(siblings []*message) error {
	i := slices.IndexFunc(siblings, func(r *message) bool { return r.name == m.Answers && r.sends != m.sends && r.Operation+r.REST != "" })
	if i < 0 {
		return fmt.Errorf("%s has no request %q that goes the other way", m.participant, m.Answers)
	}
	m.request = siblings[i]
	m.request.answers = append(m.request.answers, m)
	m.format = m.request.format
	request, isSOAP := m.format.(*soapFormat)
	if !isSOAP {
		if m.Fault != "" && m.format != nil {
			return errors.New("only SOAP has faults; give its status")
		}
		return nil
	}
	switch o := request.operation; {
	case o.Output == nil:
		return fmt.Errorf("the operation %s is one-way, so it has no answer", m.request.Operation)
	case m.Fault == "":
		m.format = newSOAP(o, o.Output, "", m.channel.Namespaces)
	case m.Fault != anyFault && !slices.Contains(o.Faults(), m.Fault):
		return fmt.Errorf("the operation %s has no fault %q; it has %q, and %q stands for all", m.request.Operation, m.Fault, o.Faults(), anyFault)
	default:
		fault, err := o.Fault(m.Fault)
		if err != nil {
			return err
		}
		m.format = newSOAP(o, fault, m.name, m.channel.Namespaces)
	}
	return nil
}
