package caption

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A word is letters and digits at bytes start to end of a phrase. Hyphens and apostrophes come between words.
type word struct {
	start, end int
	text       string
	folded     string
	runeStart  int
}

func (w word) runeEnd() int { return w.runeStart + utf8.RuneCountInString(w.text) }

func (w word) capitalised() bool {
	first, _ := utf8.DecodeRuneInString(w.text)
	return unicode.IsUpper(first)
}

func (w word) initial() bool { return w.capitalised() && utf8.RuneCountInString(w.text) == 1 }

func (w word) allCapitals() bool { return w.capitalised() && w.text == strings.ToUpper(w.text) }

func (w word) numeric() bool { return strings.IndexFunc(w.text, unicode.IsDigit) == 0 }

func (w word) latin() bool {
	return !strings.ContainsFunc(
		w.text,
		func(r rune) bool { return isLetter(r) && !unicode.In(r, unicode.Latin, unicode.Common) },
	)
}

// A phrase is a text and its words.
type phrase struct {
	text      string
	words     []word
	index     map[string][]int // where each folded word is
	sentences []int            // the number of each word's sentence
}

// UTF-8 that was once read as Latin-1 has these pairs for its accented letters: "JosÃ©".
const misreadLetter = `[ÃÄÅ][\x{80}-\x{9f}\x{a1}-\x{bf}]`

var (
	mojibake    = regexp.MustCompile(misreadLetter)
	wordPattern = regexp.MustCompile(`(?:` + misreadLetter + `|[\pL\pN])(?:` + misreadLetter + `|[\pL\pM\pN])*`)
)

func newPhrase(text string) phrase {
	p := phrase{text: text, words: findWords(text, wordPattern), index: map[string][]int{}}
	sentence := 0
	for i, w := range p.words {
		p.index[w.folded], p.sentences = append(p.index[w.folded], i), append(p.sentences, sentence)
		if p.endsSentence(i) {
			sentence++
		}
	}
	return p
}

func findWords(text string, pattern *regexp.Regexp) []word {
	var words []word
	done, runes := 0, 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		done, runes = at[0], runes+utf8.RuneCountInString(text[done:at[0]])
		words = append(words, word{at[0], at[1], text[at[0]:at[1]], fold(text[at[0]:at[1]]), runes})
	}
	return words
}

// gap is what lies between word i and the next, or a line end past either edge.
func (p phrase) gap(i int) string {
	if i < 0 || i+1 >= len(p.words) {
		return "\n"
	}
	return p.text[p.words[i].end:p.words[i+1].start]
}

// spaced reports whether only spaces come between word i and the next.
func (p phrase) spaced(i int) bool { return strings.Trim(p.gap(i), " ") == "" }

// at is word i, or an empty word past either edge.
func (p phrase) at(i int) word {
	if i < 0 || i >= len(p.words) {
		return word{}
	}
	return p.words[i]
}

// isMask reports whether word i is the one inside a Mask.
func (p phrase) isMask(i int) bool {
	start := p.at(i).start
	return start > 0 && strings.HasPrefix(p.text[start-1:], Mask)
}

// startsSentence reports whether word i would have a capital whatever it is.
func (p phrase) startsSentence(i int) bool { return i == 0 || p.endsSentence(i-1) }

func (p phrase) endsSentence(i int) bool {
	return strings.ContainsAny(p.gap(i), ".!?") && !p.words[i].abbreviated() && p.gap(i) != "."
}

// abbreviated reports whether a stop after the word need not end a sentence.
func (w word) abbreviated() bool {
	return titles[w.folded] || abbreviations[w.folded] || w.capitalised() && len(w.folded) <= 2
}

// inAddress reports whether word i is part of a hashtag, a handle, a file name or a web address.
func (p phrase) inAddress(i int) bool {
	w := p.words[i]
	joins := func(gap string) bool { return gap == "_" || gap == "@" || gap == "%" || gap == "." && !w.capitalised() }
	return strings.HasSuffix(p.text[:w.start], "#") || strings.HasSuffix(p.text[:w.start], "@") ||
		joins(p.gap(i-1)) || joins(p.gap(i)) || p.gap(i-1) == "/" && p.gap(i-2) == "."
}

var camelCasePart = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)

// camelCaseParts gives "Ann" and "Lee" for "AnnLee2016".
func camelCaseParts(word string) []string { return camelCasePart.FindAllString(word, -1) }

func lettersOf(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsNumber(r) {
			return -1
		}
		return r
	}, word)
}

func hasCase(word string) bool { return strings.ToLower(word) != strings.ToUpper(word) }

func writtenWithoutSpaces(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.In(first, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// These letters have no decomposition, yet people type them as the plain ones.
var plainLetters = strings.NewReplacer(
	"ø", "o", "ł", "l", "đ", "d", "ð", "d", "ß", "ss", "æ", "ae", "œ", "oe", "ı", "i", "þ", "th",
)

func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	text = mojibake.ReplaceAllStringFunc(text, func(pair string) string {
		bytes := []rune(pair)
		return string([]byte{byte(bytes[0]), byte(bytes[1])})
	})
	unmarked := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
	return plainLetters.Replace(unmarked)
}

// Words is a text's words without case or accents: the form in which names are compared.
func Words(text string) []string {
	return strings.FieldsFunc(fold(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}

// NameIdentity is the identity of a person known by name alone.
func NameIdentity(name string) string { return "name:" + strings.Join(Words(name), " ") }

func isLetter(r rune) bool { return unicode.IsLetter(r) }

func set(words string) map[string]bool {
	members := map[string]bool{}
	for member := range strings.FieldsSeq(words) {
		members[member] = true
	}
	return members
}

func filter[S ~[]E, E any](all S, keep func(E) bool) S {
	var kept S
	for _, e := range all {
		if keep(e) {
			kept = append(kept, e)
		}
	}
	return kept
}
