// Package forget decides what forgetting a person takes, and recognises from keyed hashes alone what must never come
// back.
package forget

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"waldo/internal/caption"
	"waldo/internal/identity"
)

// A Term is something to recognise, after a prefix that says what kind of thing it is. Only its hash is stored.
type Term string

// The kinds of term that stand for a person.
const (
	identityTerm = "identity:"
	nameTerm     = "name:"
	joinedTerm   = "joined:" // a name with no spaces, as in a hashtag or an address
	// A name marked so is short for one with a middle name, so it says nothing of people with another.
	shortenedTerm = "shortened:"
	// A name marked so is that of someone with a Wikidata id, whose portraits are listed by their titles.
	wikidataTerm = "wikidata:"
	titleTerm    = "portrait title:"
)

// File is the term for a file's place in its source.
func File(origin, key string) Term { return Term("file:" + origin + "\n" + key) }

// Portrait is the term for a portrait's place in its source.
func Portrait(origin, name string) Term { return Term("portrait:" + origin + "\n" + name) }

// Image is the term for an image's key in object storage.
func Image(key string) Term { return Term("image:" + key) }

// sparedTerm goes before the term of a name that one file may have, since there it means someone else, or may. It has
// no revision, which changes for many causes that leave the caption as it was.
func sparedTerm(source int64, key string) Term {
	return Term(fmt.Sprintf("spared:%d\n%s\n", source, key))
}

// Request is the term for a request to keep out someone who has not been mined.
func Request(identity string) Term { return Term("request:" + identity) }

// A List recognises terms. The zero value has forgotten nothing.
type List struct {
	key     []byte // nil where the terms are held as they are
	digests map[string]bool
	spared  Term // of the file that is being checked, if any
}

// NewList knows the given hashes, which were made with the key.
func NewList(key []byte, digests [][]byte) List {
	l := List{key: key, digests: map[string]bool{}}
	for _, digest := range digests {
		l.digests[string(digest)] = true
	}
	return l
}

// ForFile is the list without the names that a file was left with when their person was forgotten.
func (l List) ForFile(source int64, key string) List {
	l.spared = sparedTerm(source, key)
	return l
}

func (l List) spares(name Term) bool { return l.spared != "" && l.Has(l.spared+name) }

// Empty reports whether nothing has been forgotten.
func (l List) Empty() bool { return len(l.digests) == 0 }

// Digests gives the hashes of terms.
func (l List) Digests(terms ...Term) [][]byte {
	digest := l.hasher()
	digests := make([][]byte, len(terms))
	for i, term := range terms {
		digests[i] = slices.Clone(digest([]byte(term)))
	}
	return digests
}

// hasher sets the key up once for many terms. Each result is good until the next call.
func (l List) hasher() func(term []byte) []byte {
	if l.key == nil {
		return func(term []byte) []byte { return term }
	}
	hash, digest := hmac.New(sha256.New, l.key), make([]byte, 0, sha256.Size)
	return func(term []byte) []byte {
		hash.Reset()
		hash.Write(term)
		return hash.Sum(digest[:0])
	}
}

// Has reports whether a term is on the list.
func (l List) Has(term Term) bool { return !l.Empty() && l.digests[string(l.hasher()([]byte(term)))] }

// HasImage reports whether an image is forgotten.
func (l List) HasImage(key string) bool { return l.Has(Image(key)) }

// HasID reports whether an identity is the Wikidata id of someone forgotten.
func (l List) HasID(id string) bool { return !identity.ByNameOnly(id) && l.Has(Term(identityTerm+id)) }

// HasName reports whether a name is that of someone forgotten, however it is spelled.
func (l List) HasName(name string) bool { return len(l.namesFitting(caption.Spell(name))) > 0 }

func (l List) namesFitting(spelling caption.Spelling) (names []string) {
	words := spelling.Words()
	if l.Empty() || len(words) == 0 {
		return nil
	}
	tries := []string{nameKey(spelling)}
	if spelling.Full() && len(words) > 1 {
		for _, given := range append(caption.Nicknames(words[0]), words[0]) {
			tries = append(tries, strings.Join(append([]string{given}, words[1:]...), " "))
			if short := given + " " + words[len(words)-1]; !l.Has(Term(shortenedTerm + short)) {
				tries = append(tries, short)
			}
		}
	}
	return slices.DeleteFunc(tries, func(name string) bool {
		return !l.Has(Term(nameTerm+name)) || l.spares(Term(nameTerm+name))
	})
}

// A name of more words than this is known by its first ones.
const longestName = 5

func nameKey(spelling caption.Spelling) string {
	words := strings.Fields(spelling.String())
	return strings.Join(words[:min(len(words), longestName)], " ")
}

// HasPerson reports whether someone whom a source introduces has a forgotten name. It lets a namesake pass who has a
// Wikidata id and portraits of their own, if the forgotten person had an id too.
func (l List) HasPerson(person caption.Known, portraits []string) bool {
	var names []string
	for i, spelling := range caption.Spellings(person) {
		if i == 0 || spelling.Full() {
			names = append(names, l.namesFitting(spelling)...)
		}
	}
	if identity.ByNameOnly(person.Identity) {
		return len(names) > 0 || l.Has(Term(identityTerm+person.Identity))
	}
	ownPortraits := len(portraits) > 0 &&
		!slices.ContainsFunc(portraits, func(title string) bool { return l.Has(Term(titleTerm + title)) })
	return slices.ContainsFunc(
		names,
		func(name string) bool { return !ownPortraits || !l.Has(Term(wikidataTerm+name)) },
	)
}

// Recognises reports whether a mine would find a forgotten name in a file.
func (l List) Recognises(e Evidence) bool {
	return l.Mentions(e.Fields, nil) ||
		slices.ContainsFunc(e.People, func(person caption.Person) bool { return l.HasMention(e.Text, person) })
}

// HasMention reports whether a caption's person is called by a forgotten name.
func (l List) HasMention(text string, person caption.Person) bool {
	withArticle := "the " + strings.ToLower(person.Name)
	return l.HasName(person.Name) || strings.Contains(strings.ToLower(text), withArticle) && l.HasName(withArticle)
}
