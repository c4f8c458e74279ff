package caption

import (
	"slices"
	"strings"
)

// The tagger learnt from news, where "Norton in 2010" would be a town or a firm. So a proper noun that stands where
// captions put people is tagged again, alone in a short sentence: a probe. Well-known places and firms fail it.
type probe struct {
	before, after string
	least         float64 // the probability of a person that passes
	whole         bool    // every word must be in one name
}

var (
	// The lenient probe passes nearly any rare word, and is for where the caption's wording already suggests a person.
	lenientProbe   = probe{"", " and his wife", 0.9, false}
	strictProbe    = probe{"I met ", " today.", 0.1, false}
	wholeNameProbe = probe{"I met ", " today.", 0.9, true}
)

// A doubt is words that may be a name, and the probes that they must all pass.
type doubt struct {
	mention
	spelling string
	probes   []probe
}

// probeDoubts adds to the entities of each phrase the people that pass their probes.
func probeDoubts(tagger Tagger, phrases []phrase, entities [][]Entity) ([][]Entity, error) {
	doubts := make([][]doubt, len(phrases))
	var sentences []string
	for i, p := range phrases {
		doubts[i] = p.doubts(tagger, entities[i])
		for _, d := range doubts[i] {
			for _, q := range d.probes {
				sentences = append(sentences, q.before+d.spelling+q.after)
			}
		}
	}
	answers, err := tagger.Tag(sentences)
	if err != nil {
		return nil, err
	}
	for i, p := range phrases {
		for _, d := range doubts[i] {
			if d.passes(answers[:len(d.probes)]) {
				entities[i] = append(
					entities[i],
					Entity{Start: p.words[d.first].start, End: p.words[d.last].end, Person: true},
				)
			}
			answers = answers[len(d.probes):]
		}
	}
	return entities, nil
}

func (d doubt) passes(answers [][]Entity) bool {
	for i, q := range d.probes {
		passed := false
		for _, e := range answers[i] {
			passed = passed || e.Probability >= q.least && e.Start <= len(q.before) &&
				(!q.whole || e.Person && e.End >= len(q.before)+len(d.spelling))
		}
		if !passed {
			return false
		}
	}
	return true
}

// doubts lists the proper nouns that were not tagged as people, and may be.
func (p phrase) doubts(tagger Tagger, entities []Entity) []doubt {
	tags := p.tagsOfWords(entities)
	var doubts []doubt
	for i := 0; i < len(p.words); i++ {
		if parts := camelCaseParts(p.words[i].text); p.inAddress(i) && p.words[i].capitalised() && len(parts) > 1 {
			doubts = append(doubts, doubt{mention{i, i}, strings.Join(parts, " "), []probe{wholeNameProbe}})
			continue
		}
		run, ok := p.properNounAt(i)
		if !ok {
			continue
		}
		i = run.last
		if probes, ok := p.probesFor(run, tagger, tags); ok {
			doubts = append(doubts, doubt{run, p.text[p.words[run.first].start:p.words[run.last].end], probes})
		}
	}
	return doubts
}

// tagsOfWords gives each word's entity, or the zero Entity. A person wins over anything else.
func (p phrase) tagsOfWords(entities []Entity) []Entity {
	tags := make([]Entity, len(p.words))
	for _, e := range entities {
		m, ok := p.covering(e)
		for i := m.first; ok && i <= m.last; i++ {
			if !tags[i].Person {
				tags[i] = e
			}
		}
	}
	return tags
}

// properNounAt gives the run of capitalised words that starts at word i, unless that is a title or a stop word.
func (p phrase) properNounAt(i int) (mention, bool) {
	w := p.words[i]
	if !w.capitalised() || stopWords[w.folded] && !w.initial() ||
		titles[w.folded] && p.beforeProperNoun(mention{i, i}) {
		return mention{}, false
	}
	m := mention{i, i}
	for {
		next := m.last + 1
		for particles[p.at(next).folded] && !p.at(next).capitalised() && p.spaced(next-1) {
			next++
		}
		joined := p.spaced(next-1) || p.compound(next-1) || p.words[next-1].initial() && p.gap(next-1) == ". "
		if w := p.at(next); !joined || !w.capitalised() || stopWords[w.folded] && !w.initial() || months[w.folded] {
			return m, true
		}
		m.last = next
	}
}

// probesFor decides what a proper noun must pass to be taken for a person; ok is false if nothing suggests one.
func (p phrase) probesFor(m mention, tagger Tagger, tags []Entity) (probes []probe, ok bool) {
	const longestName = 5
	tagged := 0
	for i := m.first; i <= m.last; i++ {
		w := p.words[i]
		if tags[i].Person {
			tagged++
		} else if captionNouns[w.folded] || prepositions[w.folded] || months[w.folded] && m.first == m.last {
			return nil, false
		}
	}
	length := m.length()
	switch {
	case length > longestName || tagged == length || p.isNamesake(m) || p.inAddress(m.first),
		length > 1 && surnameNamesakes[p.words[m.last].folded] && !tags[m.last].Person:
		return nil, false
	case tagged > 0:
		// One word of two is half a name.
		return []probe{wholeNameProbe}, length == 2 && tags[m.first].End > 0 && tags[m.last].End > 0
	case m.first == 0:
		return p.probesForOpening(m, tagger, tags)
	default:
		return p.probesForLater(m, tags)
	}
}

// probesForOpening judges the words that open a caption, by what follows them.
func (p phrase) probesForOpening(m mention, tagger Tagger, tags []Entity) (probes []probe, ok bool) {
	first, named, lone := p.words[0], tags[0].End > 0, m.last == 0
	inVocabulary := tagger.Rank(first.folded) > 0
	inflected := strings.HasSuffix(first.text, "s") || strings.HasSuffix(first.text, "ly")
	// The word may have its capital only because it comes first.
	everyday := lone && inVocabulary && !usuallyCapitalised(first, tagger) || !named && (inVocabulary || inflected)
	lenient, both := []probe{lenientProbe}, []probe{lenientProbe, strictProbe}
	switch {
	case p.beforePosition(m.last) || named && p.beforeCompanion(m.last, tags):
		return nil, true
	case captionVerbs[p.at(m.last+1).text] || p.beforeDate(m.last):
		return lenient, true
	case everyday:
		return both, p.beforeCircumstance(m.last)
	case p.beforeVerb(m.last) || p.beforeCircumstance(m.last) || named && p.beforePlaceOrDate(m.last) && lone:
		return lenient, true
	case p.beforePlaceOrDate(m.last) || tags[0].Probability >= doubtfulProbability && lone:
		return both, true
	default:
		return p.probesForLater(m, tags)
	}
}

// An entity of another kind is in doubt from this probability of being a person.
const doubtfulProbability = 0.05

// probesForLater judges a proper noun anywhere in a caption, by what is beside it.
func (p phrase) probesForLater(m mention, tags []Entity) (probes []probe, ok bool) {
	first, before, noun := p.words[m.first], p.at(m.first-1), p.at(m.first-2).folded
	isPerson := func(i int) bool { return i >= 0 && i < len(tags) && tags[i].Person }
	afterPerson := before.text == "and" && isPerson(m.first-2)
	// The tagger knows "Premier League" for one name.
	titled := titles[before.folded] && before.capitalised() && p.spaced(m.first-1) &&
		(tags[m.first].Start == first.start || offices[before.folded] != "" || before.folded == "lord")
	switch {
	case likenesses[noun] && (before.text == "of" || before.text == "to" || before.text == "for"),
		p.beforePosition(m.last) && !prepositions[before.text] && !strings.Contains(p.gap(m.first-1), "("):
		return []probe{lenientProbe}, true
	case tags[m.first].End == 0:
		return nil, false
	case titled, afterPerson && m.first <= 3:
		return []probe{lenientProbe}, true
	case pictures[noun] && before.text == "of":
		return []probe{lenientProbe, strictProbe}, true
	default:
		beforePerson := p.at(m.last+1).text == "and" && isPerson(m.last+2)
		fullName := m.first < m.last && isGivenName(first.folded) && !determiners[before.folded]
		return []probe{wholeNameProbe}, afterPerson || beforePerson || fullName
	}
}

// beforeCompanion reports whether word i is followed by "with" and a person.
func (p phrase) beforeCompanion(i int, tags []Entity) bool {
	const longestTitle = 3
	following := tags[min(i+2, len(tags)):min(i+3+longestTitle, len(tags))]
	return p.at(i+1).text == "with" && slices.ContainsFunc(following, func(e Entity) bool { return e.Person })
}

// beforeVerb reports whether word i seems to be the subject of what a person does: "waves", "speaking at".
func (p phrase) beforeVerb(i int) bool {
	if adverbs[p.at(i+1).folded] && p.spaced(i) {
		i++
	}
	next, then := p.at(i+1), p.at(i+2)
	participle := strings.HasSuffix(next.text, "ing") && !next.capitalised() && !captionNouns[next.text]
	return p.spaced(i) && (captionVerbs[next.folded] || participle && (stopWords[then.folded] || then.capitalised()))
}

// beforeCircumstance reports whether word i is followed as a pictured person often is: "at the fair", "with his dog".
func (p phrase) beforeCircumstance(i int) bool {
	next := p.at(i + 1)
	return p.spaced(i) && circumstances[next.text] && p.at(i+2).folded != "night" ||
		next.text == "on" && (p.at(i+2).text == "set" || p.at(i+3).text == "set" || p.at(i+2).text == "stage") ||
		p.at(i+2).text == "his" || p.at(i+2).text == "her"
}

// beforePlaceOrDate reports whether word i is followed as a person or a place may be: "in 2010", or by nothing.
func (p phrase) beforePlaceOrDate(i int) bool {
	next := p.at(i + 1)
	switch {
	case i == len(p.words)-1:
		return true
	case next.text == "s":
		// In "Butler's Andrew Smith" it is a team.
		return !p.at(i + 2).capitalised()
	case p.gap(i) == ", ":
		return next.numeric() || months[next.folded] || placeOrDate[next.text] || captionVerbs[next.text] ||
			stopWords[next.text] && !determiners[next.text]
	case p.gap(i) == " (":
		return next.numeric()
	default:
		return p.spaced(i) && (placeOrDate[next.text] || next.numeric())
	}
}

func (p phrase) beforeDate(i int) bool {
	return p.at(i+1).text == "in" && (p.at(i+2).numeric() || months[p.at(i+2).folded])
}

// beforePosition reports whether word i is followed by "(left)" or the like.
func (p phrase) beforePosition(i int) bool {
	if p.gap(i) != " (" {
		return false
	}
	for positionFillers[p.at(i+1).text] || ordinal(p.at(i+1).text) > 0 {
		i++
	}
	return positionWords[p.at(i+1).text] && len(p.at(i+1).text) > 1 || p.at(i+1).text == "centre"
}
