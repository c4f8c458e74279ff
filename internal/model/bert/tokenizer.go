package bert

import (
	"os"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Special ids of the bert-base-cased vocabulary.
const (
	Unknown   = 100
	Classify  = 101
	Separator = 102
)

// A Word is a run of letters or one punctuation mark, at bytes Start to End of its text.
type Word struct {
	Start, End int
	Pieces     []int
}

// A Tokenizer is cased WordPiece.
type Tokenizer struct{ ids map[string]int }

// ReadTokenizer loads a vocab.txt.
func ReadTokenizer(path string) (*Tokenizer, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t := &Tokenizer{ids: map[string]int{}}
	for id, piece := range strings.Split(string(content), "\n") {
		t.ids[piece] = id
	}
	return t, nil
}

// ID is a whole word's id, or zero if the vocabulary does not have it.
func (t *Tokenizer) ID(word string) int { return t.ids[word] }

// Words splits text as BERT does.
func (t *Tokenizer) Words(text string) []Word {
	var words []Word
	emit := func(start, end int) {
		if pieces := t.pieces(text[start:end]); len(pieces) > 0 {
			words = append(words, Word{start, end, pieces})
		}
	}
	start := 0
	for at, r := range text {
		if space := unicode.IsSpace(r); space || standsAlone(r) {
			emit(start, at)
			start = at + utf8.RuneLen(r)
			if !space {
				emit(at, start)
			}
		}
	}
	emit(start, len(text))
	return words
}

// IDs is the pieces of every word, in order.
func (t *Tokenizer) IDs(text string) []int {
	var ids []int
	for _, word := range t.Words(text) {
		ids = append(ids, word.Pieces...)
	}
	return ids
}

func standsAlone(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) || r >= 0x3400 && unicode.Is(unicode.Han, r)
}

func (t *Tokenizer) pieces(word string) []int {
	const longestWord = 100
	word = strings.Map(func(r rune) rune {
		if r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf) {
			return -1
		}
		return r
	}, word)
	if utf8.RuneCountInString(word) > longestWord {
		return []int{Unknown}
	}
	var ids []int
	for prefix := ""; word != ""; prefix = "##" {
		end := len(word)
		for ; end > 0; end-- {
			if id, ok := t.ids[prefix+word[:end]]; ok {
				ids = append(ids, id)
				break
			}
		}
		if end == 0 {
			return []int{Unknown}
		}
		word = word[end:]
	}
	return ids
}
