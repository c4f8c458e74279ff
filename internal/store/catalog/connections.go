package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"waldo/internal/servers/heartbeat"
)

// Tables grow from nothing to millions of rows within one connection's life, which no cached plan survives.
const planAfresh = `plan_cache_mode = force_custom_plan`

// poolConfig sends no startup parameter that the address does not ask for, since PgBouncer refuses unknown ones.
func poolConfig(address string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, err
	}
	// The pool's parser hides whether its own settings were given, and the connection's parser leaves them in.
	plain, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, err
	}
	given := plain.RuntimeParams
	if given["pool_max_conns"] == "" {
		// PgBouncer's default pool has 20.
		config.MaxConns = 16
	}
	if config.MaxConns < 2 {
		return nil, errors.New("pool_max_conns must be 2 or more: a request to a site holds one while it uses another")
	}
	// Behind a session pooler, an idle connection keeps another process waiting.
	if given["pool_max_conn_idle_time"] == "" {
		config.MaxConnIdleTime = 10 * time.Second
	}
	if given["pool_health_check_period"] == "" {
		config.HealthCheckPeriod = 5 * time.Second
	}
	config.AfterConnect = func(ctx context.Context, connection *pgx.Conn) error {
		_, err := connection.Exec(ctx, `SET `+planAfresh+`; SET jit = off`)
		return err
	}
	config.ConnConfig.Tracer = progressTracer{}
	return config, nil
}

// progressTracer counts each finished statement as progress.
type progressTracer struct{}

func (progressTracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (progressTracer) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	heartbeat.Progress(ctx)
}

// releaseLocked gives back a connection that may hold advisory locks, even if the context has ended.
func releaseLocked(ctx context.Context, connection *pgxpool.Conn) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if _, err := connection.Exec(ctx, `SELECT pg_advisory_unlock_all()`); err != nil {
		_ = connection.Conn().Close(ctx)
	}
	connection.Release()
}
