package timers

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	newsPrefix = "stepmesh.news."
	// newsEvery bounds how often one coordinator speaks.
	newsEvery = 25 * time.Millisecond
)

// News tells the coordinators of one record which runs have changed. It may be
// lost, so whoever listens also looks at the record now and then.
type News struct {
	told chan struct{}

	mu        sync.Mutex
	changed   map[int64]bool
	listeners map[int64]map[chan struct{}]bool
}

type bulletin struct {
	From string
	Runs []int64
}

// News carries news until ctx ends, and calls heard for each run that another coordinator tells of.
// From here on the bus waits for servers that are down.
func (b *Bus) News(ctx context.Context, scope, self string, heard func(run int64)) (*News, error) {
	n := &News{told: make(chan struct{}, 1), changed: map[int64]bool{}, listeners: map[int64]map[chan struct{}]bool{}}
	publish := func([]int64) {}
	b.patient = true
	if b.url != "" {
		js, err := b.connect()
		if err != nil {
			return nil, err
		}
		_, err = js.Conn().Subscribe(newsPrefix+scope, func(message *nats.Msg) {
			var news bulletin
			if json.Unmarshal(message.Data, &news) == nil && news.From != self {
				n.announce(news.Runs)
				for _, run := range news.Runs {
					heard(run)
				}
			}
		})
		if err != nil {
			return nil, err
		}
		publish = func(runs []int64) {
			encoded, _ := json.Marshal(bulletin{self, runs})
			_ = js.Conn().Publish(newsPrefix+scope, encoded)
		}
	}
	go n.spread(ctx, publish)
	return n, nil
}

// Tell says that a run has changed.
func (n *News) Tell(run int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.changed[run] = true
	signal(n.told)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (n *News) spread(ctx context.Context, publish func([]int64)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-n.told:
		}
		n.mu.Lock()
		runs := slices.Collect(maps.Keys(n.changed))
		clear(n.changed)
		n.mu.Unlock()
		n.announce(runs)
		publish(runs)
		time.Sleep(newsEvery)
	}
}

func (n *News) announce(runs []int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, run := range runs {
		for listener := range n.listeners[run] {
			signal(listener)
		}
	}
}

// Listen returns a channel that gets a value when a run has changed, until stop is called.
func (n *News) Listen(run int64) (changes <-chan struct{}, stop func()) {
	listener := make(chan struct{}, 1)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.listeners[run] == nil {
		n.listeners[run] = map[chan struct{}]bool{}
	}
	n.listeners[run][listener] = true
	return listener, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.listeners[run], listener)
		if len(n.listeners[run]) == 0 {
			delete(n.listeners, run)
		}
	}
}
