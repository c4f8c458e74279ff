package web

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"

	"waldo/internal/caption"
	"waldo/internal/curate"
	"waldo/internal/curate/predict"
	"waldo/internal/photo"
	"waldo/internal/store/catalog"
)

// A Linker links a photo's names with `builtin`, or with a stored model.
type Linker func(ctx context.Context, model, source string, file []byte, text string) (predict.Result, error)

const (
	largestUpload = 32 << 20
	// Uploads are held in memory, so that nothing of them is stored. Later ones wait their turn.
	uploadsAtOnce = 4
)

// An upload is a form with the fields photo, caption and model.
type upload struct {
	source, caption, model string
	photo                  []byte
}

// readUpload takes the parts one by one, since ParseMultipartForm would put a large photo in a temporary file.
func readUpload(r *request) (u upload, err error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return u, refusal{http.StatusBadRequest, "Send multipart/form-data with the fields photo and caption."}
	}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			break
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return u, errTooLarge
		}
		if err != nil {
			return u, errMalformed
		}
		switch part.FormName() {
		case "photo":
			u.source, u.photo = part.FileName(), content
		case "caption":
			u.caption = string(content)
		case "model":
			u.model = string(content)
		}
	}
	if len(u.photo) == 0 || u.caption == "" || !isText(u.caption+u.model+u.source) {
		return u, refusal{http.StatusBadRequest, "Both a photo and a caption are needed, and text must be UTF-8."}
	}
	return u, nil
}

var errTooLarge = refusal{
	http.StatusRequestEntityTooLarge, fmt.Sprintf("An upload is at most %d MiB.", largestUpload>>20),
}

func (s site) linkUpload(r *request) (u upload, result predict.Result, err error) {
	if r.ContentLength > largestUpload {
		return u, result, errTooLarge
	}
	if err := s.uploads.Acquire(r.Context(), 1); err != nil {
		return u, result, err
	}
	defer s.uploads.Release(1)
	if u, err = readUpload(r); err != nil {
		return u, result, err
	}
	result, err = s.Link(r.Context(), u.model, cmp.Or(u.source, "photo"), u.photo, u.caption)
	_, misspelt := errors.AsType[curate.BadReference](err)
	switch {
	case errors.Is(err, predict.ErrBadInput):
		err = refusal{http.StatusUnprocessableEntity, err.Error()}
	case errors.Is(err, catalog.ErrNotFound) || misspelt:
		err = refusal{http.StatusNotFound, err.Error()}
	}
	return u, result, err
}

// linkAPI answers with the JSON of `waldo link --json`.
func (s site) linkAPI(r *request) error {
	_, result, err := s.linkUpload(r)
	if err != nil {
		return err
	}
	return r.sendJSON(http.StatusOK, result)
}

func (s site) linkPage(r *request) error {
	models, err := s.Catalog.FinishedRunNames(r.Context())
	if err != nil {
		return err
	}
	page := fields{"Models": append([]string{"builtin"}, models...), "Model": ""}
	if r.Method != http.MethodPost {
		return r.show("link", page)
	}
	u, result, err := s.linkUpload(r)
	page["Caption"], page["Model"] = u.caption, u.model
	if refused, ok := errors.AsType[refusal](err); ok {
		page["Problem"] = refused.message
		return r.render(refused.status, "link", page)
	}
	if err != nil {
		return err
	}
	if page["Figure"], page["People"], err = resultFigure(u.photo, result); err != nil {
		return err
	}
	return r.show("link", page)
}

type guessedPerson struct {
	predict.Person
	mark
}

// resultFigure has the photo inside the page, since the site keeps no copy to serve.
func resultFigure(file []byte, result predict.Result) (f figure, people []guessedPerson, err error) {
	decoded, err := photo.DecodeWithin(file, largeSide)
	if err != nil {
		return f, nil, err
	}
	encoded, err := decoded.JPEG(pictureQuality)
	if err != nil {
		return f, nil, err
	}
	m, mentions := newMarks(), make([][]caption.Span, len(result.People))
	for i, person := range result.People {
		if person.Box != nil {
			m.join(i, *person.Box, linkedMark(len(m.boxes)))
		}
		mentions[i], people = person.Mentions, append(people, guessedPerson{person, m.of(i)})
	}
	f = figure{
		Title: result.Source, Width: decoded.Width, Height: decoded.Height,
		Image: template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(encoded)),
	}
	return f.draw(result.Text, mentions, result.Boxes, m), people, nil
}
