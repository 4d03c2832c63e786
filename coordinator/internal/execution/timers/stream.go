package timers

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// stream returns the stream of timers, and makes it if it is gone.
func (b *Bus) stream(ctx context.Context) (jetstream.JetStream, jetstream.Stream, error) {
	js, err := b.connect()
	if err != nil {
		return nil, nil, err
	}
	stream, err := js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = createStream(ctx, js)
	}
	if err != nil {
		return nil, nil, explain(err, js.Conn())
	}
	if !stream.CachedInfo().Config.AllowMsgSchedules {
		return nil, nil, fmt.Errorf("timers need NATS 2.12 or later, and the stream %s cannot schedule messages on this server of version %s; "+
			"if an older server made the stream, delete it", streamName, js.Conn().ConnectedServerVersion())
	}
	return js, stream, nil
}

func explain(err error, conn *nats.Conn) error {
	silent := errors.Is(err, context.DeadlineExceeded)
	switch {
	case silent && errors.Is(conn.LastError(), nats.ErrPermissionViolation):
		return fmt.Errorf("the user of NATS may not use JetStream: %w", conn.LastError())
	case silent:
		return errors.New("JetStream does not answer")
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("timers need JetStream, which is off for this NATS server or account: %w", err)
	}
	return fmt.Errorf("NATS refuses the stream %s: %w", streamName, err)
}

// streamConfigs returns the streams that would do, the best first: three copies before one, and memory before files.
// Each has a size, because a cluster takes a stream without one even where it has no storage of that kind.
func streamConfigs() []jetstream.StreamConfig {
	var configs []jetstream.StreamConfig
	for _, replicas := range []int{3, 1} {
		for _, size := range []int64{64 << 20, 8 << 20, 1 << 20} {
			for _, storage := range []jetstream.StorageType{jetstream.MemoryStorage, jetstream.FileStorage} {
				configs = append(configs, jetstream.StreamConfig{
					Name: streamName, Subjects: []string{armedPrefix + ">", firedPrefix + ">"},
					Retention: jetstream.WorkQueuePolicy, AllowMsgSchedules: true, AllowMsgTTL: true,
					Replicas: replicas, MaxBytes: size, Storage: storage,
				})
			}
		}
	}
	return configs
}

// createStream makes the best stream that the servers allow. If there is none, it tells why they refuse the smallest.
func createStream(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, error) {
	refusals := map[jetstream.StorageType]string{}
	for _, config := range streamConfigs() {
		stream, err := js.CreateStream(ctx, config)
		if err == nil {
			return stream, liftLimit(ctx, js, config)
		}
		if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			// Another coordinator was first.
			return js.Stream(ctx, streamName)
		}
		refusal, refused := errors.AsType[*jetstream.APIError](err)
		if !refused {
			return nil, err
		}
		refusals[config.Storage] = refusal.Description
	}
	inMemory := refusals[jetstream.MemoryStorage]
	inFiles := refusals[jetstream.FileStorage]
	if inMemory == inFiles {
		return nil, errors.New(inFiles)
	}
	return nil, fmt.Errorf("in memory, %s; in files, %s", inMemory, inFiles)
}

// liftLimit takes the size away, unless the account demands one. A full stream drops its oldest timers, and leaves their waits to the sweep.
func liftLimit(ctx context.Context, js jetstream.JetStream, config jetstream.StreamConfig) error {
	config.MaxBytes = -1
	_, err := js.UpdateStream(ctx, config)
	if _, refused := errors.AsType[*jetstream.APIError](err); refused {
		return nil
	}
	return err
}
