// Package pause waits in a way that can be cancelled.
package pause

import (
	"context"
	"time"
)

// For returns after a while, or with the context's error if that ends first.
func For(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
