package dataset

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// Why a kept file is in no split.
const (
	Straddles  = "people_in_two_splits"
	Unscorable = "held_out_but_trivial_or_unlinked"
)

// A Candidate is what choosing and splitting need to know of a sample.
type Candidate struct {
	Identities []string // those that may be one person's count as one
	Scorable   bool     // it has a link, and is not trivial
	Excluded   string   // why it is in no split, if its labels or the selection rule it out
	Unscored   string   // why it cannot be held out, if the selection leaves it no link to score
	Genders    []string
	Rank       uint64
}

// Sides maps identities to the split that they belong to.
type Sides map[string]string

// ByGroup gives each group of identities the side of its members. One that has members on both goes to test.
func (s Sides) ByGroup(groupOf func(identity string) string) Sides {
	sides := Sides{}
	for identity, side := range s {
		if group := groupOf(identity); sides[group] != Test {
			sides[group] = side
		}
	}
	return sides
}

// Held-out splits take this share of the scorable samples each, up to about the size of the paper's.
const (
	heldOutShare = 0.1
	heldOutMost  = 7000
	// Fewer samples than this make a score meaningless, and then nothing is held out.
	heldOutLeast = 3
)

// Partition puts every identity on one side, and each sample in the split where all its identities are. It returns
// each sample's split or its reason for being in none, and the held-out identities. Earlier sides are kept: those who
// were held out stay so.
func Partition(samples []Candidate, earlier Sides, seed uint64) (outcomes []string, heldOut Sides) {
	g := newGraph(samples, seed)
	scorable := 0
	for _, sample := range samples {
		if sample.Scorable {
			scorable++
		}
	}
	target := min(int(heldOutShare*float64(scorable)+0.5), heldOutMost)
	g.assign(earlier)
	// People who appear together form a group. Whole groups cost nothing to hold out, so they go before any is split.
	for _, tolerance := range []float64{0, 1, 3} {
		for _, split := range []string{Test, Validation} {
			g.grow(split, target, tolerance)
		}
	}
	if min(g.scored[Test], g.scored[Validation]) < heldOutLeast {
		g.assign(earlier)
	}

	heldOut = Sides{}
	for identity, side := range earlier {
		heldOut[identity] = side
	}
	for person, side := range g.side {
		if side != Train {
			heldOut[g.names[person]] = side
		}
	}
	for i := range samples {
		outcomes = append(outcomes, g.outcome(i))
	}
	return outcomes, heldOut
}

// A graph joins people by the samples that they share.
type graph struct {
	samples  []Candidate
	names    []string
	peopleOf [][]int
	photosOf [][]int
	order    []int // people, shuffled by the seed in a way that adding others does not disturb
	side     []string
	scored   map[string]int
}

func newGraph(samples []Candidate, seed uint64) *graph {
	g := &graph{samples: samples, peopleOf: make([][]int, len(samples))}
	numbers := map[string]int{}
	var ranks []uint64
	for i, sample := range samples {
		for _, identity := range sample.Identities {
			person, seen := numbers[identity]
			if !seen {
				person = len(g.names)
				numbers[identity] = person
				g.names = append(g.names, identity)
				g.photosOf = append(g.photosOf, nil)
				g.order = append(g.order, person)
				ranks = append(ranks, Rank(seed, identity))
			}
			if !slices.Contains(g.peopleOf[i], person) {
				g.peopleOf[i], g.photosOf[person] = append(g.peopleOf[i], person), append(g.photosOf[person], i)
			}
		}
	}
	slices.SortFunc(g.order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	return g
}

// Rank is a key's place in the seed's shuffle.
func Rank(seed uint64, key string) uint64 {
	digest := sha256.Sum256(append(binary.LittleEndian.AppendUint64(nil, seed), key...))
	return binary.LittleEndian.Uint64(digest[:])
}

func (g *graph) assign(sides Sides) {
	g.side, g.scored = make([]string, len(g.names)), map[string]int{}
	for person, identity := range g.names {
		g.side[person] = cmp.Or(sides[identity], Train)
	}
	for i := range g.samples {
		g.scored[g.outcome(i)]++
	}
}

func (g *graph) outcome(sample int) string {
	split := Train
	for i, person := range g.peopleOf[sample] {
		if i > 0 && g.side[person] != split {
			return Straddles
		}
		split = g.side[person]
	}
	if split != Train && !g.samples[sample].Scorable {
		return Unscorable
	}
	return split
}

// grow moves groups of people into a held-out split until it reaches the target. A group may cut at most tolerance
// samples in two for each one that it brings.
func (g *graph) grow(split string, target int, tolerance float64) {
	tried := make([]bool, len(g.names))
	for _, person := range g.order {
		if g.scored[split] >= target {
			return
		}
		if g.side[person] != Train || tried[person] {
			continue
		}
		group, touched := g.group(person, target, tolerance > 0)
		before := g.count(touched)
		g.move(group, split)
		after := g.count(touched)
		gained, cut := after[split]-before[split], after[Straddles]-before[Straddles]
		if gained > 0 && float64(cut) <= tolerance*float64(gained) && g.scored[split]+gained <= 2*target {
			g.scored[split] += gained
			continue
		}
		g.move(group, Train)
		for _, member := range group {
			tried[member] = tolerance == 0
		}
	}
}

// group gathers those who appear with a person, and their samples: the whole connected component, unless it may be
// cut. Then it stays small, and leaves out anyone far more photographed than the first, who appears with everyone.
func (g *graph) group(first, target int, cut bool) (group, touched []int) {
	const cutGroupSamples = 200
	most := min(target, cutGroupSamples)
	inGroup, seen := map[int]bool{first: true}, map[int]bool{}
	group = []int{first}
	for next := 0; next < len(group); next++ {
		for _, sample := range g.photosOf[group[next]] {
			if !seen[sample] {
				seen[sample], touched = true, append(touched, sample)
			}
			for _, other := range g.peopleOf[sample] {
				famous := len(g.photosOf[other]) > 3*len(g.photosOf[first])+3
				if !inGroup[other] && g.side[other] == Train && (!cut || !famous && len(touched) <= most) {
					inGroup[other], group = true, append(group, other)
				}
			}
		}
	}
	return group, touched
}

func (g *graph) move(group []int, split string) {
	for _, person := range group {
		g.side[person] = split
	}
}

func (g *graph) count(samples []int) map[string]int {
	counts := map[string]int{}
	for _, sample := range samples {
		counts[g.outcome(sample)]++
	}
	return counts
}
