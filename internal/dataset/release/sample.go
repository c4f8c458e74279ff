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
		content, err := r.readText(ctx, folder+name)
		if err == nil {
			err = json.Unmarshal(content, into)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}
	absent := func(err error) bool { return errors.Is(err, fs.ErrNotExist) }

	text, err := r.readText(ctx, folder+captionFile)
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
		if err := d.check(); err != nil {
			return fmt.Errorf("%s: %w", detectionsFile, err)
		}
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
		r.boxCounts.Store(s.FeaturesKey, len(s.Boxes))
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
	faces, found := make([]*geom.Face, len(detections)), false
	for i, d := range detections {
		if box, ok := d.faceBox(); ok {
			faces[i], found = &geom.Face{Box: box}, true
		}
	}
	if !found {
		return nil
	}
	file, err := r.files.Get(ctx, s.ImageKey)
	if err != nil {
		return err
	}
	s.Faces = faces
	if err := photo.WithinMemory(ctx, file, func() error { return measurePixels(s, file) }); err != nil {
		return err
	}
	s.Background = link.Background(faces, s.Links)
	return nil
}

// measurePixels gives the faces their sharpness. It notes the size too, which spares an import a second decoding.
func measurePixels(s *dataset.Sample, file []byte) error {
	m, err := photo.Decode(file)
	if err != nil {
		return err
	}
	s.Width, s.Height = m.Width, m.Height
	for _, face := range s.Faces {
		if face != nil && err == nil {
			face.Sharpness, err = m.Sharpness(face.Box)
		}
	}
	return err
}
