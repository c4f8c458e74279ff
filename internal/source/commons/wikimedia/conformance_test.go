package wikimedia

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/source/commons/wikisim"
	"waldo/internal/source/fetch/paced"
	"waldo/internal/testenv"
)

// One suite runs on the simulator and on a real MediaWiki, so that the simulator cannot drift.

func TestSimulatorConforms(t *testing.T) {
	client, _, _ := simulate(t, conformanceWiki())
	conform(t, client)
}

func TestFullMediaWikiConforms(t *testing.T) {
	wiki := conformanceWiki()
	_, wikidata, _ := simulate(t, wiki)
	client, _ := clientFor(t, testenv.MediaWiki(t, wiki), wikidata.WikidataURL())
	conform(t, client)
}

const awkwardName = `-Zoë & "Ann" + O'Hara; 写真.jpg`

func conformanceWiki() *wikisim.Wiki {
	w := wikisim.NewWiki()
	picture := testenv.EmptyPicture(1)
	photo := func(name string, description any, categories ...string) *wikisim.File {
		f := w.Photo(name, description, text(string(picture)), categories...)
		f.Width, f.Height = 720, 640
		return f
	}
	w.Person("Q100", "Grace Hopper", "Portrait.jpg")
	photo("Portrait.jpg", "")
	languages := map[string]string{"de": "Am Pult", "en": "Grace Hopper at a desk", "_type": "lang"}
	photo(awkwardName, languages, "Grace Hopper")
	photo("Old.jpg", "Grace Hopper reads.", "Grace Hopper").Metadata["DateTimeOriginal"] = 1961
	w.Category("Amazing Grace", "Grace Hopper").Redirect = "Grace Hopper in 1991"
	w.Category("Amazing Grace").Reason = "a nickname"
	photo("Replaced.jpg", "Grace Hopper waves.", "Grace Hopper in 1991").Upload = 2
	for i := range 55 {
		photo(fmt.Sprintf("Crowd %02d.jpg", i), "A crowd.", "Crowds")
	}
	for i := range 505 {
		w.Category(fmt.Sprintf("Street %03d", i), "Streets")
	}
	return w
}

func conform(t *testing.T, client *Client) {
	t.Helper()
	ctx := t.Context()
	list := func(t *testing.T, title string) Listing {
		t.Helper()
		listing, err := client.Members(ctx, title, nil)
		require.NoError(t, err)
		return listing
	}
	require.NoError(t, client.Ping(ctx))

	t.Run("titles are normalised, redirects followed, and a misspelling is missing", func(t *testing.T) {
		found, err := client.Categories(ctx, []string{"grace_Hopper", "Amazing Grace", "Grace Hoper", "A|B"})
		require.NoError(t, err)
		assert.Equal(t, Category{Title: "Grace Hopper", Exists: true, Item: "Q100", Files: 2, Subcats: 1}, found[0])
		assert.Equal(t, Category{Title: "Grace Hopper in 1991", Exists: true, Files: 1}, found[1])
		assert.False(t, found[2].Exists || found[3].Exists)
	})

	t.Run("a listing continues to its end", func(t *testing.T) {
		first := list(t, "Streets")
		require.Len(t, first.Subcats, 500)
		second, err := client.Members(ctx, "Streets", first.Next)
		require.NoError(t, err)
		assert.Len(t, second.Subcats, 5)
		assert.Nil(t, second.Next)
		assert.Equal(t, Listing{}, list(t, "Street 001"))
	})

	t.Run("a lone file's older uploads are passed over", func(t *testing.T) {
		listing := list(t, "Grace Hopper in 1991")
		require.Len(t, listing.Files, 1)
		assert.Nil(t, listing.Next)
		described, err := client.Describe(ctx, []int64{listing.Files[0].PageID}, 500)
		require.NoError(t, err)
		assert.Len(t, described[0].SHA1, 40)
		assert.Equal(t, listing.Files[0].SHA1, described[0].SHA1)
	})

	t.Run("files are described and downloaded whatever their names", func(t *testing.T) {
		listing := list(t, "Grace Hopper")
		require.Len(t, listing.Files, 2)
		slices.SortFunc(listing.Files, func(a, b File) int { return strings.Compare(a.Title, b.Title) })
		assert.Equal(t, "Grace Hopper in 1991", listing.Subcats[0].Title)
		assert.Equal(t, "File:"+awkwardName, listing.Files[0].Title)
		assert.Positive(t, listing.Files[0].Revision)
		files, err := client.Describe(ctx, []int64{listing.Files[1].PageID, 999_999, listing.Files[0].PageID}, 500)
		require.NoError(t, err)
		assert.Equal(t, []drop.Reason{drop.Before1990, drop.MissingImage, ""},
			[]drop.Reason{files[0].Dropped, files[1].Dropped, files[2].Dropped})
		assert.Equal(t, "Grace Hopper at a desk", files[2].Description)
		assert.Equal(t, [2]int{720, 640}, [2]int{files[2].Width, files[2].Height})
		assert.Contains(t, files[2].URL, "/thumb/")
		image, err := client.Download(ctx, files[2].URL)
		require.NoError(t, err)
		assert.Equal(t, "\xff\xd8", string(image[:2]))
		_, err = client.Download(ctx, strings.Replace(files[2].URL, "/thumb/", "/gone/9", 1))
		assert.ErrorIs(t, err, paced.StatusError(http.StatusNotFound))
	})

	t.Run("a thumbnail as wide as its file is the original", func(t *testing.T) {
		files, err := client.Describe(ctx, []int64{list(t, "Grace Hopper").Files[0].PageID}, 960)
		require.NoError(t, err)
		assert.NotContains(t, files[0].URL, "/thumb/")
	})

	t.Run("pages come back until all their thumbnails have", func(t *testing.T) {
		found, err := client.query(ctx, url.Values{
			"generator": {"categorymembers"}, "gcmtitle": {"Category:Crowds"}, "gcmlimit": {"500"},
			"prop": {"imageinfo"}, "iiprop": {"url"}, "iiurlwidth": {"120"},
		}, nil)
		require.NoError(t, err)
		require.Len(t, found.pages, 55)
		for _, p := range found.pages {
			assert.Len(t, p.Uploads, 1, p.Title)
		}
	})

	t.Run("more than fifty values are an error with status 200", func(t *testing.T) {
		var ids []int64
		for _, file := range list(t, "Crowds").Files {
			ids = append(ids, file.PageID)
		}
		_, err := client.query(ctx, url.Values{"pageids": {joinIDs("", ids)}}, nil)
		assert.True(t, hasCode(err, "toomanyvalues"), err)
		deleted, err := client.Deleted(ctx, append(ids, 999_999))
		require.NoError(t, err)
		assert.Equal(t, []int64{999_999}, deleted)
	})

	t.Run("long titles go by POST", func(t *testing.T) {
		titles := []string{"Crowds"}
		for i := range 49 {
			titles = append(titles, fmt.Sprint(strings.Repeat("写", 70), i))
		}
		found, err := client.Categories(ctx, titles)
		require.NoError(t, err)
		assert.Equal(t, 55, found[0].Files)
	})

	t.Run("a category leads to its person's portrait", func(t *testing.T) {
		starts, err := client.Resolve(ctx, []string{"GRACE HOPPER"})
		require.NoError(t, err)
		files, err := client.Portraits(ctx, append(starts[0].Person.Portraits, "Gone.jpg"))
		require.NoError(t, err)
		assert.Contains(t, files[0].URL, "/thumb/")
		assert.Equal(t, File{Dropped: drop.MissingImage}, files[1])
	})
}
