package testservers

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// AwaitLockWait returns once a session of a database waits for a lock, or the work that should do so has ended.
func AwaitLockWait(t testing.TB, database string, ended func() bool) {
	t.Helper()
	connection, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer connection.Close(t.Context())
	for waiting := false; !waiting && !ended(); time.Sleep(5 * time.Millisecond) {
		err := connection.QueryRow(t.Context(), `
			SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`,
		).Scan(&waiting)
		require.NoError(t, err)
	}
}
