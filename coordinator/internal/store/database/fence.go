package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// A process checks the record's format only as it opens it. One that went on after a migration would
// overlook what the new format holds, so the database itself keeps the two apart:
//
//   - SQLite is migrated only while no other process has it open.
//   - PostgreSQL refuses the writes of older processes from the commit of the migration on. To them it
//     is as if it were down, so they send nothing more. Nobody waits for them, as a rolling update
//     ends an old process only when a new one is ready.

// applicationName tells PostgreSQL who connects. A pooler passes it on, unlike other settings.
func (db *DB) applicationName() string {
	return fmt.Sprintf("stepmesh %s format %d", db.id, len(migrationScripts))
}

// fenceFunction lets other programs, such as psql, pass. A Stepmesh that names no format knows format 1.
// Its error is of a class that every version takes for an outage.
const fenceFunction = `DROP FUNCTION IF EXISTS stepmesh_fence() CASCADE;
CREATE FUNCTION stepmesh_fence() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    client text := current_setting('application_name');
BEGIN
    IF client LIKE 'stepmesh %%' AND coalesce(nullif(split_part(split_part(client, ' format ', 2), ' ', 1), ''), '1')::int < %[1]d THEN
        RAISE operator_intervention USING MESSAGE = 'a newer Stepmesh has taken over the record (format %[1]d), so upgrade this one';
    END IF;
    RETURN NULL;
END $$;
`

// requireNoOlder refuses a migration that would harm a process which is using the record.
func (db *DB) requireNoOlder(ctx context.Context, at Location) error {
	if !db.Shared() {
		return db.requireOnlyConnection(ctx)
	}
	if at.TakeOver {
		return nil
	}
	// A command that stopped the coordinators would leave nobody to do their work.
	leases, err := SelectAll(ctx, db.Reader, Column[string], `SELECT id FROM coordinators ORDER BY id`)
	if err != nil {
		return err
	}
	var older []string
	for _, id := range leases {
		alive, err := db.Alive(ctx, db.Reader, id)
		if err != nil {
			return err
		}
		if alive {
			older = append(older, id)
		}
	}
	if len(older) > 0 {
		return fmt.Errorf("an older Stepmesh is still using it (%s); upgrade the coordinators first, or let that command end", strings.Join(older, ", "))
	}
	return nil
}

// requireOnlyConnection asks SQLite for the lock that any other open connection withholds, even an idle one.
// The lock on the schema keeps new ones away.
func (db *DB) requireOnlyConnection(ctx context.Context) error {
	conn, err := db.writes.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var patience int
	if err := conn.QueryRowContext(ctx, `PRAGMA busy_timeout`).Scan(&patience); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, `PRAGMA busy_timeout = 1000; PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; COMMIT`)
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok && refusal.Code() == sqlite3.SQLITE_BUSY {
		return errors.New("an older Stepmesh, or another program, still has it open; stop that or let it end, and this one will upgrade the record")
	}
	if err != nil {
		return err
	}
	// The lock goes with the next transaction.
	_, err = conn.ExecContext(ctx, fmt.Sprintf(`PRAGMA locking_mode = NORMAL; PRAGMA busy_timeout = %d; BEGIN IMMEDIATE; COMMIT`, patience))
	return err
}

// lockTables waits for the transactions in flight, and holds back all later ones. It gives way
// soon, so that a long reader such as a backup does not stall the coordinators behind it.
func lockTables(ctx context.Context, tx *sql.Tx, format int) error {
	tables, err := existingTables(ctx, tx, format)
	if err != nil {
		return err
	}
	if len(tables) == 0 {
		return nil
	}
	_, err = tx.ExecContext(ctx, strings.Join([]string{
		`SET LOCAL lock_timeout = '900ms'`,
		advisoryLock(decisionsLock),
		advisoryLock(generalLock),
		`LOCK TABLE ` + strings.Join(tables, ", "),
	}, ";"))
	return err
}

// gaveWay says whether a migration was rolled back only because others held its locks.
func gaveWay(err error) bool {
	const lockNotAvailable, deadlockDetected = "55P03", "40P01"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (refusal.Code == lockNotAvailable || refusal.Code == deadlockDetected)
}

// fence closes every table to the writes of processes that do not know a format.
// It also ends their leases, so that their claims are taken over at once.
func fence(ctx context.Context, tx *sql.Tx, format int) error {
	tables, err := existingTables(ctx, tx, format)
	if err != nil {
		return err
	}
	var script strings.Builder
	fmt.Fprintf(&script, fenceFunction, format)
	for _, table := range tables {
		fmt.Fprintf(&script, "CREATE TRIGGER fence BEFORE INSERT OR UPDATE OR DELETE ON %s EXECUTE FUNCTION stepmesh_fence();\n", table)
	}
	script.WriteString(`DELETE FROM coordinators`)
	_, err = tx.ExecContext(ctx, script.String())
	return err
}

// existingTables returns those that the migrations up to a format have made. The schema may hold other people's too.
func existingTables(ctx context.Context, tx *sql.Tx, format int) ([]string, error) {
	var names string
	err := tx.QueryRowContext(ctx, `SELECT coalesce(string_agg(tablename, ' ' ORDER BY tablename), '') FROM pg_tables
		WHERE schemaname = current_schema() AND tablename = ANY ($1)`, tablesUpTo(format)).Scan(&names)
	return strings.Fields(names), err
}
