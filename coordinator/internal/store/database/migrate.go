package database

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"math"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

const (
	// LatestFormat stands for the newest format that this program knows.
	LatestFormat = math.MaxInt64
	// FormatTable lists the migrations that a database has had.
	FormatTable = "stepmesh_format"
)

// migrate brings the record up to a format. On SQLite it needs the writer's connection.
func (db *DB) migrate(ctx context.Context, format int64) error {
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
	_, err = provider.UpTo(ctx, format)
	return err
}

func (db *DB) migrations() (*goose.Provider, error) {
	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	var migrations []*goose.Migration
	for i, file := range files {
		up := func(ctx context.Context, tx *sql.Tx) error { return db.runScript(ctx, tx, file.Name()) }
		migrations = append(migrations, goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: up}, nil))
	}
	return goose.NewProvider(db.dialect.goose, db.writes, nil,
		goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true), goose.WithTableName(FormatTable))
}

func (db *DB) runScript(ctx context.Context, tx *sql.Tx, name string) error {
	script, err := migrationFiles.ReadFile("migrations/" + name)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, db.dialect.schema.Replace(string(script)))
	return err
}
