package catalog

import "context"

// TryLock takes a named lock until it is unlocked or the process ends. Unlock is nil if someone else has the lock.
func (c *Catalog) TryLock(ctx context.Context, name string) (unlock func(), err error) {
	pooled, err := c.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	// The lock belongs to the session, so the connection must never go back to the pool.
	connection := pooled.Hijack()
	unlock = func() {
		ctx := context.WithoutCancel(ctx)
		_, _ = connection.Exec(ctx, `SELECT pg_advisory_unlock_all()`)
		_ = connection.Close(ctx)
	}
	var taken bool
	err = connection.QueryRow(ctx, `SELECT pg_try_advisory_lock(hashtextextended($1, 0))`, name).Scan(&taken)
	if err != nil || !taken {
		unlock()
		return nil, err
	}
	return unlock, nil
}
