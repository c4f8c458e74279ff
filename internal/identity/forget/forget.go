// Package forget recognises the people and files that must never come back, from keyed hashes alone.
package forget

import (
	"crypto/hmac"
	"crypto/sha256"
	"slices"
	"strings"

	"waldo/internal/caption"
)

// A name of more words than this is known by its first ones.
const longestName = 5

// A List holds the hashes. The zero value has forgotten nothing.
type List struct {
	key     []byte
	digests map[string]bool
}

// NewList knows the given hashes, which were made with the key.
func NewList(key []byte, digests [][]byte) List {
	l := List{key, map[string]bool{}}
	for _, digest := range digests {
		l.digests[string(digest)] = true
	}
	return l
}

func (l List) digest(kind, value string) []byte {
	hash := hmac.New(sha256.New, l.key)
	hash.Write([]byte(kind + ":" + value))
	return hash.Sum(nil)
}

func (l List) has(kind, value string) bool {
	return len(l.digests) > 0 && l.digests[string(l.digest(kind, value))]
}

// Person gives the hashes of a person's identity and full names.
func (l List) Person(person caption.Known) [][]byte {
	digests := [][]byte{l.digest("identity", person.Identity)}
	for _, name := range caption.FullNames(person) {
		words := strings.Fields(name)
		digests = append(digests, l.digest("name", strings.Join(words[:min(len(words), longestName)], " ")))
	}
	return digests
}

// File gives the hash of a file's place in its source.
func (l List) File(origin, key string) []byte { return l.digest("file", origin+"\n"+key) }

// Image gives the hash of an image's key in object storage.
func (l List) Image(key string) []byte { return l.digest("image", key) }

// HasFile reports whether a file of a source is forgotten.
func (l List) HasFile(origin, key string) bool { return l.has("file", origin+"\n"+key) }

// HasImage reports whether an image is forgotten.
func (l List) HasImage(key string) bool { return l.has("image", key) }

// HasIdentity reports whether a person is forgotten.
func (l List) HasIdentity(identity string) bool { return l.has("identity", identity) }

// HasPerson also knows a forgotten person by name, under the identity that another source gives them.
func (l List) HasPerson(person caption.Known) bool {
	return len(l.digests) > 0 &&
		slices.ContainsFunc(l.Person(person), func(digest []byte) bool { return l.digests[string(digest)] })
}

// Mentions reports whether a text or HTML field has a full name of someone forgotten.
func (l List) Mentions(text string) bool {
	if len(l.digests) == 0 {
		return false
	}
	// Every run of words is hashed, so the key is set up only once.
	words, hash := caption.Words(caption.PlainText(text)), hmac.New(sha256.New, l.key)
	var name, digest []byte
	for first := range words {
		name = append(name[:0], "name:"...)
		for _, word := range words[first:min(first+longestName, len(words))] {
			name = append(name, word...)
			hash.Reset()
			hash.Write(name)
			digest = hash.Sum(digest[:0])
			if l.digests[string(digest)] {
				return true
			}
			name = append(name, ' ')
		}
	}
	return false
}
