package annotate

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/curate/review"
	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/source"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

// picture is an image file of people from left to right. Each is a letter, and a grey stripe of that value.
func picture(t testing.TB, people string, variant int) []byte {
	m := &photo.Image{Width: 16 * len(people), Height: 16 + variant}
	for range m.Height {
		for x := range m.Width {
			grey := 8 * (people[x/16] - 'a')
			m.Pixels = append(m.Pixels, grey, grey, grey)
		}
	}
	file, err := m.JPEG(100)
	require.NoError(t, err)
	return file
}

// fakeModels read pictures. A person's embeddings are alike, and differ a little with the picture's height.
type fakeModels struct {
	sync.Mutex
	choice   analysis.FaceChoice
	trouble  func(people string) error // may panic
	embedded []string                  // the people of each photo whose faces were embedded
}

func peopleIn(m *photo.Image) (people string) {
	for x := 8; x < m.Width; x += 16 {
		people += string(rune('a' + (m.Pixels[3*x]+4)/8))
	}
	return people
}

func embedding(person byte, variant int, model link.Model) []float32 {
	mean := model.Calibration().Space.Mean
	own, noise := rand.New(rand.NewPCG(uint64(person), 0)), rand.New(rand.NewPCG(uint64(person), uint64(variant)))
	vector := make([]float32, len(mean))
	for i := range vector {
		vector[i] = mean[i] + float32((0.8*own.NormFloat64()+0.3*noise.NormFloat64())/math.Sqrt(float64(len(mean))))
	}
	return vector
}

func (f *fakeModels) ChooseFaces(context.Context) (analysis.FaceChoice, error) { return f.choice, nil }
func (*fakeModels) LoadForPhotos(context.Context, link.Model) error            { return nil }

func (f *fakeModels) Annotate(_ context.Context, file []byte, _ link.Model) (found analysis.Photo, err error) {
	found.Image, err = photo.Decode(file)
	if err != nil {
		return found, err
	}
	people := peopleIn(found.Image)
	for i := range people {
		box := geom.Box{X1: float64(i) / float64(len(people)), X2: float64(i+1) / float64(len(people)), Y2: 1, Score: 1}
		found.Boxes, found.Faces = append(found.Boxes, box), append(found.Faces, &geom.Face{Box: box, Sharpness: 100})
	}
	found.Features, found.Signature = file, []byte{1}
	return found, f.trouble(people)
}

func (f *fakeModels) EmbedFaces(_ context.Context, m *photo.Image, faces []*geom.Face, model link.Model) error {
	f.Lock()
	defer f.Unlock()
	people := peopleIn(m)
	f.embedded = append(f.embedded, people)
	for i, face := range faces {
		face.Embedding = embedding(people[i], m.Height, model)
	}
	return nil
}

func (f *fakeModels) Portrait(_ context.Context, file []byte, model link.Model) ([]float32, error) {
	m, err := photo.Decode(file)
	if err != nil || len(peopleIn(m)) > 1 {
		return nil, err
	}
	if err := f.trouble(peopleIn(m)); err != nil {
		return nil, err
	}
	return embedding(peopleIn(m)[0], 1, model), nil
}

// A fixture is a collection on real servers.
type fixture struct {
	Job
	t      testing.TB
	db     *pgx.Conn
	models *fakeModels
	files  int
}

type album struct{ Album bool }

func (album) Origin() string { return "album" }

func newFixture(t testing.TB) *fixture { return fixtureOn(t, testservers.Database(t)) }

func fixtureOn(t testing.TB, address string) *fixture {
	rows, err := catalog.Open(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(rows.Close)
	db, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.PgConn().Conn().Close() })
	collection, err := rows.AddCollection(t.Context(), "album")
	require.NoError(t, err)
	spec := catalog.Spec{Until: catalog.Annotated, Link: link.Defaults}
	mine, err := rows.AddMine(t.Context(), collection.ID, album{}, spec)
	require.NoError(t, err)
	models := &fakeModels{choice: analysis.FaceChoice{Model: link.FaceNet}, trouble: func(string) error { return nil }}
	return &fixture{t: t, db: db, models: models, Job: Job{
		Catalog: rows, Blobs: testservers.Blobs(t), Models: models,
		Mine: mine, Batch: catalog.Batch{First: 1, Last: math.MaxInt64},
	}}
}

func (f *fixture) exec(sql string, arguments ...any) {
	_, err := f.db.Exec(f.t.Context(), sql, arguments...)
	require.NoError(f.t, err)
}

func (f *fixture) store(people string, variant int) (key string) {
	content := picture(f.t, people, variant)
	key = blob.Key("images", content)
	require.NoError(f.t, f.Blobs.PutKeyed(f.t.Context(), key, content))
	return key
}

// addPortrait gives a person a portrait that shows the given people.
func (f *fixture) addPortrait(person, shows string) {
	require.NoError(f.t, f.Catalog.SavePeople(f.t.Context(), f.Mine, []source.Person{{
		Known: caption.Known{Identity: person, Name: person}, Portraits: []source.Image{{Name: person}},
	}}))
	f.exec(`UPDATE portraits SET image = $2 WHERE identity = $1`, person, f.store(shows, 0))
}

// addPhoto stores a captioned photo. Names are apart by spaces, and "a|b" is a short name with two candidates.
func (f *fixture) addPhoto(names, shows string) {
	f.files++
	var people []caption.Person
	for name := range strings.FieldsSeq(names) {
		person := caption.Person{Name: name, Identity: name}
		if strings.Contains(name, "|") {
			person.Candidates = strings.Split(name, "|")
		}
		people = append(people, person)
	}
	f.exec(`
		INSERT INTO files (collection_id, source_id, key, name, position, pass, revision, stamp, candidates, thumbnail,
			stage, dropped, location, description, attribution, people, named, image)
		VALUES ($1, $2, $3, $3, $4, 0, '', '', '{}', 0, 'stored', '', '', '', '{}', $5, $6, $7)`,
		f.Mine.CollectionID, f.Mine.SourceID, fmt.Sprint(f.files), f.files, people, strings.Fields(names),
		f.store(shows, f.files))
}

// mine does what a mine does once its photos are stored. It gives the files that the final pass linked.
func (f *fixture) mine() (linked []int64) {
	ctx := f.t.Context()
	require.NoError(f.t, Requeue(ctx, f.Catalog, f.Mine, ""))
	early := f.Job
	require.NoError(f.t, early.Annotate(ctx))
	return f.link()
}

func (f *fixture) link() (linked []int64) {
	ctx := f.t.Context()
	for first := true; ; first = false {
		batch, err := NextToLink(ctx, f.Catalog, f.Mine, first)
		require.NoError(f.t, err)
		if batch.Last == 0 {
			return linked
		}
		due, err := f.Catalog.ToLink(ctx, f.Mine.CollectionID, batch)
		require.NoError(f.t, err)
		for _, file := range due {
			linked = append(linked, file.ID)
		}
		final := f.Job
		final.Batch = batch
		require.NoError(f.t, final.Link(ctx))
	}
}

func (f *fixture) summaries() (files []catalog.FileSummary) {
	err := f.Catalog.EachFile(f.t.Context(), f.Mine.CollectionID, 0, func(file catalog.FileSummary) error {
		files = append(files, file)
		return nil
	})
	require.NoError(f.t, err)
	return files
}

// outcomes has for each file its people's boxes, or why they have none.
func (f *fixture) outcomes() (files []string) {
	for _, file := range f.summaries() {
		var people []string
		for person := range file.People {
			l, why := file.Outcome(person, review.Labels{Links: file.Links})
			if l != nil {
				why = link.Why(fmt.Sprint(l.Identity, l.Box))
			}
			people = append(people, string(why))
		}
		files = append(files, strings.Join(people, " "))
	}
	return files
}
