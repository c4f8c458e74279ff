package catalog

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"waldo/internal/servers/heartbeat"
	"waldo/internal/source"
	"waldo/internal/source/fetch/paced"
)

// A Budget paces the requests of every worker that shares the database. It keeps time by the database's clock.
type Budget struct {
	pool    *pgxpool.Pool
	name    string
	holders chan struct{}
}

// Budget is the budget of the given name.
func (c *Catalog) Budget(name string) Budget { return Budget{c.pool, name, c.slotHolders} }

// Only one goroutine a lane asks Postgres for a slot; the pool's other users queue behind it.
var queues sync.Map

type queueKey struct {
	pool *pgxpool.Pool
	lane string
}

// Enter waits for a slot, for the lane's next start time, and for the end of any pause.
func (b Budget) Enter(ctx context.Context, lane paced.Lane) (leave func(), err error) {
	leave = func() {}
	if lane.Slots > 0 {
		leave, err = b.takeSlot(ctx, lane.Name, lane.Slots)
		if err != nil {
			return nil, err
		}
	}
	claim := func() (time.Duration, error) { return b.claimStart(ctx, lane.Name, lane.Spacing) }
	if err := lane.Await(ctx, claim); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

// pauseRow names the row that holds the end of a lane's pause. Delays add up, so they have another.
func pauseRow(lane string) string {
	if lane == "" {
		return ""
	}
	return lane + " pause"
}

// claimStart takes the lane's start time if it has come, and otherwise says how far off it is.
func (b Budget) claimStart(ctx context.Context, lane string, spacing time.Duration) (wait time.Duration, err error) {
	err = b.pool.QueryRow(ctx, `
		SELECT coalesce(max(next_at) - clock_timestamp(), '0')
		FROM budgets WHERE name = $1 AND lane IN ($2, $3, '')`,
		b.name, lane, pauseRow(lane)).Scan(&wait)
	if err != nil || wait > 0 || spacing == 0 {
		return wait, err
	}
	claimed, err := b.pool.Exec(ctx, `
		INSERT INTO budgets AS b VALUES ($1, $2, clock_timestamp() + $3)
		ON CONFLICT (name, lane) DO UPDATE SET next_at = clock_timestamp() + $3 WHERE b.next_at <= clock_timestamp()`,
		b.name, lane, spacing)
	if claimed.RowsAffected() == 0 {
		wait = time.Millisecond
	}
	return wait, err
}

// takeSlot holds an advisory lock, which Postgres frees by itself if the worker dies.
func (b Budget) takeSlot(ctx context.Context, lane string, slots int) (leave func(), err error) {
	key := b.name + " " + lane
	stored, _ := queues.LoadOrStore(queueKey{b.pool, key}, make(chan struct{}, 1))
	queue := stored.(chan struct{})
	if err := enter(ctx, queue); err != nil {
		return nil, err
	}
	defer func() { <-queue }()
	if err := enter(ctx, b.holders); err != nil {
		return nil, err
	}
	connection, err := b.pool.Acquire(ctx)
	if err != nil {
		<-b.holders
		return nil, err
	}
	leave = func() {
		releaseLocked(ctx, connection)
		<-b.holders
	}
	for slot, taken := 0, false; !taken; slot = (slot + 1) % slots {
		err = connection.QueryRow(ctx, `SELECT pg_try_advisory_lock(hashtext($1), $2)`, key, slot).Scan(&taken)
		if !taken && slot == slots-1 {
			err = errors.Join(err, source.Sleep(ctx, 10*time.Millisecond))
		}
		if err != nil {
			leave()
			return nil, err
		}
	}
	return leave, nil
}

// Delay moves the lane's next start time on, and says how far off it now is.
func (b Budget) Delay(ctx context.Context, lane string, by time.Duration) (wait time.Duration, err error) {
	err = b.pool.QueryRow(ctx, `
		INSERT INTO budgets AS b VALUES ($1, $2, clock_timestamp() + $3)
		ON CONFLICT (name, lane) DO UPDATE SET next_at = greatest(b.next_at, clock_timestamp()) + $3
		RETURNING next_at - clock_timestamp()`, b.name, lane, by).Scan(&wait)
	return wait, err
}

// Pause stops a lane from starting a request for a while. The empty name stands for every lane.
func (b Budget) Pause(ctx context.Context, lane string, length time.Duration) error {
	_, err := b.pool.Exec(ctx, `
		INSERT INTO budgets AS b VALUES ($1, $2, clock_timestamp() + $3)
		ON CONFLICT (name, lane) DO UPDATE SET next_at = greatest(b.next_at, excluded.next_at)`,
		b.name, pauseRow(lane), length)
	return err
}

// PausedFor is what is left of the longest pause that a crawled site has asked for.
func (c *Catalog) PausedFor(ctx context.Context) (left time.Duration, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT greatest(max(next_at) - now(), '0') FROM budgets WHERE lane IN ('', $1)`, pauseRow("media")).Scan(&left)
	return left, err
}

func enter(ctx context.Context, gate chan<- struct{}) error {
	defer heartbeat.Waiting(ctx)()
	select {
	case gate <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
