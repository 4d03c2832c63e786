package events

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.opentelemetry.io/otel/propagation"
	"golang.org/x/net/http/httpguts"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

var (
	kafkaTopic  = regexp.MustCompile(`^[\w.-]{1,249}$`)
	natsSubject = regexp.MustCompile(`^[^\s.*>]+(\.[^\s.*>]+)*$`)
	natsFilter  = regexp.MustCompile(`^(([^\s.*>]+|\*)\.)*([^\s.*>]+|\*|>)$`)
	// topicValue keeps a value from leading to another part of the subjects.
	topicValue = regexp.MustCompile(`^[\pL\pN_-]+$`)
)

type publish struct {
	*connection
	topic, key, headers, json, text *template.Template
}

func (c *connection) compilePublish(spec action.Spec) (action.Action, error) {
	known := []string{"json", "text", "headers"}
	if c.isKafka {
		known = append(known, "key")
	}
	errs := []error{spec.CheckKeys(known...)}
	note := func(t *template.Template, err error) *template.Template {
		errs = append(errs, err)
		return t
	}
	p := &publish{
		connection: c,
		topic:      note(spec.Compiler.CompileText(spec.Head)),
		key:        note(spec.Compiler.CompileText(spec.Options.Get("key"))),
		headers:    note(spec.Compiler.Compile(spec.Options.Get("headers"))),
		json:       note(spec.Compiler.CompileJSON(spec.Options.Get("json"))),
		text:       note(spec.Compiler.CompileText(spec.Options.Get("text"))),
	}
	if (spec.Options.Get("json") == nil) == (spec.Options.Get("text") == nil) {
		errs = append(errs, spec.Head.Errorf("an event has one body: give json or text"))
	}
	if err := c.checkTopic(template.Join(p.topic.Shape(), func(string) string { return "x" }), natsSubject); err != nil {
		errs = append(errs, spec.Head.Errorf("%w", err))
	}
	return p, errors.Join(append(errs, checkHeaders(spec.Options.Get("headers")))...)
}

func (c *connection) checkTopic(name string, subject *regexp.Regexp) error {
	if c.isKafka && !kafkaTopic.MatchString(name) {
		return fmt.Errorf("%q is not the name of a topic, which has only letters, digits, ., - and _", name)
	}
	if !c.isKafka && !subject.MatchString(name) {
		return fmt.Errorf("%q is not a subject, such as orders.paid; only receive takes the wildcards * and >", name)
	}
	return nil
}

func checkHeaders(headers *template.Node) error {
	if headers == nil {
		return nil
	}
	if headers.Kind != template.Mapping {
		return headers.Errorf("expected the names of headers with their values")
	}
	var errs []error
	for i, name := range headers.Keys {
		_, err := headers.Items[i].Scalar()
		if !httpguts.ValidHeaderFieldName(name) {
			err = headers.Items[i].Errorf("%q is not the name of a header", name)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (p *publish) ReadsOnly() bool  { return false }
func (p *publish) Fields() []string { return eventFields }

func (p *publish) Fill(scope template.Scope) (action.Request, error) {
	var e event
	var err error
	e.topic, err = p.fillTopic(scope)
	if err != nil {
		return nil, err
	}
	e.headers, err = p.fillHeaders(scope)
	if err != nil {
		return nil, err
	}
	e.body, err = p.fillBody(scope)
	if err != nil {
		return nil, err
	}
	if len(e.body) > maxBodyBytes {
		return nil, errTooLarge
	}
	key, err := p.key.Text(scope)
	if p.key != nil {
		e.key = []byte(key)
	}
	return func(t *stepsdk.T) (*action.Reply, error) { return p.send(t, e) }, err
}

func (p *publish) fillTopic(scope template.Scope) (string, error) {
	parts, err := p.topic.Parts(scope)
	if err != nil {
		return "", err
	}
	for _, part := range parts {
		if !part.IsFixed() && part.Source != template.Environment && (part.Value == nil || !topicValue.MatchString(part.Text)) {
			return "", fmt.Errorf("%v is %q, and a value in a topic may have only letters, digits, - and _", part.Reference, part.Text)
		}
	}
	topic := template.Join(parts, nil)
	return topic, p.checkTopic(topic, natsSubject)
}

func (p *publish) fillHeaders(scope template.Scope) (match.Headers, error) {
	headers := match.Headers{}
	if p.headers == nil {
		return headers, nil
	}
	for _, name := range p.headers.Node.Keys {
		value, err := p.headers.Get(name).Text(scope)
		if err != nil {
			return nil, err
		}
		if !p.isKafka && strings.ContainsAny(value, "\r\n") {
			return nil, fmt.Errorf("the header %s has a line break, which NATS cannot carry", name)
		}
		headers[name] = []string{value}
	}
	return headers, nil
}

func (p *publish) fillBody(scope template.Scope) ([]byte, error) {
	if p.json == nil {
		text, err := p.text.Text(scope)
		return []byte(text), err
	}
	value, err := p.json.Fill(scope)
	return []byte(template.TextOf(template.Typed(value, nil))), err
}

func (p *publish) send(t *stepsdk.T, e event) (*action.Reply, error) {
	p.settings.Mask(t)
	for _, secret := range p.headers.Variables() {
		t.Mask(secret)
	}
	trace := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(t.Context(), trace)
	for name, value := range trace {
		if e.headers[name] == nil {
			e.headers[name] = []string{value}
		}
	}
	err := p.broker.publish(t.Context(), e)
	if err == nil || errors.Is(err, action.ErrNoAnswer) {
		e.record(t, "published")
	}
	if errors.As(err, new(refusal)) {
		return &action.Reply{Document: e.document(), Failure: err, Refused: true}, nil
	}
	if err != nil {
		return nil, err
	}
	return &action.Reply{Document: e.document()}, nil
}
