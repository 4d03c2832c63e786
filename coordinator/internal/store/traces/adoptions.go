package traces

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// SpanID names a span among those of all traces. Both parts are bytes.
type SpanID struct{ Trace, Span string }

// Adoption says that a span of another trace is part of an attempt: it links to a span of that attempt, or lies below one that does.
type Adoption struct {
	// Serial counts up in the order of the commits.
	Serial int64
	Attempt
	ID SpanID
	// None of the span's children can have come before Began.
	Began time.Time
}

const adoptionColumns = `SELECT id, run, ordinal, attempt, trace, span, began FROM adoptions `

func adoptionFields(a *Adoption) []any {
	return []any{&a.Serial, &a.Run, &a.Ordinal, &a.Number, &a.ID.Trace, &a.ID.Span, database.Time(&a.Began)}
}

const receiverGone = "a coordinator stopped while it may have held spans of a linked trace"

func (d *delivery) adopt(a Arrival) error {
	err := d.tx.Do(`INSERT INTO adoptions (port, run, ordinal, attempt, trace, span, began) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		d.port, a.Run, a.Ordinal, a.Number, []byte(a.ID.Trace), []byte(a.ID.Span), a.Began)
	if err != nil {
		return err
	}
	gone, err := d.tx.Exists(`SELECT 1 FROM receivers WHERE port = $1 AND ended >= $2`, d.port, a.Began)
	if gone {
		d.note(a.Number, receiverGone)
	}
	return err
}

// AdoptionsAfter returns the next few that the receivers at a port have made.
func (s *Inbox) AdoptionsAfter(ctx context.Context, port string, serial int64) ([]Adoption, error) {
	return database.SelectAll(ctx, s.db.Reader, adoptionFields, adoptionColumns+`WHERE id > $1 AND port = $2 ORDER BY id LIMIT 5000`, serial, port)
}

// tracesAtOnce is the one length that the list in the query has, so that it is prepared once.
const tracesAtOnce = 50

var adoptionsInTraces = func() string {
	marks := make([]string, tracesAtOnce)
	for i := range marks {
		marks[i] = fmt.Sprint("$", i+1)
	}
	return adoptionColumns + `WHERE trace IN (` + strings.Join(marks, ", ") + `)`
}()

// AdoptionsIn returns those of the spans of some traces.
func (s *Inbox) AdoptionsIn(ctx context.Context, traces []string) (all []Adoption, err error) {
	for some := range slices.Chunk(traces, tracesAtOnce) {
		args := make([]any, tracesAtOnce)
		for i := range args {
			args[i] = []byte(some[i%len(some)])
		}
		found, err := database.SelectAll(ctx, s.db.Reader, adoptionFields, adoptionsInTraces, args...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
