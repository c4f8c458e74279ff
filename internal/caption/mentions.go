package caption

import (
	"slices"
	"strings"
)

// A mention is words first to last of a phrase, both included.
type mention struct{ first, last int }

func (m mention) length() int { return m.last - m.first + 1 }

func (m mention) overlaps(other mention) bool { return m.first <= other.last && other.first <= m.last }

// mentions joins what the tagger found with the known names, in order and without overlaps.
func (p phrase) mentions(entities []Entity, known identities) []mention {
	var tagged []mention
	for _, entity := range entities {
		if m, ok := p.covering(entity); ok && entity.Person && !p.unlikely(m, entity) {
			tagged = append(tagged, m)
		}
	}
	tags := p.tagsOfWords(entities)
	spelled := p.knownMentions(known, tags)
	found := slices.Clone(spelled)
	for _, m := range p.join(tagged) {
		// Where the tagger runs two known names together, their own edges are better.
		inside := overlapping(spelled, m)
		if len(inside) > 1 && p.nameAt(inside[0]).full() {
			continue
		}
		for _, part := range p.splitAtPunctuation(m) {
			parts := []mention{part}
			if !slices.Contains(inside, part) {
				parts = p.splitFused(part)
			}
			for _, part := range parts {
				if part, ok := p.trim(part); ok {
					found = append(found, part)
				}
			}
		}
	}
	for i, m := range found {
		found[i] = p.extend(m, tags)
	}
	found = slices.DeleteFunc(merge(append(found, p.peerages()...), mention.overlaps), p.isNamesake)
	return p.joinSurnameFirst(p.joinNicknames(found), tags, known)
}

// unlikely reports whether the words before a tagged name speak against a person, and the tagger is not sure enough.
func (p phrase) unlikely(m mention, e Entity) bool {
	before := p.at(m.first - 1).text
	if !p.spaced(m.first - 1) {
		return false
	}
	unsure := e.Probability > 0 && e.Probability < 0.9 && m.first == m.last
	return kindsOfThing[before] && m.first == m.last ||
		unsure && (before == "the" || before == "at" || before == "in" || before == "to")
}

// overlapping gives those of some mentions, which are in order and apart, that overlap another.
func overlapping(mentions []mention, m mention) []mention {
	first, _ := slices.BinarySearchFunc(mentions, m.first, func(other mention, i int) int { return other.last - i })
	after, _ := slices.BinarySearchFunc(mentions, m.last+1, func(other mention, i int) int { return other.first - i })
	return mentions[first:after]
}

func (p phrase) covering(entity Entity) (mention, bool) {
	first, _ := slices.BinarySearchFunc(p.words, entity.Start+1, func(w word, at int) int { return w.end - at })
	after, _ := slices.BinarySearchFunc(p.words, entity.End, func(w word, at int) int { return w.start - at })
	return mention{first, after - 1}, first < after
}

// knownMentions finds known names in full, and known surnames that are no part of something else's name.
func (p phrase) knownMentions(known identities, tags []Entity) []mention {
	var found []mention
	searched := map[string]bool{}
	for _, id := range known {
		for _, form := range id.forms {
			stageName := form.words[0] == "the"
			for _, m := range p.occurrences(form.words) {
				if form.full() && (!stageName || p.meansPerson(m, tags)) {
					found = append(found, m)
				}
			}
			if stageName || searched[form.surname()] {
				continue
			}
			searched[form.surname()] = true
			for _, m := range p.occurrences([]string{form.surname()}) {
				if p.meansPerson(m, tags) {
					found = append(found, m)
				}
			}
		}
	}
	return merge(found, mention.overlaps)
}

// meansPerson judges a known person's short name, which may also be a place or an everyday word: "Hope for peace".
func (p phrase) meansPerson(m mention, tags []Entity) bool {
	tag := tags[m.last]
	subject := p.beforeVerb(m.last) || p.beforeCircumstance(m.last) || p.beforePosition(m.last)
	switch {
	case p.nextToProperNoun(m) || p.at(m.last+1).text == "of" && !tag.Person:
		return false
	case p.startsSentence(m.first):
		next := p.at(m.last + 1)
		return subject || tag.Person || p.beforeDate(m.last) || next.text == "and" &&
			m.last+2 < len(tags) && tags[m.last+2].Person
	default:
		return tag.End == 0 && !determiners[p.at(m.first-1).folded] || tag.Person || p.beforePosition(m.last) ||
			titles[p.at(m.first-1).folded]
	}
}

func (p phrase) occurrences(words []string) []mention {
	var found []mention
	same := func(w word, folded string) bool { return w.folded == folded }
	for _, first := range p.index[words[0]] {
		m := mention{first, first + len(words) - 1}
		if m.last < len(p.words) && slices.EqualFunc(p.words[first:m.last+1], words, same) &&
			len(p.splitAtPunctuation(m)) == 1 && (len(words) > 1 && !stopWords[words[0]] || p.standsAsName(m)) {
			found = append(found, m)
		}
	}
	return found
}

// standsAsName rules out the everyday uses of a word that is also a name.
func (p phrase) standsAsName(m mention) bool {
	w := p.words[m.last]
	before := p.at(m.first - 1)
	date := months[w.folded] &&
		(p.gap(m.first-1) == " " && (before.numeric() || before.folded == "in") ||
			p.gap(m.last) == " " && p.at(m.last+1).numeric())
	return (w.capitalised() || !hasCase(w.text)) && !w.initial() && !date && !stopWords[w.folded]
}

func (p phrase) nextToProperNoun(m mention) bool {
	before := p.at(m.first - 1)
	return p.beforeProperNoun(m) ||
		p.gap(m.first-1) == " " && before.capitalised() && !titles[before.folded] && !stopWords[before.folded]
}

func (p phrase) beforeProperNoun(m mention) bool {
	next := p.at(m.last + 1)
	return (p.gap(m.last) == " " || p.gap(m.last) == "-") && next.capitalised() && !months[next.folded] &&
		!stopWords[next.folded]
}

// join mends names that the tagger cut at an initial, a hyphen, a particle or a quoted nickname.
func (p phrase) join(mentions []mention) []mention {
	return merge(mentions, func(a, b mention) bool {
		if b.first == a.last+1 {
			lone := a.first == a.last || b.first == b.last
			gap := p.gap(a.last)
			if p.words[a.last].initial() {
				gap = strings.TrimPrefix(gap, ".")
			}
			return p.compound(a.last) || isQuote(gap) || gap == " " && (lone || p.words[a.last].initial())
		}
		if p.onlyParticles(a.last, b.first) {
			return true
		}
		between := p.at(a.last + 1)
		nickname := isQuote(p.gap(a.last)) && isQuote(p.gap(a.last+1))
		middle := p.gap(a.last) == " " && (particles[between.folded] || between.initial()) && len(p.gap(a.last+1)) <= 2
		return a.overlaps(b) || b.first == a.last+2 && (nickname || middle)
	})
}

// onlyParticles reports whether what lies between two words is as "van der", "v.d." or the Catalan "i".
func (p phrase) onlyParticles(after, before int) bool {
	if before <= after+1 || before > after+3 || p.gap(after) != " " {
		return false
	}
	return !slices.ContainsFunc(p.words[after+1:before], func(w word) bool {
		return !particles[w.text] && w.text != "d" && w.text != "i" && (w.text != "v" || before == after+2)
	}) && len(p.gap(before-1)) <= 2
}

// compound reports whether words i and i+1 are parts of one, as in "O'Neill" and "Jean-Luc".
func (p phrase) compound(i int) bool {
	gap := p.gap(i)
	return gap == "-" || (gap == "'" || gap == "’") && p.at(i+1).folded != "s"
}

func isQuote(gap string) bool {
	mark := strings.TrimSpace(gap)
	return mark != gap && quotes[mark]
}

func (p phrase) splitAtPunctuation(m mention) []mention {
	parts := []mention{m}
	for i := m.first; i < m.last; i++ {
		gap := p.gap(i)
		abbreviated := len(p.words[i].folded) <= 2 || titles[p.words[i].folded]
		if strings.ContainsAny(gap, ",;:/&()|#@") && !suffixes[p.words[i+1].folded] || gap == ". " && !abbreviated ||
			p.words[i].latin() != p.words[i+1].latin() {
			parts[len(parts)-1].last = i
			parts = append(parts, mention{i + 1, m.last})
		}
	}
	return parts
}

// trim drops titles and possessives; ok is false where no name is left.
func (p phrase) trim(m mention) (trimmed mention, ok bool) {
	for m.first < m.last && (titles[p.words[m.first].folded] || p.words[m.first].text == "the") {
		m.first++
	}
	for m.first < m.last && stopWords[p.words[m.last].text] {
		m.last--
	}
	w := p.words[m.first]
	if m.first < m.last {
		return m, true
	}
	titleOfNext := titles[w.folded] && (p.gap(m.last) == " " || p.gap(m.last) == ". " && len(w.text) <= 4) &&
		p.at(m.last+1).capitalised()
	return m, !titleOfNext && !w.initial() && !suffixes[w.folded] && !stopWords[w.text] &&
		strings.ContainsFunc(w.text, isLetter)
}

// extend takes in the initials, particles, hyphenated parts and suffix around a name.
func (p phrase) extend(m mention, tags []Entity) mention {
	for {
		before, gap := p.at(m.first-1), p.gap(m.first-1)
		particle := particles[before.folded] && !stopWords[before.folded]
		hyphenated := gap == "-" && before.capitalised() && !before.allCapitals() && !prefixes[before.folded] &&
			!titles[before.folded] && !tags[m.first-1].Person && p.gap(m.first-2) != "-"
		if p.compound(m.first-1) && (particle || before.initial()) || hyphenated ||
			gap == " " && particle && m.first == m.last ||
			(gap == ". " || gap == ".") && p.isPersonalInitial(m.first-1) {
			m.first--
			continue
		}
		break
	}
	for end := p.restOfName(m, tags); end > m.last; end = p.restOfName(m, tags) {
		m.last = end
	}
	next, gap := p.at(m.last+1), p.gap(m.last)
	regnal := regnalLetters[next.text] && titles[p.at(m.first-1).folded] && m.first == m.last
	if suffixes[next.folded] && (next.capitalised() || next.text == "jr" || next.text == "sr") &&
		(gap == " " || gap == ", ") || regnal && gap == " " {
		m.last++
	}
	return m
}

// restOfName is the last word of a part that continues a name, or else the name's own last word.
func (p phrase) restOfName(m mention, tags []Entity) int {
	next, lone := p.at(m.last+1), m.first == m.last
	syllable := p.gap(m.last) == "-" && !lone && len(next.text) <= 5 && !next.numeric() && !adjectiveEndings[next.text]
	if p.compound(m.last) && next.capitalised() && (!lone || !tags[m.last+1].Person && tags[m.last+1].End > 0) ||
		syllable ||
		particles[p.words[m.last].folded] && p.beforeProperNoun(m) {
		return m.last + 1
	}
	// "Piet v.d. Merwe".
	if p.gap(m.last) == " " && next.text == "v" && p.at(m.last+2).text == "d" && p.at(m.last+3).capitalised() {
		return m.last + 3
	}
	// "Lula da Silva", "Jan van der Berg" and "Peter the Great".
	surname := m.last + 1
	for w := next; p.gap(surname-1) == " " && !w.capitalised(); w = p.at(surname) {
		epithet := w.text == "the" && epithets[p.at(surname+1).folded]
		if !epithet && (!particles[w.text] || stopWords[w.text] || w.text == "y") {
			break
		}
		surname++
	}
	if surname > m.last+1 && p.gap(surname-1) == " " && p.at(surname).capitalised() {
		return surname
	}
	return m.last
}

// isPersonalInitial tells the "J." of a name from the last letter of "U.S." or "D.C.".
func (p phrase) isPersonalInitial(i int) bool {
	if !p.at(i).initial() {
		return false
	}
	pair := p.at(i-1).text + p.at(i).text
	return p.gap(i-1) != "." || !slices.Contains([]string{"US", "UK", "UN", "DC", "EU", "SA", "NY", "FC", "MP"}, pair)
}

// isNamesake reports whether the name is only part of the name of a place, a prize or a ship.
func (p phrase) isNamesake(m mention) bool {
	if ships[p.at(m.first-1).folded] && p.at(m.first-1).allCapitals() || namesakes[p.words[m.last].folded] {
		return true
	}
	for i := m.last + 1; i <= m.last+4 && p.gap(i-1) == " "; i++ {
		if !p.at(i).capitalised() || stopWords[p.at(i).folded] {
			return false
		}
		if noun := p.words[i].folded; namesakes[noun] || surnameNamesakes[noun] && i == m.last+1 {
			return true
		}
		// In a headline every word has a capital, so only these can lead on to the noun.
		if !namesakeModifiers[p.words[i].folded] {
			return false
		}
	}
	return false
}

// merge sorts mentions and unites the neighbours that belong together.
func merge(mentions []mention, together func(a, b mention) bool) []mention {
	slices.SortFunc(mentions, func(a, b mention) int { return a.first - b.first })
	var merged []mention
	for _, m := range mentions {
		if last := len(merged) - 1; last >= 0 && together(merged[last], m) {
			merged[last].last = max(merged[last].last, m.last)
		} else {
			merged = append(merged, m)
		}
	}
	return merged
}
