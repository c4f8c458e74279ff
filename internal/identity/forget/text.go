package forget

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"waldo/internal/caption"
)

// Two words run together into fewer letters than this are too often a word themselves.
const shortestJoined = 8

// isEverydayWord reports whether a name, such as "Pink" or "The Rock", could as well be an ordinary word. Finding one
// in a text proves nothing, unless the tagger takes it for a person.
func isEverydayWord(words []string) bool {
	return len(words) == 1 || len(words) == 2 && words[0] == "the"
}

// Mentions reports whether any text or HTML field has a full name of someone forgotten, unless that is, or is part of,
// the name of one of the others.
func (l List) Mentions(fields []string, others []caption.Known) bool {
	if l.Empty() {
		return false
	}
	for _, field := range fields {
		plain := caption.PlainText(field)
		// The address of a link can name someone whom its text does not.
		if l.mentions(plain, others) || strings.Contains(field, "<") && l.mentions(field, others) {
			return true
		}
	}
	return false
}

func (l List) mentions(text string, others []caption.Known) bool {
	words, digest := caption.Words(text), l.hasher()
	var term []byte
	has := func(kind string, run ...string) bool {
		term = append(append(term[:0], kind...), run[0]...)
		for _, word := range run[1:] {
			term = append(append(term, ' '), word...)
		}
		return l.digests[string(digest(term))] && !l.spares(Term(term)) && !explains(others, run)
	}
	for i, word := range words {
		if joined := strings.TrimFunc(word, unicode.IsDigit); len(joined) >= shortestJoined && has(joinedTerm, joined) {
			return true
		}
		for end := i + 1; end <= min(i+longestName, len(words)); end++ {
			if run := words[i:end]; (!isEverydayWord(run) || len(run) == len(words)) && has(nameTerm, run...) {
				return true
			}
		}
		if i+1 < len(words) && has(nameTerm, words[i+1], word) && isSurnameFirst(text, i) {
			return true
		}
		middleInitial := i+2 < len(words) && len(words[i+1]) == 1
		if middleInitial && has(nameTerm, word, words[i+2]) && !has(shortenedTerm, word, words[i+2]) {
			return true
		}
	}
	return false
}

// explains reports whether some words are the name of one of the people, or part of it.
func explains(people []caption.Known, words []string) bool {
	run := strings.Join(words, " ")
	spelling := caption.Spell(run)
	return slices.ContainsFunc(people, func(person caption.Known) bool {
		spellings := caption.Spellings(person)
		return spelling.FitsAny(spellings) || slices.ContainsFunc(spellings, func(s caption.Spelling) bool {
			return strings.Contains(" "+s.String()+" ", " "+run+" ") || strings.Join(s.Words(), "") == run
		})
	})
}

var wordPattern = regexp.MustCompile(`[\pL\pN][\pL\pM\pN]*`)

// isSurnameFirst reports whether words i and i+1 read as "Hollis, Martha", and not as the end of one name and the start
// of the next, as in "Tom Hollis, Martha Jones".
func isSurnameFirst(text string, i int) bool {
	words := wordPattern.FindAllStringIndex(text, i+3)
	if len(words) < i+2 {
		return false
	}
	gap := func(after int) string { return text[words[after][1]:words[after+1][0]] }
	isName := func(at int) bool {
		word := text[words[at][0]:words[at][1]]
		first, size := utf8.DecodeRuneInString(word)
		return unicode.IsUpper(first) && len(word) > size
	}
	endsAnother := i > 0 && gap(i-1) == " " && isName(i-1)
	startsAnother := len(words) > i+2 && gap(i+1) == " " && isName(i+2)
	return strings.Trim(gap(i), " _") == "," && !endsAnother && !startsAnother
}
