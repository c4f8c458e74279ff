package caption

import (
	"regexp"
	"strings"
	"unicode"
)

// A token is a mask, a word or a punctuation mark, at bytes start to end of a masked caption.
type token struct {
	word
	person   int // of a mask, and otherwise nobody
	sentence int
	depth    int // in brackets
}

const nobody = -1

func (t token) isName() bool { return t.text == Mask }

// isBreak is true of punctuation, and of the empty token past either end.
func (t token) isBreak() bool {
	return !t.isName() && !strings.ContainsFunc(t.text, func(r rune) bool { return isLetter(r) || unicode.IsDigit(r) })
}

// is reports whether the token is one of the given words or marks, in any case.
func (t token) is(choices string) bool {
	for choice := range strings.FieldsSeq(choices) {
		if t.folded == choice {
			return true
		}
	}
	return false
}

type tokens []token

var tokenPattern = regexp.MustCompile(`\[NAME\]|(?i:\bf\.l\.t\.r\b\.?|['’]s\b)|[\pL\pM\pN]+|-*>|\S`)

func tokenize(masked string, people [][]Span) tokens {
	owners := map[int]int{}
	for _, m := range InOrder(people) {
		owners[m.Span[0]] = m.Person
	}
	var text tokens
	depth := 0
	for _, w := range findWords(masked, tokenPattern) {
		t := token{word: w, person: nobody}
		t.folded = plainMarks.Replace(t.folded)
		if len(t.folded) > 1 {
			t.folded = strings.ReplaceAll(t.folded, ".", "")
		}
		if person, ok := owners[w.runeStart]; ok && t.isName() {
			t.person = person
		}
		switch t.folded {
		case "(", "[":
			depth++
		case ")", "]":
			depth = max(depth-1, 0)
		}
		t.depth = depth
		text = append(text, t)
	}
	for i := 1; i < len(text); i++ {
		text[i].sentence = text[i-1].sentence
		if text.endsSentence(i - 1) {
			text[i].sentence++
		}
	}
	return text
}

var plainMarks = strings.NewReplacer("’", "'", "–", "-", "—", "-", "->", ">", "→", ">", "centre", "center")

func (text tokens) at(i int) token {
	if i < 0 || i >= len(text) {
		return token{person: nobody}
	}
	return text[i]
}

// touches reports whether no space comes between token i and the next.
func (text tokens) touches(i int) bool { return text.at(i).end == text.at(i+1).start }

func (text tokens) endsSentence(i int) bool {
	before, next := text.at(i-1), text.at(i+1)
	if !text[i].is(". ! ?") || text[i].depth > 0 || !next.capitalised() && !next.isName() && !next.is("(") {
		return false
	}
	numbering := before.numeric() && len(before.text) <= 2 && (text.at(i-2).is(": , ;") || text.at(i-2).isName())
	return !before.abbreviated() && !before.is("l r") && !numbering
}

// nameBefore is the index of the last name before token i in its sentence, or nobody. It passes over the names in
// brackets that have closed.
func (text tokens) nameBefore(i int) int {
	for j := i - 1; j >= 0 && text[j].sentence == text[i].sentence; j-- {
		if text[j].person != nobody && text[j].depth <= text[i].depth {
			return j
		}
	}
	return nobody
}

// nameAfter is the index of the first name after token i in its sentence, or nobody.
func (text tokens) nameAfter(i int) int {
	for j := i + 1; j < len(text) && text[j].sentence == text[i].sentence; j++ {
		if text[j].person != nobody {
			return j
		}
	}
	return nobody
}

// has reports whether any token strictly between two others is one of the choices.
func (text tokens) has(after, before int, choices string) bool {
	for i := after + 1; i < before; i++ {
		if text[i].is(choices) {
			return true
		}
	}
	return false
}

// wordBefore is the nearest token before i that is not a comma or an opening bracket.
func (text tokens) wordBefore(i int) token {
	for text.at(i - 1).is(", ( [") {
		i--
	}
	return text.at(i - 1)
}

// onlyTitles reports whether nothing but punctuation and the words of a title come between two tokens.
func (text tokens) onlyTitles(after, before int) bool {
	for _, t := range text[after+1 : before] {
		if !t.isBreak() && !t.capitalised() && !titles[t.folded] && !t.is("is are of the former") {
			return false
		}
	}
	return true
}
