package caption

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"waldo/internal/dataset/drop"
)

var cropMarker = regexp.MustCompile(
	`(?i)(?:^|\PL)(?:cropped|recortad[ao]|recadrée?|ritagliat[ao]|zugeschnitten)|\(crop\b`,
)

// Screen applies the filters that need only a file's name and date. An unknown date passes.
func Screen(fileName, date string) drop.Reason {
	// A crop keeps the whole photo's caption, which names people who are no longer in it.
	if cropMarker.MatchString(path.Base(fileName)) {
		return drop.Cropped
	}
	if year, known := LatestYear(date); known && year < 1990 {
		return drop.Before1990
	}
	return ""
}

// ReadsAsEnglish reports whether a description has English prose left after cleaning.
func ReadsAsEnglish(description string) bool {
	p := newPhrase(Clean(description, ""))
	return slices.ContainsFunc(p.words, func(w word) bool { return stopWords[w.text] }) && !foreign(p)
}

// FullNames gives a person's main name, and those of their aliases that are more than one word, as folded words.
func FullNames(person Known) []string {
	var names []string
	for _, id := range newIdentities([]Known{person}) {
		for i, form := range id.forms {
			if i == 0 || form.full() {
				names = append(names, strings.TrimSpace(strings.Join(form.words, " ")+" "+form.suffix))
			}
		}
	}
	return names
}
