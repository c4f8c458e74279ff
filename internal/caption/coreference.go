package caption

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A cluster is the mentions of one person. The first has their fullest name.
type cluster struct {
	mentions []mention
	names    []name
	identity *identity
	wife     bool
}

// cluster groups mentions by person. A mention that could be either of two people is neither.
func (p phrase) cluster(mentions []mention, known identities) []*cluster {
	// Full names go first, so that each short one sees everyone whom it could mean.
	fullness := func(m mention) int {
		n := p.nameAt(m)
		if n.full() {
			return len(n.words) + 1
		}
		return 0
	}
	slices.SortStableFunc(mentions, func(a, b mention) int { return fullness(b) - fullness(a) })

	var clusters []*cluster
	for _, m := range mentions {
		n := p.nameAt(m)
		own := &cluster{
			identity: known.resolve(p.at(m.first-1).folded, n),
			wife:     !n.full() && wifeTitles[p.at(m.first-1).folded],
		}
		candidates := filter(clusters, func(c *cluster) bool { return c.spells(n, own.wife) })
		if len(candidates) == 0 {
			candidates = filter(clusters, func(c *cluster) bool { return p.mayBe(c, m, own) })
		}
		if len(candidates) == 1 {
			own = candidates[0]
		} else {
			if !n.full() {
				own.identity = identifyShortName(n, own, clusters, known)
			}
			clusters = append(clusters, own)
		}
		own.mentions, own.names = append(own.mentions, m), append(own.names, n)
	}
	return clusters
}

func (c *cluster) spells(n name, wife bool) bool {
	return c.wife == wife && slices.ContainsFunc(c.names, n.equal)
}

// mayBe reports whether a mention, which alone would be the person own, can belong to a cluster.
func (p phrase) mayBe(c *cluster, m mention, own *cluster) bool {
	n := p.nameAt(m)
	if n.full() {
		if c.identity != nil && own.identity != nil {
			return c.identity == own.identity
		}
		// Side by side, "Ken Griffey" and "Ken Griffey Jr." are father and son.
		father := n.suffix != c.names[0].suffix && p.sameSentence(m, c.mentions[0])
		return !father && !slices.ContainsFunc(c.names, func(other name) bool { return !n.fits(other) })
	}
	// Nobody is introduced after being referred to: "President Nixon and Patricia Nixon" are two people.
	if own.wife || m.first < c.mentions[0].first && p.sameSentence(m, c.mentions[0]) {
		return false
	}
	return c.names[0].full() && slices.ContainsFunc(c.names, n.shortens) ||
		c.identity != nil && slices.ContainsFunc(c.identity.forms, n.equal)
}

func (p phrase) sameSentence(a, b mention) bool {
	for i := min(a.last, b.last); i < max(a.first, b.first); i++ {
		if w := p.words[i]; strings.ContainsAny(p.gap(i), ".!?") && !titles[w.folded] && len(w.folded) > 2 {
			return false
		}
	}
	return true
}

// identifyShortName resolves a surname or given name that no fuller name in the caption accounts for.
func identifyShortName(n name, own *cluster, others []*cluster, known identities) *identity {
	id := own.identity
	// "Ronald Reagan and his wife Nancy" leaves out a shared surname.
	for _, other := range others {
		if id == nil && other.names[0].full() {
			id = known.resolve("", name{words: append(slices.Clone(n.words), other.names[0].surname())})
		}
	}
	if own.wife || slices.ContainsFunc(others, func(c *cluster) bool { return c.identity == id }) {
		return nil
	}
	return id
}

// addRepeats masks what is left of each person's names, since any one of them would give the person away.
func (p phrase) addRepeats(clusters []*cluster) {
	taken := make([]bool, len(p.words))
	take := func(m mention) {
		for i := m.first; i <= m.last; i++ {
			taken[i] = true
		}
	}
	add := func(c *cluster, mentions []mention) {
		for _, m := range mentions {
			if !slices.Contains(taken[m.first:m.last+1], true) {
				c.mentions = append(c.mentions, m)
				take(m)
			}
		}
	}
	for _, c := range clusters {
		for _, m := range c.mentions {
			take(m)
		}
	}
	for _, c := range clusters {
		for _, n := range c.allNames() {
			if len(n.words) > 1 || c.identity != nil {
				add(c, p.occurrences(n.words))
			}
		}
	}
	for _, c := range clusters {
		for _, n := range c.names {
			// A surname that begins another name, as in "the Jonas Brothers", is not the person's.
			add(c, slices.DeleteFunc(p.occurrences([]string{n.surname()}), p.beforeProperNoun))
		}
	}
}

func (c *cluster) allNames() []name {
	names := slices.Clone(c.names)
	if c.identity != nil {
		names = append(names, c.identity.forms...)
	}
	slices.SortStableFunc(names, func(a, b name) int { return len(b.words) - len(a.words) })
	return slices.CompactFunc(names, name.equal)
}

func (p phrase) person(c *cluster) Person {
	var person Person
	for i, m := range c.mentions {
		start, end := p.words[m.first].start, p.words[m.last].end
		// The stop of "Jr." belongs to the name.
		if last := p.words[m.last].folded; (last == "jr" || last == "sr") && strings.HasPrefix(p.text[end:], ".") {
			end++
		}
		if i == 0 {
			person.Name = p.text[start:end]
		}
		from := utf8.RuneCountInString(p.text[:start])
		person.Mentions = append(person.Mentions, Span{from, from + utf8.RuneCountInString(p.text[start:end])})
	}
	slices.SortFunc(person.Mentions, func(a, b Span) int { return a[0] - b[0] })
	person.Identity = NameIdentity(person.Name)
	switch {
	case c.identity != nil:
		person.Name, person.Identity = c.identity.Name, c.identity.Identity
	case c.wife:
		person.Identity = NameIdentity("Mrs " + person.Name)
	}
	return person
}
