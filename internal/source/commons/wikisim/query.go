package wikisim

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	mostValues     = 50
	mostThumbnails = 50
	internalError  = "internal_api_error_Exception"
)

var standardWidths = []int{20, 40, 60, 120, 250, 330, 500, 960, 1280, 1920, 3840}

// A query is one request for action=query.
type query struct {
	wiki *Wiki
	form url.Values
	base string
}

// A page is a category, a file, or missing.
type page struct {
	title    string
	id       int64
	category *Category
	file     *File
}

func (q query) values(name string) []string {
	return strings.FieldsFunc(q.form.Get(name), func(r rune) bool { return r == '|' })
}

func (q query) has(name, value string) bool { return slices.Contains(q.values(name), value) }

func (q query) number(name string) int {
	number, _ := strconv.Atoi(q.form.Get(name))
	return number
}

func (q query) answer() object {
	if len(q.values("titles")) > mostValues || len(q.values("pageids")) > mostValues {
		return apiError("toomanyvalues", nil)
	}
	result := object{}
	pages, next := q.pages(result)
	described, files := make([]object, len(pages)), 0
	for _, p := range pages {
		if p.file != nil {
			files++
		}
	}

	// Properties that do not fit one answer bring the same pages back until they are done.
	unfinished, thumbnails, skipped := object{}, 0, 0
	for i, p := range pages {
		described[i] = q.describe(p)
		if p.file == nil || !q.has("prop", "imageinfo") {
			continue
		}
		if q.has("iiprop", p.file.Breaks) {
			return apiError(internalError, nil)
		}
		if p.file.Unrenderable && q.form.Has("iiurlwidth") {
			return apiError("urlparamnormal", nil)
		}
		skipped++
		if skipped <= q.number("iicontinue") {
			continue
		}
		thumbnails++
		if thumbnails > mostThumbnails && q.form.Has("iiurlwidth") {
			unfinished["iicontinue"] = strconv.Itoa(q.number("iicontinue") + mostThumbnails)
			continue
		}
		upload := *p.file
		upload.Upload -= q.number("iistart")
		if files == 1 && upload.Upload > 0 {
			unfinished["iistart"] = strconv.Itoa(q.number("iistart") + 1)
		}
		described[i]["imageinfo"] = []object{q.imageInfo(&upload)}
	}

	answer := object{}
	if len(pages) > 0 {
		result["pages"], answer["query"] = described, result
	}
	switch {
	case len(unfinished) > 0:
		unfinished["continue"], answer["continue"] = "||", unfinished
		if q.form.Has("gcmcontinue") {
			unfinished["gcmcontinue"] = q.form.Get("gcmcontinue")
		}
	case next > 0:
		answer["batchcomplete"] = true
		answer["continue"] = object{"continue": "gcmcontinue||", "gcmcontinue": strconv.Itoa(next)}
	default:
		answer["batchcomplete"] = true
	}
	return answer
}

// pages gives the page set, and where a listing goes on.
func (q query) pages(result object) (pages []page, next int) {
	for _, text := range q.values("pageids") {
		id, _ := strconv.ParseInt(text, 10, 64)
		pages = append(pages, q.pageWithID(id))
	}
	var normalized []object
	for _, typed := range q.values("titles") {
		prefix, name, _ := strings.Cut(strings.ReplaceAll(typed, "_", " "), ":")
		if runes := []rune(name); len(runes) > 0 {
			name = strings.ToUpper(string(runes[0])) + string(runes[1:])
		}
		p := page{title: prefix + ":" + name, category: q.wiki.Categories[name]}
		if prefix == "File" {
			p.category, p.file = nil, q.wiki.File(name)
		}
		pages = append(pages, p)
		if p.title != typed {
			normalized = append(normalized, object{"from": typed, "to": p.title})
		}
	}
	if normalized != nil {
		result["normalized"] = normalized
	}
	if listed := q.wiki.Categories[strings.TrimPrefix(q.form.Get("gcmtitle"), "Category:")]; listed != nil {
		count := len(listed.Subcats) + len(listed.Files)
		start := q.number("gcmcontinue")
		next = min(start+min(q.number("gcmlimit"), 500), count)
		for i := start; i < next; i++ {
			if i < len(listed.Subcats) {
				title := listed.Subcats[i]
				pages = append(pages, page{title: "Category:" + title, category: q.wiki.Categories[title]})
			} else if p := q.filePage(listed.Files[i-len(listed.Subcats)]); p.file != nil {
				pages = append(pages, p)
			}
		}
		next %= max(count, 1)
	}
	// Answers are not in the order of the request.
	slices.Reverse(pages)
	return pages, next
}

func (q query) pageWithID(id int64) page {
	if q.wiki.Files[id] == nil {
		for title, category := range q.wiki.Categories {
			if category.ID == id {
				return page{title: "Category:" + title, category: category}
			}
		}
	}
	return q.filePage(id)
}

func (q query) filePage(id int64) page {
	if f := q.wiki.Files[id]; f != nil {
		return page{title: "File:" + f.Name, file: f}
	}
	return page{id: id}
}

func (q query) describe(p page) object {
	d := object{"title": p.title}
	switch c := p.category; {
	case p.file != nil:
		maps.Copy(d, object{"pageid": p.file.ID, "ns": 6})
		if q.has("prop", "info") {
			d["lastrevid"] = p.file.Revision
		}
	case c == nil:
		maps.Copy(d, object{"pageid": p.id, "missing": true})
	default:
		maps.Copy(d, object{"pageid": c.ID, "ns": 14})
		if q.has("prop", "categoryinfo") {
			d["categoryinfo"] = object{"files": len(c.Files), "subcats": len(c.Subcats)}
		}
		if q.has("prop", "pageprops") && c.Item != "" {
			d["pageprops"] = object{"wikibase_item": c.Item}
		}
		if q.has("ppprop", "disambiguation") && c.Ambiguous {
			d["pageprops"] = object{"disambiguation": ""}
		}
		if q.has("tltemplates", "Template:Category redirect") && c.Redirect != "" {
			d["templates"] = []object{{"ns": 10, "title": "Template:Category redirect"}}
		}
		if q.has("prop", "revisions") {
			d["revisions"] = []object{{"slots": object{"main": object{"content": c.Wikitext()}}}}
		}
	}
	return d
}

// Wikitext is the source of the category's page, apart from its parents.
func (c *Category) Wikitext() string {
	if c.Redirect == "" {
		return ""
	}
	if c.Reason != "" {
		return "{{Category redirect|reason=" + c.Reason + "|" + c.Redirect + "}}"
	}
	return "{{Category redirect|Category:" + c.Redirect + "}}"
}

func (q query) imageInfo(f *File) object {
	address := func(kind string, width int) string {
		const tracking = "utm_source=commons&utm_campaign=imageinfo"
		return fmt.Sprintf("%s/%s/%d/%d/%s?%s", q.base, kind, f.ID, width, url.PathEscape(f.Name), tracking)
	}
	info := object{"width": f.Width, "height": f.Height, "sha1": f.SHA1(), "mime": f.MIME, "mediatype": "BITMAP"}
	if f.MIME == "image/svg+xml" {
		info["mediatype"] = "DRAWING"
	}
	if q.has("iiprop", "url") {
		info["url"] = address("original", 0)
	}
	if asked := q.number("iiurlwidth"); asked > 0 {
		step, _ := slices.BinarySearch(standardWidths, asked)
		info["thumburl"] = info["url"]
		if standardWidths[step] < f.Width {
			info["thumburl"] = address("thumb", standardWidths[step])
		}
	}
	if q.has("iiprop", "extmetadata") {
		fields := object{}
		for name, value := range f.Metadata {
			if q.has("iiextmetadatafilter", name) {
				fields[name] = object{"value": value, "source": "commons-desc-page"}
			}
		}
		info["extmetadata"] = fields
		if len(fields) == 0 {
			info["extmetadata"] = []object{}
		}
	}
	return info
}
