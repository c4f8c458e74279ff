package source

import (
	"context"
	"time"

	"waldo/internal/servers/heartbeat"
)

// Sleep returns after a while, or with the context's error if that ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	defer heartbeat.Waiting(ctx)()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
