package record

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
)

// Restore fills an empty record from a backup, and returns the runs that were unfinished in it.
//
// Those may have gone on since, so their scenarios end with an unknown outcome, and
// schedules skip what they have missed. With carryOn, which vouches that nothing has
// run since the backup, they go on instead.
func Restore(ctx context.Context, at Location, backup io.Reader, carryOn bool) ([]int64, error) {
	var header backupHeader
	unpacked, err := gzip.NewReader(backup)
	decoder := gob.NewDecoder(unpacked)
	if err != nil || decoder.Decode(&header) != nil || header.Mark != backupMark || header.Format < 1 {
		return nil, errors.New("the file is not a backup of Stepmesh")
	}
	if err := using(ctx, at, header.Format, func(s *Store) error { return s.load(decoder, unpacked, header.Format) }); err != nil {
		return nil, err
	}
	var open []int64
	err = using(ctx, at, latest, func(s *Store) (err error) {
		open, err = selectAll(ctx, s.reader, column[int64], `SELECT id FROM runs WHERE closed = 0 AND finished IS NULL ORDER BY id`)
		if err == nil && !carryOn {
			err = s.giveUp(ctx, open)
		}
		if err != nil {
			return err
		}
		return s.library.exec(`DELETE FROM settings WHERE name = 'restoring'`)
	})
	return open, err
}

func using(ctx context.Context, at Location, format int64, use func(*Store) error) error {
	s, err := connectTo(at)
	if err != nil {
		return at.explain(err)
	}
	defer s.Close()
	if err := s.migrate(ctx, format); err != nil {
		return at.explain(err)
	}
	return use(s)
}

// checkRestored keeps coordinators from the unfinished runs of a restore that was cut short.
func (s *Store) checkRestored(ctx context.Context) error {
	err := selectOne(ctx, s.reader, column(new(int)), `SELECT 1 FROM settings WHERE name = 'restoring'`)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err == nil {
		return errors.New("a restore into it has not finished; restore again, into an empty one")
	}
	return err
}

var identifiers = regexp.MustCompile(`^[a-z_]+ \([a-z_, ]+\)$`)

func (s *Store) load(decoder *gob.Decoder, unpacked io.Reader, format int64) error {
	return s.library.write(func(c *connection) error {
		err := c.require(errors.New("the record is not empty; restore into a new data folder or database"), `SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM runs)
			AND NOT EXISTS (SELECT 1 FROM settings) AND NOT EXISTS (SELECT 1 FROM blobs) AND (SELECT max(version_id) FROM `+formatTable+`) = $1`, format)
		for err == nil {
			var p part
			err = decoder.Decode(&p)
			if err == nil && p.Table == "" {
				// Reading to the end checks the sum.
				_, err = io.Copy(io.Discard, unpacked)
				if err == nil {
					return firstError(func() error { return s.countOn(c) }, func() error { return c.do(`INSERT INTO settings VALUES ('restoring', $1)`, []byte{1}) })
				}
			}
			if err != nil {
				return fmt.Errorf("the backup is damaged or cut short, so nothing is restored: %w", err)
			}
			err = s.loadPart(c, p)
		}
		return err
	})
}

func (s *Store) loadPart(c *connection, p part) error {
	into := p.Table + " (" + strings.Join(p.Columns, ", ") + ")"
	if !identifiers.MatchString(into) {
		return fmt.Errorf("the backup has a table %q", into)
	}
	rows := make([][]any, len(p.Rows))
	for i, row := range p.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], value.value())
		}
	}
	return c.insert(into, s.batch, rows)
}

// countOn makes new ids follow those that were restored, as SQLite does by itself.
func (s *Store) countOn(c *connection) error {
	for _, table := range serialTables {
		if s.Shared() {
			if err := c.do(`SELECT setval(pg_get_serial_sequence('` + table + `', 'id'), max(id)) FROM ` + table); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) giveUp(ctx context.Context, runs []int64) error {
	for _, run := range runs {
		if err := s.giveUpRun(ctx, run); err != nil {
			return err
		}
	}
	// A coordinator takes a time of 0 to mean "find the next one, and start no run".
	return s.library.exec(`UPDATE definitions SET next_time = 0 WHERE next_time <= $1`, s.Now())
}

func (s *Store) giveUpRun(ctx context.Context, id int64) error {
	run, err := s.Run(ctx, id)
	if err != nil {
		return err
	}
	claims, err := selectAll(ctx, s.reader, fresh(func(c *Claim) []any { c.Run = id; return []any{&c.Ordinal, &c.epoch, &c.plan} }),
		`SELECT ordinal, epoch, plan FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND phase <> $2`, id, done)
	for i := 0; err == nil && i < len(claims); i++ {
		readErr := s.readJournals(ctx, id, claims[i])
		p, facts, _, loadErr := s.Load(claims[i])
		loadErr = cmp.Or(readErr, loadErr)
		if loadErr != nil {
			return loadErr
		}
		state, loadErr := engine.Restore(run, p, facts, engine.Secrets{})
		if loadErr != nil {
			return loadErr
		}
		state.GiveUp("the record was restored from a backup, after which this step and those behind it may have run", s.Now())
		facts, _ = state.Unsaved()
		err = s.Commit(claims[i], Change{Facts: facts, Phase: done, Ended: state.Scenario()})
	}
	if err != nil {
		return err
	}
	return firstError(
		func() error {
			return s.decisions.exec(`UPDATE runs SET finished = $2, secrets = NULL, locking = 0, holder = $3 WHERE id = $1`, id, s.Now(), s.id)
		},
		func() error {
			progress, err := s.Progress(ctx, id)
			if err != nil {
				return err
			}
			return s.CloseRun(id, progress)
		})
}
