package database

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"time"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrationScripts holds the one that leads to format 1 first.
var migrationScripts = mustReadMigrations()

const (
	// LatestFormat stands for the newest format that this program knows.
	LatestFormat = math.MaxInt64
	// FormatTable lists the migrations that a database has had.
	FormatTable = "stepmesh_format"
)

// migrate brings the record up to a format. On SQLite it needs the writer's connection.
func (db *DB) migrate(ctx context.Context, at Location, format int64) error {
	// Several commands may find the record empty at the same moment.
	unlock, err := db.dialect.lockSchema(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	provider, err := db.migrations()
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if format == LatestFormat {
		format = known
	}
	if newest := max(stored, format); newest > known {
		return fmt.Errorf("a newer Stepmesh has written it (format %d; this one knows %d), so upgrade this one", newest, known)
	}
	if stored >= format {
		return nil
	}
	if stored > 0 {
		if err := db.requireNoOlder(ctx, at); err != nil {
			return err
		}
	}
	return migrateWhenFree(ctx, provider, format)
}

func migrateWhenFree(ctx context.Context, provider *goose.Provider, format int64) error {
	for {
		_, err := provider.UpTo(ctx, format)
		if !gaveWay(err) {
			return err
		}
		slog.Warn("the upgrade of the record waits for another transaction, such as a backup; trying again")
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func (db *DB) migrations() (*goose.Provider, error) {
	var migrations []*goose.Migration
	for i := range migrationScripts {
		up := func(ctx context.Context, tx *sql.Tx) error { return db.stepUp(ctx, tx, i+1) }
		migrations = append(migrations, goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: up}, nil))
	}
	return goose.NewProvider(db.dialect.goose, db.writes, nil,
		goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true), goose.WithTableName(FormatTable))
}

// stepUp runs one migration. If it fails, older processes go on as before.
func (db *DB) stepUp(ctx context.Context, tx *sql.Tx, format int) error {
	if !db.Shared() {
		return db.runMigration(ctx, tx, format)
	}
	if err := lockTables(ctx, tx, format-1); err != nil {
		return err
	}
	if err := db.runMigration(ctx, tx, format); err != nil {
		return err
	}
	return fence(ctx, tx, format)
}

func (db *DB) runMigration(ctx context.Context, tx *sql.Tx, format int) error {
	_, err := tx.ExecContext(ctx, db.dialect.schema.Replace(migrationScripts[format-1]))
	if err != nil || format != componentsFormat {
		return err
	}
	return indexComponents(ctx, tx)
}

var createTable = regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)

func tablesUpTo(format int) []string {
	var tables []string
	for _, script := range migrationScripts[:format] {
		for _, found := range createTable.FindAllStringSubmatch(script, -1) {
			tables = append(tables, found[1])
		}
	}
	return tables
}

// mustReadMigrations cannot fail, as the files are embedded.
func mustReadMigrations() []string {
	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		panic(err)
	}
	var scripts []string
	for _, file := range files {
		script, err := migrationFiles.ReadFile("migrations/" + file.Name())
		if err != nil {
			panic(err)
		}
		scripts = append(scripts, string(script))
	}
	return scripts
}
