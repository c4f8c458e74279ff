// Package catalog records in Postgres what has been done. Every write can be repeated without harm.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"waldo/internal/servers/heartbeat"
	"waldo/migrations"
)

// ErrNotFound marks a name that the catalog does not have.
var ErrNotFound = errors.New("not found")

// ErrConflict marks a request that what is stored rules out.
var ErrConflict = errors.New("conflict")

type conflict string

func (c conflict) Error() string { return string(c) }
func (conflict) Unwrap() error   { return ErrConflict }

// Conflict makes an [ErrConflict] that says only its own message.
func Conflict(format string, arguments ...any) error {
	return conflict(fmt.Sprintf(format, arguments...))
}

// database is a pool or a transaction.
type database interface {
	Begin(ctx context.Context) (pgx.Tx, error)
	Exec(ctx context.Context, sql string, arguments ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, arguments ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, arguments ...any) pgx.Row
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)
}

// A Catalog is safe for concurrent use, except inside a transaction.
type Catalog struct {
	db   database
	pool *pgxpool.Pool
	// The holder of a request slot keeps a connection and needs another for a moment, so holders never get them all.
	slotHolders chan struct{}
}

// Open connects to Postgres and brings its schema up to date.
func Open(ctx context.Context, address string) (*Catalog, error) {
	config, err := poolConfig(address)
	if err != nil {
		return nil, fmt.Errorf("the Postgres address: %w", err)
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDBFromPool(pool)
	err = pool.Ping(ctx)
	if err == nil {
		err = migrations.Apply(ctx, db)
	}
	err = errors.Join(err, db.Close())
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("open Postgres: %w", err)
	}
	return &Catalog{pool, pool, make(chan struct{}, config.MaxConns*3/4)}, nil
}

// Close waits for queries under way, then disconnects.
func (c *Catalog) Close() { c.pool.Close() }

// Atomically runs work in one transaction.
func (c *Catalog) Atomically(ctx context.Context, work func(*Catalog) error) error {
	return pgx.BeginFunc(ctx, c.db, func(tx pgx.Tx) error { return work(&Catalog{tx, c.pool, c.slotHolders}) })
}

// Exclusively runs work on one snapshot, in one transaction, while no other exclusive work on the collection runs.
// No object is deleted meanwhile. If a mine changes a row that the work then writes, the work runs again.
func (c *Catalog) Exclusively(ctx context.Context, collection int64, work func(*Catalog) error) error {
	connection, err := c.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer releaseLocked(ctx, connection)
	// The locks are the session's, so that the snapshot is taken after the wait for them.
	const lock = `
		SELECT pg_advisory_lock(hashtextextended('collection', $1)), pg_advisory_lock_shared(` + sweepLock + `)`
	waited := heartbeat.Waiting(ctx)
	_, err = connection.Exec(ctx, lock, collection)
	waited()
	if err != nil {
		return err
	}
	const attempts = 10
	for range attempts {
		err = pgx.BeginTxFunc(ctx, connection, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
			return work(&Catalog{tx, c.pool, c.slotHolders})
		})
		if !lostRace(err) {
			break
		}
	}
	return err
}

// lostRace reports whether Postgres undid a transaction only because of a concurrent one.
func lostRace(err error) bool {
	const serializationFailure, deadlock = "40001", "40P01"
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (failure.Code == serializationFailure || failure.Code == deadlock)
}

func (c *Catalog) exec(ctx context.Context, sql string, arguments ...any) error {
	_, err := c.db.Exec(ctx, sql, arguments...)
	return err
}

// Query's error comes back again from its rows, so the three readers below look for it only there.

// all reads rows into structs by column name. Every field must have its column.
func all[T any](ctx context.Context, c *Catalog, sql string, arguments ...any) ([]T, error) {
	rows, _ := c.db.Query(ctx, sql, arguments...)
	return pgx.CollectRows(rows, pgx.RowToStructByName[T])
}

// each is all, without holding the rows in memory.
func each[T any](ctx context.Context, c *Catalog, visit func(T) error, sql string, arguments ...any) error {
	rows, _ := c.db.Query(ctx, sql, arguments...)
	defer rows.Close()
	for rows.Next() {
		heartbeat.Progress(ctx)
		row, err := pgx.RowToStructByName[T](rows)
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

// column reads rows of one value.
func column[T any](ctx context.Context, c *Catalog, sql string, arguments ...any) ([]T, error) {
	rows, _ := c.db.Query(ctx, sql, arguments...)
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// one reads the first row, or gives ErrNotFound.
func one[T any](ctx context.Context, c *Catalog, sql string, arguments ...any) (row T, err error) {
	rows, err := all[T](ctx, c, sql, arguments...)
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, ErrNotFound
	}
	return rows[0], nil
}

// A Collection is what was mined or imported under one name.
type Collection struct {
	ID   int64
	Name string
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,99}$`)

// CheckName refuses a name for a collection or a run that could not be typed back.
func CheckName(name string) error {
	if !plainName.MatchString(name) {
		return fmt.Errorf("%q cannot be a name: use up to 100 letters, digits, dots, dashes and underscores, "+
			"starting with a letter or digit", name)
	}
	return nil
}

// AddCollection finds or makes a collection.
func (c *Catalog) AddCollection(ctx context.Context, name string) (Collection, error) {
	if err := CheckName(name); err != nil {
		return Collection{}, err
	}
	return one[Collection](ctx, c, `
		INSERT INTO collections (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING id, name`, name)
}

// Collection finds a collection by name.
func (c *Catalog) Collection(ctx context.Context, name string) (Collection, error) {
	collection, err := one[Collection](ctx, c, `SELECT id, name FROM collections WHERE name = $1`, name)
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("collection %q %w; `waldo status` lists them", name, err)
	}
	return collection, err
}

// CreatedAt is when a collection was first made.
func (c *Catalog) CreatedAt(ctx context.Context, collection int64) (at time.Time, err error) {
	err = c.db.QueryRow(ctx, `SELECT created_at FROM collections WHERE id = $1`, collection).Scan(&at)
	return at, err
}

// Collections lists the collections by name.
func (c *Catalog) Collections(ctx context.Context) ([]Collection, error) {
	return all[Collection](ctx, c, `SELECT id, name FROM collections ORDER BY name`)
}
