package identity

import (
	"cmp"
	"maps"
	"slices"

	"github.com/agnivade/levenshtein"

	"waldo/internal/caption"
)

// Lookup finds whom a user means by an identity, a name or an alias. Each match is one person: as every source knows
// them, and then as captions spell them. It is sure only of a single match whose whole name that is.
func (d *Directory) Lookup(who string) (matches [][]caption.Known, sure bool) {
	nodes, sure := d.lookup(who)
	for _, person := range persons(nodes) {
		matches = append(matches, d.allOf(person))
	}
	return matches, sure && len(matches) == 1
}

func (d *Directory) lookup(who string) (nodes []*node, sure bool) {
	if n := cmp.Or(d.known[who], d.spelled[who]); n != nil {
		return []*node{n}, true
	}
	spelling := caption.Spell(who)
	if len(spelling.Words()) == 0 {
		return nil, false
	}
	exact := filter(d.people.fitting(spelling), func(known *node) bool { return known.hasSpelling(spelling) })
	n := d.spelled[namePrefix+spelling.String()]
	switch {
	case len(exact) > 0 || n == nil:
		return exact, true
	case len(n.candidates) > 0:
		return n.candidates, false
	case !spelling.Full():
		if others := append(d.people.shortenedTo(spelling), d.fullNames.shortenedTo(spelling)...); len(others) > 0 {
			return append(others, n), false
		}
	}
	return []*node{n}, true
}

func (d *Directory) allOf(person *node) []caption.Known {
	var all []caption.Known
	for _, nodes := range []map[string]*node{d.known, d.spelled} {
		var same []*node
		for _, n := range nodes {
			if n.same == person {
				same = append(same, n)
			}
		}
		for _, n := range distinct(same) {
			all = append(all, n.Known)
		}
	}
	return all
}

// Near gives up to five names that a user may have meant by one that matches nobody, the nearest first.
func (d *Directory) Near(who string) []string {
	const most = 5
	typed := caption.Spell(who)
	if len(typed.Words()) == 0 {
		return nil
	}
	distances := map[string]int{}
	for _, nodes := range []map[string]*node{d.known, d.spelled} {
		for _, n := range nodes {
			for _, spelling := range n.spellings {
				distance := levenshtein.ComputeDistance(typed.String(), spelling.String())
				sameSurname := slices.Contains(typed.Words(), spelling.Words()[len(spelling.Words())-1])
				best, seen := distances[n.same.Name]
				if (distance <= 1+len(typed.String())/5 || sameSurname) && (!seen || distance < best) {
					distances[n.same.Name] = distance
				}
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], cmp.Compare(a, b))
	})
	return names[:min(len(names), most)]
}
