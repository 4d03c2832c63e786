package messaging

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/invisible"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/glue"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/steps"
)

// Service is a mapping file, ready to be served.
type Service struct {
	// Team has the file's steps.
	Team *stepsdk.Team

	file     *file
	messages []*message
	inbox    *inbox
	// address is where the system reaches the inbox.
	address string
	key     stepsdk.Key[state]
	// credentials holds the values of the variables in headers and fixed values.
	credentials []string
	lines       lines
	// steps is nil if the file has neither connections nor steps.
	steps *steps.File
}

// Load reads a mapping file, and checks it against its WSDL files. It reports each fault with its line.
func Load(path string) (*Service, error) {
	f, err := readFile(path)
	if err != nil {
		return nil, err
	}
	s := &Service{
		Team: stepsdk.NewTeam(string(f.Team), stepsdk.Contact(string(f.Contact))), file: f, key: stepsdk.NewKey[state](string(f.Team) + "-messages"),
		inbox: &inbox{instance: rand.Text(), correlation: f.Correlation, owners: map[string]string{}, ended: map[string]bool{}, news: make(chan struct{})},
	}
	(*glue.Team)(s.Team).Manifest().Runner = "messaging"
	// A file can be checked without its variables. Listen refuses one that is not set.
	if version, err := f.Version.expanded(); err == nil {
		(*glue.Team)(s.Team).Manifest().Version = version
	}
	errs := []error{f.blame(registry.CheckName("a team", string(f.Team)), "team")}
	if f.has("connections") || f.has("steps") {
		s.steps, err = steps.Add(s.Team, string(f.Team), f.root, drivers)
		errs = append(errs, err)
	}
	errs = append(errs, s.addConversations())
	return s, invisible.ExplainYAML(errors.Join(errs...), path, strings.Split(f.source, "\n"))
}

func (s *Service) addConversations() error {
	var err error
	s.messages, err = s.file.bind()
	if err != nil {
		return err
	}
	if !s.file.converses() {
		return s.checkNames()
	}
	s.inbox.messages = routes(s.messages)
	(*glue.Team)(s.Team).Keep(&s.lines)
	// Each of these runs whatever the others find, so that all the faults of a file are reported at once.
	return errors.Join(
		s.checkLookalikes(),
		s.checkNames(),
		s.addMessageSteps(),
		s.addSentences(),
	)
}

// Listen opens the file's connections and, if it has conversations, starts to take the system's calls.
// Close the result when the team has stopped.
func (s *Service) Listen(ctx context.Context) (io.Closer, error) {
	if _, err := s.file.Version.expanded(); err != nil {
		return nil, s.file.blame(err, "version")
	}
	var opened closers
	if s.steps != nil {
		if err := s.steps.Open(ctx); err != nil {
			return nil, err
		}
		opened = append(opened, s.steps)
	}
	if !s.file.converses() {
		return opened, nil
	}
	server, err := s.serveInbox(ctx)
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return append(opened, server), nil
}

type closers []io.Closer

func (all closers) Close() error {
	var errs []error
	for _, c := range all {
		errs = append(errs, c.Close())
	}
	return errors.Join(errs...)
}

// serveInbox listens at a free loopback port by default.
func (s *Service) serveInbox(ctx context.Context) (io.Closer, error) {
	listen, err := s.file.Listen.expanded()
	address, addressErr := s.file.Inbox.expanded()
	err = errors.Join(s.file.blame(err, "listen"), s.file.blame(addressErr, "inbox"), s.connect())
	for _, m := range s.messages {
		if err != nil {
			break
		}
		err = s.file.blame(m.checkEnvironment(), m.keys...)
	}
	if host, _, splitErr := net.SplitHostPort(listen); splitErr == nil && address == "" && (host == "" || net.ParseIP(host).IsUnspecified()) {
		err = errors.Join(err, s.file.blame(errors.New("this is every address of the machine, so say with inbox at which URL the system reaches it"), "listen"))
	}
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(listen, "127.0.0.1:0"))
	if err != nil {
		return nil, s.file.blame(err, "listen")
	}
	s.address = cmp.Or(strings.TrimSuffix(address, "/"), "http://"+listener.Addr().String())
	s.credentials = credentials(s.messages)
	slog.Info("taking the system's calls", "address", s.address)
	server := &http.Server{Handler: s.inbox, ReadHeaderTimeout: 10 * time.Second}
	go func() { s.inbox.stop(server.Serve(listener)) }()
	return server, nil
}

// Inbox returns the URL at which the system reaches the participants, once the service listens.
func (s *Service) Inbox() string { return s.address }

var expressionEscapes = strings.NewReplacer(`\`, `\\`, `(`, `\(`, `{`, `\{`, `/`, `\/`)

func (s *Service) addMessageSteps() error {
	var options []stepsdk.Option
	if written := string(s.file.Timeout); written != "" {
		limit, err := duration.Parse(written)
		if err != nil {
			return s.file.blame(err, "timeout")
		}
		options = append(options, stepsdk.Timeout(limit))
	}
	at := stepsdk.DefinedAt(s.file.path, s.file.line("channels"))
	s.Team.Before(s.begin, at, stepsdk.Named("the start of the exchange"), stepsdk.Repeatable())
	s.Team.After(s.finish, append(slices.Clip(options), at, stepsdk.Named("the end of the exchange"))...)
	options = append(options, stepsdk.Expression())
	for _, name := range s.file.carriedNames() {
		options = append(options, stepsdk.Provides(s.file.keyOf(name)))
	}
	added := map[string]bool{}
	for _, m := range s.messages {
		if sentence := m.sentence(); !added[sentence] {
			added[sentence] = true
			s.Team.Step(expressionEscapes.Replace(sentence), func(t *stepsdk.T) error { return s.exchange(t, m.participant, sentence) },
				slices.Concat(options, s.messageOptions(m))...)
		}
	}
	return nil
}

// messageOptions lets a step that receives follow "within", unless a channel hands it on to another team.
func (s *Service) messageOptions(m *message) []stepsdk.Option {
	options := []stepsdk.Option{stepsdk.DefinedAt(s.file.path, s.file.line(m.keys...))}
	if m.sends || slices.ContainsFunc(s.messages, func(other *message) bool { return other.Step != "" && other.sentence() == m.sentence() }) {
		return options
	}
	return append(options, stepsdk.Repeatable())
}

// choose returns the message that a sentence means under the scenario's mapping.
func (s *Service) choose(t *stepsdk.T, participant, sentence string) (*message, error) {
	var names []string
	for _, tag := range t.Scenario().Tags {
		if name, ok := strings.CutPrefix(tag, "@mapping:"); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		names = sortedKeys(s.file.Mappings)
	}
	chosen, known := s.file.Mappings[names[0]]
	if len(names) == 1 && !known {
		return nil, fmt.Errorf("%s has no mapping %q; it has %q", s.file.path, names[0], sortedKeys(s.file.Mappings))
	}
	if len(names) > 1 {
		return nil, fmt.Errorf("the scenario needs one of the mappings %q: run a diagram with --mapping NAME, and tag other scenarios @mapping:NAME", sortedKeys(s.file.Mappings))
	}
	i := slices.IndexFunc(s.messages, func(m *message) bool { return m.channelName == chosen.of(participant) && m.sentence() == sentence })
	if i < 0 {
		return nil, fmt.Errorf("the mapping %s gives %s the channel %q, which does not have this message", names[0], participant, chosen.of(participant))
	}
	return s.messages[i], nil
}
