package source

import (
	"context"
	"time"
)

// Sleep returns after a while, or with the context's error if that ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
