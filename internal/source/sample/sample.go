// Package sample composes a tiny folder source from two public-domain portraits: NASA's of Eileen Collins, and the US
// Navy's of Grace Hopper. The scenes and their captions are made up.
package sample

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"os"
	"path/filepath"

	"waldo/internal/native"
	"waldo/internal/photo"
	"waldo/internal/store/disk"
)

type subject struct{ name, file, credit string }

var (
	collins = subject{"Eileen Collins", "astronaut.png", "NASA"}
	hopper  = subject{"Grace Hopper", "grace_hopper.jpg", "James S. Davis, US Navy"}
)

// A scene is portraits in a row. The last few show the filters at work.
type scene struct {
	file, caption, date string
	row                 []subject
}

var scenes = []scene{
	{"pair-1.jpg", sideBySide, "", []subject{collins, hopper}},
	{"pair-2.jpg", "Commodore Grace Hopper, left, is shown next to astronaut Eileen Collins.", "",
		[]subject{hopper, collins}},
	{"pair-3.jpg", "Grace Hopper (right) wears a naval uniform, and Eileen Collins a flight suit. " +
		"Hopper also has glasses.", "", []subject{collins, hopper}},
	{"pair-4.jpg", "Eileen Collins smiles beside a naval officer. (Photo by NASA)", "", []subject{hopper, collins}},
	{"single-1.jpg", "Eileen Collins poses with her helmet.", "", []subject{collins}},
	{"single-2.jpg", "Grace Hopper sits in front of a flag.", "", []subject{hopper}},
	{"absent.jpg", "Grace Hopper looks at the camera, years before Eileen Collins flew the shuttle.", "",
		[]subject{hopper}},
	{"unnamed.jpg", "An astronaut poses in an orange suit.", "", []subject{collins}},
	{"dated.jpg", "Grace Hopper sits for a portrait.", "20 January 1984", []subject{hopper}},
	{"pair-1 (cropped).jpg", sideBySide, "", []subject{collins}},
	{"empty.jpg", "Eileen Collins is not in this picture.", "", nil},
}

const sideBySide = "Eileen Collins (left) and Grace Hopper (right) appear side by side."

// Write makes the folder.
func Write(dir string) error {
	portraits := map[subject]*photo.Image{}
	var portraitRows, photoRows bytes.Buffer
	for _, s := range []subject{collins, hopper} {
		file, err := os.ReadFile(filepath.Join(native.DataDir(), s.file))
		if err != nil {
			return err
		}
		portraits[s], err = photo.Decode(file)
		if err != nil {
			return err
		}
		row := map[string]string{"file_name": "portraits/" + s.file, "name": s.name}
		if err := add(dir, &portraitRows, row, file); err != nil {
			return err
		}
	}
	for i, s := range scenes {
		file, err := compose(i, s.row, portraits)
		if err != nil {
			return err
		}
		row := map[string]string{
			"file_name": "photos/" + s.file,
			"caption":   s.caption,
			"date":      s.date,
			"license":   "Public domain",
		}
		for _, pictured := range s.row {
			if row["credit"] != "" {
				row["credit"] += "; "
			}
			row["credit"] += pictured.credit
		}
		if err := add(dir, &photoRows, row, file); err != nil {
			return err
		}
	}
	if err := disk.WriteBytes(filepath.Join(dir, "portraits.jsonl"), portraitRows.Bytes()); err != nil {
		return err
	}
	return disk.WriteBytes(filepath.Join(dir, "metadata.jsonl"), photoRows.Bytes())
}

// add leaves an unchanged image alone, so that mining the folder again has nothing to do.
func add(dir string, table *bytes.Buffer, row map[string]string, file []byte) error {
	path := filepath.Join(dir, row["file_name"])
	if existing, err := os.ReadFile(path); err != nil || !bytes.Equal(existing, file) {
		if err := disk.WriteBytes(path, file); err != nil {
			return err
		}
	}
	return json.NewEncoder(table).Encode(row)
}

// compose varies sizes and the background with the scene's number, so that no two are duplicates.
func compose(number int, row []subject, portraits map[subject]*photo.Image) ([]byte, error) {
	const slot, height = 480, 560
	canvas := image.NewRGBA(image.Rect(0, 0, slot*max(len(row), 1), height))
	shade := uint8(70 + 15*number)
	background := image.NewUniform(color.RGBA{shade, shade, shade + 20, 255})
	draw.Draw(canvas, canvas.Bounds(), background, image.Point{}, draw.Src)
	for i, s := range row {
		width := 440 - 40*((number+2*i)%3)
		tile, err := portraits[s].Scale(portraits[s].Bounds(), float64(width)/float64(portraits[s].Width))
		if err != nil {
			return nil, err
		}
		corner := image.Pt(i*slot+(slot-width)/2, height-tile.Height)
		draw.Draw(canvas, tile.Bounds().Add(corner), tile, image.Point{}, draw.Src)
	}
	var file bytes.Buffer
	err := jpeg.Encode(&file, canvas, &jpeg.Options{Quality: 90})
	return file.Bytes(), err
}
