package release

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// readSample's errors begin with the name of the file at fault.
func (r *Release) readSample(ctx context.Context, s *dataset.Sample) error {
	folder := r.prefix + s.ID + "/"
	decode := func(name string, into any) error {
		content, err := r.files.Get(ctx, folder+name)
		if err == nil {
			err = json.Unmarshal(content, into)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}
	absent := func(err error) bool { return errors.Is(err, fs.ErrNotExist) }

	text, err := r.files.Get(ctx, folder+captionFile)
	if err != nil {
		return fmt.Errorf("%s: %w", captionFile, err)
	}
	s.Caption, s.ImageKey = strings.TrimSpace(string(text)), folder+imageFile
	var detections []detection
	if err := decode(peopleFile, &s.People); err != nil {
		return err
	}
	if err := decode(detectionsFile, &detections); err != nil {
		return err
	}
	if err := decode(linksFile, &s.Links); err != nil && !absent(err) {
		return err
	}
	err = decode(attributionFile, &s.Attribution)
	if absent(err) {
		err = decode("license.json", &s.Attribution)
	}
	if err != nil && !absent(err) {
		return err
	}
	for _, d := range detections {
		s.Boxes = append(s.Boxes, d.Box)
	}
	if err := alignMasks(s); err != nil {
		return err
	}

	var extra sidecar
	if err := decode(sidecarFile, &extra); absent(err) {
		if err := r.measure(ctx, s, detections); err != nil {
			return fmt.Errorf("%s: %w", imageFile, err)
		}
	} else if err != nil {
		return err
	} else {
		s.Sidecar = extra.Sidecar
	}
	if extra.Extractor == r.extractor {
		s.FeaturesKey = folder + featuresFile
	}
	return checkIndices(s)
}

// alignMasks pairs the k-th span with the k-th mask, since published offsets can be off.
func alignMasks(s *dataset.Sample) error {
	var spans []*caption.Span
	for person := range s.People {
		if len(s.People[person]) == 0 {
			return fmt.Errorf("%s: person %d has no mention", peopleFile, person)
		}
		for i := range s.People[person] {
			spans = append(spans, &s.People[person][i])
		}
	}
	pieces := strings.Split(s.Caption, caption.Mask)
	if len(spans) != len(pieces)-1 {
		return fmt.Errorf("%s: it has %d spans, but %s has %d masks",
			peopleFile, len(spans), captionFile, len(pieces)-1)
	}
	slices.SortStableFunc(spans, func(a, b *caption.Span) int { return a[0] - b[0] })
	at := 0
	for i, span := range spans {
		at += utf8.RuneCountInString(pieces[i])
		*span = caption.Span{at, at + len(caption.Mask)}
		at = span[1]
	}
	return nil
}

// measure computes what a sidecar would say, as far as the release allows.
func (r *Release) measure(ctx context.Context, s *dataset.Sample, detections []detection) error {
	s.Verbs = caption.Verbs(s.Caption)
	var m *photo.Image
	for i, d := range detections {
		box, ok := d.faceBox()
		if !ok {
			continue
		}
		if m == nil {
			file, err := r.files.Get(ctx, s.ImageKey)
			if err != nil {
				return err
			}
			m, err = photo.Decode(file)
			if err != nil {
				return err
			}
			s.Faces = make([]*geom.Face, len(detections))
		}
		sharpness, err := m.Sharpness(box)
		if err != nil {
			return err
		}
		s.Faces[i] = &geom.Face{Box: box, Sharpness: sharpness}
	}
	s.Background = link.Background(s.Faces, s.Links)
	return nil
}

func checkIndices(s *dataset.Sample) error {
	outside := func(count int) func(int) bool { return func(i int) bool { return i < 0 || i >= count } }
	for person, box := range s.Links {
		if outside(len(s.People))(person) || outside(len(s.Boxes))(box) {
			return fmt.Errorf("%s: it links person %d to box %d, but there are %d people and %d boxes",
				linksFile, person, box, len(s.People), len(s.Boxes))
		}
	}
	if slices.ContainsFunc(s.Background, outside(len(s.Boxes))) ||
		slices.ContainsFunc(s.Absent, outside(len(s.People))) {
		return fmt.Errorf("%s: it marks a box or a person that the sample lacks", sidecarFile)
	}
	return nil
}
