package web

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"waldo/internal/store/catalog"
)

var (
	//go:embed templates
	templateFiles embed.FS
	templates     = template.Must(template.New("").Funcs(template.FuncMap{
		"count":   func(n int) string { return humanize.Comma(int64(n)) },
		"percent": percent,
		"ago":     humanize.Time,
	}).ParseFS(templateFiles, "templates/*"))
)

func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 1, 64) + "%" }

// A request is on its way to an answer.
type request struct {
	*http.Request
	w          http.ResponseWriter
	collection catalog.Collection // zero on a page that belongs to none
}

// A refusal is an error whose message is for the visitor.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

var errMalformed = refusal{http.StatusBadRequest, "That request is malformed."}

func notFound(*request) error { return catalog.ErrNotFound }

const largestForm = 1 << 16

// handle turns a page into a handler, which reads at most so many bytes and shows any error.
func (s site) handle(largestBody int64, page func(*request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		raw.Body = http.MaxBytesReader(w, raw.Body, largestBody)
		r := &request{Request: raw, w: w}
		err := s.admit(r)
		if err == nil {
			err = page(r)
		}
		if err != nil && raw.Context().Err() == nil {
			r.refuse(s.explain(r, err))
		}
	}
}

// admit checks a request's address, and finds the collection that it names.
func (s site) admit(r *request) (err error) {
	if !isText(r.URL.Path) {
		return catalog.ErrNotFound
	}
	if name := r.PathValue("collection"); name != "" {
		if r.collection, err = s.Catalog.Collection(r.Context(), name); err != nil {
			return err
		}
	}
	for _, values := range r.URL.Query() {
		if !isText(strings.Join(values, " ")) {
			return refusal{http.StatusBadRequest, "That address has something in it that is not text."}
		}
	}
	return nil
}

// isText reports whether Postgres would take a string.
func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

func (s site) explain(r *request, err error) refusal {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused
	}
	if errors.Is(err, catalog.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return refusal{http.StatusNotFound, "There is no such page."}
	}
	slog.Error("a page failed", "page", r.Pattern, "error", err)
	if down := s.serversDown(r); down != "" {
		return refusal{http.StatusServiceUnavailable, down}
	}
	return refusal{http.StatusInternalServerError, "The page failed. The log of `waldo serve` says why."}
}

// serversDown says which servers do not answer, or nothing if all do.
func (s site) serversDown(r *request) string {
	var down []string
	for _, probe := range s.Probe(r.Context()) {
		if probe.Err != nil {
			down = append(down, probe.Server)
		}
	}
	if len(down) == 0 {
		return ""
	}
	return "The servers are down: " + strings.Join(down, " and ") + " cannot be reached."
}

func (r *request) refuse(why refusal) {
	if strings.HasPrefix(r.URL.Path, "/api/") {
		_ = r.sendJSON(why.status, map[string]string{"error": why.message})
		return
	}
	_ = r.render(why.status, "error", fields{"Title": http.StatusText(why.status), "Message": why.message})
}

func (r *request) sendJSON(status int, value any) error {
	r.w.Header().Set("Content-Type", "application/json")
	r.w.WriteHeader(status)
	return json.NewEncoder(r.w).Encode(value)
}

type fields = map[string]any

func (r *request) show(page string, data fields) error { return r.render(http.StatusOK, page, data) }

// render makes a page whole before sending any of it.
func (r *request) render(status int, page string, data fields) error {
	data["Page"], data["Collection"], data["Base"] = page, r.collection.Name, r.base()
	var html bytes.Buffer
	if err := templates.ExecuteTemplate(&html, page+".html", data); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(status)
	_, err := html.WriteTo(r.w)
	return err
}

func (r *request) redirect(to string) error {
	http.Redirect(r.w, r.Request, to, http.StatusSeeOther)
	return nil
}

func (r *request) base() string { return "/c/" + url.PathEscape(r.collection.Name) }

func (r *request) query(name string) string { return r.URL.Query().Get(name) }

// number is zero for a field that is missing, negative or no number.
func number(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64)
	return max(value, 0)
}
