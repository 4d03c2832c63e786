package record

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
	latest      = math.MaxInt64
	formatTable = "stepmesh_format"
)

func (s *Store) formats() (*goose.Provider, error) {
	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	var migrations []*goose.Migration
	for i, file := range files {
		migrations = append(migrations, goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			script, err := migrationFiles.ReadFile("migrations/" + file.Name())
			if err == nil {
				_, err = tx.ExecContext(ctx, s.schema.Replace(string(script)))
			}
			return err
		}}, nil))
	}
	return goose.NewProvider(s.goose, s.writes, nil,
		goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true), goose.WithTableName(formatTable))
}

// migrate brings the record up to a format. On SQLite it needs the writer's connection.
func (s *Store) migrate(ctx context.Context, format int64) error {
	// Several commands may find the record empty at the same moment.
	release, err := s.setUp(ctx)
	defer release()
	if err != nil {
		return err
	}
	provider, err := s.formats()
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if format != latest && format > known || stored > known {
		return fmt.Errorf("a newer Stepmesh has written it (format %d; this one knows %d), so upgrade this one", max(stored, format%latest), known)
	}
	if stored < min(format, known) {
		_, err = provider.UpTo(ctx, format)
	}
	return err
}
