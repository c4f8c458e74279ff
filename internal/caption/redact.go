package caption

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Redactor finds some people's names in any number of texts. Making one takes longer than using it.
type Redactor struct {
	forms  formIndex
	people int
}

// NewRedactor takes all the names of each person.
func NewRedactor(people []Known) Redactor { return Redactor{newFormIndex(people), len(people)} }

// Field masks every form of the people's names in a short field, such as a credit: in any case, run together as in
// "#AnnLee2016", surname first, misspelt by a letter, or as a surname or given name alone.
func (r Redactor) Field(field string) string {
	readable, err := url.PathUnescape(field)
	if err != nil {
		readable = field
	}
	masked, _ := r.redact(readable, make([][]Span, r.people), true)
	if masked == readable {
		return field
	}
	return masked
}

// Caption masks what a masked caption has left of its people's names, and gives each person's masks anew. Unlike
// Field, it leaves a single word that may be an everyday one: "Hope for peace", "takes a ride".
func (r Redactor) Caption(masked string, masks [][]Span) (string, [][]Span) {
	return r.redact(masked, masks, false)
}

// Spells reports whether a text has one of the people's full names: in any case, run together, or surname first.
func (r Redactor) Spells(text string) bool {
	p := newPhrase(text)
	for i := range p.words {
		if _, ok := r.forms.fullNameAt(p, i, false); ok {
			return true
		}
	}
	return false
}

func (r Redactor) redact(text string, masks [][]Span, everyWord bool) (string, [][]Span) {
	p, forms := newPhrase(text), r.forms
	all := make([]Person, len(masks))
	for person, spans := range masks {
		all[person].Mentions = slices.Clone(spans)
	}
	found := false
	for i := 0; i < len(p.words); i++ {
		leak, ok := forms.fullNameAt(p, i, true)
		if !ok {
			leak, ok = forms.partAt(p, i, everyWord)
		}
		if ok {
			span := Span{p.words[i].runeStart, p.words[leak.last].runeEnd()}
			all[leak.person].Mentions = append(all[leak.person].Mentions, span)
			i, found = leak.last, true
		}
	}
	if !found {
		return text, masks
	}
	return Masked(text, all)
}

// A formIndex finds people's names in text. Its keys are names' letters with nothing between them, and its values are
// indices of people.
type formIndex struct {
	full      map[string]int
	reversed  map[string]int // surname first
	stageName map[string]int // such as "The Rock", which is a name only with its capitals
	surnames  map[string]int
	others    map[string]int  // given and middle names, and aliases of one word
	mononyms  map[string]bool // those others that are a whole name
	// A misspelling shares a key of these with the name: each is a name less at most one letter.
	nearFull, nearSurname map[string]int
	mostWords             int
}

// Shorter names than these, in bytes, occur by chance inside other words, or one letter away from them.
const (
	shortestEmbedded = 6
	shortestMisspelt = 9
	longestKey       = 64
)

func newFormIndex(people []Known) formIndex {
	x := formIndex{
		full: map[string]int{}, reversed: map[string]int{}, stageName: map[string]int{}, surnames: map[string]int{},
		others: map[string]int{}, nearFull: map[string]int{}, nearSurname: map[string]int{},
		mononyms: map[string]bool{},
	}
	// The first person to have a form keeps it.
	for person, known := range slices.Backward(people) {
		for _, id := range newIdentities([]Known{known}) {
			for _, form := range id.forms {
				x.add(form, person)
			}
		}
	}
	return x
}

func (x *formIndex) add(form name, person int) {
	words := slices.Clone(form.words)
	for i, w := range words {
		words[i] = lettersOf(w)
	}
	whole, given, surname := strings.Join(words, ""), words[0], words[len(words)-1]
	x.mostWords = max(x.mostWords, len(words))
	switch {
	case whole == "":
		return
	case len(words) == 1 && form.suffix != "":
		// "Elizabeth II" has no other name to go by.
		x.full[whole+form.suffix], x.surnames[whole] = person, person
		return
	case len(words) == 1 && !writtenWithoutSpaces(whole):
		x.others[whole], x.mononyms[whole] = person, true
		return
	case given == "the" || given == "" || surname == "":
		x.stageName[whole] = person
		return
	}
	x.full[whole] = person
	addNear(x.nearFull, whole, shortestMisspelt, person)
	if len(words) == 1 {
		return
	}
	x.reversed[surname+strings.Join(words[:len(words)-1], "")] = person
	for _, first := range append(Nicknames(given), given) {
		if utf8.RuneCountInString(first) > 1 {
			x.full[first+surname], x.reversed[surname+first] = person, person
			addNear(x.nearFull, first+surname, shortestMisspelt, person)
		}
	}
	x.surnames[surname] = person
	addNear(x.nearSurname, surname, shortestEmbedded-1, person)
	for _, w := range words[:len(words)-1] {
		if !particles[w] && !titles[w] && w != "of" && w != "the" {
			x.others[w] = person
		}
	}
}

// lessOneLetter lists a word, and the word without each of its letters in turn.
func lessOneLetter(word string) []string {
	variants := []string{word}
	for at, r := range word {
		variants = append(variants, word[:at]+word[at+utf8.RuneLen(r):])
	}
	return variants
}

func addNear(near map[string]int, name string, shortest, person int) {
	if length := utf8.RuneCountInString(name); length >= shortest && length <= longestKey {
		for _, key := range lessOneLetter(name) {
			near[key] = person
		}
	}
}

func findNear(near map[string]int, word string) (person int, ok bool) {
	if len(near) == 0 || len(word) > longestKey {
		return 0, false
	}
	for _, key := range lessOneLetter(word) {
		if person, ok := near[key]; ok {
			return person, true
		}
	}
	return 0, false
}

// findWithin looks for the keys of an index inside a word.
func findWithin(index map[string]int, word string, shortest int) (person int, ok bool) {
	for start := range word {
		for end := start + shortest; end <= min(len(word), start+longestKey); end++ {
			if person, ok := index[word[start:end]]; ok {
				return person, true
			}
		}
	}
	return 0, false
}

// A leak is a person's name, which ends at word last.
type leak struct{ person, last int }

type lookup struct {
	index map[string]int
	key   string
}

// fullNameAt finds the longest full name that starts at word first.
func (x formIndex) fullNameAt(p phrase, first int, misspelt bool) (leak, bool) {
	if p.isMask(first) || lettersOf(p.words[first].folded) == "" {
		return leak{}, false
	}
	var exact, near []leak
	joined, given, hasComma := "", lettersOf(p.words[first].folded), false
	for last := first; last <= first+x.mostWords && last < len(p.words) && !p.isMask(last); last++ {
		w := p.words[last]
		if last > first && (len(p.gap(last-1)) > 4 || strings.ContainsAny(p.gap(last-1), ";:!?&|\n")) {
			break
		}
		hasComma = hasComma || last > first && strings.Contains(p.gap(last-1), ",")
		joined += lettersOf(w.folded)
		keys := []lookup{{x.reversed, joined}}
		if !hasComma && lettersOf(w.folded) != "" {
			keys = append(keys, lookup{x.full, joined})
			// The text may have a middle name that no form has.
			if last > first+1 && w.capitalised() && p.words[last-1].capitalised() {
				keys = append(keys, lookup{x.full, given + lettersOf(w.folded)})
			}
			if w.capitalised() || last == first {
				keys = append(keys, lookup{x.stageName, joined})
			}
			if person, ok := findNear(x.nearFull, joined); ok && misspelt {
				near = append(near, leak{person, last})
			}
		}
		for _, l := range keys {
			if person, ok := l.index[l.key]; ok {
				exact = append(exact, leak{person, last})
			}
		}
	}
	if len(exact) > 0 {
		return exact[len(exact)-1], true
	}
	for _, index := range []map[string]int{x.full, x.reversed} {
		if person, ok := findWithin(index, given, shortestEmbedded); ok {
			return leak{person, first}, true
		}
	}
	// "a Martha Hollis" is one letter from the name too.
	if len(near) > 0 && (len(given) > 1 || p.words[first].initial()) {
		return near[0], true
	}
	return leak{}, false
}

// These words beside a given name do not make it another person's.
var tradeWords = set("photo photos photography photographer studio studios official media images pictures team by")

// partAt finds a surname, a given name or an alias of one word at word i.
func (x formIndex) partAt(p phrase, i int, everyWord bool) (leak, bool) {
	w, m := p.words[i], mention{i, i}
	letters := lettersOf(w.folded)
	if p.isMask(i) || utf8.RuneCountInString(letters) < 2 || stopWords[w.text] {
		return leak{}, false
	}
	everyWord = everyWord || p.inAddress(i)
	// In "King [NAME]" the word is a title, whoever has it as a surname.
	title := titles[letters] && p.isMask(i+1)
	named := everyWord || p.standsAsName(m) && !title || !hasCase(w.text)
	if person, ok := x.surnames[letters]; ok && named {
		return leak{person, i}, true
	}
	// "Peter Smith" is not Peter Granger.
	anothers := p.beforeProperNoun(m) && !tradeWords[p.at(i+1).folded] && w.capitalised()
	if everyWord {
		anothers = anothers && !x.mononyms[letters]
	} else {
		anothers = anothers || p.nextToProperNoun(m) || p.startsSentence(i) && hasCase(w.text)
	}
	if person, ok := x.others[letters]; ok && named && !anothers {
		return leak{person, i}, true
	}
	if !everyWord {
		return leak{}, false
	}
	for _, part := range camelCaseParts(w.text) {
		if person, ok := x.surnames[fold(part)]; ok {
			return leak{person, i}, true
		} else if person, ok := x.others[fold(part)]; ok && part != w.text && len(part) > 2 {
			return leak{person, i}, true
		}
	}
	if person, ok := findWithin(x.surnames, letters, shortestEmbedded-1); ok {
		return leak{person, i}, true
	}
	if person, ok := findWithin(x.others, letters, shortestEmbedded); ok && !w.capitalised() {
		return leak{person, i}, true
	}
	person, ok := findNear(x.nearSurname, letters)
	return leak{person, i}, ok && w.capitalised() && len(letters) >= shortestEmbedded-1
}
