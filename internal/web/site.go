// Package web is the site behind `waldo serve`: funnels, galleries, statistics, models and review.
package web

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"net/http"

	"golang.org/x/sync/semaphore"

	"waldo/internal/curate"
	"waldo/internal/servers"
	"waldo/internal/servers/state"
	"waldo/internal/store/catalog"
)

//go:embed static
var static embed.FS

// Config is what the site shows, and to whom.
type Config struct {
	curate.Curator
	Gate Gate
	// State says what a collection's workflows are doing, and Probe which servers answer.
	State state.Reader
	Probe func(context.Context) []servers.Probe
	Link  Linker
}

type site struct {
	Config
	pictures *pictures
	uploads  *semaphore.Weighted
}

// Handler serves the site to those whom the gate lets in.
func Handler(config Config) http.Handler {
	s := site{config, newPictures(config.Blobs), semaphore.NewWeighted(uploadsAtOnce)}
	pages := http.NewServeMux()
	for pattern, page := range map[string]func(*request) error{
		"/":                    notFound,
		"GET /{$}":             s.home,
		"GET /images/{digest}": s.image,
		"GET /link":            s.linkPage,

		"/c/{collection}/":                            notFound,
		"GET /c/{collection}":                         s.overview,
		"GET /c/{collection}/gallery":                 s.gallery,
		"GET /c/{collection}/files/{file}":            s.file,
		"GET /c/{collection}/people/{identity}":       s.person,
		"GET /c/{collection}/statistics":              s.statistics,
		"GET /c/{collection}/models/{run}":            s.model,
		"GET /c/{collection}/review":                  s.nextQuestion,
		"GET /c/{collection}/review/{file}/{person}":  s.question,
		"POST /c/{collection}/review/{file}/{person}": s.answer,
		"GET /c/{collection}/answers":                 s.answers,
		"POST /c/{collection}/reviewer":               s.rename,
	} {
		pages.Handle(pattern, s.handle(largestForm, page))
	}
	pages.Handle("POST /link", s.handle(largestUpload, s.linkPage))
	pages.Handle("POST /api/link", s.handle(largestUpload, s.linkAPI))
	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(s.handle(0, func(*request) error {
		return refusal{http.StatusForbidden, "That request came from another site."}
	}))
	stranger := s.handle(0, func(*request) error {
		return refusal{http.StatusUnauthorized, "Open the link that `waldo serve` printed for you, with its token."}
	})

	routes := http.NewServeMux()
	routes.Handle("/", config.Gate.guard(sameOrigin.Handler(pages), stranger))
	files, _ := fs.Glob(static, "static/*")
	for _, file := range files {
		routes.HandleFunc("GET /"+file, serveStatic)
	}
	return withHeaders(routes)
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=600")
	http.FileServerFS(static).ServeHTTP(w, r)
}

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy",
			"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		// A browser's Back shows whatever it has stored without asking, even of someone who has been forgotten.
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// newest is the zero Version for a collection that has none.
func (s site) newest(r *request) (catalog.Version, error) {
	version, err := s.Catalog.Version(r.Context(), r.collection, 0)
	if errors.Is(err, catalog.ErrNotFound) {
		err = nil
	}
	return version, err
}
