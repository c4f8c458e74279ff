package web

import (
	"cmp"
	"fmt"
	"html/template"
	"image"
	"maps"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/curate/review"
	"waldo/internal/photo/geom"
	"waldo/internal/store/catalog"
)

// A figure is a photo with its boxes, over its caption. A person and their box share a mark.
type figure struct {
	Link, Title   string
	Note          string // what has become of the file, unless it is kept
	Image         template.URL
	Width, Height int
	Boxes         []outline
	Caption       []words
}

// A mark is a class of the style sheet, and a number, since colours repeat and not everyone can tell them apart.
type mark struct {
	Class  string
	Number int // zero for none
}

type outline struct {
	image.Rectangle
	mark
}

type words struct {
	Text string
	mark
}

var (
	unlinkedMark = mark{Class: "named"}
	rejectedMark = mark{Class: "named rejected"}
)

// linkedMark is that of a figure's first, second or later linked person, counting from zero.
func linkedMark(n int) mark {
	const colours = 6 // in the style sheet
	return mark{fmt.Sprint("named p", n%colours), n + 1}
}

// marks are those of a figure's people and boxes, by index. A name without one is bold, and a box plain.
type marks struct{ people, boxes map[int]mark }

func newMarks() marks { return marks{map[int]mark{}, map[int]mark{}} }

func (m marks) join(person, box int, with mark) { m.people[person], m.boxes[box] = with, with }

func (m marks) of(person int) mark { return cmp.Or(m.people[person], unlinkedMark) }

// LabelSize is the height of a box's number, in the photo's pixels.
func (f figure) LabelSize() int { return max(f.Width, f.Height) / 20 }

// draw adds the caption and the boxes.
func (f figure) draw(text string, people [][]caption.Span, boxes []geom.Box, m marks) figure {
	for i, box := range boxes {
		f.Boxes = append(f.Boxes, outline{box.Pixels(f.Width, f.Height), m.boxes[i]})
	}
	// Marked boxes are drawn last, over the plain ones.
	slices.SortStableFunc(f.Boxes, func(a, b outline) int { return cmp.Compare(a.Class, b.Class) })
	runes, done := []rune(text), 0
	for _, mention := range caption.InOrder(people) {
		start, end := mention.Span[0], mention.Span[1]
		f.Caption = append(f.Caption,
			words{Text: string(runes[done:start])}, words{string(runes[start:end]), m.of(mention.Person)})
		done = end
	}
	f.Caption = append(f.Caption, words{Text: string(runes[done:])})
	return f
}

// labelMarks colours the links that stand, and strikes out those that do not. A file that is not kept has neither.
func labelMarks(file catalog.File, labels review.Labels) marks {
	m := newMarks()
	if !file.IsKept() {
		return m
	}
	for _, l := range labels.Rejected {
		m.join(l.Person, l.Box, rejectedMark)
	}
	for n, l := range labels.Links {
		m.join(l.Person, l.Box, linkedMark(n))
	}
	return m
}

func fileFigure(base string, file catalog.File, side int, m marks) figure {
	f := figure{
		Link: fmt.Sprint(base, "/files/", file.ID), Title: file.Name,
		Image: picture{file.Image, side}.address(), Width: file.Width, Height: file.Height,
	}
	switch {
	case file.Dropped != "":
		f.Note = "dropped: " + string(file.Dropped)
	case file.Failure != "":
		f.Note = "failed"
	case slices.Contains(slices.Collect(maps.Values(m.people)), rejectedMark):
		f.Note = "a link was rejected"
	}
	return f.draw(file.Text, caption.Mentions(file.People), file.Boxes, m)
}

// cards are the small figures of some files.
func (s site) cards(r *request, files []catalog.File) ([]figure, error) {
	reviews, err := s.reviewsOf(r, files...)
	if err != nil {
		return nil, err
	}
	figures := make([]figure, len(files))
	for i, file := range files {
		labels := reviews.Labels(file.Photo(), nil)
		figures[i] = fileFigure(r.base(), file, smallSide, labelMarks(file, labels))
	}
	return figures, nil
}

func (s site) reviewsOf(r *request, files ...catalog.File) (review.Reviews, error) {
	images := make([]string, len(files))
	for i, file := range files {
		images[i] = file.Image
	}
	return s.Catalog.Reviews(r.Context(), r.collection.ID, images)
}
