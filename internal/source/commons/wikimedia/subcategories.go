package wikimedia

import (
	"regexp"
	"slices"
	"strings"

	"waldo/internal/caption"
)

var (
	brackets = regexp.MustCompile(`\s*\([^()]*\)`)
	// What may come before the name: photos of the person, or an occasion that they were at.
	showing = regexp.MustCompile(`^(?:|.*\b(?:and|with)|(?:\w+ ){0,3}` +
		`(?:photo(?:graph)?s|portraits|pictures|images|selfies|meetings?|visits?|trips?|speeches|concerts?|` +
		`performances?|appearances?|interviews?|conferences?|inaugurations?|weddings?) (?:of|by|with|between))$`)
	// "Photographs by" is what a photographer took.
	authored = regexp.MustCompile(`\b(?:photo(?:graph)?s|portraits|pictures|images|selfies) by$`)
	// Whatever the grammar, these hold likenesses and traces of a person, not photos.
	notThePerson = regexp.MustCompile(`\b(?:art|artworks?|paintings?|painted|drawings?|caricatures?|cartoons?|` +
		`statues?|sculptures?|stamps?|coins?|banknotes|graffiti|murals?|posters?|wax|effigy|effigies|` +
		`popular culture|fiction|social media|twitter|facebook|instagram|videos?|audio|named|against|` +
		`protests?|signatures?|impersonators?|supporters|graves?|memorials?|monuments?|` +
		`tussaud\w*|grevin|waxworks?|panoptikum)\b`)
	// A likeness is "in", "on" or "as" its medium. The same nouns elsewhere are props and occasions: "with medals",
	// "at a comics festival", "in a book shop".
	inMedium = regexp.MustCompile(`\b(?:in|on|as) (?:\w+ ){0,2}(?:` + media + `)(?:$| (?:of|by|in|from|and)\b)`)
	// The same kind before the name: "Medals with Sally Ride".
	mediumWith = regexp.MustCompile(`(?:^| )(?:` + media + `)(?: (?:of|by|in|from|and)\b.*)? (?:with|and)$`)
)

// Most are plural, as categories have them: "in a T-shirt" and "on television" do hold photos of the person.
const media = `comics?|comic (?:books|strips)|manga|anime|animation|illustrations?|engravings?|etchings?|` +
	`lithographs?|woodcuts?|prints|sketches|silhouettes?|icons|frescos|frescoes|mosaics?|stained glass(?: windows)?|` +
	`tapestry|tapestries|embroidery|ceramics|porcelain|tiles|busts?|reliefs?|medals|medallions?|plaques?|tokens|` +
	`money|currency|postcards|cards|covers|books|literature|magazines|newspapers|advertisements|advertising|` +
	`billboards|banners|signs|flags|logos|heraldry|stickers|badges|buttons|t shirts|mugs|merchandise|souvenirs|` +
	`toys|dolls|puppets?|masks|figurines?|figures|lego|floats|tattoos|memes|computer games|cosplay|parodies|satire|` +
	`ai generated (?:images|media)`

// PersonCentric reports whether a subcategory holds photos of a person who goes by the given names. It does where the
// name stands whole, and what follows says when, where or with whom; a noun after it makes the name a label for
// something else.
func PersonCentric(title string, names []string) bool {
	words := caption.Words(brackets.ReplaceAllString(title, " "))
	for _, name := range names {
		own := caption.Words(brackets.ReplaceAllString(name, " "))
		for at := 0; len(own) > 0 && at+len(own) <= len(words); at++ {
			if !slices.Equal(words[at:at+len(own)], own) {
				continue
			}
			before, after := strings.Join(words[:at], " "), words[at+len(own):]
			// The bare name of someone else in the family may be an alias too.
			if before+strings.Join(after, "") != "" && showing.MatchString(before) && !authored.MatchString(before) &&
				!isLikeness(before, strings.Join(after, " ")) && leadsOn(after) {
				return true
			}
		}
	}
	return false
}

func isLikeness(before, after string) bool {
	return notThePerson.MatchString(before+" "+after) || inMedium.MatchString(after) || mediumWith.MatchString(before)
}

// leadsOn reports whether words begin as a circumstance does: with a preposition, a conjunction, a verb or a date.
func leadsOn(words []string) bool {
	if len(words) == 0 {
		return true
	}
	switch tag := caption.PartsOfSpeech("he " + strings.Join(words, " "))[1].Tag; {
	case words[0] == "of" || words[0] == "s" || words[0] == "for" || words[0] == "building":
		return false
	case strings.HasPrefix(tag, "VB"):
		// "Impersonators" and "records" can pass for verbs; a category's own verbs end in -ing.
		return strings.HasSuffix(words[0], "ing")
	default:
		return slices.Contains([]string{"IN", "TO", "CC", "CD"}, tag) ||
			slices.Contains([]string{"aboard", "onboard", "alongside", "backstage", "live", "portraits"}, words[0])
	}
}
