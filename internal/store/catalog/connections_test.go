package catalog_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"waldo/internal/source/fetch/paced"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
)

// crowd makes many calls at once, of the kinds that hold a connection while they wait.
func crowd(t *testing.T, rows *catalog.Catalog) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	collection, err := rows.AddCollection(ctx, "album")
	require.NoError(t, err)
	var calls errgroup.Group
	for i := range 32 {
		calls.Go(func() error {
			lane := paced.Lane{Name: fmt.Sprint("lane ", i%2), Slots: 20, Spacing: time.Millisecond}
			leave, err := rows.Budget(t.Name()).Enter(ctx, lane)
			if err == nil {
				leave()
			}
			return err
		})
		calls.Go(func() error {
			return rows.Exclusively(ctx, collection.ID, func(rows *catalog.Catalog) error {
				_, err := rows.Funnel(ctx, collection.ID)
				return err
			})
		})
	}
	require.NoError(t, calls.Wait())
}

func TestThePoolSizeInTheAddressIsKept(t *testing.T) {
	t.Parallel()
	address := testservers.Database(t)
	_, err := catalog.Open(t.Context(), address+"&pool_max_conns=1")
	require.ErrorContains(t, err, "2 or more")
	rows, err := catalog.Open(t.Context(), address+"&pool_max_conns=2&application_name=pooled")
	require.NoError(t, err)
	defer rows.Close()
	crowd(t, rows)

	observer, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	defer observer.Close(t.Context())
	var connections int
	const count = `SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pooled'`
	require.NoError(t, observer.QueryRow(t.Context(), count).Scan(&connections))
	assert.Contains(t, []int{1, 2}, connections)
}

func TestFullTheCatalogWorksThroughPgBouncer(t *testing.T) {
	for size, setting := range map[int]string{20: "", 3: "&pool_max_conns=3"} {
		address := testservers.PgBouncer(t, testservers.Database(t), size) + setting
		// The second opening gets the connections that the first has used, with its prepared statements gone.
		for range 2 {
			rows, err := catalog.Open(t.Context(), address)
			require.NoError(t, err)
			crowd(t, rows)
			rows.Close()
		}
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	address := testservers.Database(t)
	rows, err := catalog.Open(t.Context(), address)
	require.NoError(t, err)
	rows.Close()
	connection, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	defer connection.Close(t.Context())
	_, err = connection.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	require.NoError(t, err)
	_, err = catalog.Open(t.Context(), address)
	assert.ErrorContains(t, err, "upgrade waldo")
}
