package caption

import (
	"path"
	"regexp"
	"slices"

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
