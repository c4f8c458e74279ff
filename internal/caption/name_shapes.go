package caption

import (
	"slices"
	"strings"
)

// nameAt reads a mention as a name. It leaves out a nickname in brackets or quotes, turns "Lee, Ann" round, and parts
// "#AnnLee".
func (p phrase) nameAt(m mention) name {
	if m.first == m.last && p.inAddress(m.first) {
		if parts := camelCaseParts(p.words[m.first].text); len(parts) > 1 {
			return nameOf(Words(strings.Join(parts, " ")))
		}
	}
	var words, surname []string
	for i := m.first; i <= m.last; i++ {
		if i > m.first && i < m.last && p.isNickname(i) {
			continue
		}
		if i > m.first && p.gap(i-1) == ", " && !suffixes[p.words[i].folded] {
			words, surname = nil, words
		}
		words = append(words, p.words[i].folded)
	}
	return nameOf(append(words, surname...))
}

// isNickname reports whether word i stands alone in quotes or brackets.
func (p phrase) isNickname(i int) bool {
	return isQuote(p.gap(i-1)) && isQuote(p.gap(i)) || p.gap(i-1) == " (" && p.gap(i) == ") " &&
		p.at(i).capitalised() && !positionWords[p.at(i).folded] && !p.at(i).allCapitals() && p.at(i).latin()
}

// joinNicknames makes one mention of "Ann (Annie) Lee". The first part must be short: in
// "Ann Lee (Norway) Tom Ray" the bracket parts two people.
func (p phrase) joinNicknames(mentions []mention) []mention {
	for _, m := range slices.Clone(mentions) {
		short := m.first == m.last || m.last == m.first+1 && p.words[m.last].initial()
		surname := p.at(m.last + 2)
		if short && p.isNickname(m.last+1) && surname.capitalised() && !stopWords[surname.folded] &&
			!titles[surname.folded] {
			mentions = append(mentions, mention{m.first, m.last + 2})
		}
	}
	return merge(mentions, mention.overlaps)
}

// joinSurnameFirst makes one mention of "Lee, Ann". Two people in a list look the same, so the second word must be a
// given name or take a singular verb, and the pair must not run on into "and" and another single name.
func (p phrase) joinSurnameFirst(mentions []mention, tags []Entity, known identities) []mention {
	joined := slices.Clone(mentions)
	for i, given := range mentions {
		surname := mention{given.first - 1, given.first - 1}
		if i > 0 && mentions[i-1].last == surname.last {
			surname = mentions[i-1]
		} else if surname.first != 0 || tags[0].End == 0 {
			continue
		}
		if p.gap(surname.last) != ", " || p.nameAt(surname).full() || titles[p.at(surname.first-1).folded] {
			continue
		}
		initials := given.first < given.last && p.words[given.last].initial()
		if given.first < given.last && !initials && !isGivenName(p.words[given.last].folded) {
			continue
		}
		pair := mention{surname.first, given.last}
		next := p.at(given.last + 1)
		singular := captionVerbs[next.folded] && strings.HasSuffix(next.folded, "s") && p.spaced(given.last)
		inList := i+1 < len(mentions) && mentions[i+1].first <= given.last+2 && p.gap(mentions[i+1].last) != ", " &&
			!p.nameAt(mentions[i+1]).full() && (next.folded == "and" || p.gap(given.last) == ", ")
		usual := isGivenName(p.words[given.first].folded) && !isGivenName(p.words[surname.last].folded)
		shouted := p.words[surname.last].allCapitals() && !p.words[given.first].allCapitals()
		listed := p.gap(given.last) == "; " || p.gap(surname.first-1) == "; "
		oneOfMany := i > 1 && mentions[i-2].last == surname.first-1 && p.gap(surname.first-1) == ", "
		if known.resolve("", p.nameAt(pair)) != nil || initials ||
			(singular || usual || shouted || listed) && !inList && !oneOfMany {
			joined = append(joined, pair)
		}
	}
	return merge(joined, mention.overlaps)
}

// splitFused parts names that have only spaces between them, as "Ann Lee Tom Ray" has. Where a given name or the
// wording shows that there are several, an even number of plain words are taken two by two.
func (p phrase) splitFused(m mention) []mention {
	parts := p.splitAtGivenNames(m)
	several := len(parts) > 1 || p.inList() && (m.length() > 4 || p.isWholeList(m))
	if !several || m.length()%2 == 1 || !p.plainWords(m) {
		return parts
	}
	var names []mention
	for _, part := range parts {
		for ; part.length() >= 4 && part.length()%2 == 0; part.first += 2 {
			names = append(names, mention{part.first, part.first + 1})
		}
		names = append(names, part)
	}
	return names
}

// splitAtGivenNames starts a new name at each title or given name that follows a surname.
func (p phrase) splitAtGivenNames(m mention) []mention {
	// Five words are more often one long name than two, and so are more that start with no given name.
	givenNamesCount := m.length() < 5 || m.length() > 5 && isGivenName(p.words[m.first].folded) || p.inList()
	var parts []mention
	for i := m.first + 2; i < m.last; i++ {
		w, before := p.words[i], p.words[i-1]
		afterSurname := i-m.first >= 2 && p.gap(i-1) == " " && before.capitalised() && !before.initial() &&
			!isGivenName(before.folded) && !particles[before.folded]
		if afterSurname && (titles[w.folded] || givenNamesCount && isGivenName(w.folded) && !particles[w.folded]) {
			parts, m.first = append(parts, mention{m.first, i - 1}), i
		}
	}
	return append(parts, m)
}

// plainWords reports whether a mention has no initial's stop, hyphen, particle or suffix.
func (p phrase) plainWords(m mention) bool {
	for i := m.first + 1; i <= m.last; i++ {
		if w := p.words[i]; p.gap(i-1) != " " || !w.capitalised() || particles[w.folded] || suffixes[w.folded] {
			return false
		}
	}
	return true
}

// inList reports whether the text has a list of people in order.
func (p phrase) inList() bool {
	return len(p.index["left"]) > 0 && len(p.index["right"]) > 0 || len(p.index["l"]) > 0 && len(p.index["r"]) > 0
}

// isWholeList reports whether a mention is all that follows "left to right:", which promises more than one person.
func (p phrase) isWholeList(m mention) bool {
	before := p.at(m.first - 1).folded
	return (before == "right" || before == "r") && !strings.ContainsAny(p.gap(m.last), ",;&(") &&
		p.at(m.last+1).folded != "and"
}

// peerages finds names such as "Duke of Wellington", whose place is all that tells who is meant.
func (p phrase) peerages() []mention {
	var found []mention
	for i, w := range p.words {
		if !peerages[w.folded] || p.at(i+1).text != "of" || !p.spaced(i) || i+2 >= len(p.words) {
			continue
		}
		if place, ok := p.properNounAt(i + 2); ok && w.capitalised() {
			found = append(found, mention{i, p.endOfCompound(place.first)})
		}
	}
	return found
}

func (p phrase) endOfCompound(i int) int {
	for p.compound(i) && p.at(i+1).capitalised() {
		i++
	}
	return i
}

// A second name is another mention of the person of a first, and is like it in no word.
type secondName struct{ first, second mention }

// secondNames finds what stands beside a name as the same person's: their name in another script, as in
// "Wei Lanfen (魏兰芬)", and their peerage, as in "Arthur Wellesley, 1st Duke of Wellington".
func (p phrase) secondNames(mentions []mention) []secondName {
	const mostWords = 5
	startingAt, endingAt := map[int]mention{}, map[int]mention{}
	for _, m := range mentions {
		startingAt[m.first] = m
		if p.words[m.last].latin() {
			endingAt[m.last] = m
		}
	}
	var found []secondName
	for _, m := range mentions {
		before := m.first - 1
		if p.at(before).numeric() || p.at(before).text == "the" {
			before--
		}
		if owner, ok := endingAt[before]; ok && p.isPeerage(m) && p.gap(before) == ", " && !p.isPeerage(owner) {
			found = append(found, secondName{owner, m})
		}
	}
	otherScript := func(w word) bool { return w.text != "" && !w.latin() && (w.capitalised() || !hasCase(w.text)) }
	for i := 0; i < len(p.words); i++ {
		run := mention{i, i}
		if !otherScript(p.words[i]) {
			continue
		}
		for otherScript(p.at(run.last+1)) && !strings.ContainsAny(p.gap(run.last), "(),;:/|") {
			run.last++
		}
		i = run.last
		// A label may come first: "(simplified Chinese: 魏兰芬; Russian: …)".
		before := run.first - 1
		for strings.Contains(p.gap(run.first-1), ":") && before > run.first-3 &&
			!strings.ContainsAny(p.gap(before), "(;,") {
			before--
		}
		owner, ok := endingAt[before]
		if next, inBrackets := startingAt[run.last+1]; !ok && inBrackets && strings.Contains(p.gap(run.last), "(") {
			owner, ok = next, p.words[next.first].latin()
		}
		if ok && run.last-run.first < mostWords && !p.endsSentence(max(before, 0)) || ok && before < 0 {
			found, endingAt[run.last] = append(found, secondName{owner, run}), owner
		}
	}
	return found
}

func (p phrase) isPeerage(m mention) bool {
	return peerages[p.words[m.first].folded] && p.at(m.first+1).text == "of"
}
