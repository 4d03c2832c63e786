package traces

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxInbox bounds the bytes that wait for one scenario.
const maxInbox = 64 << 20

// Inbox keeps spans from the moment they come until they can be masked. They are encrypted meanwhile, as secrets are.
type Inbox struct{ db *database.DB }

// NewInbox returns that of a database.
func NewInbox(db *database.DB) *Inbox { return &Inbox{db} }

// Place is a scenario of a run.
type Place struct {
	Run     int64
	Ordinal uint32
}

// Attempt is one at a scenario. Its number counts from 0.
type Attempt struct {
	Place
	Number int
}

// Envelope is what the record knows of a span without decrypting it.
type Envelope struct {
	Attempt
	// Relay says that the span goes on to the backend, as its component has been told to send it only here.
	Relay bool
	// Adopted says that it is of another trace. Link is then the span of ours that it links to, or nil if its parent is ours.
	Adopted bool
	Link    []byte
}

// Arrival is a span that has just come.
type Arrival struct {
	Envelope
	ID SpanID
	// Sender is the [Hash] of its component's name, and Version that of its version.
	Sender, Version string
	// Began is for an adopted span. None of its children can have come before.
	Began time.Time
	// Encode returns about Size bytes. It is called only for a span that there is room for.
	Size   int
	Encode func() []byte
}

// Hash stands for a component's name or version while that is not masked.
func Hash(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:8])
}

// Deliver stores spans, each once, and returns how many were past their scenario's limits.
func (s *Inbox) Deliver(port string, arrivals []Arrival) (rejected int64, err error) {
	if len(arrivals) == 0 {
		return 0, nil
	}
	byPlace := map[Place][]Arrival{}
	for _, a := range arrivals {
		byPlace[a.Place] = append(byPlace[a.Place], a)
	}
	err = s.db.General.Write(func(tx *database.Tx) error {
		rejected = 0
		for at, own := range byPlace {
			d := &delivery{db: s.db, tx: tx, port: port, at: at, senders: map[sender]bool{}, lost: map[int]string{}}
			if err := d.deliver(own); err != nil {
				return err
			}
			rejected += d.rejected
		}
		return nil
	})
	return rejected, err
}

// delivery is that of some spans to one scenario.
type delivery struct {
	db   *database.DB
	tx   *database.Tx
	port string
	at   Place

	// has holds the keys of the scenario's spans, and bytes counts those in the inbox.
	has     map[string]bool
	bytes   int
	senders map[sender]bool
	// lost has an entry for each attempt that something new has come for.
	lost     map[int]string
	rejected int64
}

type sender struct {
	attempt       int
	name, version string
}

func (d *delivery) deliver(arrivals []Arrival) error {
	open, err := d.takesSpans()
	if err != nil {
		return err
	}
	if !open {
		return d.noteTooLate()
	}
	if err := d.measure(); err != nil {
		return err
	}
	for _, a := range arrivals {
		if err := d.add(a); err != nil {
			return err
		}
	}
	if d.rejected > 0 {
		if err := noteGap(d.tx, d.at); err != nil {
			return err
		}
	}
	for number, reason := range d.lost {
		err := d.tx.Do(`INSERT INTO arrivals (run, ordinal, attempt, latest, lost) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (run, ordinal, attempt) DO UPDATE SET latest = excluded.latest, lost = `+firstLoss, d.at.Run, d.at.Ordinal, number, d.tx.Now(), reason)
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *delivery) takesSpans() (bool, error) {
	return d.tx.Exists(`SELECT 1 FROM scenarios JOIN runs ON id = run WHERE run = $1 AND ordinal = $2 AND (closed = 0 OR served = 1) AND (phase <> $3 OR ended > $4)`,
		d.at.Run, d.at.Ordinal, recordv1.Phase_PHASE_DONE, d.tx.Now().Add(-LateSpans))
}

// noteTooLate is for spans that can no longer be masked, as those which a service flushes at the end of a long run.
func (d *delivery) noteTooLate() error {
	underWay, err := d.tx.Exists(`SELECT 1 FROM runs WHERE id = $1 AND closed = 0`, d.at.Run)
	if err != nil || !underWay {
		return err
	}
	return noteGap(d.tx, d.at)
}

func (d *delivery) measure() error {
	type row struct {
		key  []byte
		size int
	}
	rows, err := database.SelectAll(context.Background(), d.tx, func(r *row) []any { return []any{&r.key, &r.size} },
		`SELECT id, 0 FROM spans WHERE run = $1 AND ordinal = $2 UNION ALL SELECT id, size FROM inbox WHERE run = $1 AND ordinal = $2`, d.at.Run, d.at.Ordinal)
	d.has = map[string]bool{}
	for _, r := range rows {
		d.has[string(r.key)] = true
		d.bytes += r.size
	}
	return err
}

func (d *delivery) add(a Arrival) error {
	key := spanKey([]byte(a.ID.Span), a.Adopted, a.Number)
	if d.has[string(key)] {
		return nil
	}
	reason, err := d.admit(a)
	if err != nil {
		return err
	}
	d.note(a.Number, reason)
	if reason != "" {
		d.rejected++
		return nil
	}
	sealed, err := d.db.Vault.SealBriefly(a.Encode())
	if err != nil {
		return err
	}
	d.has[string(key)] = true
	d.bytes += a.Size
	err = d.tx.Do(`INSERT INTO inbox (run, ordinal, id, attempt, process, relay, adopted, link, size, data) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		a.Run, a.Ordinal, key, a.Number, d.db.ID(), a.Relay, a.Adopted, a.Link, a.Size, sealed)
	if err != nil || !a.Adopted {
		return err
	}
	return d.adopt(a)
}

func (d *delivery) note(attempt int, loss string) {
	if d.lost[attempt] == "" {
		d.lost[attempt] = loss
	}
}

var (
	tooManySpans = fmt.Sprintf("the scenario has more than the %d spans that it takes", MaxSpans)
	tooManyBytes = fmt.Sprintf("the scenario's spans have more than the %d MiB that it takes between two waits", maxInbox>>20)
)

// admit says why there is no room for a span. A component's first has room past the limit, so that the index lacks none.
func (d *delivery) admit(a Arrival) (reason string, err error) {
	if d.bytes+a.Size > maxInbox {
		return tooManyBytes, nil
	}
	if len(d.has) >= MaxSpans+spareSpans {
		return tooManySpans, nil
	}
	var first int64
	if from := (sender{a.Number, a.Sender, a.Version}); !d.senders[from] {
		d.senders[from] = true
		first, err = d.tx.Exec(`INSERT INTO senders (run, name, ordinal, attempt, version) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			a.Run, a.Sender, a.Ordinal, a.Number, a.Version)
	}
	if len(d.has) >= MaxSpans && first == 0 {
		return tooManySpans, err
	}
	return "", err
}

// Waiting is a span in the inbox.
type Waiting struct {
	Envelope
	key []byte
	// Encoded is nil if this process cannot decrypt it.
	Encoded []byte
}

// Read returns the spans that wait for a scenario.
func (s *Inbox) Read(ctx context.Context, at Place) ([]Waiting, error) {
	all, err := database.SelectAll(ctx, s.db.Reader, func(w *Waiting) []any { return []any{&w.key, &w.Number, &w.Relay, &w.Adopted, &w.Link, &w.Encoded} },
		`SELECT id, attempt, relay, adopted, link, data FROM inbox WHERE run = $1 AND ordinal = $2`, at.Run, at.Ordinal)
	for i := range all {
		all[i].Place = at
		all[i].Encoded = s.db.Vault.OpenBriefly(all[i].Encoded)
	}
	return all, err
}

// Backlog is a scenario with spans in the inbox.
type Backlog struct {
	Place
	// InStep says that they cannot be masked yet.
	InStep bool
}

// Backlogs returns those that this process must settle: what it has taken, and what others have left of its runs.
func (s *Inbox) Backlogs(ctx context.Context, serving bool) ([]Backlog, error) {
	return database.SelectAll(ctx, s.db.Reader, func(b *Backlog) []any { return []any{&b.Run, &b.Ordinal, &b.InStep} },
		`SELECT DISTINCT i.run, i.ordinal, s.phase IN ($3, $4) FROM (SELECT DISTINCT run, ordinal, process FROM inbox) AS i
		CROSS JOIN scenarios AS s CROSS JOIN runs AS r
		WHERE s.run = i.run AND s.ordinal = i.ordinal AND r.id = i.run AND (i.process = $1 OR r.holder = $1 OR r.served = 1 AND r.served = $2)`,
		s.db.ID(), serving, recordv1.Phase_PHASE_RUNNING, recordv1.Phase_PHASE_READY)
}

// Unreadable is the loss of a span that cannot be decrypted or masked.
const Unreadable = "some spans, or the secrets to hide in them, were encrypted with a key that this coordinator does not have"

// Settle stores the masked form of spans that were waiting, and takes those out of the inbox. One whose masked form is nil is lost.
// It says of each whether it was still there, as another coordinator may have been first.
func (s *Inbox) Settle(at Place, waiting []Waiting, masked []*recordv1.ComponentSpan) (mine []bool, err error) {
	err = s.db.General.Write(func(tx *database.Tx) error {
		mine = make([]bool, len(waiting))
		var kept []*recordv1.ComponentSpan
		for i, w := range waiting {
			deleted, err := tx.Exec(`DELETE FROM inbox WHERE run = $1 AND ordinal = $2 AND id = $3`, at.Run, at.Ordinal, w.key)
			if err != nil {
				return err
			}
			if deleted == 0 {
				continue
			}
			mine[i] = true
			if masked[i] != nil {
				kept = append(kept, masked[i])
			} else if err := lose(tx, w.Attempt, Unreadable); err != nil {
				return err
			}
		}
		if kept == nil {
			return nil
		}
		return addSpans(tx, at.Run, at.Ordinal, kept)
	})
	return mine, err
}

// HasSent says whether a component has sent a span for any scenario of a run.
func (s *Inbox) HasSent(ctx context.Context, run int64, component string) (sent bool, err error) {
	err = database.SelectOne(ctx, s.db.Reader, database.Column(&sent),
		`SELECT EXISTS (SELECT 1 FROM senders WHERE run = $1 AND name = $2) OR EXISTS (SELECT 1 FROM components WHERE run = $1 AND name = $3)`,
		run, Hash(component), component)
	return sent, err
}

// Arrivals returns when an attempt's latest span came, and the first reason why one of its own was lost.
func (s *Inbox) Arrivals(ctx context.Context, a Attempt) (latest time.Time, lost string, err error) {
	err = database.SelectOne(ctx, s.db.Reader, []any{database.Time(&latest), &lost},
		`SELECT latest, lost FROM arrivals WHERE run = $1 AND ordinal = $2 AND attempt = $3`, a.Run, a.Ordinal, a.Number)
	if errors.Is(err, database.ErrNotFound) {
		return latest, "", nil
	}
	return latest, lost, err
}

// passingTables holds those whose rows serve only while a run takes spans.
var passingTables = []string{"inbox", "arrivals", "senders", "adoptions"}

// CloseInbox deletes what served to take the spans of a run that has been closed, unless it is served and still takes late ones.
func CloseInbox(tx *database.Tx, run int64) error {
	for _, table := range passingTables {
		if err := tx.Do(`DELETE FROM `+table+` WHERE run = $1 AND EXISTS (SELECT 1 FROM runs WHERE runs.id = $1 AND served = 0)`, run); err != nil {
			return err
		}
	}
	return nil
}

// Tidy does the same for the served runs that take no spans any more.
func (s *Inbox) Tidy() error {
	return s.db.General.Write(func(tx *database.Tx) error {
		for _, table := range passingTables {
			err := tx.Do(`DELETE FROM `+table+` WHERE EXISTS (SELECT 1 FROM runs WHERE runs.id = `+table+`.run AND finished < $1)`, tx.Now().Add(-LateSpans-time.Minute))
			if err != nil {
				return err
			}
		}
		return nil
	})
}
