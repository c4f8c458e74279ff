// Package identity decides who is who across a collection. Its answers depend on which people and names the collection
// has, and never on the order in which they came.
package identity

import (
	"cmp"
	"slices"
	"strings"

	"waldo/internal/caption"
)

// MostCandidates is how many people a name may be unsure among. To compare a face with more would be a search by face.
const MostCandidates = 5

const namePrefix = "name:"

// ByNameOnly reports whether an identity was made from a name, which namesakes share. Any other is a Wikidata id.
func ByNameOnly(identity string) bool { return strings.HasPrefix(identity, namePrefix) }

// A Person is someone whom a source has introduced: by a category, a "depicts" statement or a portraits table.
type Person struct {
	caption.Known
	Portrayed bool // they have a portrait
}

// A node is a known person, or one spelling that captions use for someone whom their source did not know.
type node struct {
	Person
	spellings []caption.Spelling
	known     bool
	// same is the node that stands for this one's person. It is the node itself unless it has been joined to another.
	same *node
	// candidates are the known people whom an unsure spelling could mean.
	candidates []*node
}

// A Directory holds a collection's people and the names in its captions.
type Directory struct {
	known    map[string]*node          // by identity
	readings map[caption.Reading]*node // the spelling of each reading that is nobody's known identity
	spelled  map[string]*node          // by the identity that the spelling has alone
	// people indexes the known people, and fullNames the full spellings.
	people, fullNames index
}

// NewDirectory resolves the names that a collection's captions give against its people, and against each other.
func NewDirectory(people []Person, readings []caption.Reading) *Directory {
	d := &Directory{known: map[string]*node{}, readings: map[caption.Reading]*node{}, spelled: map[string]*node{}}
	var known, full, short []*node
	for _, person := range people {
		if spellings := caption.Spellings(person.Known); len(spellings) > 0 {
			n := newNode(person, spellings, true)
			d.known[person.Identity] = n
			known = append(known, n)
		}
	}
	for _, reading := range readings {
		n, isNew := d.addSpelling(reading)
		if isNew && n.spellings[0].Full() {
			full = append(full, n)
		} else if isNew {
			short = append(short, n)
		}
	}
	d.people, d.fullNames = newIndex(known), newIndex(full)

	d.joinKnown(known)
	for _, n := range short {
		d.resolveShort(n)
	}
	var strangers []*node
	for _, n := range full {
		if !d.resolveFull(n) {
			strangers = append(strangers, n)
		}
	}
	d.joinStrangers(strangers)
	return d
}

func newNode(person Person, spellings []caption.Spelling, known bool) *node {
	n := &node{Person: person, spellings: spellings, known: known}
	n.same = n
	return n
}

// addSpelling gives a reading its node, unless the caption has settled who it is: a known person, or someone's wife.
func (d *Directory) addSpelling(reading caption.Reading) (n *node, isNew bool) {
	if d.known[reading.Identity] != nil || d.readings[reading] != nil || !ByNameOnly(reading.Identity) ||
		isWife(reading) {
		return nil, false
	}
	spelling := spell(reading)
	if len(spelling.Words()) == 0 {
		return nil, false
	}
	identity := namePrefix + spelling.String()
	n, seen := d.spelled[identity]
	if !seen {
		n = newNode(
			Person{Known: caption.Known{Identity: identity, Name: reading.Name}},
			[]caption.Spelling{spelling},
			false,
		)
		d.spelled[identity] = n
	}
	// Of the ways to write one spelling, any will do that does not depend on their order.
	n.Name = min(n.Name, reading.Name)
	d.readings[reading] = n
	return n, !seen
}

// isWife reports whether a reading is "Mrs." and a surname, which is someone else's as well.
func isWife(reading caption.Reading) bool {
	return reading.Identity == caption.NameIdentity("Mrs "+reading.Name)
}

// spell prefers a reading's identity to its name, where the caption has made more of it than its words: "#AnnLee".
func spell(reading caption.Reading) caption.Spelling {
	if isWife(reading) || reading.Identity == caption.NameIdentity(reading.Name) {
		return caption.Spell(reading.Name)
	}
	return caption.Spell(ReadingOf(reading.Identity).Name)
}

// joinKnown joins each person who is known by name only to the one Wikidata person of that name, if there is just one.
func (d *Directory) joinKnown(known []*node) {
	var sets disjointSets[*node]
	for _, n := range known {
		if !ByNameOnly(n.Identity) {
			continue
		}
		main := n.spellings[0]
		namesakes := filter(d.people.fitting(main), func(other *node) bool {
			fullAlias := main.Full() && !ByNameOnly(other.Identity) && other.hasSpelling(main)
			return fullAlias || other.spellings[0].Equal(main)
		})
		if len(filter(namesakes, func(other *node) bool { return !ByNameOnly(other.Identity) })) > 1 {
			continue
		}
		for _, other := range namesakes {
			sets.join(n, other)
		}
	}
	// Other captions' mentions go to the one who can be linked.
	standFor(sets, func(a, b *node) int {
		return cmp.Or(trueFirst(a.Portrayed, b.Portrayed), trueFirst(!ByNameOnly(a.Identity), !ByNameOnly(b.Identity)))
	})
}

// standFor makes the first node of each set, in some order, stand for the others.
func standFor(sets disjointSets[*node], order func(a, b *node) int) {
	for _, members := range sets.all() {
		first := slices.MinFunc(distinct(members), order)
		for _, member := range members {
			member.same = first
		}
	}
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

func (n *node) hasSpelling(spelling caption.Spelling) bool {
	return slices.ContainsFunc(n.spellings, spelling.Equal)
}

// persons gives the distinct people whom some nodes stand for.
func persons(nodes []*node) []*node {
	same := make([]*node, len(nodes))
	for i, n := range nodes {
		same[i] = n.same
	}
	return distinct(same)
}

// resolveShort takes a name of one word for a person only if it is their whole name, and nobody else's surname.
func (d *Directory) resolveShort(n *node) {
	matches := persons(d.people.shortenedTo(n.spellings[0]))
	if len(matches) == 1 && matches[0].spellings[0].Equal(n.spellings[0]) {
		n.same = matches[0]
	} else if len(matches) <= MostCandidates {
		n.candidates = matches
	}
}

// resolveFull joins a full name to the one known person whom it means, or gives it its candidates. It reports whether
// any known person fits.
func (d *Directory) resolveFull(n *node) bool {
	spelling := n.spellings[0]
	fitting := d.people.fitting(spelling)
	matches := persons(fitting)
	exact := filter(fitting, func(known *node) bool { return known.hasSpelling(spelling) })
	isMainName := slices.ContainsFunc(exact, func(known *node) bool { return known.spellings[0].Equal(spelling) })
	switch {
	case len(persons(exact)) == 1 && (isMainName || len(matches) == 1):
		n.same = exact[0].same
	case len(matches) == 1 && !d.mayBeAnother(spelling, fitting[0]):
		n.same = matches[0]
	case len(matches) == 0:
		n.candidates = few(persons(d.people.fitting(rotated(spelling))))
	default:
		n.candidates = few(matches)
	}
	return len(matches) > 0
}

// mayBeAnother reports whether a name that fits a known person could as well be their son's, or a stranger's whom other
// captions name in full.
func (d *Directory) mayBeAnother(spelling caption.Spelling, known *node) bool {
	hasSuffix := func(s caption.Spelling) bool { return s.Suffix() != "" }
	if hasSuffix(spelling) && !slices.ContainsFunc(known.spellings, hasSuffix) {
		return true
	}
	return slices.ContainsFunc(d.fullNames.fitting(spelling), func(other *node) bool {
		return !other.spellings[0].FitsAny(known.spellings) && (!vague(other) || len(spelling.Words()[0]) == 1)
	})
}

// vague names have an initial for a given name, which says too little to cast doubt on a name that is written out.
func vague(n *node) bool { return len(n.spellings[0].Words()[0]) == 1 }

// rotated reads a name as if its surname came first, with no comma: "Yao Ming" is also written "Ming Yao".
func rotated(spelling caption.Spelling) caption.Spelling {
	words := spelling.Words()
	return caption.Spell(strings.Join(slices.Concat(words[1:], words[:1], []string{spelling.Suffix()}), " "))
}

func few(nodes []*node) []*node {
	if len(nodes) > MostCandidates {
		return nil
	}
	return nodes
}

// joinStrangers joins the spellings of people whom no source knows. A spelling that fits two different people, as
// "J. Smith" fits John and Jane, is joined to neither.
func (d *Directory) joinStrangers(strangers []*node) {
	sure := map[*node][]*node{}
	for _, n := range strangers {
		fitting := d.fullNames.fitting(n.spellings[0])
		if len(fitting) > 1 && allFit(filter(fitting, func(other *node) bool { return vague(n) || !vague(other) })) {
			sure[n] = fitting
		}
	}
	var sets disjointSets[*node]
	for n, fitting := range sure {
		for _, other := range fitting {
			if sure[other] != nil {
				sets.join(n, other)
			}
		}
	}
	fullness := func(n *node) int { return len(n.Identity) }
	standFor(sets, func(a, b *node) int { return fullness(b) - fullness(a) })
}

func allFit(nodes []*node) bool {
	for i, a := range nodes {
		for _, b := range nodes[:i] {
			if !a.spellings[0].Fits(b.spellings[0]) {
				return false
			}
		}
	}
	return true
}
