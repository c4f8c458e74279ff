package ner

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/model/hub"
	"waldo/internal/model/torch"
	"waldo/internal/testenv"
)

var loaded = sync.OnceValues(func() (*Tagger, error) { return Load(context.Background(), hub.Hub{}) })

func masked(t *testing.T, descriptions ...string) []string {
	t.Helper()
	inputs := make([]caption.Input, len(descriptions))
	for i, description := range descriptions {
		inputs[i].Description = description
	}
	captions := read(t, inputs)
	texts := make([]string, len(captions))
	for i, c := range captions {
		texts[i] = c.Masked
	}
	return texts
}

func TestNamesAreMasked(t *testing.T) {
	unbroken := strings.Repeat("and the crowd cheers ", 200)
	assert.Equal(t, []string{
		"Astronaut [NAME] greets [NAME] at Kennedy Space Center.",
		"",
		"[NAME] MEETS [NAME] IN BERLIN",
		unbroken + "for [NAME]",
	}, masked(t, "Astronaut Eileen M. Collins greets Jean-François Clervoy at Kennedy Space Center.", "",
		"ANGELA MERKEL MEETS EMMANUEL MACRON IN BERLIN", unbroken+"for Angela Merkel"))
}

func TestFullPaperCaptionsAreMaskedExactly(t *testing.T) {
	marked := strings.TrimSpace(string(testenv.Read(t, testenv.Shared(t, "data/names/paper_captions.txt"))))
	want := regexp.MustCompile(`\*\*.*?\*\*`).ReplaceAllString(marked, caption.Mask)
	assert.Equal(t, strings.Split(want, "\n"), masked(t, strings.Split(strings.ReplaceAll(marked, "**", ""), "\n")...))
}

func TestFullSameOutputsAsTransformers(t *testing.T) {
	texts := []string{
		"Ingvild Østberg's coach, J.-P. O’Neil (left), waves.",
		"Hi",
		"Zoë met 王小明 in Tōkyō for $5+tax — twice…\u200b 😀 x\ty",
	}
	want := testenv.Reference[[]struct {
		IDs    []int
		Logits []float32
	}](t, "ner", map[string]any{"Name": hub.NameTagger.Name, "Revision": hub.NameTagger.Revision, "Texts": texts})
	tagger, err := load(t.Context(), hub.Hub{}, torch.Options{})
	require.NoError(t, err)

	windows := tagger.windows(texts)
	var logits []float32
	for i, w := range windows {
		require.Equal(t, want[i].IDs, w.ids)
		logits = append(logits, want[i].Logits...)
	}
	require.NoError(t, torch.Run(tagger.options, func(s *torch.Scope) {
		got := tagger.logits(s, windows).Values()
		assert.Len(t, got, len(logits))
		assert.InDeltaSlice(t, logits, got, 1e-3)
	}))
}
