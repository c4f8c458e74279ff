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

// A Mention is a person in a caption, as far as groups need them.
type Mention struct {
	Reading  caption.Reading
	Identity string // who they were taken to be, if that is settled
}

// NewGroups joins each mention to everyone whom it could mean, if they are few. Earlier identities are those that an
// older version held out, which captions may spell in other ways by now.
func NewGroups(people []Person, mentions []Mention, earlier []string) *Groups {
	mentions = slices.Clone(mentions)
	var readings []caption.Reading
	current := map[string]bool{}
	for _, m := range mentions {
		readings = append(readings, m.Reading)
		current[m.Reading.Identity] = true
	}
	for _, identity := range earlier {
		if !current[identity] {
			mentions = append(mentions, Mention{Reading: ReadingOf(identity)})
			readings = append(readings, ReadingOf(identity))
		}
	}

	g := &Groups{directory: NewDirectory(people, readings), members: map[string][]string{}}
	done := map[Mention]bool{}
	for _, m := range mentions {
		if !done[m] {
			done[m] = true
			g.add(m)
		}
	}
	for _, identity := range earlier {
		g.sets.join(identity, g.identityOf(ReadingOf(identity)))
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
		for _, other := range g.directory.related(caption.Spell(m.Reading.Name)) {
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
	if len(filter(everyone, func(n *node) bool { return n.known || !n.hasSpelling(spelling) })) <= MostCandidates {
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
