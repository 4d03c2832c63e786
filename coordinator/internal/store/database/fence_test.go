package database_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestSQLiteIsNotMigratedUnderAnOlderProcess(t *testing.T) {
	at := database.Location{Dir: t.TempDir(), TakeOver: true}
	older, err := database.OpenForRestore(t.Context(), at, 1)
	require.NoError(t, err)

	_, err = database.Open(t.Context(), at)
	require.ErrorContains(t, err, "still has it open")
	require.NoError(t, older.General.Exec(`INSERT INTO projects (name) VALUES ('shop')`))
	require.NoError(t, older.Close())

	// The one that migrates does not keep the record to itself.
	for range 2 {
		newer, err := database.Open(t.Context(), at)
		require.NoError(t, err)
		t.Cleanup(func() { _ = newer.Close() })
		require.NoError(t, newer.General.Exec(`DELETE FROM overruns`))
	}
}

func connectAs(t *testing.T, at database.Location, name string) *sql.DB {
	config, err := pgx.ParseConfig(at.Database)
	require.NoError(t, err)
	config.RuntimeParams["application_name"] = name
	db := stdlib.OpenDB(*config)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestPostgreSQLFencesOlderProcesses(t *testing.T) {
	ctx := t.Context()
	at := database.Location{Database: testbed.StartPostgreSQL(t).NewDatabase(t), Lease: time.Minute}
	first, err := database.OpenForRestore(ctx, at, 1)
	require.NoError(t, err)
	require.NoError(t, first.Close())
	older := connectAs(t, at, "stepmesh older")
	_, err = older.ExecContext(ctx, `CREATE TABLE strangers (n int); INSERT INTO coordinators (id, serving, expires) VALUES ('older', 1, 9e18)`)
	require.NoError(t, err)

	_, err = database.Open(ctx, at)
	require.ErrorContains(t, err, "an older Stepmesh is still using it (older)", "a command leaves the coordinators alone")

	at.TakeOver = true
	backup, err := older.BeginTx(ctx, nil)
	require.NoError(t, err)
	_, err = backup.ExecContext(ctx, `SELECT count(*) FROM runs`)
	require.NoError(t, err)
	short, cancel := context.WithTimeout(ctx, 1500*time.Millisecond)
	defer cancel()
	_, err = database.Open(short, at)
	require.Error(t, err)
	require.NoError(t, backup.Rollback())
	_, err = older.ExecContext(ctx, `DELETE FROM runs`)
	require.NoError(t, err, "a migration that was not made stops nobody")

	newer, err := database.Open(ctx, at)
	require.NoError(t, err)
	defer newer.Close()
	alive, err := newer.Alive(ctx, newer.Reader, "older")
	require.NoError(t, err)
	assert.False(t, alive)

	tables, err := database.SelectAll(ctx, newer.Reader, database.Column[string],
		`SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() AND tablename NOT IN ('strangers', $1)`, database.FormatTable)
	require.NoError(t, err)
	require.Contains(t, tables, "overruns")
	for _, table := range tables {
		_, err := older.ExecContext(ctx, `DELETE FROM `+table)
		require.ErrorContains(t, err, "a newer Stepmesh has taken over the record", table)
		assert.True(t, database.Unavailable(err))
		assert.NoError(t, newer.General.Exec(`DELETE FROM `+table))
	}
	_, err = older.ExecContext(ctx, `DELETE FROM strangers`)
	require.NoError(t, err)

	var format int
	require.NoError(t, older.QueryRowContext(ctx, `SELECT max(version_id) FROM `+database.FormatTable).Scan(&format))
	for name, refused := range map[string]bool{
		fmt.Sprint("stepmesh a format ", format-1):                  true,
		fmt.Sprint("stepmesh a format ", format, " - 127.0.0.1:80"): false,
		"psql": false,
	} {
		_, err := connectAs(t, at, name).ExecContext(ctx, `UPDATE runs SET pinned = 1`)
		assert.Equal(t, refused, err != nil, "%s: %v", name, err)
	}
}
