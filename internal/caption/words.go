package caption

import (
	"regexp"
	"slices"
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
}

func (w word) capitalised() bool {
	first, _ := utf8.DecodeRuneInString(w.text)
	return unicode.IsUpper(first)
}

func (w word) initial() bool { return w.capitalised() && utf8.RuneCountInString(w.text) == 1 }

func (w word) allCapitals() bool { return w.capitalised() && w.text == strings.ToUpper(w.text) }

// A phrase is a text and its words.
type phrase struct {
	text  string
	words []word
}

var wordPattern = regexp.MustCompile(`[\pL\pM\pN]+`)

func newPhrase(text string) phrase {
	p := phrase{text: text}
	for _, at := range wordPattern.FindAllStringIndex(text, -1) {
		p.words = append(p.words, word{at[0], at[1], text[at[0]:at[1]], fold(text[at[0]:at[1]])})
	}
	return p
}

// gap is what lies between word i and the next, or a line end past either edge.
func (p phrase) gap(i int) string {
	if i < 0 || i+1 >= len(p.words) {
		return "\n"
	}
	return p.text[p.words[i].end:p.words[i+1].start]
}

// at is word i, or an empty word past either edge.
func (p phrase) at(i int) word {
	if i < 0 || i >= len(p.words) {
		return word{}
	}
	return p.words[i]
}

// These letters have no decomposition, yet people type them as the plain ones.
var plainLetters = strings.NewReplacer(
	"ø", "o", "ł", "l", "đ", "d", "ð", "d", "ß", "ss", "æ", "ae", "œ", "oe", "ı", "i", "þ", "th",
)

func fold(text string) string {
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

// titleCaseCapitals turns runs of capitals into title case, leaving every byte offset as it was.
func titleCaseCapitals(text string) string {
	p := newPhrase(text)
	recased := []byte(text)
	for i, w := range p.words {
		inRun := p.at(i-1).allCapitals() && len(p.gap(i-1)) <= 2 || p.at(i+1).allCapitals() && len(p.gap(i)) <= 2
		if !w.allCapitals() || !inRun || suffixes[w.folded] && w.folded != "jr" {
			continue
		}
		_, first := utf8.DecodeRuneInString(w.text)
		if stopWords[w.folded] && !w.initial() {
			first = 0
		}
		if lower := strings.ToLower(w.text[first:]); len(lower) == len(w.text)-first {
			copy(recased[w.start+first:], lower)
		}
	}
	return string(recased)
}

func isLetter(r rune) bool { return unicode.IsLetter(r) }

func set(words string) map[string]bool {
	members := map[string]bool{}
	for member := range strings.FieldsSeq(words) {
		members[member] = true
	}
	return members
}

func filter[S ~[]E, E any](all S, keep func(E) bool) S {
	return slices.DeleteFunc(slices.Clone(all), func(e E) bool { return !keep(e) })
}
