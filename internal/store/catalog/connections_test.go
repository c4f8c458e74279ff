package catalog_test

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"waldo/internal/source/fetch/paced"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv"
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

// behindPgBouncer puts a session pooler, with its default settings but for the size, in front of a database.
func behindPgBouncer(t *testing.T, database string, size int) string {
	const program = "/usr/sbin/pgbouncer"
	if _, err := os.Stat(program); err != nil {
		testenv.Lacking(t, "Debian's pgbouncer")
	}
	address, err := url.Parse(database)
	require.NoError(t, err)
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	require.NoError(t, free.Close())
	password, _ := address.User.Password()
	// PgBouncer refuses root, so another user must be able to read its files.
	dir, err := os.MkdirTemp("", "waldo-pgbouncer-") //nolint:usetesting // Only its owner can enter a test's folder.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))
	users, settings := filepath.Join(dir, "users"), filepath.Join(dir, "pgbouncer.ini")
	require.NoError(t, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", "waldo", password), 0o644))
	require.NoError(t, os.WriteFile(settings, []byte(strings.Join([]string{
		"[databases]", "* = host=127.0.0.1 port=" + address.Port(),
		"[pgbouncer]", "pool_mode = session", fmt.Sprint("default_pool_size = ", size), "unix_socket_dir =",
		"listen_addr = 127.0.0.1", fmt.Sprint("listen_port = ", free.Addr().(*net.TCPAddr).Port),
		"auth_type = scram-sha-256", "auth_file = " + users, "",
	}, "\n")), 0o644))

	pooler := exec.CommandContext(t.Context(), program, settings)
	if os.Geteuid() == 0 {
		pooler.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	require.NoError(t, pooler.Start())
	t.Cleanup(func() { _ = pooler.Wait() })
	address.Host = free.Addr().String()
	require.Eventually(t, func() bool {
		connection, err := pgx.Connect(t.Context(), address.String())
		return err == nil && connection.Close(t.Context()) == nil
	}, time.Minute, 20*time.Millisecond)
	return address.String()
}

func TestFullTheCatalogWorksThroughPgBouncer(t *testing.T) {
	for size, setting := range map[int]string{20: "", 3: "&pool_max_conns=3"} {
		address := behindPgBouncer(t, testservers.Database(t), size) + setting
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
