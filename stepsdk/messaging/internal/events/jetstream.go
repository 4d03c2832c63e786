package events

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

// streamOf returns the stream that stores all of a subject, or nil.
func (n *natsBroker) streamOf(ctx context.Context, subject string) (*jetstream.StreamInfo, error) {
	if !n.jetStream {
		return nil, nil
	}
	streams, err := n.streams()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	name, err := streams.StreamNameBySubject(ctx, subject)
	for _, none := range []error{jetstream.ErrStreamNotFound, nats.ErrNoResponders, jetstream.ErrJetStreamNotEnabled, jetstream.ErrJetStreamNotEnabledForAccount} {
		if errors.Is(err, none) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("asking JetStream for the subject's stream: %w; if this user may not, give the connection jetstream: false", err)
	}
	stream, err := streams.Stream(ctx, name)
	if err != nil {
		return nil, err
	}
	if !stores(stream.CachedInfo(), subject) {
		return nil, nil
	}
	return stream.CachedInfo(), nil
}

func stores(stream *jetstream.StreamInfo, subject string) bool {
	return slices.ContainsFunc(stream.Config.Subjects, func(stored string) bool { return covers(stored, subject) })
}

// covers says whether every subject that fits inner also fits outer.
func covers(outer, inner string) bool {
	outers := strings.Split(outer, ".")
	inners := strings.Split(inner, ".")
	for i, token := range inners {
		if i == len(outers) {
			return false
		}
		if outers[i] == ">" {
			return true
		}
		if token == ">" || outers[i] != "*" && outers[i] != token {
			return false
		}
	}
	return len(outers) == len(inners)
}

func endOf(stream *jetstream.StreamInfo) (position, error) {
	const advice = "give the connection jetstream: false to hear the subject itself"
	name := stream.Config.Name
	if stream.Config.Retention != jetstream.LimitsPolicy {
		return position{}, fmt.Errorf("the stream %s drops what its consumers have taken; %s", name, advice)
	}
	if stream.Config.SubjectTransform != nil {
		return position{}, fmt.Errorf("the stream %s stores events under other subjects; %s", name, advice)
	}
	return position{Stream: name, Log: creation(stream), Next: []int64{int64(stream.State.LastSeq) + 1}}, nil
}

func creation(stream *jetstream.StreamInfo) string {
	return stream.Created.UTC().Format(time.RFC3339Nano)
}

// streamReader asks for messages by number, so it needs no consumer.
type streamReader struct {
	broker  *natsBroker
	subject string
	from    position
	next    uint64
}

func (r *streamReader) read(ctx context.Context, _ bool, visit func(event)) error {
	streams, err := r.broker.streams()
	if err != nil {
		return err
	}
	end, err := r.check(ctx, streams)
	if err != nil || r.next > end {
		return err
	}
	for r.next <= end {
		message, err := r.get(ctx, streams.Conn())
		if err != nil {
			return err
		}
		if message == nil {
			r.next = end + 1
			break
		}
		e, err := message.event(r.from.Stream)
		if err != nil {
			return err
		}
		r.next = message.Sequence + 1
		visit(e)
	}
	// A message may have gone while the others were read.
	_, err = r.check(ctx, streams)
	return err
}

// check returns the stream's last number, if it still has all messages since the scenario began.
func (r *streamReader) check(ctx context.Context, streams jetstream.JetStream) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	name := r.from.Stream
	stream, err := streams.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return 0, lost("the stream %s is gone", name)
	}
	if err != nil {
		return 0, err
	}
	info := stream.CachedInfo()
	if info.State.NumDeleted > 0 {
		info, err = stream.Info(ctx, jetstream.WithDeletedDetails(true))
		if err != nil {
			return 0, err
		}
	}
	start := uint64(r.from.Next[0])
	switch state := info.State; {
	case info.Cluster != nil && info.Cluster.Leader == "":
		return 0, fmt.Errorf("the stream %s has no leader", name)
	case creation(info) != r.from.Log || state.LastSeq+1 < r.next:
		return 0, lost("the stream %s was made anew", name)
	case !stores(info, r.subject):
		return 0, lost("the stream %s no longer stores the subject", name)
	case state.FirstSeq > start || slices.ContainsFunc(state.Deleted, func(n uint64) bool { return n >= start }):
		return 0, lost("the stream %s has removed messages since the scenario began", name)
	}
	return info.State.LastSeq, nil
}

type storedMessage struct {
	Subject  string `json:"subject"`
	Sequence uint64 `json:"seq"`
	Headers  []byte `json:"hdrs"`
	Data     []byte `json:"data"`
}

// get returns the next message of the subject, or nil. The client's own GetMsg may be answered by a replica that lags.
func (r *streamReader) get(ctx context.Context, conn *nats.Conn) (*storedMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	request, _ := json.Marshal(map[string]any{"seq": r.next, "next_by_subj": r.subject})
	reply, err := conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET."+r.from.Stream, request)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Message *storedMessage      `json:"message"`
		Error   *jetstream.APIError `json:"error"`
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return nil, err
	}
	if answer.Error != nil && answer.Error.ErrorCode != jetstream.JSErrCodeMessageNotFound {
		return nil, answer.Error
	}
	return answer.Message, nil
}

func (m *storedMessage) event(stream string) (event, error) {
	e := event{topic: m.Subject, headers: match.Headers{}, body: m.Data, id: fmt.Sprint(stream, "/", m.Sequence)}
	if len(m.Headers) == 0 {
		return e, nil
	}
	headers, err := nats.DecodeHeadersMsg(m.Headers)
	e.headers = match.Headers(headers)
	return e, err
}
