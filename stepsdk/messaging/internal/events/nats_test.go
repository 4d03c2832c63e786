package events_test

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
)

func startNATS(t *testing.T, options server.Options) *server.Server {
	options.Host = "127.0.0.1"
	options.NoSigs = true
	if options.Port == 0 {
		options.Port = testbed.FixedPorts(t, 1)
	}
	s, err := server.NewServer(&options)
	require.NoError(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	require.True(t, s.ReadyForConnections(time.Minute))
	return s
}

func dialNATS(t *testing.T, s *server.Server) *nats.Conn {
	conn, err := nats.Connect(s.ClientURL(), nats.NoReconnect())
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func plainSubjects(address string, conn *nats.Conn) broker {
	return broker{
		connection: "nats: " + address,
		create:     func(*testing.T, string) {},
		send: func(t *testing.T, topic, body string) {
			assert.NoError(t, conn.Publish(topic, []byte(body)))
			assert.NoError(t, conn.Flush())
		},
	}
}

func TestPlainNATS(t *testing.T) {
	running := startNATS(t, server.Options{})
	conn := dialNATS(t, running)
	b := plainSubjects(running.ClientURL(), conn)
	b.run(t)

	t.Run("takes nothing from a queue group, and answers no request", func(t *testing.T) {
		worker, err := conn.QueueSubscribeSync("orders.7", "workers")
		require.NoError(t, err)
		s := b.begin(t, "orders.*")
		_, err = conn.Request("orders.7", []byte("{}"), 300*time.Millisecond)
		assert.ErrorIs(t, err, nats.ErrTimeout)
		assert.Equal(t, "{}", s.body("where: {topic: orders.<id>}"))
		_, err = worker.NextMsg(time.Minute)
		assert.NoError(t, err)
	})
	t.Run("fails past its memory", func(t *testing.T) {
		for _, collects := range []bool{false, true} {
			s := b.begin(t, b.newTopic(t))
			for i := range 70 {
				s.send(strings.Repeat("x", 1<<20))
				if collects && i == 35 {
					s.another(t)
				}
			}
			assert.ErrorContains(t, s.receive(none).Err, mayLose)
			assert.NoError(t, s.another(t).receive(none).Err)
		}
	})
	t.Run("a publish with no answer is not sent again", func(t *testing.T) {
		proxy := testbed.StartProxy(t, running.Addr().String())
		trap := proxy.DropAnswers("just once")
		s := plainSubjects(proxy.Address(), conn).begin(t, "once")
		assert.ErrorIs(t, s.publish("text: just once").Err, action.ErrNoAnswer)
		assert.NoError(t, s.publish("text: another").Err)
		assert.EqualValues(t, 1, trap.Sprung.Load())
	})
}

func TestPlainNATSFailsAfterALostConnection(t *testing.T) {
	options := server.Options{Port: testbed.FixedPorts(t, 1)}
	running := startNATS(t, options)
	s := plainSubjects(running.ClientURL(), nil).begin(t, "orders")
	running.Shutdown()
	late := s.another(t)
	startNATS(t, options)
	assert.ErrorContains(t, s.receive(none).Err, mayLose)
	assert.ErrorContains(t, late.receive(none).Err, "could not be watched when the scenario began")
	assert.NoError(t, s.another(t).receive(none).Err)
}

func TestNATSWithTLSAndPermissions(t *testing.T) {
	files := testbed.NewCertificate(t)
	certificate, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	require.NoError(t, err)
	denied := &server.SubjectPermission{Deny: []string{"closed"}}
	running := startNATS(t, server.Options{
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}}, TLSTimeout: 60, AuthTimeout: 60,
		Users: []*server.User{{Username: "tests", Password: "only-for-tests", Permissions: &server.Permissions{Publish: denied, Subscribe: denied}}},
	})
	b := plainSubjects(running.ClientURL()+"\nuser: tests\npassword: only-for-tests\nca: "+files.Cert, nil)
	open := b.begin(t, "open")
	require.NoError(t, open.publish("json: {id: 7}").Err)
	assert.Equal(t, `{"id":7}`, open.body(mine))

	closed := b.begin(t, "closed")
	assert.ErrorContains(t, closed.receive(none).Err, "Permissions Violation")
	for range 2 {
		assert.ErrorContains(t, closed.publish("text: x").Reply.Failure, "Permissions Violation")
	}
}

func TestJetStream(t *testing.T) {
	options := server.Options{JetStream: true, StoreDir: t.TempDir(), Port: testbed.FixedPorts(t, 1)}
	running := startNATS(t, options)
	streams, err := jetstream.New(dialNATS(t, running))
	require.NoError(t, err)
	create := func(t *testing.T, config jetstream.StreamConfig) jetstream.Stream {
		config.Subjects = []string{config.Name, config.Name + ".>"}
		stream, err := streams.CreateStream(t.Context(), config)
		require.NoError(t, err)
		return stream
	}
	b := broker{
		connection: "nats: " + running.ClientURL(),
		create:     func(t *testing.T, topic string) { create(t, jetstream.StreamConfig{Name: topic}) },
		send: func(t *testing.T, topic, body string) {
			_, err := streams.Publish(t.Context(), topic, []byte(body))
			assert.NoError(t, err)
		},
		durable: true,
	}
	b.run(t)

	for name, remove := range map[string]func(jetstream.Stream) error{
		"purged":  func(s jetstream.Stream) error { return s.Purge(t.Context()) },
		"deleted": func(s jetstream.Stream) error { return s.DeleteMsg(t.Context(), 2) },
		"remade": func(jetstream.Stream) error {
			defer b.create(t, "remade")
			return streams.DeleteStream(t.Context(), "remade")
		},
	} {
		t.Run("fails if events are "+name, func(t *testing.T) {
			stream := create(t, jetstream.StreamConfig{Name: name})
			s := b.begin(t, name)
			s.send("{}", `{"id":7}`, "{}")
			require.NoError(t, remove(stream))
			assert.ErrorContains(t, s.receive(none).Err, mayLose)
			assert.NoError(t, s.another(t).receive(none).Err)
		})
	}
	t.Run("reads a wildcard with no consumer", func(t *testing.T) {
		stream := create(t, jetstream.StreamConfig{Name: "orders"})
		s := b.begin(t, "orders.*.paid")
		b.send(t, "orders.7.made", `{"id":7,"n":1}`)
		b.send(t, "orders.7.paid", `{"id":7,"n":2}`)
		assert.Equal(t, `{"id":7,"n":2}`, s.body(onlyOne))
		info, err := stream.Info(t.Context())
		require.NoError(t, err)
		assert.Zero(t, info.State.Consumers)
	})
	for _, retention := range []jetstream.RetentionPolicy{jetstream.WorkQueuePolicy, jetstream.InterestPolicy} {
		t.Run(fmt.Sprint("takes nothing under ", retention), func(t *testing.T) {
			name := retention.String()
			worker, err := create(t, jetstream.StreamConfig{Name: name, Retention: retention}).CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "worker"})
			require.NoError(t, err)
			assert.ErrorContains(t, b.begin(t, name).receive(none).Err, "jetstream: false")
			listening := b
			listening.connection += "\njetstream: false"
			s := listening.begin(t, name)
			s.send(`{"id":7}`)
			assert.Equal(t, `{"id":7}`, s.body(mine))
			_, err = worker.Next()
			assert.NoError(t, err)
		})
	}
	t.Run("a publish that the stream declines fails", func(t *testing.T) {
		create(t, jetstream.StreamConfig{Name: "small", MaxMsgs: 1, Discard: jetstream.DiscardNew})
		s := b.begin(t, "small")
		assert.NoError(t, s.publish("text: a").Reply.Failure)
		assert.ErrorContains(t, s.publish("text: b").Reply.Failure, "maximum messages")
	})
	t.Run("outlives a restart of the server", func(t *testing.T) {
		s := b.begin(t, b.newTopic(t))
		s.send(`{"id":7}`)
		running.Shutdown()
		running.WaitForShutdown()
		assert.Error(t, s.receive(none).Err)
		startNATS(t, options)
		assert.Equal(t, `{"id":7}`, s.body(onlyOne))
	})
}
