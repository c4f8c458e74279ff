package photo

import (
	"image"
	"image/color"
	"image/draw"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"waldo/internal/photo/geom"
)

// These colours stay apart for colour-blind readers, and take white text.
var palette = []color.RGBA{
	{0, 114, 178, 255},
	{213, 94, 0, 255},
	{0, 138, 100, 255},
	{170, 68, 153, 255},
	{136, 110, 0, 255},
}

var unnamed = color.RGBA{150, 150, 150, 255}

// Draw outlines each box: in a colour of its own under its label, or in grey if the label is empty.
func Draw(photo image.Image, boxes []geom.Box, labels []string) (image.Image, error) {
	bounds := photo.Bounds()
	canvas := image.NewRGBA(bounds)
	draw.Draw(canvas, bounds, photo, image.Point{}, draw.Src)
	stroke := max(2, max(bounds.Dx(), bounds.Dy())/300)
	typeface, err := opentype.Parse(gomedium.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(7 * stroke), DPI: 72})
	if err != nil {
		return nil, err
	}
	named := 0
	for i, box := range boxes {
		ink, outer := image.NewUniform(unnamed), box.Pixels(bounds.Dx(), bounds.Dy())
		if labels[i] != "" {
			ink, named = image.NewUniform(palette[named%len(palette)]), named+1
		}
		inner := outer.Inset(stroke)
		for _, edge := range []image.Rectangle{
			{outer.Min, image.Pt(outer.Max.X, inner.Min.Y)}, {outer.Min, image.Pt(inner.Min.X, outer.Max.Y)},
			{image.Pt(outer.Min.X, inner.Max.Y), outer.Max}, {image.Pt(inner.Max.X, outer.Min.Y), outer.Max},
		} {
			draw.Draw(canvas, edge, ink, image.Point{}, draw.Src)
		}
		if labels[i] == "" {
			continue
		}
		size := image.Pt(font.MeasureString(face, labels[i]).Ceil()+4*stroke, face.Metrics().Height.Ceil()+stroke)
		corner := image.Pt(max(min(outer.Min.X, bounds.Dx()-size.X), 0), max(outer.Min.Y-size.Y, 0))
		draw.Draw(canvas, image.Rectangle{corner, corner.Add(size)}, ink, image.Point{}, draw.Src)
		pen := font.Drawer{
			Dst:  canvas,
			Src:  image.White,
			Face: face,
			Dot:  fixed.P(corner.X+2*stroke, corner.Y+face.Metrics().Ascent.Ceil()),
		}
		pen.DrawString(labels[i])
	}
	return canvas, nil
}
