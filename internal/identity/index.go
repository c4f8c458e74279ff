package identity

import (
	"cmp"
	"slices"
	"strings"

	"waldo/internal/caption"
)

// An entry is one spelling of a person's name, filed under one of its given names.
type entry struct {
	given string
	of    *node
}

// An index finds the few people whose names could match a spelling, without comparing it with every name.
type index struct {
	bySurname   map[string][]entry // sorted by given name
	byGivenName map[string][]*node
}

func newIndex(nodes []*node) index {
	x := index{map[string][]entry{}, map[string][]*node{}}
	for _, n := range nodes {
		for _, spelling := range n.spellings {
			words := spelling.Words()
			surname := words[len(words)-1]
			for _, given := range givenNames(words) {
				x.bySurname[surname] = append(x.bySurname[surname], entry{given, n})
			}
		}
		if main := n.spellings[0]; main.Full() {
			x.byGivenName[main.Words()[0]] = append(x.byGivenName[main.Words()[0]], n)
		}
	}
	for _, entries := range x.bySurname {
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.given, b.given) })
	}
	return x
}

// givenNames are all the words but the surname, or else the only word.
func givenNames(words []string) []string { return words[:max(1, len(words)-1)] }

// fitting gives everyone whom a full name could mean.
func (x index) fitting(spelling caption.Spelling) []*node {
	words := spelling.Words()
	entries, first := x.bySurname[words[len(words)-1]], words[0]
	var found []*node
	collect := func(from string, matches func(given, from string) bool) {
		at, _ := slices.BinarySearchFunc(entries, from, func(e entry, from string) int {
			return cmp.Compare(e.given, from)
		})
		for ; at < len(entries) && matches(entries[at].given, from); at++ {
			found = append(found, entries[at].of)
		}
	}
	same := func(given, from string) bool { return given == from }

	collect(first, strings.HasPrefix)
	for length := 1; length < len(first); length++ {
		collect(first[:length], same)
	}
	for _, middle := range givenNames(words)[1:] {
		collect(middle, same)
	}
	for _, nickname := range caption.Nicknames(first) {
		collect(nickname, same)
		collect(nickname[:1], same)
	}
	// An initial also stands for a nickname that starts with another letter: "W." for "Bill".
	if len(first) == 1 {
		collect("", strings.HasPrefix)
	}
	return filter(distinct(found), func(n *node) bool { return spelling.FitsAny(n.spellings) })
}

// shortenedTo gives everyone whose surname a short name is, or if that is nobody, those whose given name it is.
func (x index) shortenedTo(short caption.Spelling) []*node {
	words := short.Words()
	var found []*node
	for _, e := range x.bySurname[words[len(words)-1]] {
		if slices.ContainsFunc(e.of.spellings, short.Ends) {
			found = append(found, e.of)
		}
	}
	if len(found) == 0 && len(words) == 1 {
		found = slices.Clone(x.byGivenName[words[0]])
	}
	return distinct(found)
}

// distinct sorts nodes by identity, and leaves one of each.
func distinct(nodes []*node) []*node {
	slices.SortFunc(nodes, func(a, b *node) int { return cmp.Compare(a.Identity, b.Identity) })
	return slices.Compact(nodes)
}

func filter[T any](all []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
