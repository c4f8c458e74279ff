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
	Improbable    = "link_below_min_probability"
	// Contradicted samples have one name and one box, which would pass for a link, and the person is not in that box.
	Contradicted = "one_name_not_in_its_one_box"
)

// A Selection says which of a collection's kept files a version takes. The zero value takes all.
type Selection struct {
	Seed     uint64   `json:"seed"`
	Subsets  []string `json:"subsets,omitempty"`
	Licences []string `json:"licenses,omitempty"` // groups
	Verified bool     `json:"verified,omitempty"`
	// MinProbability drops the links that are less likely to be right, unless reviewers have confirmed them.
	MinProbability float64 `json:"min_probability,omitempty"`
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
	LeftOut map[int]Omission // by index
	Genders map[string]int
}

// An Omission is why a candidate is in no split.
type Omission struct {
	Reason string
	Split  string // the one that its people are in, if they are all in one
}

// Choose splits all the candidates before it leaves any out, so that every selection holds out the same people.
func (s Selection) Choose(candidates []Candidate, earlier Sides) Choice {
	outcomes, heldOut := Partition(candidates, earlier, s.Seed)
	c := Choice{map[string][]int{}, heldOut, map[int]Omission{}, map[string]int{}}
	for i, split := range outcomes {
		switch candidate := candidates[i]; {
		case !slices.Contains(Splits, split):
			c.LeftOut[i] = Omission{Reason: split}
		case candidate.Excluded != "":
			c.LeftOut[i] = Omission{candidate.Excluded, split}
		case split != Train && candidate.Unscored != "":
			c.LeftOut[i] = Omission{candidate.Unscored, split}
		default:
			c.Splits[split] = append(c.Splits[split], i)
		}
	}
	for split, chosen := range c.Splits {
		slices.SortStableFunc(chosen, func(a, b int) int { return cmp.Compare(candidates[a].Rank, candidates[b].Rank) })
		if slices.Contains(s.Subsets, GenderBalanced) {
			var surplus []int
			chosen, surplus = balance(candidates, chosen)
			for _, i := range surplus {
				c.LeftOut[i] = Omission{OutsideSubset, split}
			}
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
func balance(candidates []Candidate, chosen []int) (kept, surplus []int) {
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
	for _, i := range chosen {
		own := lean(i)
		if own*excess <= 0 || (excess-own)*excess < 0 {
			kept = append(kept, i)
			continue
		}
		excess -= own
		surplus = append(surplus, i)
	}
	return kept, surplus
}
