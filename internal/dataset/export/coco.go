package export

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"

	"waldo/internal/dataset"
)

// coco has a detection file for each split. An image's entry also holds its caption and people.
type coco struct{}

func (coco) paths(p part, s *dataset.Sample) []string {
	paths := []string{"images/" + p.split + "/" + s.ID + ".jpg"}
	if s.FeaturesKey != "" {
		paths = append(paths, "features/"+s.ID+".f16")
	}
	return paths
}

func (f coco) write(ctx context.Context, to Destination, p part, items iterItems) error {
	return items(func(some []item) error {
		return eachItem(ctx, some, func(ctx context.Context, it *item) error {
			contents := [][]byte{it.jpeg, it.Features}
			for i, path := range f.paths(p, &it.Sample) {
				if err := to.Put(ctx, path, contents[i]); err != nil {
					return err
				}
			}
			return nil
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

// cocoIDs are the last that were given. They count on through the splits, so that the files can be joined.
type cocoIDs struct{ image, box int }

func (coco) indexes(ctx context.Context, source dataset.Source) (files []file) {
	for i, split := range dataset.Splits {
		files = append(files, file{"annotations/" + split + ".json", func(w io.Writer) error {
			var last cocoIDs
			count := func(s *dataset.Sample) error {
				last = cocoIDs{last.image + 1, last.box + len(s.Boxes)}
				return nil
			}
			for _, earlier := range dataset.Splits[:i] {
				if err := dataset.Each(ctx, source, earlier, count); err != nil {
					return err
				}
			}
			return writeCOCO(ctx, w, source, split, last)
		}})
	}
	return files
}

// writeCOCO streams the file, reading the split once for each of its two lists.
func writeCOCO(ctx context.Context, w io.Writer, source dataset.Source, split string, before cocoIDs) error {
	list := func(opening string, entries func(last cocoIDs, s *dataset.Sample) []any) error {
		if _, err := io.WriteString(w, opening); err != nil {
			return err
		}
		last, separator := before, ""
		return dataset.Each(ctx, source, split, func(s *dataset.Sample) error {
			for _, entry := range entries(last, s) {
				encoded, err := json.Marshal(entry)
				if err != nil {
					return err
				}
				if _, err := fmt.Fprintf(w, "%s\n%s", separator, encoded); err != nil {
					return err
				}
				separator = ","
			}
			last = cocoIDs{last.image + 1, last.box + len(s.Boxes)}
			return nil
		})
	}
	const opening = `{"info": {}, "licenses": [], "categories": [{"id": 1, "name": "person"}], "images": [`
	if err := list(opening, cocoImages); err != nil {
		return err
	}
	if err := list(`], "annotations": [`, cocoBoxes); err != nil {
		return err
	}
	_, err := io.WriteString(w, "]}\n")
	return err
}

func cocoImages(last cocoIDs, s *dataset.Sample) []any {
	return []any{cocoImage{last.image + 1, s.ID + ".jpg", s.Width, s.Height, annotate(s)}}
}

func cocoBoxes(last cocoIDs, s *dataset.Sample) (entries []any) {
	pixels := func(share float64, side int) float64 { return math.Round(share*float64(side)*100) / 100 }
	for index, b := range s.Boxes {
		entry := cocoBox{ID: last.box + index + 1, Image: last.image + 1, Category: 1, Box: [4]float64{
			pixels(b.X1, s.Width), pixels(b.Y1, s.Height), pixels(b.Width(), s.Width), pixels(b.Height(), s.Height),
		}}
		entry.Area = math.Round(entry.Box[2] * entry.Box[3])
		for person := range s.People {
			if linked, ok := s.Links[person]; ok && linked == index {
				entry.Person = &person
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

func (coco) describe() (sets []fileSet, photos []node) {
	return []fileSet{
		{imageSet, "image/jpeg", "images/*/*.jpg"},
		{"annotations", "application/json", "annotations/*.json"},
	}, photoFiles(`images/\w+/(.+)\.jpg`)
}
