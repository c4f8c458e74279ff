package wikimedia

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
)

// A File is the newest upload of a file page.
type File struct {
	PageID        int64
	Title         string
	Revision      int64 // changes with the page, its structured data or its upload
	SHA1          string
	Width, Height int
	// Dropped is the verdict of what is known so far.
	Dropped drop.Reason
	// Failure is set where the site fails every request about the file. It is no verdict.
	Failure error

	// These come with a description.
	URL         string
	Description string // HTML
	Artist      string
	Date        string
	Licence     string
	LicenceURL  string
	Depicts     []string
	english     bool // the description is marked as English
}

// Usable reports whether nothing that is known so far rules the file out.
func (f File) Usable() bool { return f.Dropped == "" && f.Failure == nil }

type upload struct {
	Width        int                   `json:"width"`
	Height       int                   `json:"height"`
	SHA1         string                `json:"sha1"`
	MIME         string                `json:"mime"`
	MediaType    string                `json:"mediatype"`
	URL          string                `json:"url"`
	ThumbnailURL string                `json:"thumburl"`
	Missing      flag                  `json:"filemissing"`
	Hidden       flag                  `json:"filehidden"`
	Metadata     object[metadataField] `json:"extmetadata"`
}

// A metadataField's value is text, a number, or text by language.
type metadataField struct {
	Value json.RawMessage `json:"value"`
}

// text prefers English; english says whether it is marked so.
func (f metadataField) text() (text string, english bool) {
	var languages object[looseText]
	if json.Unmarshal(f.Value, &languages) != nil {
		var plain looseText
		if json.Unmarshal(f.Value, &plain) != nil {
			return "", false
		}
		return string(plain), false
	}
	delete(languages, "_type")
	codes := slices.Sorted(maps.Keys(languages))
	isEnglish := func(code string) bool { return code == "en" || strings.HasPrefix(code, "en-") }
	if at := slices.IndexFunc(codes, isEnglish); at >= 0 {
		return string(languages[codes[at]]), true
	}
	if len(codes) == 0 {
		return "", false
	}
	return string(languages[codes[0]]), false
}

var photoTypes = []string{"image/jpeg", "image/png", "image/webp", "image/tiff", "image/gif"}

func (p *page) file(keep drop.Keep) File {
	f := File{PageID: p.ID, Title: p.Title, Revision: p.Revision}
	if p.failure != nil && !unrenderable(p.failure) {
		f.Failure = p.failure
		return f
	}
	if len(p.Uploads) == 0 || bool(p.Uploads[0].Missing || p.Uploads[0].Hidden) {
		f.Dropped = drop.MissingImage
		return f
	}
	u := p.Uploads[0]
	f.SHA1, f.Width, f.Height, f.URL = u.SHA1, u.Width, u.Height, cmp.Or(u.ThumbnailURL, u.URL)
	if u.MediaType != "BITMAP" || !slices.Contains(photoTypes, u.MIME) {
		f.Dropped = drop.NotPhoto
	} else {
		f.Dropped = keep.First(caption.Screen(f.Title, ""))
	}
	return f
}

func (p *page) describedFile(keep drop.Keep) File {
	f := p.file(keep)
	if !f.Usable() {
		return f
	}
	field := func(name string) string {
		text, _ := p.Uploads[0].Metadata[name].text()
		return text
	}
	f.Description, f.english = p.Uploads[0].Metadata["ImageDescription"].text()
	f.Artist = caption.PlainText(cmp.Or(field("Attribution"), field("Artist")))
	f.Date, f.Licence, f.LicenceURL = field("DateTimeOriginal"), field("LicenseShortName"), field("LicenseUrl")
	switch {
	case dataset.LicenceGroup(f.Licence) == "":
		f.Dropped = drop.Licence
	case field("DeletionReason") != "":
		f.Dropped = drop.DeletionTag
	case slices.Contains(strings.Split(field("Categories"), "|"), "Extracted images"):
		f.Dropped = keep.First(drop.Cropped, caption.Screen("", f.Date))
	default:
		f.Dropped = keep.First(caption.Screen("", f.Date))
	}
	return f
}

const metadataFields = "ImageDescription|DateTimeOriginal|Artist|Attribution|" +
	"LicenseShortName|LicenseUrl|Categories|DeletionReason"

// Describe reads files' pages and structured data, with the address of a thumbnail of the given width. The files come
// in the order of the ids.
func (c *Client) Describe(ctx context.Context, pageIDs []int64, width int) ([]File, error) {
	parameters := url.Values{
		"prop": {"imageinfo"}, "iiprop": {"url|size|sha1|mime|mediatype|extmetadata"},
		"iiextmetadatamultilang": {"1"}, "iiextmetadatafilter": {metadataFields},
	}
	if width > 0 {
		parameters.Set("iiurlwidth", strconv.Itoa(width))
	}
	pages, err := c.byIDs(ctx, pageIDs, parameters)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(pages))
	for i, p := range pages {
		files[i] = p.describedFile(c.Keep)
	}
	return files, c.addStructuredData(ctx, files)
}

func (c *Client) addStructuredData(ctx context.Context, files []File) error {
	var ids []string
	mediaID := func(f File) string { return joinIDs("M", []int64{f.PageID}) }
	for _, f := range files {
		if f.Usable() {
			ids = append(ids, mediaID(f))
		}
	}
	wanted := url.Values{"props": {"labels|claims"}, "languages": {"en"}}
	entities, err := c.entities(ctx, c.Site.CommonsURL, ids, wanted)
	// A wiki without Wikibase has no structured data.
	if unknownAction(err) {
		return nil
	}
	for i := range files {
		f, e := &files[i], entities[mediaID(files[i])]
		f.Depicts, f.Failure = e.values("P180"), cmp.Or(f.Failure, e.failure)
		if label := e.Labels["en"].Value; label != "" && !f.english && !caption.ReadsAsEnglish(f.Description) {
			f.Description = label
		}
	}
	return err
}

// Portraits finds thumbnails of files by their names. Only a usable one has an address; a crop will do.
func (c *Client) Portraits(ctx context.Context, names []string) ([]File, error) {
	files := make([]File, len(names))
	// Most portraits are wider than the widest thumbnail that is wanted; the others need asking again.
	pending := map[int][]int{}
	for i := range names {
		files[i].Dropped = drop.MissingImage
		pending[PortraitWidth] = append(pending[PortraitWidth], i)
	}
	for _, width := range slices.Backward(standardWidths) {
		var titles []string
		for _, i := range pending[width] {
			titles = append(titles, "File:"+names[i])
		}
		pages, err := c.byTitles(ctx, titles, url.Values{
			"prop": {"imageinfo"}, "iiprop": {"url|size|mime|mediatype"}, "iiurlwidth": {strconv.Itoa(width)},
		})
		if err != nil {
			return nil, err
		}
		for at, p := range pages {
			i, f := pending[width][at], p.file(drop.Keep{drop.Cropped})
			switch fitting := ThumbnailWidth(f.Width, PortraitWidth); {
			case !f.Usable():
				files[i] = File{Dropped: f.Dropped, Failure: f.Failure}
			case fitting < width:
				pending[fitting] = append(pending[fitting], i)
			default:
				files[i] = f
			}
		}
	}
	return files, nil
}

// Deleted picks out the pages that no longer exist. An id outlasts a rename, so a missing one was deleted.
func (c *Client) Deleted(ctx context.Context, pageIDs []int64) (deleted []int64, err error) {
	pages, err := c.byIDs(ctx, pageIDs, url.Values{})
	for _, p := range pages {
		if p.Missing {
			deleted = append(deleted, p.ID)
		}
	}
	return deleted, err
}
