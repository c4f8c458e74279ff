package wikimedia

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/source/fetch/paced"
	"waldo/internal/testenv"
)

func recorded(t *testing.T, name string) (reply, error) {
	t.Helper()
	body := testenv.Read(t, testenv.Shared(t, "data/wikimedia/api/"+name))
	return decodeReply(paced.Answer{Status: http.StatusOK, Body: body})
}

func recordedEntity(t *testing.T, name, id string) entity {
	t.Helper()
	r, err := recorded(t, name)
	require.NoError(t, err)
	require.Contains(t, r.Entities, id)
	return r.Entities[id]
}

func TestFullEveryRecordedAnswerDecodes(t *testing.T) {
	paths, err := filepath.Glob(testenv.Shared(t, "data/wikimedia/api/*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		r, err := recorded(t, filepath.Base(path))
		if err != nil {
			require.NotNil(t, r.Error, "%s: %v", path, err)
		}
		for _, p := range r.Query.Pages {
			assert.NotEmpty(t, p.describedFile(nil).Title+p.category().Title, path)
		}
		for _, e := range r.Entities {
			assert.Equal(t, strings.HasPrefix(e.ID, "Q") && e.first("P31") == human, e.person() != nil, path)
		}
	}
}

func TestFullRecordedErrors(t *testing.T) {
	_, err := recorded(t, "wdtk_error-maxlag-full.json")
	var failure *paced.TransientError
	require.ErrorAs(t, err, &failure)
	assert.True(t, failure.Busy)
	_, err = recorded(t, "wdtk_error.json")
	require.ErrorIs(t, err, ErrRefused)
	_, err = recorded(t, "wdtk_warnings.json")
	assert.NoError(t, err)
}

func TestFullRecordedContinuationMergesPages(t *testing.T) {
	var asked []url.Values
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.URL.Query())
		name := "openverse_wmc_pretty" + string(rune('0'+len(asked))) + ".json"
		http.ServeFile(w, r, testenv.Shared(t, "data/wikimedia/api/"+name))
	}))
	defer server.Close()
	client, _ := clientFor(t, server.URL, server.URL)
	found, err := client.query(t.Context(), url.Values{"generator": {"allimages"}}, nil)
	require.NoError(t, err)
	require.Len(t, asked, 3)
	assert.NotEqual(t, asked[1].Get("gucontinue"), asked[2].Get("gucontinue"))
	require.Len(t, found.pages, 9)
	for _, p := range found.pages {
		assert.Len(t, p.Uploads, 1, p.Title)
	}
}

func TestFullRecordedFile(t *testing.T) {
	r, err := recorded(t, "wptools_imageinfo.json")
	require.NoError(t, err)
	require.Contains(t, r.Continue, "iistart")
	p := r.Query.Pages[0]
	p.Uploads[0].MediaType, p.Uploads[0].MIME = "BITMAP", "image/jpeg"
	assert.Equal(t, drop.Cropped, p.describedFile(nil).Dropped)
	p.Title = "File:Portrait.jpg"
	assert.Equal(t, "CC BY-SA 2.0", p.describedFile(nil).Licence)

	r, err = recorded(t, "wdtk_query-Not_Found.json")
	require.NoError(t, err)
	assert.True(t, bool(r.Query.Pages[0].Missing))
}

func TestFullRecordedEntities(t *testing.T) {
	for _, name := range []string{"wptools_wikidata.json", "wdtk_wbgetentities-Douglas-Adams.json"} {
		adams := recordedEntity(t, name, "Q42").person()
		require.NotNil(t, adams, name)
		assert.Equal(t, []string{"Douglas Adams", "Douglas Adams", "male"},
			[]string{adams.Name, adams.Category, GenderLabel(adams.Gender)})
		assert.Equal(t, []string{"Douglas adams portrait cropped.jpg"}, adams.Portraits)
	}
	assert.Nil(t, recordedEntity(t, "entitydata_Q1299.json", "Q1299").person())
	assert.NotEmpty(t, recordedEntity(t, "entitydata_Q20145.json", "Q20145").person().Category)
	assert.NotNil(t, recordedEntity(t, "wdtk_wbgetentities-1234567890-missing.json", "-1").Missing)

	r, err := recorded(t, "flickypedia_wbgetentities_Momma_Cat_in_the_living_room_11_48771463782_.jpg.json")
	require.NoError(t, err)
	require.Len(t, r.Entities, 1)
	for _, cat := range r.Entities {
		assert.NotEmpty(t, cat.values("P180"))
	}
}

func FuzzReply(f *testing.F) {
	f.Add(`{"query":{"pages":[{"pageid":1,"imageinfo":[{"mediatype":"BITMAP","mime":"image/png",
		"extmetadata":{"Artist":{"value":{"_type":"lang"}}}}]}]}}`)
	f.Add(`{"continue":{"a":1},"entities":{"Q1":{"claims":{"P31":[{"rank":"normal",
		"mainsnak":{"datavalue":{"value":{"numeric-id":5}}}}]},"labels":[]}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		r, _ := decodeReply(paced.Answer{Status: http.StatusOK, Body: []byte(body)})
		for _, p := range r.Query.Pages {
			assert.Equal(t, p.ID, p.describedFile(nil).PageID)
		}
		for _, e := range r.Entities {
			if person := e.person(); person != nil {
				assert.NotContains(t, person.Aliases, person.Name)
			}
		}
	})
}

func FuzzTitles(f *testing.F) {
	f.Add("Sally Ride in 1983", "Sally Ride")
	f.Add("https://a/wiki/%", "(")
	f.Fuzz(func(t *testing.T, title, name string) {
		assert.NotContains(t, ParseSeed(title), "_")
		assert.NotContains(t, redirectTarget("{{Seecat|"+title), "|")
		if PersonCentric(title, []string{name}) {
			assert.NotEqual(t, title, name)
		}
	})
}
