package web

import (
	"cmp"
	"fmt"
	"image"
	"regexp"
	"slices"
	"strings"

	"waldo/internal/caption"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
	"waldo/internal/store/catalog"
)

// A figure is a photo with its boxes, over its caption. A person and their box share a class.
type figure struct {
	Link, Title   string
	Image         string
	Width, Height int
	Boxes         []outline
	Caption       []words
}

type outline struct {
	image.Rectangle
	Class string
}

type words struct{ Text, Class string }

// The style sheet has this many colours.
const colours = 6

func colour(person int) string { return fmt.Sprint("named p", person%colours) }

// newFigure gives each person's mentions, and each box, the class that it is given.
func newFigure(
	key string,
	width, height int,
	text string,
	people [][]caption.Span,
	boxes []geom.Box,
	classOf func(person int) string,
	boxClasses map[int]string,
) figure {
	f := figure{Width: width, Height: height}
	if key != "" {
		f.Image = "/" + key
	}
	for i, box := range boxes {
		f.Boxes = append(f.Boxes, outline{box.Pixels(width, height), boxClasses[i]})
	}
	// Coloured boxes are drawn last, over the plain ones.
	slices.SortStableFunc(f.Boxes, func(a, b outline) int { return strings.Compare(a.Class, b.Class) })
	runes, done := []rune(text), 0
	for _, mention := range caption.InOrder(people) {
		f.Caption = append(f.Caption, words{Text: string(runes[done:mention.Span[0]])},
			words{string(runes[mention.Span[0]:mention.Span[1]]), classOf(mention.Person)})
		done = mention.Span[1]
	}
	f.Caption = append(f.Caption, words{Text: string(runes[done:])})
	return f
}

func fileFigure(base string, file catalog.File) figure {
	linked, boxClasses := map[int]string{}, map[int]string{}
	for _, l := range file.Links {
		linked[l.Person], boxClasses[l.Box] = colour(l.Person), colour(l.Person)
	}
	f := newFigure(file.Image, file.Width, file.Height, file.Text, caption.Mentions(file.People), file.Boxes,
		func(person int) string { return cmp.Or(linked[person], "named") }, boxClasses)
	f.Link, f.Title = fmt.Sprint(base, "/files/", file.ID), file.Name
	return f
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// image encodes every picture afresh: browsers do not show all stored formats, and stored files keep their metadata.
func (s site) image(r *request) error {
	if !digestPattern.MatchString(r.PathValue("digest")) {
		return errBadRequest
	}
	file, err := s.Blobs.Get(r.Context(), "images/"+r.PathValue("digest"))
	if err != nil {
		return err
	}
	side := 1280
	if r.URL.Query().Has("small") {
		side = 640
	}
	m, err := photo.DecodeWithin(file, side)
	if err != nil {
		return catalog.ErrNotFound
	}
	encoded, err := m.JPEG(85)
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "image/jpeg")
	r.w.Header().Set("Cache-Control", "private, max-age=600")
	_, err = r.w.Write(encoded)
	return err
}
