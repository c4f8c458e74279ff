package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"waldo/internal/photo"
	"waldo/internal/photo/duplicate"
	"waldo/internal/servers/parallel"
	"waldo/internal/store/blob"
	"waldo/internal/testenv"
)

// A largeFolder is a source of many rows, which is mined as "large". Only its first photo and its first two portraits
// go through the models. The other files are empty, and their rows are given copies of those results.
//
// Each photo names two people, and there is a person for every five photos. People appear in groups of eight, and
// every tenth photo has one of three famous ones. Every fiftieth photo is a copy of the one before it.
type largeFolder struct {
	*user
	dir   string
	count int
}

// personName gives names that all have one length, so that one caption's spans fit every other.
func personName(number int) string {
	given := []string{"Martha", "Daniel", "Judith", "Robert", "Teresa", "Victor", "Monica", "Samuel"}
	surname := ""
	for range 4 {
		surname += string("bdfklmrt"[number/3%8]) + string("aio"[number%3])
		number /= 24
	}
	return given[int(surname[0])%len(given)] + " " + strings.ToUpper(surname[:1]) + surname[1:] + "n"
}

func isCopy(row int) bool { return row%50 == 49 }

// namedIn gives a row's two people. The even people have one face, and the odd people another.
func namedIn(row int) (left, right string) {
	if isCopy(row) {
		row--
	}
	group := row / 40 * 8
	left, right = personName(group+row%4*2), personName(group+row/4%4*2+1)
	if row%10 == 5 {
		right = personName(row%3*2 + 1)
	}
	return left, right
}

func (f largeFolder) photo(row int) string { return fmt.Sprintf("photos/%d.jpg", row) }

func (f largeFolder) write(name string, content []byte) {
	require.NoError(f.t, os.WriteFile(filepath.Join(f.dir, name), content, 0o600))
}

func (f largeFolder) fromSample(name string) []byte {
	sample := f.t.TempDir()
	f.run("sample", sample)
	return testenv.Read(f.t, filepath.Join(sample, name))
}

// writeTables lists the first rows and people, and makes an empty file for each but the real ones.
func (f largeFolder) writeTables(rows, people int) {
	captions, portraits := []byte("file_name,caption,license\n"), []byte("file_name,name\n")
	for row := range rows {
		left, right := namedIn(row)
		captions = fmt.Appendf(captions, "%s,%s (left) talks with %s before the opening of session %d.,CC0\n",
			f.photo(row), left, right, row)
		if row > 0 {
			f.write(f.photo(row), nil)
		}
	}
	for person := range people {
		name := fmt.Sprintf("portraits/%d.jpg", person)
		portraits = fmt.Appendf(portraits, "%s,%s\n", name, personName(person))
		if person > 1 {
			f.write(name, nil)
		}
	}
	f.write("metadata.csv", captions)
	f.write("portraits.csv", portraits)
}

// create mines the real files, and then writes the others.
func (f largeFolder) create() {
	for _, folder := range []string{"photos", "portraits"} {
		require.NoError(f.t, os.MkdirAll(filepath.Join(f.dir, folder), 0o700))
	}
	f.write(f.photo(0), f.fromSample("photos/pair-1.jpg"))
	f.write("portraits/0.jpg", f.fromSample("portraits/astronaut.png"))
	f.write("portraits/1.jpg", f.fromSample("portraits/grace_hopper.jpg"))
	f.writeTables(1, 2)
	f.run("mine", "large", "--folder", f.dir)
	require.Equal(f.t, 2, f.status("large").Funnel.Links)
	f.writeTables(f.count, (f.count+39)/40*8)
}

// copyResults gives the listed rows the first row's results, with their own names, images and signatures.
const copyResults = `
	CREATE FUNCTION pg_temp.renamed(original jsonb, g generated, first generated) RETURNS jsonb LANGUAGE sql RETURN
		replace(replace(replace(replace(original::text, first.a, g.a), first.b, g.b),
			lower(first.a), lower(g.a)), lower(first.b), lower(g.b))::jsonb;
	ALTER TABLE files DISABLE TRIGGER link_input_changed;
	ALTER TABLE exemplars DISABLE TRIGGER USER;
	UPDATE files f SET (stage, caption_version, verbs, width, height, photo_version, boxes, faces, face_count, features,
			face_version, link_version, why, link_due) = (t.stage, t.caption_version, t.verbs, t.width, t.height,
			t.photo_version, t.boxes, t.faces, t.face_count, t.features, t.face_version, t.link_version, t.why, false),
		text = f.description, named = ARRAY['name:' || lower(g.a), 'name:' || lower(g.b)], image = g.image,
		people = pg_temp.renamed(t.people, g, first), links = pg_temp.renamed(t.links, g, first),
		signature = g.signature
	FROM generated g, generated first, files t
	WHERE f.key = g.key AND f.stage = 'described' AND first.key = 'photos/0.jpg' AND t.key = first.key;
	INSERT INTO exemplars
	SELECT id, (link ->> 'box')::integer, collection_id, named[(link ->> 'person')::integer + 1], image
	FROM files, jsonb_array_elements(links) link ON CONFLICT DO NOTHING;
	ALTER TABLE files ENABLE TRIGGER link_input_changed;
	ALTER TABLE exemplars ENABLE TRIGGER USER`

// copyEmbeddings gives the other portraits the embeddings of the first two, and images from the list $1.
const copyEmbeddings = `
	UPDATE portraits p SET face_version = t.face_version, embedding = t.embedding,
		image = ($1::text[])[1 + p.id % cardinality($1)]
	FROM portraits t
	WHERE p.image = '' AND t.name = 'portraits/' || substring(p.name FROM '\d+')::integer % 2 || '.jpg'`

// fill leaves the listed rows as annotation would.
func (f largeFolder) fill() {
	ctx, database := f.t.Context(), f.database()
	_, err := database.Exec(
		ctx,
		`CREATE TEMP TABLE generated (key text PRIMARY KEY, a text, b text, image text, signature bytea)`,
	)
	require.NoError(f.t, err)
	images, signatures := f.storeCopies(f.photo(0), 3000), f.signatures()
	rows := pgx.CopyFromSlice(f.count, func(row int) ([]any, error) {
		left, right := namedIn(row)
		return []any{f.photo(row), left, right, images[row%len(images)], signatures(row)}, nil
	})
	_, err = database.CopyFrom(ctx, pgx.Identifier{"generated"}, []string{"key", "a", "b", "image", "signature"}, rows)
	require.NoError(f.t, err)
	_, err = database.Exec(ctx, copyEmbeddings, f.storeCopies("portraits/1.jpg", 1000))
	require.NoError(f.t, err)
	for _, statement := range []string{"ANALYZE", copyResults, "TRUNCATE changed_references", "VACUUM ANALYZE"} {
		_, err := database.Exec(ctx, statement)
		require.NoError(f.t, err)
	}
}

// storeCopies stores a file several times, with different bytes after its end. Rows share these, since storing
// an image for each of 300,000 would take a quarter of an hour.
func (f largeFolder) storeCopies(name string, most int) (keys []string) {
	const atOnce = 8
	blobs, first := f.blobs(), testenv.Read(f.t, filepath.Join(f.dir, name))
	keys = make([]string, min(f.count, most))
	require.NoError(f.t, parallel.Each(f.t.Context(), atOnce, len(keys), func(ctx context.Context, i int) error {
		content := fmt.Append(slices.Clone(first), i)
		keys[i] = blob.Key("images", content)
		return blobs.PutKeyed(ctx, keys[i], content)
	}))
	return keys
}

// signatures gives each row's, in order. Each is a blend of three real photos, so that they resemble each other as
// real ones do.
func (f largeFolder) signatures() func(row int) []byte {
	paths, err := filepath.Glob(testenv.Shared(f.t, "data/flickr/images/*"))
	require.NoError(f.t, err)
	var photos [][]byte
	for _, path := range paths {
		decoded, err := photo.DecodeWithin(testenv.Read(f.t, path), 128)
		require.NoError(f.t, err)
		signature, err := duplicate.Sign(decoded)
		require.NoError(f.t, err)
		photos = append(photos, signature)
	}
	random := rand.New(rand.NewPCG(3, 3))
	blend := make([]byte, duplicate.SignatureSize)
	return func(row int) []byte {
		if isCopy(row) {
			for i, shade := range blend {
				blend[i] = shade - shade/8
			}
			return slices.Clone(blend)
		}
		clear(blend)
		const mirrored, upsideDown = 31, duplicate.SignatureSize - 1
		for _, turn := range []int{0, mirrored, upsideDown} {
			for i, shade := range photos[random.IntN(len(photos))] {
				blend[i^turn] += shade / 3
			}
		}
		return slices.Clone(blend)
	}
}
