package events_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/stepmesh/stepmesh/internal/testbed"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
)

type kafkaBed struct {
	broker
	testbed.Kafka
	client *kgo.Client
}

func (k kafkaBed) dial(t *testing.T, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(k.Address), kgo.MetadataMinAge(50*time.Millisecond))...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// createTopic takes settings as name=value.
func (k kafkaBed) createTopic(t *testing.T, topic string, partitions int32, settings ...string) {
	wanted := kmsg.CreateTopicsRequestTopic{Topic: topic, NumPartitions: partitions, ReplicationFactor: 1}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		wanted.Configs = append(wanted.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	response, err := (&kmsg.CreateTopicsRequest{TimeoutMillis: 60_000, Topics: []kmsg.CreateTopicsRequestTopic{wanted}}).RequestWith(t.Context(), k.client)
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
	// The broker learns of a topic a moment after its controller.
	require.Eventually(t, func() bool {
		found, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}).RequestWith(t.Context(), k.client)
		return err == nil && found.Topics[0].ErrorCode == 0 && found.Topics[0].TopicID == response.Topics[0].TopicID
	}, time.Minute, 20*time.Millisecond)
}

func produce(t *testing.T, client *kgo.Client, topic, key, body string) *kgo.Record {
	record := &kgo.Record{Topic: topic, Key: []byte(key), Value: []byte(body)}
	assert.NoError(t, client.ProduceSync(t.Context(), record).FirstErr())
	return record
}

func TestFullKafka(t *testing.T) {
	if os.Getenv("STEPMESH_FULL") != "1" {
		t.Skip("only with STEPMESH_FULL=1")
	}
	k := kafkaBed{Kafka: testbed.StartKafka(t)}
	k.client = k.dial(t)
	k.broker = broker{
		connection: "kafka: " + k.Address,
		create:     func(t *testing.T, topic string) { k.createTopic(t, topic, 3) },
		send: func(t *testing.T, topic, body string) {
			produce(t, k.client, topic, body, body)
			// The order between partitions goes by the millisecond.
			time.Sleep(2 * time.Millisecond)
		},
		durable: true,
	}
	k.run(t)
	t.Run("a key picks the partition of other clients", k.testKeys)
	t.Run("transactions", k.testTransactions)
	t.Run("a topic that is missing, made later or made anew", k.testTopics)
	t.Run("retention", k.testRetention)
	t.Run("compaction", k.testCompaction)
	t.Run("credentials", k.testCredentials)
	t.Run("a publish with no answer is not sent again", k.testNoAnswer)
	groups, err := kmsg.NewPtrListGroupsRequest().RequestWith(t.Context(), k.client)
	require.NoError(t, err)
	assert.Empty(t, groups.Groups)
}

func (k kafkaBed) testKeys(t *testing.T) {
	s := k.begin(t, k.newTopic(t))
	for id := range 6 {
		s.Arguments["id"] = fmt.Sprint("key", id)
		before := produce(t, k.client, s.topic, fmt.Sprint("key", id), "0")
		require.NoError(t, s.publish("key: <id>, json: 1").Err)
		after := produce(t, k.client, s.topic, fmt.Sprint("key", id), "2")
		assert.Equal(t, before.Offset+2, after.Offset)
		assert.Equal(t, "0", s.body("where: {key: <id>}"))
		assert.Equal(t, "1", s.body("where: {key: <id>}"))
	}
}

func (k kafkaBed) testTransactions(t *testing.T) {
	k.createTopic(t, "transactions", 1)
	producer := k.dial(t, kgo.TransactionalID("tests"))
	require.NoError(t, producer.BeginTransaction())
	produce(t, producer, "transactions", "", `{"id":7,"n":0}`)
	s := k.begin(t, "transactions")
	produce(t, producer, s.topic, "", `{"id":7,"n":1}`)
	require.NoError(t, producer.EndTransaction(t.Context(), kgo.TryAbort))
	assert.NoError(t, s.receive(none).Err)

	hurried := k.prepare(t, s.topic)
	hurried.Timeout = 3 * time.Second
	hurried.Scenario()
	require.NoError(t, producer.BeginTransaction())
	produce(t, producer, s.topic, "", `{"id":8}`)
	s.send(`{"id":7,"n":2}`)
	assert.ErrorContains(t, hurried.receive(none).Err, "a transaction is still open")
	require.NoError(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	assert.Equal(t, `{"id":7,"n":2}`, s.body(onlyOne))
	assert.Equal(t, `{"id":8}`, s.body("where: {json: {id: 8}}, shared: true"))
}

func (k kafkaBed) testTopics(t *testing.T) {
	s := k.begin(t, "later")
	assert.ErrorContains(t, s.publish("text: x").Err, "does not exist")
	assert.ErrorContains(t, s.receive(none).Err, "does not exist")
	k.create(t, s.topic)
	second := s.another(t)
	s.send(`{"id":7}`)
	assert.Equal(t, `{"id":7}`, s.body(onlyOne))

	deletion := kmsg.DeleteTopicsRequest{TimeoutMillis: 60_000, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &s.topic}}}
	_, err := deletion.RequestWith(t.Context(), k.client)
	require.NoError(t, err)
	k.create(t, s.topic)
	assert.ErrorContains(t, second.receive(none).Err, "made anew")
}

func (k kafkaBed) testRetention(t *testing.T) {
	k.createTopic(t, "trimmed", 1)
	s := k.begin(t, "trimmed")
	s.send(`{"id":7}`)
	trim := kmsg.DeleteRecordsRequest{TimeoutMillis: 60_000, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: s.topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 1}}},
	}}
	_, err := trim.RequestWith(t.Context(), k.client)
	require.NoError(t, err)
	assert.ErrorContains(t, s.receive(none).Err, "retention has removed")
}

func (k kafkaBed) testCompaction(t *testing.T) {
	k.createTopic(t, "compacted", 1, "cleanup.policy=compact", "segment.ms=10", "min.cleanable.dirty.ratio=0")
	s := k.begin(t, "compacted")
	s.send(`{"id":7}`, `{"id":7}`)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		s.send("{}")
		err := s.receive(onlyOne).Err
		require.Error(t, err, "the event came twice")
		if strings.Contains(err.Error(), "compaction has removed") {
			return
		}
	}
	t.Fatal("the topic was not compacted")
}

func (k kafkaBed) testCredentials(t *testing.T) {
	for _, mechanism := range []string{"plain", "scram-sha-512"} {
		guarded := k.broker
		guarded.connection = fmt.Sprintf("kafka: %s\nca: %s\nmechanism: %s\nuser: stepmesh\npassword: only-for-tests", k.Guarded, k.Certificate.Cert, mechanism)
		s := guarded.begin(t, k.newTopic(t))
		require.NoError(t, s.publish("json: {id: 7}").Err)
		assert.Equal(t, `{"id":7}`, s.body(mine))
		guarded.connection += "-not"
		assert.ErrorContains(t, guarded.begin(t, s.topic).receive(none).Err, "SASL_AUTHENTICATION_FAILED")
	}
}

func (k kafkaBed) testNoAnswer(t *testing.T) {
	trap := k.Proxy.DropAnswers("just once")
	s := k.begin(t, k.newTopic(t))
	assert.ErrorIs(t, s.publish("json: {id: 7, note: just once}").Err, action.ErrNoAnswer)
	assert.NoError(t, s.publish("json: {id: 8}").Err)
	assert.Contains(t, s.body(onlyOne), "just once")
	assert.EqualValues(t, 1, trap.Sprung.Load())
}
