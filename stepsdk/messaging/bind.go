package messaging

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/registry"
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
			return map[bool]int{true: 1}[m.Fault == anyFault || m.Fault == "" && m.Status == 0]
		}
		return cmp.Or(cmp.Compare(a.Answers, b.Answers), vague(a)-vague(b), slices.Compare(a.keys, b.keys))
	})
	return own
}

func (f *file) checkMappings() (err error) {
	if len(f.Mappings) == 0 {
		return f.blame(errors.New("name at least one, with its channel"), "mappings")
	}
	for _, name := range sortedKeys(f.Mappings) {
		err = errors.Join(err, f.blame(registry.CheckName("a mapping", name), "mappings", name))
		for _, participant := range sortedKeys(f.Mappings[name]) {
			channelName := f.Mappings[name][participant]
			c, known := f.Channels[channelName]
			if _, takesPart := c.Participants[participant]; !known {
				err = errors.Join(err, f.blame(fmt.Errorf("there is no channel %q; there are %q", channelName, sortedKeys(f.Channels)), "mappings", name))
			} else if !takesPart && participant != "*" {
				err = errors.Join(err, f.blame(fmt.Errorf("the channel %s has no participant %q", channelName, participant), "mappings", name))
			}
		}
	}
	return err
}

type binder struct {
	*file
	definitions map[string]*wsdl.Definitions
}

func (b *binder) bind(m *message, siblings []*message) (err error) {
	ways := slices.DeleteFunc([]string{m.Operation, m.REST, m.Step, m.Answers}, func(way string) bool { return way == "" })
	switch {
	case len(ways) != 1:
		return errors.New("give it one of operation, rest, step and answers")
	case m.System == "":
		return errors.New("name the collapsed pool with system, here or at the top")
	case m.Answers == "" && (m.Fault != "" || m.Status != 0):
		return errors.New("only an answer has a fault or a status")
	case m.Status != 0 && (m.Status < 200 || m.Status > 599):
		return errors.New("a status is from 200 to 599")
	case m.Step != "" && m.Session == "" && len(m.Fields) > 0:
		return errors.New("a step takes its data as {field} in its sentence, and its fields are read from the key that session names")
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
	if b.definitions[name] == nil {
		d, err := wsdl.Load(filepath.Join(map[bool]string{false: filepath.Dir(b.path)}[filepath.IsAbs(name)], name))
		if err != nil {
			return err
		}
		b.definitions[name] = d
	}
	o, err := b.definitions[name].Operation(m.Service, m.PortType, m.Port, m.Operation)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	m.format, m.method, m.URL = newSOAP(o, o.Input, "", m.channel.Namespaces), http.MethodPost, cmp.Or(m.URL, m.channel.URL)
	if address, err := url.Parse(o.Address); err == nil && !m.sends {
		m.target = cmp.Or(m.At, address.Path, "/")
	}
	return nil
}

func (m *message) bindREST() error {
	method, target, _ := strings.Cut(m.REST, " ")
	m.format, m.method, m.target, m.URL = jsonFormat{}, strings.ToUpper(method), strings.TrimSpace(target), cmp.Or(m.URL, m.channel.URL)
	if !strings.HasPrefix(m.target, "/") {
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
	m.request.answers, m.format = append(m.request.answers, m), m.request.format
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
	case o.Faults[m.Fault] == nil && m.Fault != anyFault:
		return fmt.Errorf("the operation %s has no fault %q; it has %q, and %q stands for all", m.request.Operation, m.Fault, sortedKeys(o.Faults), anyFault)
	default:
		m.format = newSOAP(o, o.Faults[m.Fault], m.name, m.channel.Namespaces)
	}
	return nil
}

func (b *binder) checkFields(m *message) error {
	for _, path := range slices.Concat(slices.Sorted(maps.Values(m.Fields)), sortedKeys(m.Fixed)) {
		if path != "" && !strings.HasPrefix(path, headerPrefix) {
			if err := m.format.check(m.atRow(path, 0), m.sends && m.Step == ""); err != nil {
				return fmt.Errorf("the path %s: %w", path, err)
			}
		}
	}
	soap, isSOAP := m.format.(*soapFormat)
	switch {
	case m.method == "":
	case m.sends && m.URL == "":
		// The address in a WSDL is often that of production.
		return errors.New("give it a url, here or in its channel; the address in a WSDL is never called")
	case m.sends:
	case m.Fields[b.Correlation] == "" && !slices.Contains(placeholders(m.REST), b.Correlation):
		return fmt.Errorf("a call from the system needs the correlation field %q, to tell which scenario it is for", b.Correlation)
	case isSOAP && soap.operation.Output != nil && !answered(m):
		return fmt.Errorf("the operation %s has an output, so %s needs a message that answers it", m.Operation, m.participant)
	}
	return nil
}

func answered(m *message) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.channel.Participants[m.participant].Sends)), func(s messageSpec) bool { return s.Answers == m.name })
}
