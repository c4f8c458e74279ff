package curate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/photo/geom"
	"waldo/internal/source"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

// A fixture fills a collection on real servers, with made-up results in place of the models'.
type fixture struct {
	Curator
	t          *testing.T
	db         *pgx.Conn
	collection catalog.Collection
	mine       catalog.Mine
	tagger     caption.Tagger // reads captions in place of their stars, if set
}

// newFixture has an empty collection called "album".
func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return fixtureOn(t, testservers.Database(t))
}

func fixtureOn(t *testing.T, address string) *fixture {
	rows, err := catalog.Open(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(rows.Close)
	db, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.PgConn().Conn().Close() })
	f := &fixture{Curator: Curator{Catalog: rows, Blobs: testservers.Blobs(t)}, t: t, db: db}
	return f.in("album", "/photos")
}

type origin struct {
	Path string `json:"origin"`
}

func (o origin) Origin() string { return o.Path }

// in gives a fixture for another source or collection on the same servers.
func (f *fixture) in(collection, path string) *fixture {
	other := *f
	var err error
	other.collection, err = f.Catalog.AddCollection(f.t.Context(), collection)
	require.NoError(f.t, err)
	spec := catalog.Spec{Until: catalog.Annotated}
	other.mine, err = f.Catalog.AddMine(f.t.Context(), other.collection.ID, origin{path}, spec)
	require.NoError(f.t, err)
	return &other
}

// know adds a person with a portrait. An empty identity is made from the name, as a folder does.
func (f *fixture) know(identity, name string, aliases ...string) source.Person {
	if identity == "" {
		identity = caption.NameIdentity(name)
	}
	person := source.Person{
		Known:     caption.Known{Identity: identity, Name: name, Aliases: aliases},
		Portraits: []source.Image{{Name: "portrait " + identity}},
	}
	f.save(person)
	return person
}

func (f *fixture) save(people ...source.Person) {
	require.NoError(f.t, f.Catalog.SavePeople(f.t.Context(), f.mine, people))
}

// A shot is a captioned photo.
type shot struct {
	key        string
	caption    string // with *stars* round what the tagger takes for a person
	credit     string
	licence    string // CC0, unless given
	candidates []string
	pixels     string      // the key, unless given
	boxes      int         // two, unless given
	links      []link.Link // none, unless given
	absent     []int
}

// first is a link from the first person to the first box.
var first = []link.Link{{Probability: 0.95}}

var starred = regexp.MustCompile(`\*([^*]+)\*`)

// add takes photos through a mine. Those that were added before stay.
func (f *fixture) add(shots ...shot) {
	ctx, t := f.t.Context(), f.t
	var items []source.Item
	byDescription := map[string]shot{}
	for i, s := range shots {
		description := strings.ReplaceAll(s.caption, "*", "")
		byDescription[description] = s
		items = append(items, source.Item{
			Image:    source.Image{Key: s.key, Name: s.key, Stamp: "1"},
			Position: int64(i), Revision: fmt.Sprintf("%x", dataset.Rank(0, description+s.credit)),
			Candidates: s.candidates, Described: true, Description: description,
			Attribution: dataset.Attribution{License: cmp.Or(s.licence, "CC0"), Artist: s.credit},
		})
	}
	require.NoError(t, f.Catalog.SaveListing(ctx, f.mine, items, true))

	waiting, err := f.Catalog.ToCaption(ctx, f.mine, catalog.Batch{First: 1, Last: math.MaxInt64})
	require.NoError(t, err)
	var results []catalog.CaptionResult
	for _, file := range waiting {
		c := f.read(byDescription[file.Description].caption, file.Candidates)
		results = append(results, catalog.CaptionResult{
			FileRef: file.FileRef, Dropped: c.Dropped, Text: c.Text, People: c.People, Verbs: c.Verbs,
		})
	}
	require.NoError(t, f.Catalog.SaveCaptions(ctx, results, "captions"))
	for _, s := range shots {
		f.annotate(s)
	}
	require.NoError(t, f.Resolve(ctx, f.collection.ID))
}

func (f *fixture) read(marked string, candidates []string) caption.Caption {
	var entities []caption.Entity
	for i, at := range starred.FindAllStringIndex(marked, -1) {
		entities = append(entities, caption.Entity{Start: at[0] - 2*i, End: at[1] - 2*i - 2, Person: true})
	}
	people, err := f.Catalog.People(f.t.Context(), f.collection.ID, candidates)
	require.NoError(f.t, err)
	var known []caption.Known
	for _, identity := range candidates {
		known = append(known, people[identity].Known)
	}
	if f.tagger != nil {
		captions, err := caption.Read(f.tagger, []caption.Input{{Description: marked, Known: known}})
		require.NoError(f.t, err)
		return captions[0]
	}
	return caption.Annotate(strings.ReplaceAll(marked, "*", ""), entities, known)
}

func (f *fixture) annotate(s shot) {
	if s.boxes == 0 {
		s.boxes = 2
	}
	if s.pixels == "" {
		s.pixels = s.key
	}
	var boxes []geom.Box
	for i := range s.boxes {
		left, right := float64(i)/float64(s.boxes), float64(i+1)/float64(s.boxes)
		boxes = append(boxes, geom.Box{X1: left, X2: right, Y2: 1, Score: 1})
	}
	content := []byte("pixels of " + s.pixels)
	image := blob.Key("images", content)
	saved, err := f.db.Exec(f.t.Context(), `
		UPDATE files SET stage = 'annotated', image = $3, width = 40, height = 30, boxes = $4, faces = $5, links = $6,
			absent = $7
		WHERE source_id = $1 AND key = $2 AND stage = 'captioned' AND dropped = ''`,
		f.mine.SourceID, s.key, image, boxes, make([]*geom.Face, s.boxes), append([]link.Link{}, s.links...),
		append([]int{}, s.absent...))
	require.NoError(f.t, err)
	if saved.RowsAffected() > 0 {
		require.NoError(f.t, f.Blobs.PutKeyed(f.t.Context(), image, content))
	}
}

// files gives the collection's files by name, with their splits in a version.
func (f *fixture) files(version catalog.Version) map[string]catalog.FileSummary {
	files := map[string]catalog.FileSummary{}
	err := f.Catalog.EachFile(f.t.Context(), f.collection.ID, version.ID, func(file catalog.FileSummary) error {
		files[file.Name] = file
		return nil
	})
	require.NoError(f.t, err)
	return files
}

func (f *fixture) file(key string) catalog.FileSummary { return f.files(catalog.Version{})[key] }

func (f *fixture) keys() []string { return slices.Sorted(maps.Keys(f.files(catalog.Version{}))) }

func (f *fixture) build(selection dataset.Selection) catalog.Version {
	version, err := f.Build(f.t.Context(), f.collection.ID, selection)
	require.NoError(f.t, err)
	return version
}

// samples gives all of a version's samples, as they are now, by their captions.
func (f *fixture) samples(version catalog.Version) map[string]dataset.Sample {
	version, err := f.Catalog.VersionByID(f.t.Context(), version.ID)
	require.NoError(f.t, err)
	samples := map[string]dataset.Sample{}
	for _, split := range dataset.Splits {
		require.NoError(f.t, dataset.Each(f.t.Context(), f.Source(version), split, func(s *dataset.Sample) error {
			samples[s.Caption] = *s
			return nil
		}))
	}
	return samples
}

// review gives two reviewers' verdict on a file's first link.
func (f *fixture) review(key string, accepted bool) {
	made, answer := f.file(key).Links[0], review.Wrong
	if accepted {
		answer = review.Answer(made.Box)
	}
	f.answer(key, made.Person, answer, "one", "two")
}

func (f *fixture) queue(reviewer string) Queue {
	return Queue{Catalog: f.Catalog, Collection: f.collection.ID, Reviewer: reviewer}
}

func (f *fixture) answer(key string, person int, answer review.Answer, reviewers ...string) {
	q := review.Question{Photo: f.file(key).Photo(), Person: person}
	for _, reviewer := range reviewers {
		require.NoError(f.t, f.queue(reviewer).Answer(f.t.Context(), q, answer))
	}
}

// verdicts are those on a file's first link.
func (f *fixture) verdicts(key string) review.Verdicts {
	reviews, err := f.Catalog.Reviews(f.t.Context(), f.collection.ID, nil)
	require.NoError(f.t, err)
	file := f.file(key)
	made := file.Links[0]
	claim := review.Claim{Identity: file.Linked(made), Box: file.Boxes[made.Box]}
	verdicts := review.Verdicts{}
	for _, stored := range reviews[file.Image] {
		if stored.Same(claim) {
			maps.Copy(verdicts, stored.Verdicts)
		}
	}
	return verdicts
}
