//go:build unix

package tracing

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

var suite = map[string]func(rig){
	"a span is seen at once, by any coordinator":       seenAtOnce,
	"a span outlives the coordinator that took it":     outlivesACrash,
	"no secret is shown or stored":                     secretsAreHidden,
	"a batch's span hides the secrets of all":          batchSecrets,
	"links are followed in any order":                  linksInAnyOrder,
	"a batch gives each scenario its own message":      batchConsumer,
	"a consumer in one trace links to another":         consumerInOurTrace,
	"a look waits for the other coordinators":          asOfWaits,
	"spans that left the pool are a loss":              forgotten,
	"spans that died with a coordinator are a loss":    poolDies,
	"a time with no coordinator is a loss":             nobodyListened,
	"a refused export is a loss":                       refused,
	"an export that comes again is no loss":            retried,
	"past the limit, the index still lacks nobody":     pastTheLimit,
	"a span that is not whole says so":                 cutSpans,
	"a span under another key is a loss":               otherKey,
	"a run that takes no spans says so":                takesNone,
	"a receiver that was taken for dead comes again":   comesAgain,
	"a refused span is the loss of those it may be of": faultySpans,
	"the spans after a refused one are taken":          spansAfterAFaultyOne,
	"a span that names no trace is a loss for all":     faultySpansOfAnybody,
	"the backend gets no secret in a linked span":      relayHidesLinkedSecrets,
	"nor that of a scenario whose link comes later":    relayHidesSecretsOfALaterLink,
	"a span waits for the backend within limits":       relayWaitIsBounded,
	"a scenario takes 64 MiB between two waits":        pastTheSizeLimit,
	"a served run's inbox is tidied once it is over":   tidied,
}

func TestReceivingOnSQLite(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(newRig(t, inSQLite(t))) })
	}
}

func TestReceivingOnPostgreSQL(t *testing.T) {
	server := testbed.StartPostgreSQL(t)
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			test(newRig(t, database.Location{Database: server.NewDatabase(t), Lease: time.Minute}))
		})
	}
}

func seenAtOnce(r rig) {
	there := r.peer().receiver(nil)
	a, b := r.begin()
	assert.Zero(r, a.look().LastArrival)
	call := child(a.step, "call")
	r.send(there, "orders", call, root("of another trace"))
	seen := a.look()
	assert.Equal(r, []string{"step > call"}, a.tree(seen.Spans))
	assert.Empty(r, seen.Lost)
	assert.WithinDuration(r, r.store.Now(), seen.LastArrival, time.Minute)
	assert.Empty(r, b.sees())

	r.send(there, "mailer", root("of another trace"))
	for component, want := range map[string]bool{"orders": true, "mailer": false} {
		sent, err := NewObserver(r.store).HasSent(r.Context(), b.Run.Id, component)
		require.NoError(r, err)
		assert.Equal(r, want, sent, component)
	}

	a.waits()
	r.tend(there)
	r.send(there, "orders", call)
	assert.Equal(r, []string{"step > call"}, a.sees(), "it counts once")
	assert.Equal(r, seen.LastArrival, a.look().LastArrival)
	a.Number = 1
	assert.Empty(r, a.sees(), "a retry starts afresh")
}

func outlivesACrash(r rig) {
	here := r.receiver(nil)
	other := r.peer()
	there := other.receiver(nil)
	a, _ := r.begin()
	r.send(there, "orders", child(a.step, "call"))
	other.crash()
	require.NoError(r, r.store.Receivers.Reap(r.Context()))
	assert.Empty(r, a.look().Lost, "another was there to take what came next")
	a.waits()
	r.tend(here)
	assert.Equal(r, []string{"step > call"}, a.tree(a.stored()))
}

func (r rig) inbox() string {
	rows, err := database.SelectAll(r.Context(), r.db.Reader, database.Column[string], `SELECT data FROM inbox`)
	require.NoError(r, err)
	return strings.Join(rows, "")
}

func secretsAreHidden(r rig) {
	here := r.receiver(nil)
	a, _ := r.begin()
	r.send(here, "orders", child(a.step, "with s3cr3t-t0ken"))
	r.tend(here)
	assert.Empty(r, a.stored())
	assert.NotEmpty(r, r.inbox())
	assert.NotContains(r, r.inbox(), "s3cr3t")
	a.knows("s3cr3t-t0ken")
	assert.Equal(r, []string{"step > with [hidden]"}, a.sees())
	a.waits()
	r.tend(here)
	assert.Equal(r, []string{"step > with [hidden]"}, a.tree(a.stored()))
	assert.Empty(r, r.inbox())
}

func batchSecrets(r rig) {
	here := r.receiver(nil)
	a, b := r.begin()
	r.send(here, "mailer", root("batch with s3cr3t-of-b", a.step, b.step), child(a.step, "own"))
	a.waits()
	r.tend(here)
	assert.Equal(r, []string{"step > own"}, a.tree(a.stored()), "the other scenario's step is still in flight")
	b.knows("s3cr3t-of-b")
	b.waits()
	r.tend(here)
	assert.Equal(r, []string{"step > own", "step ~ batch with [hidden]"}, a.tree(a.stored()))
}

func linksInAnyOrder(r rig) {
	receivers := []*Receiver{r.receiver(nil), r.peer().receiver(nil)}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 23))
		a, b := r.begin()
		publish := child(a.step, "publish")
		poll := root("poll")
		consume := child(poll, "consume", publish)
		handle := child(consume, "handle")
		forward := child(handle, "forward")
		second := root("second", forward)
		spans := []*tracepb.Span{publish, poll, child(poll, "sibling"), consume, handle, forward, second, child(second, "deepest", second), root("stranger", poll)}
		random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
		for _, span := range spans {
			r.send(receivers[random.IntN(2)], "in "+span.Name, span)
			if random.IntN(3) == 0 {
				receivers[random.IntN(2)].tend(r.Context())
			}
		}
		r.tend(receivers...)
		want := []string{"consume > handle", "forward ~ second", "handle > forward", "publish ~ consume", "second > deepest", "step > publish"}
		assert.Equal(r, want, a.sees(), "seed %d", seed)
		assert.Empty(r, a.look().Lost)
		assert.Empty(r, b.sees())

		a.waits()
		r.tend(receivers...)
		assert.Equal(r, want, a.tree(a.stored()))
		components, err := r.store.Spans.Components(r.Context(), a.Run.Id)
		require.NoError(r, err)
		assert.Len(r, components, len(want))
		assert.Contains(r, components, traces.Component{Name: "in deepest", Version: "1.0"})
	}
}

func batchConsumer(r rig) {
	here := r.receiver(nil)
	a, b := r.begin()
	customer := root("a real customer")
	batch := root("batch", a.step, b.step, customer)
	forA := child(batch, "for a", a.step)
	forB := child(batch, "for b", b.step)
	forCustomer := child(batch, "for the customer", customer)
	forCustomer.Kind = tracepb.Span_SPAN_KIND_CONSUMER
	commit := child(batch, "commit", root("a connection"))
	r.send(here, "mailer", child(forA, "mail a"), forA, child(forB, "mail b"), forB, child(forCustomer, "mail"), forCustomer, commit)
	r.send(here, "mailer", batch)
	assert.Equal(r, []string{"batch > commit", "for a > mail a", "step ~ batch", "step ~ for a"}, a.sees())
	assert.Equal(r, []string{"batch > commit", "for b > mail b", "step ~ batch", "step ~ for b"}, b.sees())
}

func consumerInOurTrace(r rig) {
	here := r.receiver(nil)
	a, b := r.begin()
	batch := child(a.step, "batch", a.step, b.step)
	r.send(here, "mailer", child(batch, "mail"))
	r.send(here, "mailer", batch)
	assert.Equal(r, []string{"batch > mail", "step > batch"}, a.sees())
	var links [][]byte
	for _, span := range a.look().Spans {
		links = append(links, span.GetLinks()...)
	}
	assert.Equal(r, [][]byte{a.step.GetSpanId(), b.step.GetSpanId()}, links)
	assert.Equal(r, []string{"batch > mail", "step ~ batch"}, b.sees())
}

func asOfWaits(r rig) {
	here := r.receiver(nil)
	there := r.peer().receiver(nil)
	a, _ := r.begin()
	consume := root("consume", a.step)
	r.send(there, "stock", child(consume, "reserve"))
	r.send(here, "mailer", consume)
	r.tend(here)
	seen := a.look()
	assert.Len(r, seen.Spans, 1)
	assert.True(r, seen.AsOf.Before(seen.LastArrival), "no quiet has begun")
	r.tend(here, there)
	assert.Len(r, a.sees(), 2)
	assert.Eventually(r, func() bool {
		r.tend(here, there)
		seen := a.look()
		return seen.AsOf.After(seen.LastArrival)
	}, 10*time.Second, 50*time.Millisecond)
}

func forgotten(r rig) {
	here := r.receiver(nil)
	a, b := r.begin()
	here.links.pool.limit = 4 * spanOverhead
	consume := root("consume", a.step)
	r.send(here, "mailer", child(consume, "early"))
	for range 10 {
		r.send(here, "shop", child(root("other traffic"), "more", root("linked")))
	}
	r.send(here, "mailer", consume)
	r.tend(here)
	assert.Equal(r, []string{forgottenSpans}, a.look().Lost)
	assert.Empty(r, b.look().Lost, "it has no linked trace")

	pool := here.links.pool
	pool.trim(r.store.Now().Add(poolTime + time.Second))
	assert.Equal(r, [4]int{}, [4]int{len(pool.queue), len(pool.byID), len(pool.below), pool.bytes})
}

func poolDies(r rig) {
	here := r.receiver(nil)
	other := r.peer()
	there := other.receiver(nil)
	a, b := r.begin()
	c, _ := r.begin()
	before := root("linked before the crash is known", a.step)
	after := root("linked after", b.step)
	r.send(there, "stock", child(before, "reserve"), child(after, "reserve"))
	other.crash()
	r.send(here, "mailer", before)
	require.NoError(r, r.store.Receivers.Reap(r.Context()))
	r.send(here, "mailer", after)
	for _, s := range []*scenario{a, b} {
		assert.Equal(r, []string{"a coordinator stopped while it may have held spans of a linked trace"}, s.look().Lost)
	}
	assert.Empty(r, c.look().Lost)
}

const noCoordinator = "for a while during this attempt no coordinator was there to take spans"

func nobodyListened(r rig) {
	first := r.receiver(nil)
	a, _ := r.begin()
	other := r.peer()
	other.receiver(nil)
	first.Close()
	assert.Empty(r, a.look().Lost, "a rolling update leaves no break")

	// The next one starts while the dead one still counts as alive.
	next := r.receiver(nil)
	other.crash()
	require.NoError(r, r.store.Receivers.Reap(r.Context()))
	assert.Equal(r, []string{noCoordinator}, a.look().Lost)

	b, _ := r.begin()
	assert.Empty(r, b.look().Lost)
	next.Close()
	assert.Equal(r, []string{noCoordinator}, b.look().Lost)
	r.receiver(nil)
	assert.Equal(r, []string{noCoordinator}, b.look().Lost)
}

func comesAgain(r rig) {
	here := r.receiver(nil)
	a, _ := r.begin()
	require.NoError(r, r.store.Receivers.Leave(here.entry))
	r.send(here, "mailer", root("consume", a.step))
	r.tend(here)
	assert.Contains(r, a.look().Lost, noCoordinator)
	b, _ := r.begin()
	assert.Empty(r, b.look().Lost)
}

func refused(r rig) {
	there := r.peer().receiver(nil)
	manyLinks := root("batch")
	manyLinks.DroppedLinksCount = 1
	for want, send := range map[string]func(){
		"not an OTLP export":         func() { r.post(there, protobufType, []byte("\xff")) },
		"plain or in gzip":           func() { r.post(there, "application/x-thrift", nil) },
		"may have 4 MiB":             func() { r.post(there, protobufType, r.encode(strings.Repeat("x", maxPiece), root("call"))) },
		`"mailer" has dropped links`: func() { r.send(there, "mailer", manyLinks) },
		"an export was refused": func() {
			e := endpoint{mux: http.NewServeMux()}
			there.Mount(e.mux)
			e.post(grpcPath, "application/proto", "zstd", []byte("x"))
		},
	} {
		a, _ := r.begin()
		assert.Empty(r, a.look().Lost, "an earlier refusal does not count")
		send()
		r.tend(there)
		lost := a.look().Lost
		require.Len(r, lost, 1, want)
		assert.Contains(r, lost[0], want)
	}
}

func retried(r rig) {
	full := r.peer().receiver(nil)
	here := r.receiver(nil)
	a, _ := r.begin()
	export := r.encode("orders", child(a.step, "call"))
	// The record cannot take it for a moment.
	require.NoError(r, r.db.General.Exec(`ALTER TABLE senders RENAME TO away`))
	assert.Equal(r, http.StatusServiceUnavailable, r.post(full, protobufType, export))
	require.NoError(r, r.db.General.Exec(`ALTER TABLE away RENAME TO senders`))
	r.tend(full)
	assert.Len(r, a.look().Lost, 1)
	r.send(here, "orders", root("another export"))
	assert.Len(r, a.look().Lost, 1)
	assert.Equal(r, http.StatusOK, r.post(here, protobufType, export))
	assert.Empty(r, a.look().Lost)
	assert.Equal(r, []string{"step > call"}, a.sees())
}

func pastTheLimit(r rig) {
	here := r.receiver(nil)
	a, b := r.begin()
	var spans []*tracepb.Span
	for range traces.MaxSpans {
		spans = append(spans, child(a.step, "query"))
	}
	r.send(here, "orders", spans...)
	assert.Empty(r, a.look().Lost)
	rejected, err := here.take(r.Context(), protobufFormat, r.encode("stock", child(a.step, "first"), child(a.step, "second")), false)
	require.NoError(r, err)
	assert.EqualValues(r, 1, rejected)
	assert.Equal(r, []string{"the scenario has more than the 2000 spans that it takes"}, a.look().Lost)
	assert.Empty(r, b.look().Lost)
	a.waits()
	r.tend(here)
	components, err := r.store.Spans.Components(r.Context(), a.Run.Id)
	require.NoError(r, err)
	assert.Equal(r, []traces.Component{{Name: "orders", Version: "1.0"}, {Name: "stock", Version: "1.0"}}, components)
}

func pastTheSizeLimit(r rig) {
	here := r.receiver(nil)
	a, b := r.begin()
	r.send(here, "orders", child(a.step, "first"))
	// This stands for spans that leave room for 1,000 bytes.
	require.NoError(r, r.db.General.Exec(`UPDATE inbox SET size = $1`, 64<<20-1000))
	large := strings.Repeat("x", 1000)
	r.send(here, "orders", child(a.step, "fits"), child(b.step, large))
	assert.Empty(r, a.look().Lost)
	rejected, err := here.take(r.Context(), protobufFormat, r.encode("orders", child(a.step, large)), false)
	require.NoError(r, err)
	assert.EqualValues(r, 1, rejected)
	assert.Equal(r, []string{"step > first", "step > fits"}, a.sees())
	assert.Len(r, b.sees(), 1)
	assert.Empty(r, b.look().Lost)
	gaps, err := r.store.Spans.Gaps(r.Context(), a.Run.Id)
	require.NoError(r, err)
	assert.Equal(r, []uint32{a.Ordinal}, gaps)

	a.waits()
	r.tend(here)
	r.send(here, "orders", child(a.step, large))
	assert.Len(r, a.sees(), 3, "a wait makes room")
	assert.Equal(r, []string{"the scenario's spans have more than the 64 MiB that it takes between two waits"}, a.look().Lost)
}

func tidied(r rig) {
	here := r.receiver(nil)
	over, _ := r.begin()
	late, _ := r.begin()
	open, _ := r.begin()
	r.send(here, "mailer", root("stored", over.step))
	over.waits()
	r.tend(here)
	r.send(here, "mailer", root("batch", over.step, late.step, open.step))
	for s, ago := range map[*scenario]time.Duration{over: traces.LateSpans + 2*time.Minute, late: traces.LateSpans} {
		require.NoError(r, r.db.General.Exec(`UPDATE runs SET finished = $2 WHERE id = $1`, s.Run.Id, r.store.Now().Add(-ago)))
	}
	runsIn := func(table string) []int64 {
		ids, err := database.SelectAll(r.Context(), r.db.Reader, database.Column[int64], `SELECT DISTINCT run FROM `+table+` ORDER BY run`)
		require.NoError(r, err)
		return ids
	}
	tables := []string{"inbox", "arrivals", "senders", "adoptions"}
	for _, table := range tables {
		require.Len(r, runsIn(table), 3, table)
	}
	require.NoError(r, r.store.Inbox.Tidy())
	for _, table := range tables {
		assert.Equal(r, []int64{late.Run.Id, open.Run.Id}, runsIn(table), table)
	}
	assert.Equal(r, []string{"step ~ stored"}, over.tree(over.stored()))
	assert.Equal(r, []int64{over.Run.Id}, runsIn("components"))
}

func cutSpans(r rig) {
	here := r.receiver(nil)
	a, _ := r.begin()
	with := func(name string, attributes, length int, dropped uint32) *tracepb.Span {
		span := child(a.step, name)
		span.DroppedAttributesCount = dropped
		span.Attributes = []*commonpb.KeyValue{}
		for i := range attributes {
			span.Attributes = append(span.Attributes, textAttribute(fmt.Sprint("a", i), strings.Repeat("v", length)))
		}
		return span
	}
	r.send(here, "orders", with("whole", maxAttributes, maxValue, 0), with("many", maxAttributes+1, 1, 0), with("long", 1, maxValue+1, 0), with("dropped", 1, 1, 3))
	got := map[string]string{}
	for _, span := range a.look().Spans {
		got[span.Span.Name] = span.Cut
	}
	assert.Equal(r, map[string]string{
		"whole": "", "many": "it has 65 attributes, of which 64 are kept", "long": "its attribute a0 is longer than the 1 KiB that is kept",
		"dropped": "its SDK has dropped 3 of its attributes",
	}, got)
}

func otherKey(r rig) {
	here := r.receiver(nil)
	a, _ := r.begin()
	r.Setenv("STEPMESH_KEY", "too short")
	keyless := r.peer()
	r.send(keyless.receiver(nil), "orders", child(a.step, "call"))
	seen, err := NewObserver(keyless.store).Look(r.Context(), a.Attempt)
	require.NoError(r, err)
	assert.Len(r, seen.Spans, 1, "a process with no key can read its own")
	assert.Equal(r, []string{traces.Unreadable}, a.look().Lost)
	a.waits()
	r.tend(here)
	assert.Empty(r, r.inbox())
	assert.Equal(r, []string{traces.Unreadable}, a.look().Lost)
}

func takesNone(r rig) {
	r.receiver(nil)
	a, _ := r.begin()
	a.Run.Served = false
	assert.Contains(r, a.look().Lost[0], "--otlp-listen")
}
