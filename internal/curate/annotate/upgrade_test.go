package annotate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/link"
	"waldo/internal/testenv/testservers"
)

func TestACollectionOfTheFirstReleaseStaysOnDlibAndIsRelinked(t *testing.T) {
	t.Parallel()
	ctx, address := t.Context(), testservers.Database(t)
	_, err := testservers.Schema(t, address, 1).ExecContext(ctx, `
		WITH collection AS (INSERT INTO collections (name) VALUES ('album')),
		source AS (INSERT INTO sources (collection_id, origin) VALUES (1, 'album')),
		mines AS (INSERT INTO mines (source_id, spec) VALUES
			(1, '{"link": {"threshold": 0.6, "margin": 0.04}}'), (1, '{"link": {"threshold": 0.5, "margin": 0.04}}')),
		person AS (INSERT INTO people VALUES (1, 'a', 'a', '{}', '', '{}')),
		portrait AS (
			INSERT INTO portraits (collection_id, identity, source_id, name, location, stamp, image, face_version,
				embedding)
			VALUES (1, 'a', 1, '', '', '', 'portrait', 'dlib-resnet-v1 search=2', $1))
		INSERT INTO files (collection_id, source_id, key, name, position, pass, revision, stamp, candidates, thumbnail,
			stage, dropped, location, description, attribution, people, named, boxes, faces, face_count, links,
			link_version)
		VALUES (1, 1, '', '', 0, 0, '', '', '{}', 0, 'annotated', '', '', '', '{}', '[{"identity": "a"}]', '{a}',
			'[[0, 0, 1, 1, 1]]', jsonb_build_array(jsonb_build_object('embedding', $2::real[])), 1,
			'[{"person": 0, "box": 0, "distance": 0.5, "margin": 1.5}]', 'threshold=0.6 margin=0.04')`,
		embedding('a', 1, link.Dlib), embedding('a', 2, link.Dlib))
	require.NoError(t, err)

	f := fixtureOn(t, address)
	summary, err := f.Catalog.Unlinked(ctx, 1)
	require.NoError(t, err)
	assert.Empty(t, summary.Why)
	chosen, err := f.Catalog.Mine(ctx, 2)
	require.NoError(t, err)
	assert.Equal(t, link.Settings{Threshold: 0.5, Margin: 0.04}, chosen.Spec.Link)
	f.Mine, err = f.Catalog.Mine(ctx, 1)
	require.NoError(t, err)
	assert.Equal(t, link.Defaults, f.Mine.Spec.Link)

	assert.Equal(t, []int64{1}, f.link()[:1])
	assert.Greater(t, f.summaries()[0].Links[0].Probability, 0.9)
	assert.Empty(t, f.models.embedded)
}
