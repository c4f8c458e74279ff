package builtin

import (
	"regexp"
	"slices"
	"strings"

	"waldo/internal/caption"
	"waldo/internal/dataset"
)

const (
	mostPhraseWords = 16
	mostTitleWords  = 3
)

var (
	// A word may hold digits, hyphens and apostrophes. The other tokens end a clause.
	tokenPattern = regexp.MustCompile(`[\pL\pN][\pL\pN'’-]*|[.;!?)]`)
	// Verbs in the present, the past or the participle, which are no titles.
	verbLike = regexp.MustCompile(`(?:[^s]s|ed|\w{3}ing)$`)

	// functionWords say nothing by themselves that a picture could show.
	functionWords = strings.Fields(`a an the and or but with without to of in on at by for from as while when who whom
		which that is are was were be been being has have had it its this these those both also s next near beside
		behind between front into onto up pictured shown seen photo photograph here there`)
	clauseEnds = strings.Fields(`. ; ! ? ) while whilst as whereas`)
	// describers begin what is said of one person, even of the last in a list.
	describers   = strings.Fields(`in with wearing dressed`)
	titleOpeners = strings.Fields(`. ; and with as while`)

	// A posture leaves the caption with the other positions, but is one that a crop shows.
	articles = map[caption.Posture]string{
		caption.NoPosture: "a ", caption.Seated: "a seated ", caption.Standing: "a standing ",
	}
)

// phrases gives each person a description made of their title and the words after their name: "Goalkeeper [NAME] dives
// as [NAME] shoots" gives "a goalkeeper dives" and "a person shoots".
func phrases(s *dataset.Sample, positions []caption.Position) []string {
	result, mentions := make([]string, len(s.People)), caption.InOrder(s.People)
	between := strings.Split(caption.WithoutPositions(s.Caption), caption.Mask)
	if len(between) != len(mentions)+1 {
		return result
	}
	for i, mention := range mentions {
		if result[mention.Person] != "" {
			continue
		}
		before := tokens(between[i])
		subject, said := title(before, i > 0), clause(tokens(between[i+1]))
		// What follows "A and B" is said of both.
		endsList := i > 0 && len(before) > 0 && before[0] == "and" && len(before) == 1+len(subject)
		if endsList && len(said) > 0 && !slices.Contains(describers, said[0]) {
			said = nil
		}
		if len(subject)+len(said) == 0 {
			continue
		}
		if len(subject) == 0 {
			subject = []string{"person"}
		}
		article := articles[positions[mention.Person].Posture]
		result[mention.Person] = article + strings.Join(slices.Concat(subject, said), " ")
	}
	return result
}

func tokens(text string) []string { return tokenPattern.FindAllString(strings.ToLower(text), -1) }

// clause keeps the words up to the end of the first clause, without function words at its end.
func clause(words []string) []string {
	if len(words) > 0 && words[0] == "and" {
		return nil
	}
	if end := slices.IndexFunc(words, func(word string) bool { return slices.Contains(clauseEnds, word) }); end >= 0 {
		words = words[:end]
	}
	words = words[:min(len(words), mostPhraseWords)]
	for len(words) > 0 && slices.Contains(functionWords, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	return words
}

// title finds the nouns just before a name, such as "first lady". Words that run on from another name are a verb.
func title(before []string, followsName bool) []string {
	start := len(before)
	for start > 0 && !slices.Contains(functionWords, before[start-1]) && !slices.Contains(clauseEnds, before[start-1]) {
		start--
	}
	words := before[start:]
	opensPhrase := start == 0 && !followsName || start > 0 && slices.Contains(titleOpeners, before[start-1])
	if !opensPhrase || len(words) > mostTitleWords || slices.ContainsFunc(words, verbLike.MatchString) {
		return nil
	}
	return words
}
