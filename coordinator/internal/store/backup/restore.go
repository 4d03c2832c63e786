package backup

import (
	"compress/gzip"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

// Tally encodes the progress that a run is closed with. See [queue.Coordinators.CloseRun].
type Tally func(queue.Progress) ([]byte, error)

// Restore fills an empty record from a backup, and returns the runs that were unfinished in it.
//
// Those may have gone on since, so their scenarios end with an unknown outcome, and
// schedules skip what they have missed. With carryOn, which vouches that nothing has
// run since the backup, they go on instead.
func Restore(ctx context.Context, at database.Location, from io.Reader, carryOn bool, tally Tally) ([]int64, error) {
	stream, err := openStream(from)
	if err != nil {
		return nil, err
	}
	if err := stream.loadInto(ctx, at); err != nil {
		return nil, err
	}
	db, err := database.OpenForRestore(ctx, at, database.LatestFormat)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	unfinished, err := database.SelectAll(ctx, db.Reader, database.Column[int64], `SELECT id FROM runs WHERE closed = 0 AND finished IS NULL ORDER BY id`)
	if err != nil {
		return nil, err
	}
	if !carryOn {
		if err := giveUp(ctx, db, unfinished, tally); err != nil {
			return nil, err
		}
	}
	if err := db.General.Exec(`DELETE FROM settings WHERE name = 'restoring'`); err != nil {
		return nil, err
	}
	return unfinished, nil
}

// stream is a backup whose header has been read.
type stream struct {
	unpacked io.Reader
	decoder  *gob.Decoder
	format   int64
}

var errNoBackup = errors.New("the file is not a backup of Stepmesh")

func openStream(from io.Reader) (*stream, error) {
	unpacked, err := gzip.NewReader(from)
	if err != nil {
		return nil, errNoBackup
	}
	decoder := gob.NewDecoder(unpacked)
	var header backupHeader
	if err := decoder.Decode(&header); err != nil {
		return nil, errNoBackup
	}
	if header.Mark != backupMark || header.Format < 1 {
		return nil, errNoBackup
	}
	return &stream{unpacked: unpacked, decoder: decoder, format: header.Format}, nil
}

// next returns a part. The last one has no table.
func (s *stream) next() (part, error) {
	var p part
	if err := s.decoder.Decode(&p); err != nil {
		return part{}, err
	}
	if p.Table != "" {
		return p, nil
	}
	// Reading to the end checks the sum.
	_, err := io.Copy(io.Discard, s.unpacked)
	return p, err
}

// loadInto stores all of the rows or none, in the backup's own format. It leaves the record marked as being restored.
func (s *stream) loadInto(ctx context.Context, at database.Location) error {
	db, err := database.OpenForRestore(ctx, at, s.format)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.General.Write(func(tx *database.Tx) error {
		if err := requireEmpty(tx, s.format); err != nil {
			return err
		}
		for {
			p, err := s.next()
			if err != nil {
				// Wrapped, an early end of the file would be taken for a broken connection.
				return errors.New("the backup is damaged or cut short, so nothing is restored: " + err.Error())
			}
			if p.Table == "" {
				break
			}
			if err := loadPart(tx, p); err != nil {
				return err
			}
		}
		if err := advanceSequences(tx); err != nil {
			return err
		}
		return tx.Do(`INSERT INTO settings VALUES ('restoring', $1)`, []byte{1})
	})
}

func requireEmpty(tx *database.Tx, format int64) error {
	return tx.Require(errors.New("the record is not empty; restore into a new data folder or database"),
		`SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM runs) AND NOT EXISTS (SELECT 1 FROM settings) AND NOT EXISTS (SELECT 1 FROM blobs)
		AND (SELECT max(version_id) FROM `+database.FormatTable+`) = $1`, format)
}

var identifiers = regexp.MustCompile(`^[a-z_]+ \([a-z_, ]+\)$`)

func loadPart(tx *database.Tx, p part) error {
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
	return tx.Insert(into, rows)
}

// serialTables holds the tables whose ids the database counts.
var serialTables = []string{"runs", "tokens", "events", "seats"}

// advanceSequences makes new ids follow those that were restored, as SQLite does by itself.
func advanceSequences(tx *database.Tx) error {
	if !tx.Shared() {
		return nil
	}
	for _, table := range serialTables {
		if err := tx.Do(`SELECT setval(pg_get_serial_sequence('` + table + `', 'id'), max(id)) FROM ` + table); err != nil {
			return err
		}
	}
	return nil
}

func giveUp(ctx context.Context, db *database.DB, unfinished []int64, tally Tally) error {
	for _, run := range unfinished {
		if err := giveUpRun(ctx, db, run, tally); err != nil {
			return err
		}
	}
	// A coordinator takes a time of 0 to mean "find the next one, and start no run".
	return db.General.Exec(`UPDATE definitions SET next_time = 0 WHERE next_time <= $1`, db.Now())
}

func giveUpRun(ctx context.Context, db *database.DB, run int64, tally Tally) error {
	q := queue.New(db)
	if err := q.GiveUp(ctx, run, "the record was restored from a backup, after which this step and those behind it may have run"); err != nil {
		return err
	}
	progress, err := q.Progress(ctx, run)
	if err != nil {
		return err
	}
	encoded, err := tally(progress)
	if err != nil {
		return err
	}
	return queue.NewCoordinators(db).CloseRun(run, encoded)
}
