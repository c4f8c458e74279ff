// Package testservers gives a package's tests real servers. They start when a test first asks for them. Each test gets
// a database and a prefix in the bucket of its own, so tests can run in parallel.
package testservers

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"waldo/internal/servers/local"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

var shared struct {
	start sync.Once
	home  string
	lease *local.Lease
	err   error
}

// Main is the whole of a package's TestMain. It stops the servers after the tests.
func Main(m *testing.M) {
	local.SuperviseIfAsked()
	m.Run()
	if shared.lease != nil {
		_ = shared.lease.Close()
	}
	_ = os.RemoveAll(shared.home)
}

// Endpoints are those of the servers that the package's tests share.
func Endpoints(t testing.TB) local.Endpoints {
	t.Helper()
	shared.start.Do(func() {
		shared.home, shared.err = os.MkdirTemp("", "waldo-test-") //nolint:usetesting // It outlives this test.
		if shared.err == nil {
			shared.lease, shared.err = local.Join(context.Background(), shared.home)
		}
	})
	require.NoError(t, shared.err)
	return shared.lease.Endpoints
}

func uniqueName() string { return "test_" + strings.ToLower(rand.Text()) }

// Database makes an empty database, and gives its address.
func Database(t testing.TB) string {
	t.Helper()
	server, name := Endpoints(t).Postgres, uniqueName()
	connection, err := pgx.Connect(t.Context(), server)
	require.NoError(t, err)
	defer connection.Close(t.Context())
	_, err = connection.Exec(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	address, err := url.Parse(server)
	require.NoError(t, err)
	address.Path = "/" + name
	return address.String()
}

// Catalog opens an empty catalog.
func Catalog(t testing.TB) *catalog.Catalog {
	t.Helper()
	rows, err := catalog.Open(t.Context(), Database(t))
	require.NoError(t, err)
	t.Cleanup(rows.Close)
	return rows
}

// Prefix is the address of an empty part of the bucket.
func Prefix(t testing.TB) blob.Config {
	t.Helper()
	config := Endpoints(t).S3
	config.URL += "/" + uniqueName()
	return config
}

// Blobs opens an empty object store.
func Blobs(t testing.TB) *blob.Store {
	t.Helper()
	store, err := blob.Open(t.Context(), Prefix(t), nil)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	return store
}
