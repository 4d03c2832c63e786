package database

import (
	"context"
	"database/sql"
)

const (
	// shrinkPages is the number of pages that are given back while other writes wait.
	shrinkPages = "2000"
	// quickRewrite is the size of a record that is rewritten in about a second.
	quickRewrite = 32 << 20
	// incrementalVacuum is SQLite's number for that mode.
	incrementalVacuum = 2
)

// fileUse is how SQLite uses its file.
type fileUse struct{ mode, pageSize, pages, free int64 }

func (db *DB) fileUse(ctx context.Context) (fileUse, error) {
	var use fileUse
	err := db.General.alone(func(conn *sql.Conn) error {
		return conn.QueryRowContext(ctx, `SELECT * FROM pragma_auto_vacuum, pragma_page_size, pragma_page_count, pragma_freelist_count`).
			Scan(&use.mode, &use.pageSize, &use.pages, &use.free)
	})
	return use, err
}

// Shrink gives the room of deleted rows back to the system. PostgreSQL sees to its files by itself.
func (db *DB) Shrink(ctx context.Context) error {
	if db.Shared() {
		return nil
	}
	use, err := db.fileUse(ctx)
	if err != nil {
		return err
	}
	if use.mode != incrementalVacuum {
		return db.rewrite(ctx, use)
	}
	for use.free > 0 {
		if err := db.vacuum(ctx, `PRAGMA incremental_vacuum(`+shrinkPages+`)`); err != nil {
			return err
		}
		before := use.free
		use, err = db.fileUse(ctx)
		if err != nil || use.free >= before {
			return err
		}
	}
	return nil
}

// rewrite makes a file one that can shrink bit by bit. All writes wait for that, so a large file is left until a quarter of it is free.
func (db *DB) rewrite(ctx context.Context, use fileUse) error {
	if (use.pages-use.free)*use.pageSize > quickRewrite && use.free < use.pages/4 {
		return nil
	}
	return db.vacuum(ctx, `PRAGMA auto_vacuum = INCREMENTAL; VACUUM`)
}

func (db *DB) vacuum(ctx context.Context, script string) error {
	return db.General.alone(func(conn *sql.Conn) error {
		if _, err := conn.ExecContext(ctx, script); err != nil {
			return err
		}
		// The files shrink at a checkpoint. It must not wait for a long reader, such as a backup.
		defer func() { _, _ = conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA `+busyTimeout) }()
		_, err := conn.ExecContext(ctx, `PRAGMA busy_timeout(100); PRAGMA wal_checkpoint(TRUNCATE)`)
		return err
	})
}
