package dataset

import (
	"regexp"

	"waldo/internal/caption"
)

// Redact is the last check on a sample before it is published: it takes every form of its people's names out of every
// text field. people[i] has all the names of person i. A text field that is added to Sample must be added here.
func (s *Sample) Redact(people []caption.Known) {
	names := caption.NewRedactor(people)
	masked, masks := names.Caption(s.Caption, s.People)
	if masked != s.Caption {
		s.Caption, s.People, s.Verbs = masked, masks, caption.Verbs(masked)
	}
	s.Attribution.redact(names)
}

func (a *Attribution) redact(names caption.Redactor) {
	// A standard licence is the same for everyone, so "Public Domain Mark" tells nothing of someone called Mark.
	if LicenceGroup(a.License) == "" || !standardLicence.MatchString(a.License) || names.Spells(a.License) {
		a.License = names.Field(a.License)
	}
	// Half an address leads nowhere.
	for _, address := range []*string{&a.LicenseURL, &a.PageURL} {
		if !standardAddress.MatchString(*address) && names.Field(*address) != *address {
			*address = ""
		}
	}
	artist := names.Field(a.Artist)
	// The rest of a credit may still give the person away, and the photo's page has all of it.
	if artist != a.Artist && a.PageURL != "" {
		artist = ""
	}
	a.Artist = artist
}

var (
	standardLicence = regexp.MustCompile(`^(?i:public domain(?: mark)?|[A-Z]+)(?:[ -](?:[A-Z]{2,4}|v?[\d.]+))*$`)
	// These name a page by its number, or a Creative Commons licence.
	standardAddress = regexp.MustCompile(`^[^?]*\?curid=\d+$|^https?://creativecommons\.org/[a-z0-9./_-]*$`)
)
