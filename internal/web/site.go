// Package web is the site behind `waldo serve`: funnels, galleries, statistics, models and review.
package web

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"

	"github.com/dustin/go-humanize"

	"waldo/internal/curate"
	"waldo/internal/store/catalog"
)

var (
	//go:embed static
	static embed.FS
	//go:embed templates
	templateFiles embed.FS
	templates     = template.Must(template.New("").Funcs(template.FuncMap{
		"count":   func(n int) string { return humanize.Comma(int64(n)) },
		"percent": func(share float64) string { return strconv.FormatFloat(100*share, 'f', 1, 64) + "%" },
	}).ParseFS(templateFiles, "templates/*"))
)

type site struct {
	curate.Curator
	gate Gate
}

// Handler serves the site to those whom the gate lets in.
func Handler(curator curate.Curator, gate Gate) http.Handler {
	s, routes := site{curator, gate}, http.NewServeMux()
	routes.Handle("GET /static/", http.FileServerFS(static))
	routes.Handle("GET /images/{digest}", handle(s.image))
	routes.Handle("GET /{$}", handle(s.home))
	for pattern, page := range map[string]func(*request) error{
		"GET /c/{collection}":              s.overview,
		"GET /c/{collection}/gallery":      s.gallery,
		"GET /c/{collection}/files/{file}": s.file,
		"GET /c/{collection}/statistics":   s.statistics,
		"GET /c/{collection}/models/{run}": s.model,
		"GET /c/{collection}/review":       s.review,
		"POST /c/{collection}/review":      s.verdict,
		"POST /c/{collection}/reviewer":    s.signIn,
	} {
		routes.Handle(pattern, handle(func(r *request) (err error) {
			if r.collection, err = s.Catalog.Collection(r.Context(), r.PathValue("collection")); err != nil {
				return err
			}
			return page(r)
		}))
	}
	return gate.guard(http.NewCrossOriginProtection().Handler(routes))
}

// A request is on its way to an answer.
type request struct {
	*http.Request
	w          http.ResponseWriter
	collection catalog.Collection
}

var errBadRequest = errors.New("that request is malformed")

func handle(answer func(*request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		raw.Body = http.MaxBytesReader(w, raw.Body, 1<<16)
		switch err := answer(&request{Request: raw, w: w}); {
		case err == nil || raw.Context().Err() != nil:
		case errors.Is(err, catalog.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
			http.Error(w, "There is no such page.", http.StatusNotFound)
		case errors.Is(err, errBadRequest):
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			slog.Error("a page failed", "page", raw.Pattern, "error", err)
			http.Error(w, "The page failed; the server's log says why.", http.StatusInternalServerError)
		}
	}
}

type fields = map[string]any

// show renders a page whole before sending any of it.
func (r *request) show(page string, data fields) error {
	data["Page"], data["Collection"], data["Base"] = page, r.collection.Name, r.base()
	var html bytes.Buffer
	if err := templates.ExecuteTemplate(&html, page+".html", data); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, err := html.WriteTo(r.w)
	return err
}

func (r *request) base() string { return "/c/" + url.PathEscape(r.collection.Name) }

// number is zero for a field that is missing or is no number.
func number(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64)
	return value
}

// newest is the zero Version for a collection that has none.
func (s site) newest(r *request) (catalog.Version, error) {
	version, err := s.Catalog.Version(r.Context(), r.collection, 0)
	if errors.Is(err, catalog.ErrNotFound) {
		err = nil
	}
	return version, err
}
