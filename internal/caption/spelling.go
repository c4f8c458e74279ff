package caption

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Reading is a person as one caption gives them, before they are compared with the people of other captions.
type Reading struct {
	Name     string `json:"name"`
	Identity string `json:"identity"`
}

// Reading is what the caption alone says of a person.
func (p Person) Reading() Reading {
	if p.ReadAs != (Reading{}) {
		return p.ReadAs
	}
	return Reading{p.Name, p.Identity}
}

// AllWritten gives a person's mentions as the text has them.
func (p Person) AllWritten(text string) (written []string) {
	runes := []rune(text)
	for _, span := range p.Mentions {
		if span[1] <= len(runes) {
			written = append(written, string(runes[span[0]:span[1]]))
		}
	}
	return written
}

// Written is the longest of those.
func (p Person) Written(text string) (longest string) {
	for _, written := range p.AllWritten(text) {
		if utf8.RuneCountInString(written) > utf8.RuneCountInString(longest) {
			longest = written
		}
	}
	return longest
}

// A Spelling is one way to write a name, in the form in which names are compared: given name first, with no case,
// accents or titles.
type Spelling struct{ name name }

var quotedNickname = regexp.MustCompile(`(\S) ["“‘'(][^"”’')]+["”’')] `)

// Spell parses a name.
func Spell(text string) Spelling {
	return Spelling{parseName(quotedNickname.ReplaceAllString(text, "$1 "))}
}

// Spellings are those of a person's name, which comes first, and aliases.
func Spellings(person Known) []Spelling {
	var spellings []Spelling
	for _, id := range newIdentities([]Known{person}) {
		for _, form := range id.forms {
			spellings = append(spellings, Spelling{form})
		}
	}
	return spellings
}

// Words are the name's words, without a suffix such as "Jr.". The caller must not change them.
func (s Spelling) Words() []string { return s.name.words }

// Suffix is "jr", "iii" or the like, if the name has one.
func (s Spelling) Suffix() string { return s.name.suffix }

func (s Spelling) String() string {
	return strings.TrimSpace(strings.Join(s.name.words, " ") + " " + s.name.suffix)
}

// Full reports whether the name is more than a surname or a given name alone.
func (s Spelling) Full() bool { return s.name.full() }

// Equal reports whether two spellings have the same words.
func (s Spelling) Equal(other Spelling) bool { return s.name.equal(other.name) }

// Fits reports whether two full names can be one person's: "Bill Gates" and "William H. Gates".
func (s Spelling) Fits(other Spelling) bool { return s.name.fits(other.name) }

// FitsAny reports whether a full name can be that of the person who has the given spellings.
func (s Spelling) FitsAny(spellings []Spelling) bool {
	forms := make([]name, len(spellings))
	for i, spelling := range spellings {
		forms[i] = spelling.name
	}
	return len(forms) > 0 && s.name.fitsAny(forms)
}

// Ends reports whether a longer name ends with this one, as it does with its surname.
func (s Spelling) Ends(longer Spelling) bool { return endsWith(longer.name.words, s.name.words) }

// Nicknames lists the other forms of a folded given name: "bill" for "william", and the reverse.
func Nicknames(given string) []string {
	forms := slices.Concat(givenNameLines[given]...)
	return slices.DeleteFunc(forms, func(form string) bool { return form == given })
}
