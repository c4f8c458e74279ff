package worker_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/source"
	"waldo/internal/testenv"
)

// A scrapbook is a kind of source that waldo does not have. It is its own settings.
type scrapbook struct {
	Title string `json:"scrapbook"`
}

func openScrapbook(context.Context, int64, json.RawMessage) (source.Source, error) {
	return scrapbook{}, nil
}

func (s scrapbook) Origin() string            { return s.Title }
func (scrapbook) Traits() source.Traits       { return source.Traits{BatchSize: 10, Exhaustive: true} }
func (scrapbook) Check(context.Context) error { return nil }

func (scrapbook) List(_ context.Context, record source.Recorder) (bool, error) {
	hopper := source.Person{
		Known:     caption.Known{Identity: "Q11641", Name: "Grace Hopper"},
		Portraits: []source.Image{{Name: "portrait", Location: "cover"}},
	}
	items := []source.Item{
		{Image: source.Image{Key: "1", Name: "1", Location: "page"}, Candidates: []string{hopper.Identity}},
		{Image: source.Image{Key: "2", Name: "2", Location: "blank"}},
	}
	return true, record(source.Page{People: []source.Person{hopper}, Items: items})
}

func (scrapbook) Describe(_ context.Context, items []source.Item, record source.Recorder) error {
	for i := range items {
		items[i].Described, items[i].Description = true, "Grace Hopper visits the Navy's computer lab in 1991."
	}
	return record(source.Page{Items: items})
}

func (scrapbook) Open(_ context.Context, image source.Image) ([]byte, error) {
	if image.Location == "blank" {
		return testenv.EmptyPicture(0), nil
	}
	return testenv.PersonPicture(len(image.Location)), nil
}

func TestASourceOfOnesOwnIsMined(t *testing.T) {
	funnel, err := mine(t, source.Kinds{"scrapbook": openScrapbook}, scrapbook{Title: "Navy"})
	require.NoError(t, err)
	assert.Equal(t, 1, funnel.Kept)
	assert.Equal(t, 1, funnel.Links)
	assert.Equal(t, 1, funnel.Dropped["no_people"])
}
