package events

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/access"
)

// kafka makes single requests. The client's producer would send again, or after its step has ended,
// and its consumer hides the gaps that retention and compaction leave.
type kafka struct{ client *kgo.Client }

func newKafka(s access.Settings) (broker, error) {
	if strings.ContainsAny(s.Address, "/@") {
		return nil, errors.New("kafka takes host:port, with no scheme; credentials go under user and password")
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(strings.Fields(strings.ReplaceAll(s.Address, ",", " "))...),
		kgo.ClientID("stepmesh"), kgo.DialTLSConfig(s.TLS), kgo.RequestRetries(2), kgo.DisableClientMetrics(),
	}
	if s.User != "" || s.Password != "" || s.Get("mechanism") != "" {
		mechanism, err := mechanismOf(s)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	return kafka{client}, nil
}

func mechanismOf(s access.Settings) (sasl.Mechanism, error) {
	switch strings.ToLower(s.Get("mechanism")) {
	case "scram-sha-256":
		return scram.Auth{User: s.User, Pass: s.Password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: s.User, Pass: s.Password}.AsSha512Mechanism(), nil
	case "plain":
	case "":
		if s.TLS == nil {
			return nil, errors.New("the password would be sent unencrypted; give tls: true, or name the mechanism")
		}
	default:
		return nil, errors.New("mechanism is plain, scram-sha-256 or scram-sha-512")
	}
	return plain.Auth{User: s.User, Pass: s.Password}.AsMechanism(), nil
}

func (k kafka) release(string) {}
func (k kafka) close()         { k.client.Close() }

type topicLayout struct {
	name string
	id   [16]byte
	// leaders holds each partition's broker.
	leaders []int32
}

var (
	errNoTopic     = errors.New("the topic does not exist")
	errNoPartition = errors.New("the broker's reply does not name the partition")
)

func (k kafka) layout(ctx context.Context, topic string) (topicLayout, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	response, err := request.RequestWith(ctx, k.client)
	if err != nil {
		return topicLayout{}, err
	}
	if len(response.Topics) != 1 || response.Topics[0].ErrorCode == kerr.UnknownTopicOrPartition.Code {
		return topicLayout{}, errNoTopic
	}
	found := response.Topics[0]
	layout := topicLayout{name: topic, id: found.TopicID, leaders: make([]int32, len(found.Partitions))}
	for _, p := range found.Partitions {
		layout.leaders[p.Partition] = p.Leader
	}
	return layout, kerr.ErrorForCode(found.ErrorCode)
}

// ends returns the offset after each partition's last record, whether or not that is committed.
func (k kafka) ends(ctx context.Context, layout topicLayout) ([]int64, error) {
	topic := kmsg.ListOffsetsRequestTopic{Topic: layout.name}
	for i := range layout.leaders {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition = int32(i)
		p.Timestamp = -1
		topic.Partitions = append(topic.Partitions, p)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(ctx, k.client)
	if err != nil {
		return nil, err
	}
	ends := slices.Repeat([]int64{-1}, len(layout.leaders))
	for _, answered := range response.Topics {
		for _, p := range answered.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, err
			}
			ends[p.Partition] = p.Offset
		}
	}
	if slices.Contains(ends, -1) {
		return nil, errNoPartition
	}
	return ends, nil
}

// mark waits for partitions that are between two leaders. A topic that is made later is read from its start.
func (k kafka) mark(ctx context.Context, _, topic string) (position, error) {
	for {
		layout, err := k.layout(ctx, topic)
		if errors.Is(err, errNoTopic) {
			return position{}, nil
		}
		var ends []int64
		if err == nil {
			ends, err = k.ends(ctx, layout)
		}
		if !kerr.IsRetriable(err) || ctx.Err() != nil {
			return position{Log: hex.EncodeToString(layout.id[:]), Next: ends}, err
		}
		time.Sleep(pollInterval)
	}
}

// surelyRefused holds the answers that a broker gives before it writes.
var surelyRefused = []error{
	kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.CorruptMessage, kerr.InvalidTopicException,
	kerr.TopicAuthorizationFailed, kerr.NotEnoughReplicas, kerr.InvalidTimestamp, kerr.UnknownTopicID,
}

func (k kafka) publish(ctx context.Context, e event) error {
	layout, err := k.layout(ctx, e.topic)
	if err != nil {
		return fmt.Errorf("%s: %w", e.topic, err)
	}
	partition := rand.IntN(len(layout.leaders))
	if e.key != nil {
		partition = kgo.StickyKeyPartitioner(nil).ForTopic(e.topic).Partition(&kgo.Record{Key: e.key}, len(layout.leaders))
	}
	if layout.leaders[partition] < 0 {
		return kerr.LeaderNotAvailable
	}
	request := kmsg.NewPtrProduceRequest()
	request.Acks = -1
	request.TimeoutMillis = int32(brokerTimeout.Milliseconds())
	request.Topics = []kmsg.ProduceRequestTopic{{
		Topic: e.topic, TopicID: layout.id,
		Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: int32(partition), Records: batchOf(e)}},
	}}
	response, err := request.RequestWith(ctx, k.client.Broker(int(layout.leaders[partition])))
	if err != nil {
		return noAnswer(err)
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return noAnswer(errNoPartition)
	}
	err = kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
	if slices.Contains(surelyRefused, err) {
		return refusal{err}
	}
	if err != nil {
		return noAnswer(err)
	}
	return nil
}

// batchOf writes a record batch of version 2, with one record.
func batchOf(e event) []byte {
	const lengthEnd, crcStart, crcEnd = 12, 17, 21
	record := kmsg.Record{Key: e.key, Value: e.body}
	for _, name := range slices.Sorted(maps.Keys(e.headers)) {
		record.Headers = append(record.Headers, kmsg.Header{Key: name, Value: []byte(e.headers[name][0])})
	}
	// A length of 0 takes one byte.
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	now := time.Now().UnixMilli()
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, FirstTimestamp: now, MaxTimestamp: now,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: 1, Records: record.AppendTo(nil),
	}
	batch.Length = int32(len(batch.AppendTo(nil)) - lengthEnd)
	data := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(data[crcStart:], crc32.Checksum(data[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}
