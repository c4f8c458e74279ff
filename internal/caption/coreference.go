package caption

import (
	"slices"
	"strings"
)

// A cluster is the mentions of one person. The first has their fullest name.
type cluster struct {
	mentions []mention
	names    []name
	seconds  []name
	identity *identity
	style    style
	// A wife, such as "Mrs. Lee", is not the known person of that surname.
	wife bool
}

// people finds everyone whom the text names, with all their mentions.
func (p phrase) people(entities []Entity, known identities) []*cluster {
	mentions := p.mentions(entities, known)
	seconds := p.secondNames(mentions)
	taken := make([]bool, len(p.words))
	for _, s := range seconds {
		take(taken, s.second)
	}
	var names, addresses []mention
	for _, m := range mentions {
		if m.first == m.last && p.inAddress(m.first) {
			addresses = append(addresses, m)
		} else if take(taken, m) {
			names = append(names, m)
		}
	}
	clusters := p.cluster(nil, names, known)
	owners := map[mention]*cluster{}
	for _, c := range clusters {
		for _, m := range c.mentions {
			owners[m] = c
		}
	}
	for _, s := range seconds {
		if owner := owners[s.first]; owner != nil {
			owner.mentions, owner.seconds = append(owner.mentions, s.second), append(owner.seconds, p.nameAt(s.second))
		}
	}
	p.addRepeats(clusters, taken, p.tagsOfWords(entities))
	clusters = p.addAddresses(clusters, taken, known)
	// Those that are left name someone new.
	return p.cluster(clusters, filter(addresses, func(m mention) bool { return take(taken, m) }), known)
}

// take marks a mention's words, and reports whether it could: none of them may be marked yet.
func take(taken []bool, m mention) bool {
	if slices.Contains(taken[m.first:m.last+1], true) {
		return false
	}
	for i := m.first; i <= m.last; i++ {
		taken[i] = true
	}
	return true
}

// cluster adds mentions to the clusters of their people. A mention that could be either of two people is neither.
func (p phrase) cluster(clusters []*cluster, mentions []mention, known identities) []*cluster {
	alone := make([]*cluster, len(mentions))
	for i, m := range mentions {
		n, before := p.nameAt(m), p.at(m.first-1).folded
		alone[i] = &cluster{
			mentions: []mention{m}, names: []name{n}, identity: known.resolve(before, n), style: p.styleOf(m),
			wife: !n.full() && wifeTitles[before],
		}
	}
	// Full names go first, so that each short one sees everyone whom it could mean.
	fullness := func(c *cluster) int {
		if c.names[0].full() {
			return len(c.names[0].words) + 1
		}
		return 0
	}
	slices.SortStableFunc(alone, func(a, b *cluster) int { return fullness(b) - fullness(a) })

	for _, own := range alone {
		n := own.names[0]
		candidates := filter(clusters, func(c *cluster) bool { return c.spells(own) })
		if len(candidates) == 0 {
			candidates = filter(clusters, func(c *cluster) bool { return p.mayBe(c, own) })
		}
		if len(candidates) == 1 {
			candidates[0].absorb(own)
			continue
		}
		if !n.full() {
			own.identity = identifyShortName(n, own, clusters, known)
		}
		clusters = append(clusters, own)
	}
	return clusters
}

func (c *cluster) absorb(other *cluster) {
	c.mentions = append(c.mentions, other.mentions...)
	if !slices.ContainsFunc(c.names, other.names[0].equal) {
		c.names = append(c.names, other.names[0])
	}
}

// spells reports whether a cluster has the very name of a lone mention.
func (c *cluster) spells(own *cluster) bool {
	n := own.names[0]
	return slices.ContainsFunc(c.names, n.equal) && (n.full() || c.wife == own.wife && !c.style.clashes(own.style))
}

// mayBe reports whether a lone mention can belong to a cluster.
func (p phrase) mayBe(c, own *cluster) bool {
	m, n := own.mentions[0], own.names[0]
	sameSentence := p.sentences[m.first] == p.sentences[c.mentions[0].first]
	if n.full() {
		if c.identity != nil && own.identity != nil {
			return c.identity == own.identity
		}
		// Side by side, "Ken Griffey" and "Ken Griffey Jr." are father and son.
		father := n.suffix != c.names[0].suffix && sameSentence
		return !father && !slices.ContainsFunc(c.names, func(other name) bool { return !n.fits(other) })
	}
	// Nobody is introduced after being referred to: "President Nixon and Patricia Nixon" are two people.
	if m.first < c.mentions[0].first && sameSentence {
		return false
	}
	if own.wife && c.style.gender != own.style.gender || c.style.clashes(own.style) {
		return false
	}
	return c.names[0].full() && slices.ContainsFunc(c.names, n.shortens) ||
		c.identity != nil && slices.ContainsFunc(c.identity.forms, n.equal)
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
func (p phrase) addRepeats(clusters []*cluster, taken []bool, tags []Entity) {
	// The first person to look for some words takes them all.
	searched := map[string]bool{}
	add := func(c *cluster, kind string, words []string, accept func(mention) bool) {
		key := kind + " " + strings.Join(words, " ")
		if searched[key] {
			return
		}
		searched[key] = true
		for _, m := range p.occurrences(words) {
			if accept(m) && take(taken, m) {
				c.mentions = append(c.mentions, m)
			}
		}
	}
	for _, c := range clusters {
		for _, n := range c.allNames() {
			if len(n.words) > 1 || c.identity != nil || !hasCase(n.words[0]) {
				add(c, "whole", n.words, func(m mention) bool {
					return len(n.words) > 1 && n.words[0] != "the" || p.meansPerson(m, tags)
				})
			}
		}
	}
	for _, c := range clusters {
		for _, n := range c.names {
			// A surname that begins another name, as in "the Jonas Brothers", is not the person's. Nor is the place of
			// a peerage, or an epithet.
			if before := n.words[max(len(n.words)-2, 0)]; before != "of" && before != "the" {
				add(c, "surname", []string{n.surname()}, func(m mention) bool { return !p.beforeProperNoun(m) })
			}
		}
	}
}

// addAddresses masks names that are run together in a hashtag, a handle or a web address.
func (p phrase) addAddresses(clusters []*cluster, taken []bool, known identities) []*cluster {
	var addresses []int
	for i := range p.words {
		if !taken[i] && p.inAddress(i) {
			addresses = append(addresses, i)
		}
	}
	if len(addresses) == 0 {
		return clusters
	}
	all := slices.Clone(clusters)
	for _, id := range known {
		all = append(all, &cluster{names: id.forms[:1], identity: id})
	}
	forms := newFormIndex(nil)
	for person, c := range slices.Backward(all) {
		for _, n := range c.allNames() {
			forms.add(n, person)
		}
	}
	for _, i := range addresses {
		found, ok := forms.fullNameAt(p, i, true)
		if !ok {
			// Part of a name is enough only for someone whom the caption names.
			found, ok = forms.partAt(p, i, true)
			ok = ok && found.person < len(clusters)
		}
		if m := (mention{i, found.last}); ok && take(taken, m) {
			all[found.person].mentions = append(all[found.person].mentions, m)
		}
	}
	return filter(all, func(c *cluster) bool { return len(c.mentions) > 0 })
}

func (c *cluster) allNames() []name {
	names := slices.Concat(c.names, c.seconds)
	if c.identity != nil {
		names = append(names, c.identity.forms...)
	}
	slices.SortStableFunc(names, func(a, b name) int { return len(b.words) - len(a.words) })
	return slices.CompactFunc(names, name.equal)
}

func (p phrase) person(c *cluster) Person {
	var person Person
	for i, m := range c.mentions {
		first, last := p.words[m.first], p.words[m.last]
		stop := 0
		// The stop of "Jr." or of a last initial belongs to the name.
		abbreviated := last.folded == "jr" || last.folded == "sr" ||
			last.initial() && (p.gap(m.last-1) == "." || !p.at(m.last+1).capitalised() && p.gap(m.last) == ". ")
		if abbreviated && strings.HasPrefix(p.text[last.end:], ".") {
			stop = 1
		}
		if i == 0 {
			person.Name = p.text[first.start : last.end+stop]
		}
		person.Mentions = append(person.Mentions, Span{first.runeStart, last.runeEnd() + stop})
	}
	slices.SortFunc(person.Mentions, func(a, b Span) int { return a[0] - b[0] })
	person.Identity = NameIdentity(person.Name)
	if m := c.mentions[0]; strings.ContainsAny(person.Name, ",(") && p.nameAt(m).suffix == "" ||
		m.first == m.last && p.inAddress(m.first) {
		person.Identity = NameIdentity(strings.Join(c.names[0].words, " "))
	}
	switch {
	case c.identity != nil:
		person.Name, person.Identity = c.identity.Name, c.identity.Identity
	case c.wife:
		person.Identity = NameIdentity("Mrs " + person.Name)
	}
	return person
}
