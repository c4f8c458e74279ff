package e2e

import (
	"net/http"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServersLiveAsLongAsTheirLastUser(t *testing.T) {
	u := newUser(t)
	// A first start that is killed, wherever it has got to, leaves nothing in the way of the next.
	for _, after := range []time.Duration{500 * time.Millisecond, 1200 * time.Millisecond} {
		killed := u.start("status")
		time.Sleep(after)
		for _, id := range u.servers()["waldo-servers"] {
			_ = syscall.Kill(id, syscall.SIGKILL)
		}
		_ = killed.Process.Kill()
		u.awaitNoServers()
	}
	together := []*process{u.start("status"), u.start("status"), u.start("status")}
	for _, p := range together {
		assert.Contains(t, p.output(), "no collections")
	}
	u.awaitNoServers()

	up := u.up()
	worker := u.start("worker", "--queues", "train")
	worker.awaitSaying("Serving")
	require.Len(t, u.servers()["temporal"], 1)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, u.endpoints()["WALDO_TEMPORAL_UI"], nil)
	require.NoError(t, err)
	assert.Contains(t, up.stdout.String(), request.URL.String())
	up.signal(syscall.SIGKILL)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err, "the worker keeps them going")
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusOK, response.StatusCode)
	worker.signal(syscall.SIGKILL)
	u.awaitNoServers()

	u.run("status")
	assert.Empty(t, u.servers()["postgres"], "a command that ends by itself waits for them to stop")
	assert.NoFileExists(t, filepath.Join(u.home, "servers", "never-started"))
}

func TestANewerSchemaIsRefused(t *testing.T) {
	u := newUser(t)
	u.up("--queues", "")
	_, err := u.database().Exec(t.Context(),
		`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	require.NoError(t, err)
	assert.Contains(t, u.fail(1, "status"), "upgrade waldo")
}
