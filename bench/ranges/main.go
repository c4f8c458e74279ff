// Ranges measures how large the results of each convolution of the detector and of FaceNet get, which decides what a
// step of their 8-bit forms is worth. It runs them in float32 on photos that no figure of quality is measured on.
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
	if err := models.LoadForPhotos(ctx, link.FaceNet); err != nil {
		return err
	}
	detector, embedder := peaks{}, peaks{}
	for i := range photosUsed {
		file, err := os.ReadFile(paths[i*len(paths)/photosUsed])
		if err != nil {
			return err
		}
		torch.ObserveRanges(peaks{}.add)
		found, err := models.People(ctx, file, link.FaceNet)
		if err != nil {
			return err
		}
		torch.ObserveRanges(detector.add)
		if _, err := models.Features(ctx, found.Image, nil); err != nil {
			return err
		}
		torch.ObserveRanges(embedder.add)
		for _, face := range found.Faces {
			if err := models.EmbedFaces(ctx, found.Image, []*geom.Face{face}, link.FaceNet); err != nil {
				return err
			}
		}
	}
	if err := detector.write("internal/model/detect/ranges.json"); err != nil {
		return err
	}
	return embedder.write("internal/model/facenet/ranges.json")
}

// peaks has, by convolution, the largest result for each input.
type peaks map[string][]float32

func (p peaks) add(convolution string, largest float32) {
	p[convolution] = append(p[convolution], largest)
}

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
