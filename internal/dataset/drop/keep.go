package drop

import (
	"fmt"
	"slices"
	"strings"
)

// Optional are the reasons whose filters a user may lift.
var Optional = []Reason{Before1990, Cropped, Insubstantial}

// Keep lists, in sorted order, the filters that a user has lifted.
type Keep []Reason

// First gives the first of a file's reasons that still drops it.
func (k Keep) First(reasons ...Reason) Reason {
	for _, reason := range reasons {
		if reason != "" && !slices.Contains(k, reason) {
			return reason
		}
	}
	return ""
}

// Suffix goes after the version of a result that the given filters decide, so that lifting or restoring one of them
// makes the result again. It is empty when none of them is lifted.
func (k Keep) Suffix(filters ...Reason) string {
	var suffix strings.Builder
	for _, reason := range k {
		if slices.Contains(filters, reason) {
			suffix.WriteString(" keep=" + string(reason))
		}
	}
	return suffix.String()
}

// ParseKeep reads the names of filters. "none" lifts nothing.
func ParseKeep(names []string) (Keep, error) {
	var keep Keep
	for _, name := range names {
		reason := Reason(strings.TrimSpace(name))
		if slices.Contains(Optional, reason) {
			keep = append(keep, reason)
		} else if reason != "none" {
			return nil, fmt.Errorf("--keep %q is not one of before_1990, cropped, insubstantial, none", name)
		}
	}
	slices.Sort(keep)
	return slices.Compact(keep), nil
}
