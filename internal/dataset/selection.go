package dataset

import (
	"cmp"
	"slices"
)

// GenderBalanced is the subset in which each split names about as many women as men.
const GenderBalanced = "gender-balanced"

// SubsetNames lists the subsets that a version can be limited to.
var SubsetNames = []string{InteractiveSubset, DebiasedSubset, GenderBalanced}

// Why a selection leaves a file out.
const (
	OtherLicence  = "other_licence"
	OutsideSubset = "outside_the_subset"
	Unconfirmed   = "held_out_but_unconfirmed"
)

// A Selection says which of a collection's kept files a version takes. The zero value takes all.
type Selection struct {
	Seed     uint64   `json:"seed"`
	Subsets  []string `json:"subsets,omitempty"`
	Licences []string `json:"licenses,omitempty"` // groups
	Verified bool     `json:"verified,omitempty"`
}

// Excludes says why a sample is not wanted, or nothing if it is.
func (s Selection) Excludes(sample *Sample) string {
	if len(s.Licences) > 0 && !slices.Contains(s.Licences, LicenceGroup(sample.Attribution.License)) {
		return OtherLicence
	}
	for _, subset := range s.Subsets {
		if subset != GenderBalanced && !slices.Contains(sample.Subsets(), subset) {
			return OutsideSubset
		}
	}
	return ""
}

// A Choice is where a selection puts each candidate.
type Choice struct {
	Splits  map[string][]int // indices, in the order of their ranks
	HeldOut Sides
	LeftOut map[string]int
	Genders map[string]int
}

// Choose splits all the candidates before it leaves any out, so that every selection holds out the same people.
func (s Selection) Choose(candidates []Candidate, earlier Sides) Choice {
	outcomes, heldOut := Partition(candidates, earlier, s.Seed)
	c := Choice{map[string][]int{}, heldOut, map[string]int{}, map[string]int{}}
	for i, split := range outcomes {
		switch candidate := candidates[i]; {
		case !slices.Contains(Splits, split):
			c.LeftOut[split]++
		case candidate.Excluded != "":
			c.LeftOut[candidate.Excluded]++
		case s.Verified && split != Train && !candidate.Confirmed:
			c.LeftOut[Unconfirmed]++
		default:
			c.Splits[split] = append(c.Splits[split], i)
		}
	}
	for split, chosen := range c.Splits {
		slices.SortStableFunc(chosen, func(a, b int) int { return cmp.Compare(candidates[a].Rank, candidates[b].Rank) })
		if slices.Contains(s.Subsets, GenderBalanced) {
			balanced := balance(candidates, chosen)
			c.LeftOut[OutsideSubset] += len(chosen) - len(balanced)
			chosen = balanced
		}
		c.Splits[split] = chosen
		if len(chosen) == 0 {
			delete(c.Splits, split)
		}
		for _, i := range chosen {
			for _, gender := range candidates[i].Genders {
				c.Genders[gender]++
			}
		}
	}
	return c
}

// balance drops samples that lean to the commoner of men and women, until neither is.
func balance(candidates []Candidate, chosen []int) []int {
	lean := func(i int) (men int) {
		for _, gender := range candidates[i].Genders {
			switch gender {
			case "male":
				men++
			case "female":
				men--
			}
		}
		return men
	}
	excess := 0
	for _, i := range chosen {
		excess += lean(i)
	}
	return slices.DeleteFunc(chosen, func(i int) bool {
		own := lean(i)
		if own*excess <= 0 || (excess-own)*excess < 0 {
			return false
		}
		excess -= own
		return true
	})
}
