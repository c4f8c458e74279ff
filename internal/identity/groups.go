package identity

import (
	"slices"
	"strings"

	"waldo/internal/caption"
)

// Groups put together the identities that may be one person's, for a split to treat as one.
type Groups struct {
	directory *Directory
	sets      disjointSets[string]
	members   map[string][]string // by root, sorted
}

// A Mention is a person in a caption, as far as groups need them. Those of one person in one caption share a group.
type Mention struct {
	Reading  caption.Reading
	Identity string // who they were taken to be, if that is settled
}

// Mentions gives what a split must know of a caption's people. linked has the identity of each one who has a link.
func Mentions(text string, people []caption.Person, linked map[int]string) []Mention {
	var mentions []Mention
	for i, person := range people {
		identity, isLinked := linked[i]
		if isLinked && identity != person.Identity {
			mentions = append(mentions, Mention{Reading: ReadingOf(identity)})
			continue
		}
		reading := person.Reading()
		mentions = append(mentions, Mention{reading, person.Identity})
		// A folder takes "Hollis" for the one Hollis whom it knows, though another source may know more.
		written := person.Written(text)
		if !isLinked && ByNameOnly(reading.Identity) && written != reading.Name && written != "" {
			asWritten := caption.Reading{Name: written, Identity: caption.NameIdentity(written)}
			mentions = append(mentions, Mention{asWritten, person.Identity})
		}
	}
	return mentions
}

// NewGroups joins each mention to everyone whom it could mean, if they are few. Earlier identities are those that an
// older version held out, which captions may spell in other ways by now.
func NewGroups(people []Person, mentions []Mention, earlier []string) *Groups {
	done := map[Mention]bool{}
	var readings []caption.Reading
	for _, m := range mentions {
		if !done[m] {
			done[m] = true
			readings = append(readings, m.Reading)
		}
	}
	g := &Groups{directory: NewDirectory(people, readings), members: map[string][]string{}}
	for m := range done {
		g.add(m)
	}
	for _, identity := range filter(earlier, func(identity string) bool { return !g.sets.has(identity) }) {
		g.add(Mention{Reading: ReadingOf(identity)})
	}
	for root, members := range g.sets.all() {
		g.members[root] = slices.Sorted(slices.Values(members))
	}
	return g
}

func (g *Groups) identityOf(reading caption.Reading) string {
	if n := g.directory.nodeOf(reading); n != nil {
		return n.Identity
	}
	return reading.Identity
}

func (g *Groups) add(m Mention) {
	own := g.identityOf(m.Reading)
	g.sets.join(own, own)
	if m.Identity != "" {
		g.sets.join(own, m.Identity)
	}
	if n := g.directory.nodeOf(m.Reading); n != nil {
		g.sets.join(own, n.same.Identity)
	}
	// A Wikidata id comes from the file's category or its "depicts", which settle it.
	if ByNameOnly(m.Reading.Identity) {
		for _, other := range g.directory.related(spell(m.Reading)) {
			g.sets.join(own, other.Identity)
		}
	}
}

// related gives the few people, known or not, whom a name could mean. If they are many, it gives the few known ones.
func (d *Directory) related(spelling caption.Spelling) []*node {
	words := spelling.Words()
	if len(words) == 0 {
		return nil
	}
	var known, strangers []*node
	if spelling.Full() {
		readings := []caption.Spelling{spelling, rotated(spelling)}
		// A second surname is often left off: "Gabriel García Márquez".
		if last := len(words) - 1; last > 1 && len(words[last-1]) > 1 {
			readings = append(readings, caption.Spell(strings.Join(words[:last], " ")))
		}
		for _, reading := range readings {
			known = append(known, d.people.fitting(reading)...)
			strangers = append(strangers, d.fullNames.fitting(reading)...)
		}
	} else {
		known, strangers = d.people.shortenedTo(spelling), d.fullNames.shortenedTo(spelling)
	}
	// A vaguer spelling decides for itself whether it is unsure among few.
	strangers = filter(strangers, func(n *node) bool {
		return !spelling.Full() || len(words[0]) == 1 || !vague(n)
	})
	everyone := persons(slices.Concat(known, strangers))
	// A spelling that is unsure itself is one of the others, and no further person.
	isPerson := func(n *node) bool { return n.known || !n.hasSpelling(spelling) && !vague(n) && len(n.candidates) == 0 }
	if len(filter(everyone, isPerson)) <= MostCandidates {
		return everyone
	}
	return few(persons(known))
}

// Of names the group of a mention that the groups were made with.
func (g *Groups) Of(m Mention) string { return g.OfIdentity(g.identityOf(m.Reading)) }

// OfIdentity names an identity's group by its first member.
func (g *Groups) OfIdentity(identity string) string { return g.Members(identity)[0] }

// Members lists the identities in the same group as the given one.
func (g *Groups) Members(identity string) []string {
	if members := g.members[g.sets.root(identity)]; members != nil {
		return members
	}
	return []string{identity}
}
