package forget

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"waldo/internal/caption"
	"waldo/internal/identity"
)

// A Subject is one person to forget, under all their identities. The zero value is nobody.
type Subject struct {
	identities []string
	spellings  []caption.Spelling
	names      List
	// unsure is set where namesakes may be meant, so that a name alone proves nothing.
	unsure bool
}

// NewSubject takes what each source knows of the person, and each spelling that captions use.
func NewSubject(as []caption.Known) Subject {
	var s Subject
	for _, known := range as {
		s.identities = append(s.identities, known.Identity)
		spellings := caption.Spellings(known)
		for i, spelling := range spellings {
			// A surname or an initial among the aliases is shared by too many.
			partOfName := !spelling.Full() && strings.Contains(" "+spellings[0].String()+" ", " "+spelling.String()+" ")
			vague := len(spelling.Words()) == 2 && len(spelling.Words()[0]) == 1
			if len(as) == 1 && i == 0 || !vague && (i == 0 || !partOfName) {
				s.spellings = append(s.spellings, spelling)
			}
		}
	}
	s.names = NewList(nil, List{}.Digests(s.Terms(nil)...))
	return s
}

// Elsewhere is the subject in a collection that the request did not ask about, where only a Wikidata id is surely them.
func (s Subject) Elsewhere() Subject {
	s.identities = slices.DeleteFunc(slices.Clone(s.identities), identity.ByNameOnly)
	s.unsure = true
	return s
}

// Is reports whether an identity is the subject's.
func (s Subject) Is(id string) bool { return slices.Contains(s.identities, id) }

// Identities lists the subject's.
func (s Subject) Identities() []string { return s.identities }

// Names recognises the subject alone.
func (s Subject) Names() List { return s.names }

// Terms are what keeps the subject out of later mines, given the titles of their portraits.
func (s Subject) Terms(portraits []string) []Term {
	var terms []Term
	add := func(kind, value string) { terms = append(terms, Term(kind+value)) }
	ids := s.Elsewhere().identities
	addName := func(name string) {
		add(nameTerm, name)
		if !isEverydayWord(strings.Fields(name)) {
			add(joinedTerm, strings.ReplaceAll(name, " ", ""))
		}
		if len(ids) > 0 {
			add(wikidataTerm, name)
		}
	}
	for _, id := range ids {
		add(identityTerm, id)
	}
	for _, title := range portraits {
		add(titleTerm, title)
	}
	for _, spelling := range s.spellings {
		addName(nameKey(spelling))
		words := spelling.Words()
		given, surname := words[0], words[len(words)-1]
		if len(words) > 1 && spelling.Suffix() != "" {
			addName(strings.Join(words[:min(len(words), longestName)], " "))
		}
		if len(words) > 2 && len(given) > 1 && given != "the" {
			addName(given + " " + surname)
			add(shortenedTerm, given+" "+surname)
			addName(given + " " + string([]rune(words[1])[:1]) + " " + surname)
		}
	}
	return terms
}

// Spare gives the terms that let a file of a source keep the subject's names.
func (s Subject) Spare(source int64, key string) (terms []Term) {
	for _, term := range s.Terms(nil) {
		if strings.HasPrefix(string(term), nameTerm) || strings.HasPrefix(string(term), joinedTerm) {
			terms = append(terms, sparedTerm(source, key)+term)
		}
	}
	return terms
}

// Certainty says how surely a file is about someone.
type Certainty int

// The certainties, in rising order.
const (
	Unrelated Certainty = iota
	Possible
	Certain
)

// Evidence is what a collection holds about one file.
type Evidence struct {
	Fields     []string // its title, description and credits
	Text       string
	People     []caption.Person
	Linked     map[int]string // the identity of each person who has a link
	Candidates []string       // whom its source says that it may show
	// Formerly are the identities that its caption named before an edit, and names no more.
	Formerly []string
	// Seen are the identities whom reviewers have found in its image.
	Seen []string
}

// Judge says how surely a file is about the subject. known has the people of the file's collection, by identity.
func (s Subject) Judge(e Evidence, known map[string]caption.Known) Certainty {
	// A Wikidata id among the candidates comes from the file's category or its "depicts".
	if slices.ContainsFunc(e.Candidates, s.names.HasID) ||
		slices.ContainsFunc(slices.Concat(e.Formerly, e.Seen), s.Is) {
		return Certain
	}
	certainty := Unrelated
	var settled, unsettled []caption.Known // the others whom the file names, or may
	for i, person := range e.People {
		linked, isLinked := e.Linked[i]
		if !isLinked {
			linked = person.Identity
		}
		other, isKnown := known[linked]
		switch {
		case s.Is(linked) && (isLinked || slices.ContainsFunc(person.AllWritten(e.Text), s.isNamedBy)):
			return Certain
		case isKnown && !s.Is(linked):
			settled = append(settled, other)
		case s.Is(linked) || slices.ContainsFunc(person.Candidates, s.Is) || s.resembles(e.Text, person):
			certainty = Possible
		}
		if !isKnown && !s.Is(linked) && caption.Spell(person.Name).Full() {
			unsettled = append(unsettled, caption.Known{Name: person.Name})
		}
	}
	for _, candidate := range e.Candidates {
		if !s.Is(candidate) && identity.ByNameOnly(candidate) {
			unsettled = append(unsettled, known[candidate])
		} else if !s.Is(candidate) {
			settled = append(settled, known[candidate])
		}
	}
	return max(certainty, s.judgeFields(e.Fields, settled, unsettled))
}

func (s Subject) judgeFields(fields []string, settled, unsettled []caption.Known) Certainty {
	switch {
	case !s.names.Mentions(fields, nil):
		if s.isSpelledIn(fields) {
			return Possible
		}
		return Unrelated
	case !s.names.Mentions(fields, settled):
		return Unrelated
	case s.unsure || !s.names.Mentions(fields, slices.Concat(settled, unsettled)):
		return Possible
	default:
		return Certain
	}
}

// isNamedBy reports whether a mention that was resolved to the subject is more than a surname or a given name.
func (s Subject) isNamedBy(written string) bool {
	spelling := caption.Spell(written)
	if !isEverydayWord(spelling.Words()) && spelling.Full() {
		return true
	}
	capitalised := !unicode.IsLower([]rune(written + " ")[0]) || strings.ContainsFunc(written, unicode.IsUpper)
	return capitalised && (s.names.HasName(written) || s.names.HasName("the "+written))
}

// resembles reports whether someone whom nobody knows has the subject's surname alone, or nearly their name.
func (s Subject) resembles(text string, person caption.Person) bool {
	spelling := caption.Spell(person.Name)
	if len(spelling.Words()) == 0 {
		return false
	}
	return s.names.HasMention(text, person) || slices.ContainsFunc(s.spellings, func(own caption.Spelling) bool {
		if !spelling.Full() {
			return spelling.Ends(own)
		}
		return spelling.Fits(own) || levenshtein.ComputeDistance(spelling.String(), own.String()) == 1
	})
}

// isSpelledIn finds the looser forms of a full name, such as "hollis_martha.jpg".
func (s Subject) isSpelledIn(fields []string) bool {
	text := strings.Join(fields, "\n")
	folded := strings.Join(caption.Words(text), " ")
	return slices.ContainsFunc(s.spellings, func(spelling caption.Spelling) bool {
		words := spelling.Words()
		return !isEverydayWord(words) && strings.Contains(folded, words[len(words)-1]) &&
			caption.NewRedactor([]caption.Known{{Name: spelling.String()}}).Spells(text)
	})
}

// Unname takes the subject's identities out of the people of a file that stays, and reports whether there were any.
func (s Subject) Unname(text string, people []caption.Person) ([]caption.Person, bool) {
	people, changed := slices.Clone(people), false
	for i, person := range people {
		if s.Is(person.Identity) || s.Is(person.Reading().Identity) {
			written := person.Written(text)
			people[i] = caption.Person{
				Name:     written,
				Identity: caption.NameIdentity(written),
				Mentions: person.Mentions,
			}
			changed = true
		} else if slices.ContainsFunc(person.Candidates, s.Is) {
			people[i].Candidates = slices.DeleteFunc(slices.Clone(person.Candidates), s.Is)
			changed = true
		}
	}
	return people, changed
}
