package commons

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/source/commons/wikisim"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
)

// withFirstSchema moves the fixture to a database that had the first schema, and rows that a statement made in it. The
// statement gets the site's address as $1.
func (f *fixture) withFirstSchema(rows string) {
	t, ctx := f.t, f.t.Context()
	f.database = testservers.Database(t)
	config, err := pgx.ParseConfig(f.database)
	require.NoError(t, err)
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	db := stdlib.OpenDB(*config)
	defer db.Close()
	migrations, err := goose.NewProvider(goose.DialectPostgres, db, os.DirFS("../../../migrations"))
	require.NoError(t, err)
	_, err = migrations.UpTo(ctx, 1)
	require.NoError(t, err)
	_, err = db.ExecContext(ctx, rows, f.site.CommonsURL())
	require.NoError(t, err)
	f.rows = f.connect()
}

func TestAnUpgradedCrawlGoesOnAndLosesItsStrayVerdicts(t *testing.T) {
	wiki := crew()
	addFiles(wiki, 5, "Mae Jemison")
	f := newFixture(t, wiki)
	// A limit stopped this pass after one file. A 404 dropped that, and the portrait.
	f.withFirstSchema(`
		INSERT INTO collections (name) VALUES ('crew');
		INSERT INTO sources (collection_id, origin, pass, seeds, finished) VALUES (1, $1, 1, '{Q2,Sally Ride}', false);
		INSERT INTO mines (source_id, spec) VALUES (1, '{"site": {}}');
		INSERT INTO people VALUES (1, 'Q1', 'Sally Ride', '{}', '', '{}'), (1, 'Q2', 'Mae Jemison', '{}', '', '{}');
		INSERT INTO portraits (collection_id, identity, source_id, name, location, stamp, dropped)
		VALUES (1, 'Q1', 1, 'Portrait.jpg', '', '', 'missing_image');
		INSERT INTO categories (source_id, title, identity, depth, state)
		VALUES (1, 'Sally Ride', 'Q1', 0, 'done'), (1, 'Mae Jemison', 'Q2', 0, 'open');
		INSERT INTO files (collection_id, source_id, key, name, position, pass, revision, stamp, candidates, thumbnail,
			stage, dropped, location, description, attribution)
		VALUES (1, 1, '5', 'File:Ride.jpg', 5, 1, '1', '` + wiki.File("Ride.jpg").SHA1() + `', '{Q1}', 1280,
			'stored', 'missing_image', '', '', '{}')`)
	require.EqualValues(t, 5, wiki.File("Ride.jpg").ID)

	require.NoError(t, f.try(catalog.Spec{Seeds: []string{"Q2", "Sally Ride"}, Limit: 3}))
	assert.Equal(t, map[string]int{"Q1": 1, "Q2": 2}, f.filesByCandidate())
	f.mine("Q2", "Sally Ride")
	f.site.Edit(func(w *wikisim.Wiki) { w.Rename("Sally Ride", "Sally K. Ride") })
	f.mine("Q2", "Sally Ride")
	assert.Equal(t, "stored", f.outcomes()["Ride.jpg"])
	assert.Equal(t, map[string]string{"Portrait.jpg": "stored"}, f.portraits())
}
