package wikimedia

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/source/commons/wikisim"
)

func TestMetadataDecidesBeforeAnyDownload(t *testing.T) {
	set := func(field string, value any) func(*wikisim.File) {
		return func(f *wikisim.File) { f.Metadata[field] = value }
	}
	cases := []struct {
		change func(*wikisim.File)
		want   drop.Reason
	}{
		{func(*wikisim.File) {}, ""},
		{func(f *wikisim.File) { f.MIME = "image/svg+xml" }, drop.NotPhoto},
		{func(f *wikisim.File) { f.MIME = "image/x-xcf" }, drop.NotPhoto},
		{func(f *wikisim.File) { f.MIME = "image/tiff" }, ""},
		{func(f *wikisim.File) { f.Name = "Ana (recortada).jpg" }, drop.Cropped},
		{func(f *wikisim.File) { f.Metadata = nil }, drop.Licence},
		{func(f *wikisim.File) { f.Unrenderable = true }, drop.MissingImage},
		{set("Categories", "Self-published work|Extracted images"), drop.Cropped},
		{set("Categories", "Images with extracted images"), ""},
		{set("LicenseShortName", "CC BY-NC 2.0"), drop.Licence},
		{set("LicenseShortName", "CC BY 3.0 br"), ""},
		{set("DeletionReason", "no permission"), drop.DeletionTag},
		{set("DateTimeOriginal", "circa 1975"), drop.Before1990},
		{set("DateTimeOriginal", `2001<div style="display: none;">date QS:P1319,P1480</div>`), ""},
		{set("DateTimeOriginal", ""), ""},
		{set("DateTimeOriginal", "1970-01-01 00:03:12"), ""},
		{set("DateTimeOriginal", "1970:01:01 01:00:00"), ""},
		{set("DateTimeOriginal", "Taken on 1 January 1970"), ""},
		{set("DateTimeOriginal", "1969-12-31 19:00:00"), ""},
		{set("DateTimeOriginal", "1970"), drop.Before1990},
		{set("DateTimeOriginal", "1970-01-11"), drop.Before1990},
		{set("DateTimeOriginal", "11 January 1970"), drop.Before1990},
		{set("DateTimeOriginal", "1969-12-31"), drop.Before1990},
	}
	wiki := wikisim.NewWiki()
	var ids []int64
	for _, c := range cases {
		f := wiki.Photo("Photo.jpg", "A photo.", nil)
		c.change(f)
		ids = append(ids, f.ID)
	}
	client, _, _ := simulate(t, wiki)
	files, err := client.Describe(t.Context(), ids, PhotoWidth)
	require.NoError(t, err)
	for i, c := range cases {
		assert.Equal(t, c.want, files[i].Dropped, "case %d", i)
	}
}

func TestEnglishIsTakenFromWhereverItIs(t *testing.T) {
	const structured = "Ride in the cockpit"
	for want, description := range map[string]any{
		"Ride at work":              map[string]string{"de": "Bei der Arbeit", "en": "Ride at work", "_type": "lang"},
		"Ride with the crew":        "Ride with the crew",
		structured:                  map[string]string{"de": "Ride bei der Arbeit", "_type": "lang"},
		structured + " ":            "Ride bei der Arbeit im Labor",
		structured + " of the ship": "SONY DSC",
	} {
		wiki := wikisim.NewWiki()
		f := wiki.Photo("Photo.jpg", description, nil)
		f.Caption, f.Depicts = want, []string{"Q1", "Q2 preferred", "Q3 deprecated", ""}
		if want[:len("Ride in")] != "Ride in" {
			f.Caption = structured
		}
		f.Metadata["Artist"] = map[string]string{
			"en":    `<a href="x">NASA</a><span style="display: none;">NASA</span>`,
			"_type": "lang",
		}
		client, _, _ := simulate(t, wiki)
		files, err := client.Describe(t.Context(), []int64{f.ID}, 0)
		require.NoError(t, err)
		assert.Equal(t, want, files[0].Description)
		assert.Equal(t, []string{"Q2", "Q1"}, files[0].Depicts)
		assert.Equal(t, "NASA", files[0].Artist)
	}
}

func TestPortraitsAreNeverOriginals(t *testing.T) {
	wiki := wikisim.NewWiki()
	wiki.Photo("Wide.jpg", "", nil)
	wiki.Photo("Narrow (cropped).jpg", "", nil).Width = 400
	wiki.Photo("Signature.svg", "", nil).MIME = "image/svg+xml"
	wiki.Photo("Broken.jpg", "", nil).Unrenderable = true
	client, _, _ := simulate(t, wiki)
	names := []string{"Wide.jpg", "Narrow_(cropped).jpg", "Signature.svg", "Broken.jpg"}
	files, err := client.Portraits(t.Context(), names)
	require.NoError(t, err)
	assert.Regexp(t, `/thumb/\d+/500/`, files[0].URL)
	assert.Regexp(t, `/thumb/\d+/330/`, files[1].URL)
	assert.Equal(t, []File{{Dropped: drop.NotPhoto}, {Dropped: drop.MissingImage}}, files[2:])
}

func TestFileStates(t *testing.T) {
	const photo = `"mediatype": "BITMAP", "mime": "image/jpeg", "url": "original"`
	for fields, want := range map[string]File{
		`"imagerepository": ""`:                                 {Dropped: drop.MissingImage},
		`"imageinfo": [{"filemissing": true}]`:                  {Dropped: drop.MissingImage},
		`"imageinfo": [{"filehidden": ""}]`:                     {Dropped: drop.MissingImage},
		`"imageinfo": [{` + photo + `, "thumberror": "no"}]`:    {URL: "original"},
		`"imageinfo": [{` + photo + `, "thumburl": "smaller"}]`: {URL: "smaller"},
	} {
		var p page
		require.NoError(t, json.Unmarshal([]byte("{"+fields+"}"), &p))
		assert.Equal(t, want, p.file(nil), fields)
	}
	moved := result{
		pages:   []*page{{Title: "File:New.jpg"}},
		renamed: map[string]string{"File:old.jpg": "File:Old.jpg", "File:Old.jpg": "File:New.jpg"},
	}
	assert.Same(t, moved.pages[0], moved.find("File:old.jpg"))
}
