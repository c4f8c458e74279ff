package wikimedia

import (
	"slices"
	"strings"
)

// The paper reports on three broad groups of occupations. These are the commonest items of each.
var occupationGroups = [][2]string{
	{"athlete", "Q2066131 Q937857 Q3665646 Q10871364 Q19204627 Q11774891 Q10833314 Q11513337 " +
		"Q2309784 Q12299841 Q10843402 Q14089670 Q11338576 Q11303721 Q378622"},
	{"performer", "Q33999 Q10800557 Q10798782 Q2259451 Q177220 Q488205 Q639669 Q4610556 Q245068 Q5716684 Q2252262"},
	{"politician", "Q82955 Q372436 Q193391"},
}

// OccupationGroups names the broad groups that a person's occupations fall in.
func OccupationGroups(occupations []string) []string {
	groups := []string{}
	for _, group := range occupationGroups {
		held := func(item string) bool { return slices.Contains(occupations, item) }
		if slices.ContainsFunc(strings.Fields(group[1]), held) {
			groups = append(groups, group[0])
		}
	}
	return groups
}

// GenderLabel names the two commonest gender items; all others count as "other", and none as "unknown".
func GenderLabel(item string) string {
	switch item {
	case "":
		return "unknown"
	case "Q6581097":
		return "male"
	case "Q6581072":
		return "female"
	default:
		return "other"
	}
}
