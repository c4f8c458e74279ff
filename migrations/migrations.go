// Package migrations holds the Postgres schema.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed *.sql
var files embed.FS

// Apply brings a database up to date. Several processes may call it at once. It refuses a schema newer than its own.
func Apply(ctx context.Context, db *sql.DB) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	known := sources[len(sources)-1].Version
	// goose would create its table without taking the lock. On a new database this query fails, and Up does the rest.
	var stored int64
	if db.QueryRowContext(ctx, "SELECT max(version_id) FROM goose_db_version").Scan(&stored) == nil && stored >= known {
		if stored > known {
			return fmt.Errorf("the database has schema %d, and this waldo knows up to %d; upgrade waldo", stored, known)
		}
		return nil
	}
	_, err = provider.Up(ctx)
	return err
}
