package local

import (
	"bytes"
	"context"
	"crypto/rand"
	"flag"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/store/blob"
	"waldo/internal/testenv"
)

// holdHome makes the test binary a user that joins a home and stays until it is killed.
const holdHome = "_WALDO_TEST_HOLD"

func TestMain(m *testing.M) {
	SuperviseIfAsked()
	if home := os.Getenv(holdHome); home != "" {
		if _, err := Join(context.Background(), home); err != nil {
			panic(err)
		}
		os.Stdout.Close()
		time.Sleep(time.Hour)
	}
	m.Run()
}

func await(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 2*time.Minute, 20*time.Millisecond)
}

// newHome has a path that is long, has a space and marks, and is below a folder that only its owner can enter.
func newHome(t *testing.T, parent string) string {
	home := filepath.Join(parent, strings.Repeat("waldo #?%41 ", 10))
	t.Cleanup(func() {
		_ = os.Remove(deletionMark(home))
		await(t, func() bool { return stopped(home) })
	})
	return home
}

func stopped(home string) bool {
	lock := flock.New(filepath.Join(home, "run", "data.lock"))
	defer lock.Close()
	free, err := lock.TryLock()
	return free || err != nil
}

// processes gives the ids of a home's supervisor and all below it, by the first word of their command lines.
func processes(home string) map[string]int {
	found := map[string]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/fd/[0-9]*")
	for _, path := range paths {
		if target, _ := os.Readlink(path); target == filepath.Join(home, "run", "data.lock") {
			id := strings.Split(path, "/")[2]
			command, _ := os.ReadFile("/proc/" + id + "/cmdline")
			name, _, _ := strings.Cut(string(command), "\x00")
			found[filepath.Base(name)], _ = strconv.Atoi(id)
		}
	}
	return found
}

func join(t *testing.T, home string) *Lease {
	t.Helper()
	lease, err := Join(t.Context(), home)
	require.NoError(t, err)
	t.Cleanup(func() { _ = lease.Close() })
	return lease
}

func holder(t *testing.T, home string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0])
	command.Env = append(os.Environ(), holdHome+"="+home)
	return command
}

func kill(command *exec.Cmd) {
	_ = command.Process.Kill()
	_ = command.Wait()
}

func openBucket(t *testing.T, lease *Lease) *blob.Store {
	t.Helper()
	store, err := blob.Open(t.Context(), lease.S3, nil)
	require.NoError(t, err)
	store.BeforeDelete = lease.NoteDeletion
	t.Cleanup(store.Close)
	return store
}

func query(t *testing.T, lease *Lease, sql string) (answer string) {
	t.Helper()
	connection, err := pgx.Connect(t.Context(), lease.Postgres)
	require.NoError(t, err)
	defer connection.Close(t.Context())
	require.NoError(t, connection.QueryRow(t.Context(), sql).Scan(&answer))
	return answer
}

func TestServersLiveAsLongAsTheirLastUser(t *testing.T) {
	t.Parallel()
	home := newHome(t, t.TempDir())
	// A first start that is killed, wherever it has got to, leaves nothing in the way of the next.
	for _, reached := range []string{"initdb", "garage"} {
		user := holder(t, home)
		require.NoError(t, user.Start())
		await(t, func() bool { return processes(home)[reached] != 0 || processes(home)["postgres"] != 0 })
		require.NoError(t, syscall.Kill(processes(home)["waldo-servers"], syscall.SIGKILL))
		kill(user)
		await(t, func() bool { return stopped(home) })
	}

	other := holder(t, home)
	joined, err := other.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, other.Start())
	lease := join(t, home)
	_, _ = io.ReadAll(joined)
	assert.NotContains(t, string(testenv.Read(t, filepath.Join(home, "servers", "garage.toml"))), "0.0.0.0")
	require.NoError(t, openBucket(t, lease).Write(t.Context(), "kept", []byte("x")))
	require.NoError(t, lease.Close())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, lease.TemporalUI, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err, "the other user keeps them going")
	require.NoError(t, response.Body.Close())
	kill(other)
	await(t, func() bool { return stopped(home) })

	lease = join(t, home)
	store := openBucket(t, lease)
	require.NoError(t, syscall.Kill(processes(home)["garage"], syscall.SIGKILL))
	await(t, func() bool {
		content, _ := store.Get(t.Context(), "kept")
		return string(content) == "x"
	})
	require.NoError(t, lease.Close())
	assert.NotContains(t, processes(home), "postgres", "the last user waits for them to stop")
}

func TestAUsersOwnSettingsAreIgnoredAndFailuresAreQuoted(t *testing.T) {
	home := newHome(t, t.TempDir())
	for name, value := range map[string]string{
		"PGOPTIONS": "-c search_path=analytics", "PGSERVICE": "missing", "PGSERVICEFILE": "/missing",
		"PGTARGETSESSIONATTRS": "standby", "PGDATA": "/missing", "GARAGE_RPC_SECRET": "short",
	} {
		t.Setenv(name, value)
	}
	lease := join(t, home)
	assert.NotContains(t, query(t, lease, "SHOW search_path"), "analytics")
	require.NoError(t, lease.Close())

	for _, fault := range []struct{ file, was, is, message string }{
		{"secrets.json", `"postgres":"`, `"postgres":"wrong`, "password authentication failed"},
		{"secrets.json", `{`, ``, "secrets.json is damaged"},
		{"postgres/data/postgresql.conf", "#port", "nonsense = 1 #", `unrecognized configuration parameter "nonsense"`},
	} {
		path := filepath.Join(home, "servers", fault.file)
		content := testenv.Read(t, path)
		require.NoError(t, os.WriteFile(path, bytes.Replace(content, []byte(fault.was), []byte(fault.is), 1), 0))
		_, err := Join(t.Context(), home)
		assert.ErrorContains(t, err, fault.message)
		require.NoError(t, os.WriteFile(path, content, 0))
	}
}

// blocks counts the files in which Garage keeps objects' bytes.
func blocks(home string) (count int) {
	data := filepath.Join(home, "servers", "garage", "data")
	_ = filepath.WalkDir(data, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && len(entry.Name()) >= 64 {
			count++
		}
		return nil
	})
	return count
}

var awaitErasure = flag.Bool("erasure", false, "wait the eleven minutes that Garage takes to erase a deleted object")

func TestGarageOutlivesTheLastUserAfterADeletion(t *testing.T) {
	t.Parallel()
	home := newHome(t, t.TempDir())
	lease := join(t, home)
	store := openBucket(t, lease)
	for _, key := range []string{"kept", "deleted"} {
		require.NoError(t, store.Write(t.Context(), key, []byte(strings.Repeat(rand.Text(), 1000))))
	}
	require.NoError(t, store.Delete(t.Context(), "deleted"))
	require.NoError(t, lease.Close())
	await(t, func() bool { return processes(home)["garage"] != 0 })
	assert.NotContains(t, processes(home), "postgres")
	await(t, func() bool {
		length, _ := (&servers{data: filepath.Join(home, "servers")}).blockQueueLength(t.Context())
		return length > 0
	})

	// The next command takes over, and Garage stays after it too.
	lease = join(t, home)
	assert.Equal(t, "waldo", query(t, lease, "SELECT current_user"))
	require.NoError(t, lease.Close())
	await(t, func() bool { return processes(home)["garage"] != 0 })
	assert.Equal(t, 2, blocks(home))
	if *awaitErasure {
		require.Eventually(t, func() bool { return stopped(home) }, 15*time.Minute, time.Second)
		assert.Equal(t, 1, blocks(home))
		assert.False(t, deletionsPending(home))
	}
}

func TestASmallDeletedObjectLeavesGaragesDatabase(t *testing.T) {
	t.Parallel()
	home := newHome(t, t.TempDir())
	lease := join(t, home)
	store := openBucket(t, lease)
	for _, key := range []string{"kept", "deleted"} {
		require.NoError(t, store.Write(t.Context(), key, []byte("the bytes that were "+key)))
	}
	require.NoError(t, store.Delete(t.Context(), "deleted"))
	require.NoError(t, lease.Close())
	await(t, func() bool { return stopped(home) })
	assert.False(t, deletionsPending(home))
	garage := filepath.Join(home, "servers", "garage")
	require.NoError(t, filepath.WalkDir(garage, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			assert.False(t, bytes.Contains(testenv.Read(t, path), []byte("that were deleted")), path)
		}
		return err
	}))

	content, err := openBucket(t, join(t, home)).Get(t.Context(), "kept")
	require.NoError(t, err)
	assert.Equal(t, "the bytes that were kept", string(content))
}

func TestTheServersStartOnAFullDisk(t *testing.T) {
	t.Parallel()
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=400m"); err != nil {
		t.Skip("this test needs the right to mount a small disk: ", err)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	home := newHome(t, disk)
	lease := join(t, home)
	require.NoError(t, lease.CheckRoom())
	require.NoError(t, openBucket(t, lease).Write(t.Context(), "large", make([]byte, 1<<20)))
	require.NoError(t, lease.Close())
	await(t, func() bool { return stopped(home) })

	filler := filepath.Join(disk, "filler")
	require.ErrorIs(t, os.WriteFile(filler, make([]byte, 400<<20), 0o600), syscall.ENOSPC)
	lease = join(t, home)
	assert.NotEmpty(t, query(t, lease, "SELECT pg_current_xact_id()::text"))
	require.NoError(t, openBucket(t, lease).Delete(t.Context(), "large"))
	// The reserve is just the margin, and the servers may give back a little of their own as they start.
	require.NoError(t, os.WriteFile(filepath.Join(disk, "work"), make([]byte, 8<<20), 0o600))
	assert.ErrorContains(t, lease.CheckRoom(), "`waldo remove`", "work must not use up what is left")

	require.NoError(t, os.Remove(filler))
	require.NoError(t, join(t, home).CheckRoom())
	reserve, err := os.Stat(filepath.Join(home, "run", "reserve"))
	require.NoError(t, err)
	assert.EqualValues(t, 50<<20, reserve.Size())
}

func TestOnlyUpMarksTheServersAsKeptUp(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, "run"), 0o700))
	assert.False(t, IsUp(home))
	mark, err := StayUp(home)
	require.NoError(t, err)
	assert.True(t, IsUp(home))
	require.NoError(t, mark.Close())
	assert.False(t, IsUp(home))
}
