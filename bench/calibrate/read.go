package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/model/face"
	"waldo/internal/photo/geom"
	"waldo/internal/servers/parallel"
)

// A photoSet is a folder source with known answers, as the models see it.
type photoSet struct {
	Name      string
	Photos    []labelledPhoto
	Portraits []portrait
}

type labelledPhoto struct {
	FileName string `json:"file_name"`
	People   []struct {
		Name        string
		Pictured    *bool // null where the caption leaves it open
		HasPortrait bool  `json:"has_portrait"`
	}
	Order []string // from the left
	Found link.Photo
}

type portrait struct {
	FileName  string `json:"file_name"`
	Name      string
	Embedding geom.Embedding
}

// A reader runs one face model over the data.
type reader struct {
	models      *analysis.Models
	model       link.Model
	data, cache string
}

func (r reader) photoSet(ctx context.Context, name string) (photoSet, error) {
	finder := analysis.PhotoVersion(r.model) + analysis.PhotoPrecision()
	return cached(r, name, finder, func() (set photoSet, err error) {
		folder := filepath.Join(r.data, name)
		set.Name = name
		set.Photos, err = readLines[labelledPhoto](filepath.Join(folder, "truth.jsonl"))
		if err != nil {
			return set, err
		}
		set.Portraits, err = readLines[portrait](filepath.Join(folder, "portraits.jsonl"))
		if err != nil {
			return set, err
		}
		err = inParallel(len(set.Photos), func(i int) (err error) {
			set.Photos[i].Found, err = r.photo(ctx, filepath.Join(folder, set.Photos[i].FileName))
			return err
		})
		if err != nil {
			return set, err
		}
		return set, inParallel(len(set.Portraits), func(i int) error {
			file, err := os.ReadFile(filepath.Join(folder, set.Portraits[i].FileName))
			if err != nil {
				return err
			}
			set.Portraits[i].Embedding, err = r.models.Portrait(ctx, file, r.model)
			return err
		})
	})
}

func (r reader) photo(ctx context.Context, path string) (link.Photo, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return link.Photo{}, err
	}
	found, err := r.models.People(ctx, file, r.model)
	if err != nil {
		return link.Photo{}, err
	}
	err = r.models.EmbedFaces(ctx, found.Image, found.Faces, r.model)
	return link.Photo{Width: found.Image.Width, Boxes: found.Boxes, Faces: found.Faces}, err
}

// cached computes a value once for each version and precision of what finds its faces and of what embeds them. It
// always gives what JSON has kept of it.
func cached[T any](r reader, name, finderVersion string, compute func() (T, error)) (value T, err error) {
	embedder := face.EmbeddingVersion(r.model) + face.EmbeddingPrecision(r.model)
	version := sha256.Sum256([]byte(finderVersion + embedder + analysis.PhotoPrecision()))
	path := filepath.Join(r.cache, fmt.Sprintf("%s-%s-%.4x.json", r.model, name, version))
	if file, err := os.ReadFile(path); err == nil {
		err = json.Unmarshal(file, &value)
		return value, err
	}
	computed, err := compute()
	if err != nil {
		return value, err
	}
	file, err := json.Marshal(computed)
	if err != nil {
		return value, err
	}
	if err := os.MkdirAll(r.cache, 0o777); err != nil {
		return value, err
	}
	if err := os.WriteFile(path, file, 0o666); err != nil {
		return value, err
	}
	err = json.Unmarshal(file, &value)
	return value, err
}

func readLines[T any](path string) ([]T, error) {
	file, err := os.ReadFile(path)
	var rows []T
	for decoder := json.NewDecoder(bytes.NewReader(file)); err == nil && decoder.More(); {
		var row T
		err = decoder.Decode(&row)
		rows = append(rows, row)
	}
	return rows, err
}

func inParallel(count int, work func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(parallel.Cores())
	for i := range count {
		group.Go(func() error { return work(i) })
	}
	return group.Wait()
}
