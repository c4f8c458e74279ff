package caption

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Entity is a name of any kind, at bytes Start to End of a text.
type Entity struct {
	Start, End int
	Person     bool
	// Probability is that of a person, for the entity's likeliest word.
	Probability float64
}

// A Tagger finds the entities in each text.
type Tagger interface {
	Tag(texts []string) ([][]Entity, error)
	// Rank orders words, as they are cased, from the commonest. It is zero for a rare one.
	Rank(word string) int
}

// findEntities tags each text, and then asks again about the words that may be a name which the tagger missed.
func findEntities(tagger Tagger, texts []string, inputs []Input) ([][]Entity, error) {
	phrases := make([]phrase, len(texts))
	for i, text := range texts {
		if !tooLong(text) {
			phrases[i] = newPhrase(normalize(text, tagger))
		}
	}
	entities, err := tagPassages(tagger, phrases)
	if err != nil {
		return nil, err
	}
	entities, err = probeDoubts(tagger, phrases, entities)
	if err != nil {
		return nil, err
	}
	for i, p := range phrases {
		entities[i] = append(entities[i], p.lowerCaseRepeats(tagger, entities[i], inputs[i].Known)...)
	}
	return entities, nil
}

// tagPassages gives the tagger long captions a few sentences at a time.
func tagPassages(tagger Tagger, phrases []phrase) ([][]Entity, error) {
	type origin struct{ text, offset int }
	var passages []string
	var origins []origin
	for i, p := range phrases {
		offset := 0
		for _, passage := range p.passages() {
			passages, origins = append(passages, passage), append(origins, origin{i, offset})
			offset += len(passage)
		}
	}
	found, err := tagger.Tag(passages)
	if err != nil {
		return nil, err
	}
	entities := make([][]Entity, len(phrases))
	for i, from := range origins {
		for _, e := range found[i] {
			e.Start, e.End = e.Start+from.offset, e.End+from.offset
			entities[from.text] = append(entities[from.text], e)
		}
	}
	return entities, nil
}

// The tagger learnt on single sentences, and misses names in much longer texts.
const passageBytes = 600

// passages cuts a long text where a name is least likely to be cut. The passages add up to the text.
func (p phrase) passages() []string {
	var passages []string
	start, cut, best := 0, 0, 0
	for i, w := range p.words {
		if w.end-start > passageBytes && cut > start {
			passages, start, best = append(passages, p.text[start:cut]), cut, 0
		}
		if safety := p.safetyOfCut(i); safety >= best && i+1 < len(p.words) {
			cut, best = p.words[i+1].start, safety
		}
	}
	return append(passages, p.text[start:])
}

// safetyOfCut ranks a cut after word i: between sentences, between clauses, after a word that no name has, anywhere.
func (p phrase) safetyOfCut(i int) int {
	switch w := p.words[i]; {
	case p.endsSentence(i):
		return 3
	case strings.ContainsAny(p.gap(i), ",;"):
		return 2
	case !w.capitalised() && len(w.text) > 3:
		return 1
	default:
		return 0
	}
}

// normalize makes a text like the news that the tagger learnt from: capitals on names only, no emoji, and no letters
// that English lacks. Every word starts at the byte where it did.
func normalize(text string, tagger Tagger) string {
	// Any name of the mask's length shows the tagger that a person stands there.
	p := newPhrase(titleCaseCapitals(strings.ReplaceAll(text, Mask, "Robert")))
	normal := []byte(p.text)
	for at, r := range p.text {
		if r > unicode.MaxLatin1 && unicode.In(r, unicode.So, unicode.Sk, unicode.Me, unicode.Variation_Selector) {
			overwrite(normal[at:at+utf8.RuneLen(r)], "")
		}
	}
	uncased := p.text == strings.ToLower(p.text)
	for i, w := range p.words {
		spelling := w.text
		if strings.ContainsFunc(spelling, func(r rune) bool { return r > unicode.MaxLatin1 }) && w.latin() ||
			mojibake.MatchString(spelling) {
			spelling = w.folded
			if w.capitalised() {
				spelling = capitalise(spelling)
			}
		}
		if p.lacksCapital(i, tagger, uncased) {
			spelling = capitalise(spelling)
		}
		overwrite(normal[w.start:w.end], spelling)
	}
	return string(normal)
}

// overwrite pads with spaces. It does nothing if the text does not fit.
func overwrite(target []byte, text string) {
	if len(text) <= len(target) {
		copy(target, text+strings.Repeat(" ", len(target)-len(text)))
	}
}

func capitalise(word string) string {
	first, size := utf8.DecodeRuneInString(word)
	return string(unicode.ToUpper(first)) + word[size:]
}

// usuallyCapitalised reports whether a word is commoner with a capital than without.
func usuallyCapitalised(w word, tagger Tagger) bool {
	lower, upper := tagger.Rank(w.folded), tagger.Rank(capitalise(w.folded))
	return upper > 0 && (lower == 0 || upper < lower) && !stopWords[w.folded]
}

// lacksCapital reports whether word i is in lower case and seems to be part of a name. In a text that has capitals
// elsewhere, that takes a given name and the word after it.
func (p phrase) lacksCapital(i int, tagger Tagger, uncased bool) bool {
	w := p.words[i]
	lowerCase := func(w word) bool {
		return hasCase(w.text) && !w.capitalised() && !stopWords[w.folded] && !particles[w.folded]
	}
	if !lowerCase(w) || p.inAddress(i) {
		return false
	}
	properOrRare := func(w word) bool { return tagger.Rank(w.folded) == 0 || usuallyCapitalised(w, tagger) }
	fullName := func(i int) bool {
		given, surname := p.at(i), p.at(i+1)
		// "george bush" has a surname that is an everyday word, and "mark twain" such a given name.
		return isGivenName(given.folded) && p.gap(i) == " " && lowerCase(surname) && !captionVerbs[surname.folded] &&
			(lowerCase(given) || i == 0) && !determiners[p.at(i-1).folded] &&
			(properOrRare(surname) || tagger.Rank(given.folded) == 0 && tagger.Rank(capitalise(surname.folded)) > 0)
	}
	return fullName(i) || fullName(i-1) || uncased && properOrRare(w) &&
		!captionVerbs[w.folded]
}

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

// lowerCaseRepeats finds a word of someone's name that comes again without its capital. An everyday word counts only
// as the subject of a verb: "and bush waves", but not "a bike ride".
func (p phrase) lowerCaseRepeats(tagger Tagger, entities []Entity, known []Known) []Entity {
	parts := map[string]bool{}
	for _, e := range entities {
		if m, ok := p.covering(e); ok && e.Person {
			for _, w := range p.words[m.first : m.last+1] {
				parts[w.folded] = w.capitalised()
			}
		}
	}
	for _, person := range known {
		if words := parseName(person.Name).words; len(words) > 1 && len(p.occurrences(words)) > 0 {
			parts[words[0]], parts[words[len(words)-1]] = true, true
		}
	}
	var repeats []Entity
	for i, w := range p.words {
		if !parts[w.folded] || w.capitalised() || particles[w.folded] || titles[w.folded] || p.inAddress(i) ||
			determiners[p.at(i-1).folded] || len(w.folded) < 3 {
			continue
		}
		opensClause := p.gap(i-1) != " " || conjunctions[p.at(i-1).folded]
		if tagger.Rank(w.folded) == 0 || opensClause && p.beforeVerb(i) {
			repeats = append(repeats, Entity{Start: w.start, End: w.end, Person: true})
		}
	}
	return repeats
}
