package events_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action/actiontest"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/events"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

const (
	mine    = "where: {json: {id: <id>}}"
	none    = mine + ", count: 0, during: 100ms"
	onlyOne = mine + ", count: 1, during: 100ms"
	mayLose = "may have been lost"
)

// broker is a real one, as the system under test sees it.
type broker struct {
	connection string
	create     func(t *testing.T, topic string)
	send       func(t *testing.T, topic, body string)
	// durable says that it stores events.
	durable bool
}

// scenario is one that has begun. Its <id> is 7.
type scenario struct {
	*actiontest.Bench
	t      *testing.T
	broker broker
	topic  string
}

func (b broker) newTopic(t *testing.T) string {
	topic := "t" + rand.Text()
	b.create(t, topic)
	return topic
}

func (b broker) prepare(t *testing.T, topic string) scenario {
	s := scenario{actiontest.New(t, events.Driver, b.connection), t, b, topic}
	s.Arguments["id"] = json.Number("7")
	s.compile(mine)
	return s
}

func (b broker) begin(t *testing.T, topic string) scenario {
	s := b.prepare(t, topic)
	s.Scenario()
	return s
}

func (s scenario) compile(options string) action.Action {
	compiled, err := s.Compile(fmt.Sprintf("{receive: it %s, %s}", s.topic, options))
	require.NoError(s.t, err)
	return compiled
}

func (s scenario) send(bodies ...string) {
	for _, body := range bodies {
		s.broker.send(s.t, s.topic, body)
	}
}

func (s scenario) receive(options string) actiontest.Done { return s.Do(s.compile(options)) }

func (s scenario) body(options string) string {
	s.t.Helper()
	done := s.receive(options)
	require.NoError(s.t, done.Err)
	return template.TextOf(done.Reply.Document["json"])
}

func (s scenario) publish(options string, trailing ...any) actiontest.Done {
	return s.Run(fmt.Sprintf("{publish: it %s, %s}", s.topic, options), trailing...)
}

// opened is a connection that a second scenario shares.
type opened struct {
	action.Connection
	action.Beginner
	action.Ender
}

func (opened) Open(context.Context) error { return nil }
func (opened) Close() error               { return nil }

func (s scenario) another(t *testing.T) scenario {
	other := s.broker.prepare(t, s.topic)
	other.Connection = opened{s.Connection, s.Connection.(action.Beginner), s.Connection.(action.Ender)}
	other.Scenario()
	return other
}

func (b broker) run(t *testing.T) {
	t.Run("finds its own event, and none from before the scenario", b.testFinding)
	t.Run("waits", b.testWaiting)
	t.Run("counts", b.testCounting)
	t.Run("does not count what it cannot read", b.testUnreadable)
	t.Run("does not count none of a misnamed field", b.testMisnamed)
	t.Run("does not count what differs only by a type", b.testMistyped)
	t.Run("scenarios share a connection", b.testSharing)
	t.Run("after a restart", b.testRestart)
	t.Run("publishes", b.testPublishing)
}

func (b broker) testFinding(t *testing.T) {
	topic := b.newTopic(t)
	b.send(t, topic, `{"id":7,"n":0}`)
	s := b.begin(t, topic)
	s.send(`{"id":8,"n":1}`, `not JSON`, `{"id":7,"n":9007199254740993}`, `{"id":"7","n":3}`)
	assert.Equal(t, `{"id":7,"n":9007199254740993}`, s.body(mine))
	assert.Equal(t, `{"id":"7","n":3}`, s.body(mine))
	assert.Regexp(t, `no event that fits where came in 100ms; earlier steps have received 2; the nearest of 2 others differs in json`, s.receive(mine+", timeout: 100ms").Err)
	assert.Equal(t, `{"id":8,"n":1}`, s.body("where: {json: {id: 8}}, shared: true"))
}

func (b broker) testWaiting(t *testing.T) {
	s := b.begin(t, b.newTopic(t))
	later := func() {
		sent := make(chan struct{})
		time.AfterFunc(200*time.Millisecond, func() {
			defer close(sent)
			s.send(`{"id":7}`)
		})
		t.Cleanup(func() { <-sent })
	}
	later()
	assert.Equal(t, `{"id":7}`, s.body(mine))
	s.send(`{"id":7}`)
	later()
	assert.ErrorContains(t, s.receive(mine+", count: 1, during: 50 seconds").Err, "exactly one event that fits where, and 2 came")
	assert.ErrorContains(t, s.receive(mine+", count: 0, during: 1 hour").Err, "cannot watch for 1h")
}

func (b broker) testCounting(t *testing.T) {
	s := b.begin(t, b.newTopic(t))
	s.send(`{"id":8}`, `{"other":7}`)
	started := time.Now()
	assert.NoError(t, s.receive(none).Err)
	assert.GreaterOrEqual(t, time.Since(started), 100*time.Millisecond)
	assert.ErrorContains(t, s.receive(onlyOne).Err, "no event that fits")
	s.send(`{"id":"7"}`)
	assert.ErrorContains(t, s.receive(none).Err, "expected no event")
	assert.Equal(t, `{"id":"7"}`, s.body(onlyOne))
	assert.NoError(t, s.receive(none).Err)
}

func (b broker) testMisnamed(t *testing.T) {
	s := b.begin(t, b.newTopic(t))
	s.send(`{"kind":"paid","order":{"account_id":7}}`)
	for where, want := range map[string]string{
		"{order: {accountId: <id>}}":         `no event has the field order.accountId, but one has "account_id"`,
		"{ordr: {account_id: {$gt: 0}}}":     `but one has "order"`,
		"{account_id: <id>}":                 "one has its value in another field",
		"{kind: paid, order: {payer: <id>}}": "one has its value in another field",
	} {
		assert.ErrorContains(t, s.receive("where: {json: "+where+"}, shared: true, count: 0, during: 100ms").Err, want, where)
	}
	assert.NoError(t, s.receive("where: {json: {kind: refunded, refund_of: <id>}}, count: 0, during: 100ms").Err)
}

func (b broker) testMistyped(t *testing.T) {
	s := b.begin(t, b.newTopic(t))
	s.send(`{"id":7,"sum":"80.00","code":"500","codes":["500"],"fee":null}`, `{"id":8,"tax":"1"}`)
	for _, field := range []string{"sum: {$gt: 0}", "code: 500", "code: {$oneOf: [500]}", "code: {$not: 404}", "codes: {$contains: 500}", `"$.codes[?@ == 500]": {$present: true}`} {
		assert.ErrorContains(t, s.receive("where: {json: {id: <id>, "+field+"}}, count: 0, during: 100ms").Err, "cannot count", field)
	}
	for _, field := range []string{"code: 404", "tax: {$gt: 0}", "fee: {$gt: 0}", "kind: refund, code: 500"} {
		assert.NoError(t, s.receive("where: {json: {id: <id>, "+field+"}}, count: 0, during: 1ms").Err, field)
	}
	s.send(`{"id":7,"sum":80}`)
	assert.ErrorContains(t, s.receive("where: {json: {id: <id>, sum: {$gt: 0}}}, count: 1, during: 100ms").Err, `json.sum: expected more than 0, actual "80.00"`)
}

func (b broker) testUnreadable(t *testing.T) {
	s := b.begin(t, b.newTopic(t))
	s.send("\x00\x00\x00\x00\x01{\"id\":7}")
	assert.ErrorContains(t, s.receive(none).Err, "cannot count")
	assert.NoError(t, s.receive("where: {headers: {kind: paid}, json: {id: <id>}}, count: 0, during: 1ms").Err)
}

func (b broker) testSharing(t *testing.T) {
	first := b.begin(t, b.newTopic(t))
	first.send(`{"id":7,"n":1}`)
	t.Run("second", func(t *testing.T) {
		second := first.another(t)
		second.send(`{"id":7,"n":2}`)
		assert.Equal(t, `{"id":7,"n":2}`, second.body(onlyOne))
	})
	assert.Equal(t, `{"id":7,"n":1}`, first.body(mine))
	assert.Equal(t, `{"id":7,"n":2}`, first.body(mine))
}

func (b broker) testRestart(t *testing.T) {
	s := b.begin(t, b.newTopic(t))
	s.send(`{"id":7,"n":1}`)
	s.body(mine)
	require.NoError(t, s.Connection.Close())
	s.send(`{"id":7,"n":2}`)
	restarted := b.begin(t, s.topic)
	if !b.durable {
		assert.ErrorContains(t, s.Do(restarted.compile(none)).Err, mayLose)
		return
	}
	done := s.Do(restarted.compile(onlyOne))
	require.NoError(t, done.Err)
	assert.Equal(t, `{"id":7,"n":2}`, template.TextOf(done.Reply.Document["json"]))
}

func (b broker) testPublishing(t *testing.T) {
	t.Setenv("SIGNATURE", "signed-by-tests")
	s := b.begin(t, b.newTopic(t))
	table := stepsdk.Table{{"id", "code", "note", "amount", "password"}, {"7", "007", "", "1.10", "Tr0ub4dor-3"}}
	published := s.publish(`json: <table row>, headers: {Order: <id>, sig: "${SIGNATURE}"}`, table)
	require.NoError(t, published.Err)
	require.NoError(t, published.Reply.Failure)
	assert.ErrorContains(t, s.receive("where: {headers: {ordr: <id>}}, count: 0, during: 100ms").Err, `one has the header "Order"`)
	received := s.receive("where: {headers: {order: <id>}}, count: 1, during: 100ms")
	require.NoError(t, received.Err)
	assert.EqualValues(t, `{"amount":1.10,"code":"007","id":7,"password":"Tr0ub4dor-3"}`, received.Reply.Document["text"])
	assert.Regexp(t, `^00-[0-9a-f]{32}-[0-9a-f]{16}-0`, strings.Join(received.Reply.Document["headers"].(match.Headers)["traceparent"], ""))
	for _, done := range []actiontest.Done{published, received} {
		require.Len(t, done.Result.Attachments, 1)
		assert.Contains(t, string(done.Result.Attachments[0].Data), `"amount":1.10`)
		assert.NotRegexp(t, "Tr0ub4dor|signed-by-tests", string(done.Result.Attachments[0].Data))
	}

	s.Arguments["id"] = "a.b"
	assert.ErrorContains(t, s.Run("{publish: it orders.<id>, text: x}").Err, "only letters, digits")
	s.Arguments["id"] = strings.Repeat("x", 1<<20+1)
	assert.ErrorContains(t, s.publish("text: <id>").Err, "limit of 1 MiB")
}

func TestActionsAreCheckedAtStartUp(t *testing.T) {
	b := actiontest.New(t, events.Driver, "nats: nats://127.0.0.1")
	b.Arguments["id"] = "7"
	for source, want := range map[string]string{
		"{receive: it a}": "say under where",
		"{receive: it a, where: {json: {type: paid}}}":                      "no value of the scenario",
		"{receive: it a, where: {text: \"${date.today} ${param.region}\"}}": "no value of the scenario",
		"{receive: it a, where: {text: a}, shared: false, timeout: <id>}":   "no value of the scenario",
		"{receive: it a, where: {}}":                                        "",
		"{receive: it a, where: {key: <id>}}":                               "key",
		"{receive: it a, where: {json: {id: {$is: 1}}}}":                    `\$is`,
		"{receive: it a.<id>, " + mine + "}":                                "use a wildcard",
		"{receive: it a b, " + mine + "}":                                   "not a subject",
		"{receive: it a, " + mine + ", count: 0}":                           "go together",
		"{receive: it a, " + mine + ", count: 2, during: 1s}":               "0 or 1",
		"{receive: it a, " + mine + ", count: 0, during: 0s}":               "longer than 0",
		"{receive: it a, " + mine + ", timeout: 5}":                         "not a length of time",
		"{receive: it a, " + none + ", expect: {text: a}}":                  "no event to check",
		"{receive: it a, " + mine + ", timout: 5s}":                         `nearest is "timeout"`,
		"{publish: it a}":                                               "one body",
		"{publish: it a.*, text: a}":                                    "wildcards",
		"{publish: it a, text: a, key: b}":                              `unknown key "key"`,
		"{publish: it a, text: a, headers: {\"two words\": something}}": "not the name of a header",
	} {
		_, err := b.Compile(source)
		assert.Regexp(t, "^team.yaml:1: .*"+want, err, source)
	}
}
