package messaging

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/registry"
)

func (f *file) checkMappings() (err error) {
	if len(f.Mappings) == 0 && len(f.Channels) > 0 {
		return f.blame(errors.New("name at least one, with its channel"), "mappings")
	}
	for _, name := range sortedKeys(f.Mappings) {
		err = errors.Join(err, f.blame(registry.CheckName("a mapping", name), "mappings", name))
		if len(f.Mappings[name]) == 0 {
			err = errors.Join(err, f.blame(errors.New("give it a channel"), "mappings", name))
		}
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

// checkKeys refuses keys that contradict each other, or that would have no effect.
func (m *message) checkKeys() error {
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
	case m.Operation == "" && m.WSDL+m.Service+m.PortType+m.Port+m.At != "":
		return errors.New("only an operation has wsdl, service, port-type, port and at")
	case m.At != "" && (m.sends || m.At[0] != '/'):
		return errors.New("at is the path, such as /notary, at which a participant receives a call")
	case m.URL != "" && (!m.sends || m.Operation+m.REST == ""):
		return errors.New("only a request that a participant sends has a url")
	case m.Repeatable != nil && (!m.sends || m.Operation+m.REST == ""):
		return errors.New("only a request that a participant sends is repeatable")
	case m.Step == "" && m.Session != "":
		return errors.New("only a step has a session key")
	case variable.MatchString(m.REST + m.Step):
		return errors.New("variables of the environment go in url, headers and fixed; a field is written with no $")
	case m.Step != "" && m.Session == "" && (len(m.Fixed) > 0 || m.hasFieldPath()):
		return errors.New("a step takes its data as {field} in its sentence, and its fields are read from the key that session names")
	}
	return nil
}

func (m *message) hasFieldPath() bool {
	for _, path := range m.Fields {
		if path != "" {
			return true
		}
	}
	return false
}

func (b *binder) checkFields(m *message) error {
	writing := m.sends && m.Step == ""
	sample := fields{}
	for _, path := range slices.Concat(slices.Sorted(maps.Values(m.Fields)), sortedKeys(m.Fixed)) {
		var err error
		if name, isHeader := strings.CutPrefix(path, headerPrefix); isHeader {
			err = setHeader(http.Header{}, name, "")
		} else if path != "" {
			err = m.format.check(m.atRow(path, 0), writing)
		}
		if _, isFixed := m.Fixed[path]; isFixed && strings.Contains(path, rowMark) {
			err = errors.New("a fixed value has no rows")
		}
		if err != nil {
			return fmt.Errorf("the path %s: %w", path, err)
		}
	}
	for name := range m.Fields {
		sample[name] = []*value{{}}
	}
	if writing {
		if _, err := m.write(sample); err != nil {
			return err
		}
	}
	return b.checkRequest(m)
}

func (b *binder) checkRequest(m *message) error {
	soap, isSOAP := m.format.(*soapFormat)
	switch {
	case m.method == "":
	case m.sends && m.URL == "":
		// The address in a WSDL is often that of production.
		return errors.New("give it a url, here or in its channel; the address in a WSDL is never called")
	case m.sends:
	case b.Correlation == "":
		return errors.New("name a field as correlation at the top, to tell which scenario a call from the system is for")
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

// checkNames finds a misspelt field outside the messages and sentences.
func (s *Service) checkNames() (err error) {
	f := s.file
	for _, name := range sortedKeys(f.Types) {
		if k := f.Types[name]; k != number && k != boolean {
			err = errors.Join(err, f.blame(errors.New("a type is number or boolean; all else is text"), "types", name))
		}
		err = errors.Join(err, f.blame(s.checkField(name), "types", name))
	}
	for _, name := range f.Carry {
		err = errors.Join(err, f.blame(s.checkField(name), "carry"))
	}
	if f.Correlation != "" {
		err = errors.Join(err, f.blame(s.checkField(f.Correlation), "correlation"))
	}
	for _, name := range sortedKeys(f.Channels) {
		c := f.Channels[name]
		for _, field := range sortedKeys(c.Values) {
			fault := s.checkField(field)
			if fault == nil {
				fault = checkSpellings(c.Values[field])
			}
			err = errors.Join(err, f.blame(fault, "channels", name, "values", field))
		}
		for _, header := range sortedKeys(c.Headers) {
			err = errors.Join(err, f.blame(s.checkHeader(header, string(c.Headers[header])), "channels", name, "headers", header))
		}
	}
	return err
}

func (s *Service) checkField(name string) error {
	if !slices.ContainsFunc(s.messages, func(m *message) bool { return m.has(name) }) {
		return fmt.Errorf("no message has the field %q", name)
	}
	return nil
}

func checkSpellings(spellings map[text]text) error {
	all := slices.Sorted(maps.Values(spellings))
	for i, spelling := range all {
		if spelling == "" {
			return errors.New("each word needs a spelling")
		}
		if i > 0 && spelling == all[i-1] {
			return fmt.Errorf("two words are spelt %q, so a message that has it could mean either", spelling)
		}
	}
	return nil
}

func (s *Service) checkHeader(name, template string) error {
	given := slices.Concat(s.file.carriedNames(), []string{inboxField})
	for _, names := range s.file.Data {
		for _, written := range names {
			field, _, _ := strings.Cut(written, "=")
			given = append(given, strings.TrimSpace(field))
		}
	}
	for _, field := range placeholders(template) {
		if !slices.Contains(given, field) {
			return fmt.Errorf("{%s} is not carried, and no sentence sets it", field)
		}
	}
	return setHeader(http.Header{}, name, template)
}
