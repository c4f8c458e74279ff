package face

import (
	"image"
	"math"

	"waldo/internal/model/resample"
	"waldo/internal/photo"
	"waldo/internal/photo/geom"
)

// A view is a region of a photo, enlarged or shrunk.
type view struct {
	*photo.Image
	region geom.Box
}

func crop(m *photo.Image, region image.Rectangle, factor float64) (view, error) {
	region = region.Intersect(m.Bounds())
	scaled, err := resample.Scale(m, region, factor)
	w, h := float64(m.Width), float64(m.Height)
	return view{scaled, geom.Box{
		X1: float64(region.Min.X) / w, Y1: float64(region.Min.Y) / h,
		X2: float64(region.Max.X) / w, Y2: float64(region.Max.Y) / h,
	}}, err
}

func (v view) toPhoto(p image.Point) (x, y float64) {
	x = v.region.X1 + float64(p.X)*v.region.Width()/float64(v.Width)
	y = v.region.Y1 + float64(p.Y)*v.region.Height()/float64(v.Height)
	return x, y
}

func (v view) fromPhoto(x, y float64) image.Point {
	return image.Pt(
		int(math.Round((x-v.region.X1)/v.region.Width()*float64(v.Width))),
		int(math.Round((y-v.region.Y1)/v.region.Height()*float64(v.Height))),
	)
}

// closeUp shows a face and its surroundings at the size that dlib's landmarks and chips need with little resampling.
func closeUp(m *photo.Image, face geom.Box) (view, error) {
	const side = 112
	size := max(face.Width()*float64(m.Width), face.Height()*float64(m.Height), 1)
	return crop(m, face.Pixels(m.Width, m.Height).Inset(-int(0.7*size)), side/size)
}
