package dataset

import (
	"regexp"
	"strings"
)

// The groups, from the freest.
const (
	Agreement  = "agreement"
	Permissive = "permissive"
	Copyleft   = "copyleft"
)

// LicenceGroups lists the groups, from the freest.
var LicenceGroups = []string{Agreement, Permissive, Copyleft}

var (
	restricted = regexp.MustCompile(`\b(nc|nd|non ?commercial|no ?deriv\w*)\b`)
	patterns   = []struct {
		group   string
		pattern *regexp.Regexp
	}{
		{
			Agreement,
			regexp.MustCompile(`^(copyrighted free use|no restrictions|cc0|cc zero|public domain|pdm?|wtfpl)\b`),
		},
		{Permissive, regexp.MustCompile(`^(ogl c|kogl type 1)\b`)},
		{Copyleft, regexp.MustCompile(`^(cc (by )?sa|[al]?gpl(v\d)?|gfdl|odbl|ogl|fal|cecill|nagi by sa)\b`)},
		{
			Permissive,
			regexp.MustCompile(`^(cc by|mit|bsd|apache|attribution|ogdl|licence ouverte|ospl|godl india|beerware)\b`),
		},
	}
)

// LicenceGroup is the group of a licence's short name, or empty where it is not known to be free.
func LicenceGroup(shortName string) string {
	name := strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(shortName, "-", " "))), " ")
	for _, p := range patterns {
		if p.pattern.MatchString(name) && !restricted.MatchString(name) {
			return p.group
		}
	}
	return ""
}
