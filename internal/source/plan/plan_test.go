package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/identity/forget"
	"waldo/internal/source/commons"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/folder"
	"waldo/internal/source/ingest"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv"
	"waldo/internal/testenv/testservers"
)

func TestMain(m *testing.M) { testservers.Main(m) }

// A user mines one collection, as far as listing its folders. No crawl is made.
type user struct {
	t       *testing.T
	rows    *catalog.Catalog
	folders folder.Opener
	id      int64
}

func newUser(t *testing.T) *user {
	t.Parallel()
	rows := testservers.Catalog(t)
	return &user{t: t, rows: rows, folders: folder.NewOpener(rows, nil)}
}

// plan names a folder unless dir is empty. The flags change the settings.
func (u *user) plan(dir string, flags ...func(*Settings)) (Plan, error) {
	return u.planRequest(Request{Defaults: Settings{Folder: folder.Settings{Folder: dir}}}, flags...)
}

func (u *user) planRequest(request Request, flags ...func(*Settings)) (Plan, error) {
	request.Collection, request.Defaults.Spec.Until = "album", catalog.Annotated
	request.Apply = func(s Settings) (Settings, error) {
		for _, flag := range flags {
			flag(&s)
		}
		return s, nil
	}
	return Planner{u.rows, u.folders}.Plan(u.t.Context(), request)
}

// begin records a plan, and begins its mines.
func (u *user) begin(p Plan, err error) (mines []catalog.Mine) {
	u.t.Helper()
	require.NoError(u.t, err)
	collection, ids, err := p.Record(u.t.Context(), u.rows)
	require.NoError(u.t, err)
	u.id = collection.ID
	for _, id := range ids {
		mine, err := u.rows.Mine(u.t.Context(), id)
		require.NoError(u.t, err)
		require.NoError(u.t, u.rows.BeginPass(u.t.Context(), mine))
		mine, err = u.rows.Mine(u.t.Context(), id)
		require.NoError(u.t, err)
		mines = append(mines, mine)
	}
	return mines
}

func (u *user) mine(dir string, flags ...func(*Settings)) []catalog.Mine {
	u.t.Helper()
	mines := u.begin(u.plan(dir, flags...))
	for _, mine := range mines {
		opened, err := u.folders.ForMine(u.t.Context(), mine.ID, mine.Settings)
		require.NoError(u.t, err)
		in := ingest.Ingester{Catalog: u.rows, Mine: mine, Source: opened, Report: func(any) {}}
		_, err = in.Discover(u.t.Context())
		require.NoError(u.t, err)
	}
	return mines
}

func (u *user) funnel() catalog.Funnel {
	funnel, err := u.rows.Funnel(u.t.Context(), u.id)
	require.NoError(u.t, err)
	return funnel
}

// photos is a folder of 0.jpg to 4.jpg. Another topic gives other captions and sizes.
func photos(t *testing.T, topic string) string {
	files := map[string]string{"people/Ann Lee.jpg": "P"}
	for i := range 5 {
		files[fmt.Sprint(i, ".jpg")], files[fmt.Sprint(i, ".txt")] = topic, fmt.Sprint("Ann Lee at ", topic, i)
	}
	return testenv.Folder(t, files)
}

func TestACollectionRemembersItsSourcesAndSettings(t *testing.T) {
	u, first, second := newUser(t), photos(t, "home"), photos(t, "the lab")
	_, err := u.plan("")
	require.ErrorIs(t, err, ErrNoSource)

	u.mine(first, func(s *Settings) {
		s.Spec.Link.Threshold, s.Spec.Keep, s.Spec.Limit = 0.3, drop.Keep{drop.Cropped}, 4
		s.Spec.Until, s.Spec.AllowShrink, s.Folder.Encoding = catalog.Captioned, true, "macintosh"
	})
	added := u.mine(second, func(s *Settings) { s.Spec.Link.Margin = 0.2 })[0]
	// A mine that never began leaves no trace.
	refused, err := u.plan(first, func(s *Settings) { s.Spec.Limit = 1 })
	require.NoError(t, err)
	_, _, err = refused.Record(t.Context(), u.rows)
	require.NoError(t, err)

	again, err := u.plan("")
	require.NoError(t, err)
	require.Len(t, again.Mines, 2)
	want := catalog.Spec{Until: catalog.Annotated, Keep: drop.Keep{drop.Cropped}}
	want.Link.Threshold, want.Link.Margin = 0.3, 0.2
	assert.Equal(t, Settings{Spec: want, Folder: folder.Settings{Folder: second}}, again.Mines[1])
	want.Limit = 4
	assert.Equal(t, Settings{Spec: want, Folder: folder.Settings{Folder: first, Encoding: "macintosh"}}, again.Mines[0])
	assert.Equal(t, added.ID, u.begin(again, nil)[0].ID, "the same settings are the same mine")
}

func TestAFolderThatHasMovedReplacesItsSource(t *testing.T) {
	u, old := newUser(t), photos(t, "home")
	require.NoError(t, u.rows.AddForgotten(t.Context(), []forget.Term{forget.File(old, "4.jpg")}))
	before := u.mine(old, func(s *Settings) { s.Folder.Portraits = filepath.Join(old, "people") })[0]
	require.Equal(t, 4, u.funnel().Files)

	copied := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.CopyFS(copied, os.DirFS(old)))
	p, err := u.plan(copied)
	require.NoError(t, err)
	assert.Contains(t, p.Notes[0], "Adding", "the old path is still there")

	moved := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(old, moved))
	require.NoError(t, os.WriteFile(filepath.Join(moved, "0.txt"), []byte("Ann Lee, corrected"), 0o600))
	_, err = u.plan("")
	require.ErrorContains(t, err, "give its new place with --folder")
	p, err = u.plan(photos(t, "the lab"))
	require.NoError(t, err)
	assert.Contains(t, p.Notes[0], "Adding", "its files have the same names, and nothing else")

	after := u.mine(moved)[0]
	assert.Equal(t, before.SourceID, after.SourceID)
	assert.Contains(t, string(after.Settings), filepath.Join(moved, "people"))
	files, err := u.rows.ToCaption(t.Context(), after, catalog.Batch{First: 1, Last: 100})
	require.NoError(t, err)
	require.Len(t, files, 4, "the forgotten file stays so")
	assert.Equal(t, "Ann Lee, corrected", files[0].Description)
	assert.Zero(t, files[1].Generation)
	assert.Len(t, u.mine(""), 1)
}

func TestASourceThatIsGoneIsLetGoOnlyWhenAsked(t *testing.T) {
	u, gone, staying := newUser(t), photos(t, "home"), photos(t, "the lab")
	u.mine(gone)
	u.mine(staying)
	require.NoError(t, os.RemoveAll(gone))
	require.NoError(t, os.Mkdir(gone, 0o700))
	_, err := u.plan("")
	require.ErrorContains(t, err, "--allow-shrink")
	assert.Empty(t, u.funnel().Dropped)

	u.mine("", func(s *Settings) { s.Spec.AllowShrink = true })
	assert.Equal(t, map[drop.Reason]int{drop.Deleted: 6}, u.funnel().Dropped)
	assert.Len(t, u.mine(""), 1)
}

func TestACrawlRemembersItsSiteAndEverySeedThatLedSomewhere(t *testing.T) {
	u, ctx := newUser(t), t.Context()
	own := commons.Settings{Site: wikimedia.Site{CommonsURL: "http://wiki.invalid/api.php"}, Depth: 2}
	crawl := func(defaults commons.Settings, seed string) catalog.Mine {
		request := Request{Crawl: true, Defaults: Settings{Crawl: defaults}}
		return u.begin(u.planRequest(request, func(s *Settings) { s.Spec.Seeds = []string{seed} }))[0]
	}
	remembered := func() string {
		p, err := u.plan("")
		require.NoError(t, err)
		require.Len(t, p.Mines, 1)
		assert.Equal(t, own, p.Mines[0].Crawl)
		return strings.Join(p.Mines[0].Spec.Seeds, " ")
	}
	require.NoError(t, u.rows.FinishPass(ctx, crawl(own, "B")))
	second := crawl(commons.Settings{}, "A")
	assert.Equal(t, "A", remembered(), "an interrupted crawl is resumed")
	require.NoError(t, u.rows.FinishPass(ctx, second))
	assert.Equal(t, "A B", remembered())

	seeds, err := u.rows.Categories(ctx, crawl(own, "Misspelt"), catalog.Seed, 1)
	require.NoError(t, err)
	seeds[0].State = catalog.Unknown
	require.NoError(t, u.rows.MoveCategories(ctx, seeds))
	assert.Equal(t, "A B", remembered())
}
