package testservers

import (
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
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

// PgBouncer puts a session pooler, with its default settings but for the size, in front of a database, and gives
// the address of the database through it.
func PgBouncer(t testing.TB, database string, size int) string {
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
