package siglip

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// phraseTokens is the length of every phrase: the model attends to its padding, and is lost without it.
	phraseTokens = 64
	endToken     = 1 // also the padding
	firstByte    = 3 // the 256 tokens from here spell what no piece does
	wordStart    = "▁"
	longestPiece = 64 // in bytes
	// punctuation was taken out of the model's training text.
	punctuation = "!\"#$%&'()*+,-.:;=?@[\\]^_`{|}~"
)

// A tokenizer is SentencePiece's unigram model: it splits a word into its most probable pieces.
type tokenizer struct{ pieces map[string]piece }

type piece struct {
	id             int
	logProbability float64
}

func readTokenizer(path string) (*tokenizer, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct{ Model struct{ Vocab [][2]any } }
	if err := json.Unmarshal(content, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	t := &tokenizer{pieces: map[string]piece{}}
	for id, entry := range file.Model.Vocab {
		text, _ := entry[0].(string)
		score, _ := entry[1].(float64)
		if id >= firstByte+256 {
			t.pieces[text] = piece{id, score}
		}
	}
	return t, nil
}

// encode gives phraseTokens ids. A longer phrase loses its end.
func (t *tokenizer) encode(phrase string) []int {
	plain := strings.Map(func(r rune) rune {
		if strings.ContainsRune(punctuation, r) {
			return -1
		}
		return r
	}, strings.ToLower(phrase))
	var ids []int
	for word := range strings.FieldsSeq(norm.NFKC.String(plain)) {
		ids = append(ids, t.split(wordStart+word)...)
	}
	padded := slices.Repeat([]int{endToken}, phraseTokens)
	copy(padded[:phraseTokens-1], ids)
	return padded
}

// split is the Viterbi algorithm.
func (t *tokenizer) split(word string) []int {
	const unknownCharacter = -100 // less likely than any piece
	// The best split of the word up to each byte: its score, and where its last piece starts.
	scores, starts := slices.Repeat([]float64{math.Inf(-1)}, len(word)+1), make([]int, len(word)+1)
	scores[0] = 0
	offer := func(start, end int, score float64) {
		if scores[start]+score > scores[end] {
			scores[end], starts[end] = scores[start]+score, start
		}
	}
	for start := range word {
		_, size := utf8.DecodeRuneInString(word[start:])
		offer(start, start+size, unknownCharacter)
		for end := start + size; end <= min(start+longestPiece, len(word)); end++ {
			if p, known := t.pieces[word[start:end]]; known {
				offer(start, end, p.logProbability)
			}
		}
	}
	var ids []int
	for end := len(word); end > 0; end = starts[end] {
		if p, known := t.pieces[word[starts[end]:end]]; known {
			ids = append(ids, p.id)
			continue
		}
		for at := end - 1; at >= starts[end]; at-- {
			ids = append(ids, firstByte+int(word[at]))
		}
	}
	slices.Reverse(ids)
	return ids
}
