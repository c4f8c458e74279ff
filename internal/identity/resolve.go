package identity

import (
	"slices"
	"strings"

	"waldo/internal/caption"
)

// Resolve says who a reading is, whatever else its caption names. The result has no mentions.
func (d *Directory) Resolve(reading caption.Reading) caption.Person {
	person := caption.Person{Name: reading.Name, Identity: reading.Identity}
	n := d.nodeOf(reading)
	// Someone with a portrait of their own keeps it.
	if n == nil || n.Portrayed {
		return person
	}
	for _, candidate := range n.candidates {
		person.Candidates = append(person.Candidates, candidate.Identity)
	}
	if n.same.Identity != reading.Identity {
		person.Identity, person.ReadAs = n.same.Identity, reading
		if n.same.known {
			person.Name = n.same.Name
		}
	}
	return person
}

func (d *Directory) nodeOf(reading caption.Reading) *node {
	if known := d.known[reading.Identity]; known != nil {
		return known
	}
	return d.readings[reading]
}

// ResolveCaption says who the people of one caption are. The caption has told them apart, so no two of them become one
// person, and nobody's candidates include someone whom it names already.
func (d *Directory) ResolveCaption(people []caption.Person) []caption.Person {
	resolved := make([]caption.Person, len(people))
	uses := map[string]int{}
	for i, person := range people {
		resolved[i] = d.Resolve(person.Reading())
		uses[resolved[i].Identity]++
	}
	for i := range resolved {
		person := &resolved[i]
		if uses[person.Identity] > 1 {
			reading := person.Reading()
			*person = caption.Person{Name: reading.Name, Identity: reading.Identity}
		}
		person.Mentions = people[i].Mentions
	}
	isNamed := func(identity string) bool {
		return slices.ContainsFunc(resolved, func(p caption.Person) bool { return p.Identity == identity })
	}
	for i := range resolved {
		person := &resolved[i]
		person.Candidates = filter(person.Candidates, func(identity string) bool { return !isNamed(identity) })
		// Where the caption made two people of spellings of one known name, the faces can tell which is which.
		if alone := d.Resolve(person.Reading()).Identity; d.known[alone] != nil && !isNamed(alone) {
			person.Candidates = []string{alone}
		}
	}
	return resolved
}

// Successor finds which of a caption's people someone is who was once given another identity, so that what reviewers
// said of them still holds. It gives the empty string unless that is just one person.
func (d *Directory) Successor(former string, people []caption.Person) string {
	spellings := d.spellingsOf(former)
	var heirs []string
	for _, person := range people {
		if person.Identity == former || slices.Contains(person.Candidates, former) {
			return former
		}
		if person.Reading().Identity == former {
			return person.Identity
		}
		// Two Wikidata ids are two people, however alike their names.
		if !ByNameOnly(former) && !ByNameOnly(person.Identity) {
			continue
		}
		now := caption.Spell(person.Name)
		isSame := func(then caption.Spelling) bool { return then.Fits(now) || then.Ends(now) }
		if len(now.Words()) > 0 && slices.ContainsFunc(spellings, isSame) {
			heirs = append(heirs, person.Identity)
		}
	}
	if len(heirs) != 1 {
		return ""
	}
	return heirs[0]
}

func (d *Directory) spellingsOf(identity string) []caption.Spelling {
	if known := d.known[identity]; known != nil {
		return known.spellings
	}
	return caption.Spellings(caption.Known{Name: ReadingOf(identity).Name})
}

// ReadingOf gives the name that an identity was made from, which is empty for a Wikidata id.
func ReadingOf(identity string) caption.Reading {
	if !ByNameOnly(identity) {
		return caption.Reading{Identity: identity}
	}
	return caption.Reading{Name: identity[len(namePrefix):], Identity: identity}
}

// Surname is the word that a reading shares with all those that bear on who it is. For a Wikidata id it is that id.
func Surname(reading caption.Reading) string {
	words := spell(reading).Words()
	if len(words) == 0 {
		return strings.TrimPrefix(reading.Identity, namePrefix)
	}
	return words[len(words)-1]
}
