// Ranges measures how large the results of each convolution of DETR, FaceNet and dlib's detector get, which decides
// what a step of their 8-bit forms is worth. It runs them in float32, on photos that no figure of mining is measured on.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"

	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/model/face"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/photo/geom"
)

func main() {
	models := flag.String("models", "", "a folder of models, where the hub does not serve them all")
	flag.Parse()
	if err := measure(context.Background(), hub.Hub{Folder: *models}); err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context, from hub.Hub) error {
	const photosUsed = 64
	if err := torch.ChoosePrecision("float32"); err != nil {
		return err
	}
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("WALDO_TESTDATA"), "data/flickr/images/*"))
	if len(paths) < photosUsed {
		log.Fatal("set WALDO_TESTDATA to the folder that holds data/flickr")
	}
	models := analysis.NewModels(from)
	// FaceNet tries itself out as it loads, which must not be observed.
	if err := models.LoadForPhotos(ctx, link.FaceNet); err != nil {
		return err
	}
	finder, err := face.LoadFinder(ctx, from, link.Dlib)
	if err != nil {
		return err
	}
	m := meter{models, finder, map[string]peaks{"detect": {}, "facenet": {}, "dlib": {}}}
	for i := range photosUsed {
		if err := m.observe(ctx, paths[i*len(paths)/photosUsed]); err != nil {
			return err
		}
	}
	for network, seen := range m.seen {
		if err := seen.write(filepath.Join("internal/model", network, "ranges.json")); err != nil {
			return err
		}
	}
	return nil
}

type meter struct {
	models     *analysis.Models
	dlibFinder *face.Finder
	seen       map[string]peaks // by the network's package
}

// observe runs one network at a time on a photo.
func (m meter) observe(ctx context.Context, path string) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	torch.ObserveRanges(peaks{}.add)
	found, err := m.models.People(ctx, file, link.FaceNet)
	if err != nil {
		return err
	}
	torch.ObserveRanges(m.seen["detect"].add)
	if _, err := m.models.Features(ctx, found.Image, nil); err != nil {
		return err
	}
	torch.ObserveRanges(m.seen["facenet"].add)
	for _, one := range found.Faces {
		if err := m.models.EmbedFaces(ctx, found.Image, []*geom.Face{one}, link.FaceNet); err != nil {
			return err
		}
	}
	// Most of dlib's searches show no face, so they are pooled into one peak a photo.
	searches := peaks{}
	torch.ObserveRanges(searches.add)
	_, err = m.dlibFinder.InPhoto(found.Image, found.Boxes)
	for convolution, values := range searches {
		m.seen["dlib"].add(convolution, slices.Max(values))
	}
	return err
}

// peaks has, by convolution, the largest result for each input.
type peaks map[string][]float32

func (p peaks) add(convolution string, largest float32) { p[convolution] = append(p[convolution], largest) }

// write takes the median peak. Cutting off the rare results above it loses less than a coarser step would.
func (p peaks) write(path string) error {
	ranges := torch.Ranges{}
	for convolution, values := range p {
		slices.Sort(values)
		ranges[convolution] = float32(math.Ceil(1000*float64(values[len(values)/2])) / 1000)
	}
	text, err := json.MarshalIndent(ranges, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
