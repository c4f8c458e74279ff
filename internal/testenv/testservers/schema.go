package testservers

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

// Schema gives an empty database the schema of an earlier waldo, and connects to it.
func Schema(t testing.TB, address string, version int64) *sql.DB {
	t.Helper()
	db, err := sql.Open("pgx", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	files := os.DirFS(filepath.Join(testenv.Root(), "migrations"))
	migrations, err := goose.NewProvider(goose.DialectPostgres, db, files)
	require.NoError(t, err)
	_, err = migrations.UpTo(t.Context(), version)
	require.NoError(t, err)
	return db
}
