// Package caption cleans a description, finds the people that it names, and masks them.
package caption

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"waldo/internal/dataset/drop"
)

// Mask stands for a name in a masked caption.
const Mask = "[NAME]"

// Rules changes whenever the same input could give another Caption.
const Rules = "rules=2"

// MaxLength is the longest cleaned caption that is read, in characters.
const MaxLength = 10_000

// Known is a person whom a caption may name.
type Known struct {
	Identity string
	Name     string
	Aliases  []string
}

// Input is a description as its source gives it.
type Input struct {
	Description string // plain text or HTML
	Artist      string // a credit to this name is removed
	Known       []Known
	// KeepMasks takes each Mask in the description for a person who is masked already.
	KeepMasks bool
}

// A Span is a half-open range of code points.
type Span [2]int

// A Person is one of the people that a caption names.
type Person struct {
	Name     string `json:"name"`
	Mentions []Span `json:"mentions"`
	// Identity is a known person's, or else made from the name, so that it is the same in every caption.
	Identity string `json:"identity"`
	// Candidates are the few known people whom the name could mean, where only a face could tell which.
	Candidates []string `json:"candidates,omitempty"`
	// ReadAs is what the caption alone gave, where the rest of the collection has made someone else of it.
	ReadAs Reading `json:"read_as,omitzero"`
}

// A Caption is a description made ready for the dataset. Its people come in order of first mention.
type Caption struct {
	Text    string
	Masked  string
	People  []Person
	Verbs   []string // only of a caption that is kept
	Dropped drop.Reason
}

// Read analyses descriptions together. A dropped caption still has its text and people.
func Read(tagger Tagger, inputs []Input) ([]Caption, error) {
	texts := make([]string, len(inputs))
	for i, input := range inputs {
		texts[i] = Clean(input.Description, input.Artist)
		if !input.KeepMasks {
			// Text that looks like a mask would be taken for one.
			texts[i] = strings.ReplaceAll(texts[i], Mask, "(NAME)")
		}
	}
	entities, err := findEntities(tagger, texts, inputs)
	if err != nil {
		return nil, err
	}
	captions := make([]Caption, len(inputs))
	for i, text := range texts {
		captions[i] = Annotate(text, entities[i], inputs[i].Known)
	}
	return captions, nil
}

func tooLong(text string) bool { return utf8.RuneCountInString(text) > MaxLength }

// Annotate finds the people of a cleaned text, given its entities. Each Mask in the text is one more person.
func Annotate(text string, entities []Entity, known []Known) Caption {
	if tooLong(text) {
		return Caption{People: []Person{}, Dropped: drop.LongCaption}
	}
	c := Caption{Text: text, People: maskedPeople(text)}
	p := newPhrase(strings.ReplaceAll(text, Mask, strings.Repeat("|", len(Mask))))
	for _, cluster := range p.people(entities, newIdentities(known)) {
		c.People = append(c.People, p.person(cluster))
	}
	slices.SortFunc(c.People, func(a, b Person) int { return a.Mentions[0][0] - b.Mentions[0][0] })
	c.Masked, _ = Masked(text, c.People)
	c.Dropped = dropReason(c)
	if c.Dropped == "" {
		c.Verbs = Verbs(c.Masked)
	}
	return c
}

func maskedPeople(text string) []Person {
	people := []Person{}
	for _, mask := range findWords(text, maskPattern) {
		people = append(people, Person{Name: Mask, Mentions: []Span{{mask.runeStart, mask.runeEnd()}}})
	}
	return people
}

var maskPattern = regexp.MustCompile(regexp.QuoteMeta(Mask))

func dropReason(c Caption) drop.Reason {
	rest := newPhrase(strings.ReplaceAll(c.Masked, Mask, " "))
	switch {
	case !strings.ContainsFunc(c.Text, isLetter):
		return drop.EmptyCaption
	case foreign(rest):
		return drop.NotEnglish
	case len(c.People) == 0:
		return drop.NoNames
	case !slices.ContainsFunc(rest.words, func(w word) bool { return !stopWords[w.folded] }):
		return drop.Insubstantial
	default:
		return ""
	}
}

// Mentions gives each person's spans.
func Mentions(people []Person) [][]Span {
	spans := make([][]Span, len(people))
	for i, person := range people {
		spans[i] = person.Mentions
	}
	return spans
}

// A Mention is a span, and the index of the person whom it names.
type Mention struct {
	Span   Span
	Person int
}

// InOrder lists everyone's spans as they come in the text.
func InOrder(people [][]Span) []Mention {
	var mentions []Mention
	for person, spans := range people {
		for _, span := range spans {
			mentions = append(mentions, Mention{span, person})
		}
	}
	slices.SortFunc(mentions, func(a, b Mention) int { return a.Span[0] - b.Span[0] })
	return mentions
}

// Masked replaces each mention with Mask. It also returns where each person's masks are in the result.
func Masked(text string, people []Person) (string, [][]Span) {
	runes, masked, done := []rune(text), []rune{}, 0
	spans := make([][]Span, len(people))
	for _, m := range InOrder(Mentions(people)) {
		masked = append(masked, runes[done:m.Span[0]]...)
		spans[m.Person] = append(spans[m.Person], Span{len(masked), len(masked) + len(Mask)})
		masked = append(masked, []rune(Mask)...)
		done = m.Span[1]
	}
	return string(append(masked, runes[done:]...)), spans
}
