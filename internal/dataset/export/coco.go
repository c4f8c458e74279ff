package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
)

// coco has a detection file for each split. An image's entry also holds its caption and people.
type coco struct{}

func (coco) shard(ctx context.Context, to Destination, name shardName, items iterItems) error {
	return items(func(some []item) error {
		return eachItem(ctx, some, func(ctx context.Context, it *item) error {
			err := to.Put(ctx, "images/"+name.split+"/"+it.ID+".jpg", it.jpeg)
			if len(it.Features) > 0 {
				err = errors.Join(err, to.Put(ctx, "features/"+it.ID+".f16", it.Features))
			}
			return err
		})
	})
}

type cocoImage struct {
	ID       int    `json:"id"`
	FileName string `json:"file_name"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	// COCO gives the names "id" and "license" to numbers of its own.
	Sample annotations `json:"waldo"`
}

type cocoBox struct {
	ID       int        `json:"id"`
	Image    int        `json:"image_id"`
	Category int        `json:"category_id"`
	Box      [4]float64 `json:"bbox"`
	Area     float64    `json:"area"`
	Crowd    int        `json:"iscrowd"`
	Person   *int       `json:"person"` // the caption's person who is in the box
}

const cocoOpening = `{"info": {}, "licenses": [], "categories": [{"id": 1, "name": "person"}], "images": [`

// index streams the file, reading the split once for each of its two lists.
func (coco) index(ctx context.Context, to Destination, source dataset.Source, split string) error {
	return to.Save(ctx, "annotations/"+split+".json", func(w io.Writer) error {
		list := func(opening string, entries func(image int, s *dataset.Sample) []any) error {
			_, err := io.WriteString(w, opening)
			image, separator := 0, ""
			return errors.Join(err, dataset.Each(ctx, source, split, func(s *dataset.Sample) error {
				image++
				for _, entry := range entries(image, s) {
					encoded, err := json.Marshal(entry)
					if err != nil {
						return err
					}
					if _, err := fmt.Fprintf(w, "%s\n%s", separator, encoded); err != nil {
						return err
					}
					separator = ","
				}
				return nil
			}))
		}
		boxes := 0
		err := errors.Join(
			list(cocoOpening, func(image int, s *dataset.Sample) []any {
				return []any{cocoImage{image, s.ID + ".jpg", s.Width, s.Height, annotate(s)}}
			}),
			list(`], "annotations": [`, func(image int, s *dataset.Sample) (entries []any) {
				for i, b := range s.Boxes {
					boxes++
					entries = append(entries, newCOCOBox(boxes, image, s, i, b))
				}
				return entries
			}),
		)
		if err == nil {
			_, err = io.WriteString(w, "]}\n")
		}
		return err
	})
}

func newCOCOBox(id, image int, s *dataset.Sample, index int, b geom.Box) cocoBox {
	pixels := func(share float64, side int) float64 { return math.Round(share*float64(side)*100) / 100 }
	entry := cocoBox{ID: id, Image: image, Category: 1, Box: [4]float64{
		pixels(b.X1, s.Width), pixels(b.Y1, s.Height), pixels(b.Width(), s.Width), pixels(b.Height(), s.Height),
	}}
	entry.Area = math.Round(entry.Box[2] * entry.Box[3])
	for person := range s.People {
		if linked, ok := s.Links[person]; ok && linked == index {
			entry.Person = &person
		}
	}
	return entry
}

func (coco) files() []fileSet {
	return []fileSet{
		{"images", "image/jpeg", "images/*/*.jpg"},
		{"annotations", "application/json", "annotations/*.json"},
	}
}
