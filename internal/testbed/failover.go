//go:build unix

package testbed

import (
	"fmt"
	"testing"
)

// FailOver moves the work of the server at a URL to a new synchronous replica, which it returns.
// The old server stays up and keeps its connections, but is read-only.
func FailOver(t testing.TB, primary string) *PostgreSQL {
	t.Helper()
	p := newPostgreSQL(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	onPrimary := func(statements ...string) {
		t.Helper()
		for _, statement := range statements {
			must(p.run("psql", "--no-psqlrc", "--dbname", primary, "--command", statement))
		}
	}
	await := func(condition string) string {
		return fmt.Sprintf(`SET statement_timeout = '1min'; DO $$ DECLARE written pg_lsn := pg_current_wal_flush_lsn(); BEGIN
			WHILE NOT EXISTS (SELECT FROM pg_stat_replication WHERE %s) LOOP PERFORM pg_sleep(0.02), pg_stat_clear_snapshot(); END LOOP; END $$`, condition)
	}
	must(p.run("pg_basebackup", "--dbname", primary, "--pgdata", "data", "--write-recovery-conf", "--checkpoint", "fast", "--no-sync"))
	must(p.start())
	onPrimary(`ALTER SYSTEM SET synchronous_standby_names = '*'`, `SELECT pg_reload_conf()`, await(`sync_state = 'sync'`))
	onPrimary(`ALTER SYSTEM SET default_transaction_read_only = on`, `SELECT pg_reload_conf()`, await(`flush_lsn >= written`))
	must(p.run("pg_ctl", "promote"))
	return p
}
