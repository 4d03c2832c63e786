package events

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

// partitionsReader fetches the partitions of a Kafka topic by offset, in no consumer group.
type partitionsReader struct {
	kafka
	topic string
	at    position
}

func (k kafka) open(topic string, from position) reader {
	from.Next = slices.Clone(from.Next)
	return &partitionsReader{k, topic, from}
}

func (r *partitionsReader) read(ctx context.Context, whole bool, visit func(event)) error {
	layout, err := r.layout(ctx, r.topic)
	if err != nil {
		return err
	}
	id := hex.EncodeToString(layout.id[:])
	if r.at.Log != "" && r.at.Log != id || len(layout.leaders) < len(r.at.Next) {
		return lost("the topic was made anew")
	}
	r.at.Log = id
	r.at.Next = append(r.at.Next, make([]int64, len(layout.leaders)-len(r.at.Next))...)
	ends, err := r.ends(ctx, layout)
	if err != nil {
		return err
	}
	for partition, end := range ends {
		if err := r.readPartition(ctx, layout, int32(partition), end, whole, visit); err != nil {
			return err
		}
	}
	return nil
}

func (r *partitionsReader) readPartition(ctx context.Context, layout topicLayout, partition int32, end int64, whole bool, visit func(event)) error {
	if end < r.at.Next[partition] {
		return lost("the end of partition %d was cut off", partition)
	}
	for r.at.Next[partition] < end {
		offset := r.at.Next[partition]
		fetched, err := r.fetch(ctx, layout, partition, offset)
		if err != nil {
			return err
		}
		records, next, err := committedRecords(fetched, offset)
		if err != nil {
			return err
		}
		r.at.Next[partition] = next
		for _, record := range records {
			visit(eventOf(r.topic, record))
		}
		if next > offset {
			continue
		}
		// An open transaction hides all that follows its first record.
		if !whole {
			return nil
		}
		if timeLeft(ctx) < 4*pollInterval {
			return fmt.Errorf("cannot count the events, as a transaction is still open in partition %d", partition)
		}
		time.Sleep(pollInterval)
	}
	return nil
}

func (r *partitionsReader) fetch(ctx context.Context, layout topicLayout, partition int32, offset int64) (*kmsg.FetchResponseTopicPartition, error) {
	const readCommitted = 1
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition = partition
	wanted.FetchOffset = offset
	wanted.PartitionMaxBytes = maxBodyBytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = readCommitted
	request.Topics = []kmsg.FetchRequestTopic{{Topic: layout.name, TopicID: layout.id, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, r.client.Broker(int(layout.leaders[partition])))
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, errors.Join(errNoPartition, kerr.ErrorForCode(response.ErrorCode))
	}
	return &response.Topics[0].Partitions[0], nil
}

// committedRecords reads a fetch twice. With aborted records and markers it must leave no offset out.
func committedRecords(fetched *kmsg.FetchResponseTopicPartition, offset int64) ([]*kgo.Record, int64, error) {
	options := kgo.ProcessFetchPartitionOpts{Offset: offset, Partition: fetched.Partition, KeepControlRecords: true}
	all, next := kgo.ProcessFetchPartition(options, fetched, kgo.DefaultDecompressor(), nil)
	if errors.Is(all.Err, kerr.OffsetOutOfRange) {
		return nil, 0, lost("retention has removed events of partition %d", fetched.Partition)
	}
	if all.Err != nil {
		return nil, 0, all.Err
	}
	if int64(len(all.Records)) != next-offset {
		return nil, 0, lost("compaction has removed events of partition %d", fetched.Partition)
	}
	options.KeepControlRecords = false
	options.IsolationLevel = kgo.ReadCommitted()
	committed, _ := kgo.ProcessFetchPartition(options, fetched, kgo.DefaultDecompressor(), nil)
	return committed.Records, next, committed.Err
}

func eventOf(topic string, record *kgo.Record) event {
	headers := match.Headers{}
	for _, h := range record.Headers {
		headers[h.Key] = append(headers[h.Key], textOrHex(h.Value))
	}
	return event{
		topic: topic, key: record.Key, headers: headers, body: record.Value,
		id: fmt.Sprintf("%s/%d/%d", topic, record.Partition, record.Offset), partition: record.Partition, time: record.Timestamp,
	}
}
