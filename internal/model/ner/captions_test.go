package ner

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/testenv"
)

func read(t testing.TB, inputs []caption.Input) []caption.Caption {
	t.Helper()
	tagger, err := loaded()
	require.NoError(t, err)
	captions, err := caption.Read(tagger, inputs)
	require.NoError(t, err)
	return captions
}

func TestEveryKindOfCaption(t *testing.T) {
	marks, credit := regexp.MustCompile(`<\d:|[>{}]`), regexp.MustCompile(`\{.*\}`)
	mention := regexp.MustCompile(`<(\d):.*?>`)
	var inputs []caption.Input
	var want []string
	for line := range strings.Lines(string(testenv.Read(t, "testdata/captions.txt"))) {
		marked, known, _ := strings.Cut(strings.TrimSpace(line), " @ ")
		if marked == "" || marked[0] == '#' {
			continue
		}
		input := caption.Input{Description: marks.ReplaceAllString(marked, "")}
		if names := strings.Split(known, "/"); known != "" {
			input.Known = []caption.Known{{Identity: "Q1", Name: names[0], Aliases: names[1:]}}
		}
		inputs, want = append(
			inputs,
			input,
		), append(
			want,
			mention.ReplaceAllString(credit.ReplaceAllString(marked, ""), "<$1>"),
		)
	}
	for i, c := range read(t, inputs) {
		numbered := c.Masked
		for _, m := range caption.InOrder(caption.Mentions(c.People)) {
			numbered = strings.Replace(numbered, caption.Mask, "<"+string(rune('1'+m.Person))+">", 1)
		}
		assert.Equal(t, want[i], numbered, inputs[i].Description)
	}
}

func TestMasksAreKeptOnlyWhenAsked(t *testing.T) {
	const description = "[NAME] (left) greets Angela Merkel and [NAME]."
	captions := read(t, []caption.Input{{Description: description, KeepMasks: true}, {Description: "[NAME] waves"}})
	assert.Equal(t, "[NAME] (left) greets [NAME] and [NAME].", captions[0].Masked)
	assert.Equal(t, [][]caption.Span{{{0, 6}}, {{21, 34}}, {{39, 45}}}, caption.Mentions(captions[0].People))
	assert.Equal(t, "(NAME) waves", captions[1].Text)
}

func TestFullCaptionsThatOnceWentWrong(t *testing.T) {
	lines := json.NewDecoder(bytes.NewReader(testenv.Read(t, testenv.Shared(t, "cases/captions.jsonl"))))
	for lines.More() {
		var want struct {
			Caption, Masked string
			People          int
			Known           []caption.Known
		}
		require.NoError(t, lines.Decode(&want))
		got := read(t, []caption.Input{{Description: want.Caption, Known: want.Known}})[0]
		assert.Equal(t, want.Masked, got.Masked)
		assert.Len(t, got.People, want.People, want.Caption)
		assert.Empty(t, got.Dropped, want.Caption)
	}
}
