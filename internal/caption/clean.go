package caption

import (
	"regexp"
	"strings"
)

// Building blocks of the patterns below. A proper noun may be an initial or a rank, whose stop ends no sentence.
const (
	picture = `(?i:photo(?:graph)?s?|fotos?|images?|pictures?|pics?|portrait)`
	agency  = `(?:(?i:reuters|xinhua|getty(?: images)?|associated press|agence france-presse|bloomberg|shutterstock|` +
		`anadolu(?: agency)?|wireimage|filmmagic|nurphoto|imagn(?: images)?|usa today(?: sports| network)?|` +
		`alamy|yonhap|` +
		`kyodo|sipa(?: usa)?|zuma(?: press)?|dpa|picture alliance|the canadian press|pa (?:wire|images|media))|` +
		`AP|AFP|EPA(?:-EFE)?|EFE|UPI|AAP|PA|TASS|ANSA|PTI|UN|NASA|POOL)(?: ` + picture + `)?`
	properNoun = `(?:(?:\p{Lu}\.)+|(?:Sgt|Cpl|Lt|Spc|Pfc|Capt|Maj|Col|Tech|Jr|Sr|Dr|Mr|Mrs|Ms|St)\.|` +
		`[\p{Lu}\d][\pL\d'’@_-]*)`
	properName = properNoun + `(?:(?: (?:of|for|the|and|&|de|da|van|von|der|la|via))*[ /]+` + properNoun + `)*`
	sentence   = `(?:^|[.!?)"”] +)`
	toFullStop = `(?:` + properNoun + `|[^.\n]|\.[^ \n])*\.?`
)

// Each pattern's first group is kept, and the rest of its match removed.
var removals = compile(
	// Catalogue records, camera settings and templates fill lines of their own.
	`(?im)^()(?:identifier|title|year|authors?|subjects?|publisher|contributing library|digitizing sponsor|`+
		`view (?:book page|all images)|about this book|software|camera|lens|exposure|aperture|focal length|`+
		`iso|source|date|format|medium|call number|repository|collection|permission|licen[cs]e|keywords|`+
		`virin|unit|accession number) ?:.*$`,
	`(?is)()text appearing before image.*`,
	`(?im)^()(?:english|description|original caption|caption) ?: *`,
	`(?im)()(?:this official white house photo|for documentary purposes the german federal archive|`+
		`the making of this document was supported|for all the files concerned|`+
		`please note that these images|click here to view).*$`,
	// Credits in brackets: "(U.S. Navy photo by …/Released)", "(credit: …)", "(AP Photo/…)".
	`()[(\[][^()\[\]]*(?:(?i:\b(?:`+picture+`|illustration|taken|photographed) (?:by|courtesy|credit)\b|`+
		`\b`+picture+` ?[:/]|\bcredits? ?:|\bcourtesy(?: of\b|:)|/ ?released\b|\bgetty images\b|\bcopyright\b)|©|`+
		`\b(?:Navy|Army|Force|Corps|Guard|DoD|NASA|AP|House|Department) [Pp]hoto\b)(?:[^()\[\]]|\([^()]*\))*[)\]]`,
	`()\((?i:released|cropped|reuters|nasa/[^()]*)\)`,
	// Agencies' credits: "REUTERS/Ann Lee", "(Ann Lee/AP)", "Ann Lee for The Daily News", and their notes to editors.
	`() ?\((?:`+agency+` ?/[^()]*|[^()]*(?:/ ?| via )`+agency+`|[^()]*\bTags: [^()]*)\)`,
	`(?m)(^|[ ,])`+agency+` ?/ ?(?:Handout|`+properName+`)(?: via `+properName+`)?\.?$`,
	`(?m)([.!?)"”] +|\n| [–—|-] )`+properName+`(?: ?[/|,] ?| ?[–-] ?| via | for )`+agency+`(?:/`+properName+`)?\.?$`,
	`(?m)([.!?] +|\n)`+properName+` for The `+properName+`$`,
	`(?m)([.!?] +)\(`+properName+` ?/ ?`+properName+`\)\.?$`,
	`(?m)(`+sentence+`)(?:`+agency+` `+picture+`|(?i:editorial use only|no (?:re)?sales|no archives?))(?:\.|$)`,
	`()\b(?:(?i:`+picture+` date|issue date|(?:mandatory |`+picture+` )*(?:credit|byline) (?:should|must) read) ?:?|`+
		`See PA story)`+toFullStop,
	// Labelled credits run to the end of their sentence.
	`()(?:\b(?i:(?:mandatory )?(?:`+picture+` )?credits?|fotografi[ea]|fotograf|photographer|copyright) ?:|`+
		`Â?©|\(c\) ?\d{4}|\bCopyright (?:\d{4}|by))`+toFullStop,
	`(?m)([.!?)"”,;–—|-] +|\n)`+picture+` ?:`+toFullStop,
	`^()`+picture+` ?: *`+properName+`\.?$`,
	`(?m)(`+sentence+`|[;–—|-] +)(?:(?:`+properName+` |(?i:this|the|a|official) ){0,2}`+
		picture+`(?: was| is)?(?: taken| made| shot)?|(?i:taken|photographed)) (?i:by|courtesy)\b`+toFullStop,
	`(?m)(`+sentence+`)Courtesy (?:of )?`+properName+`(?: [–-] `+properName+`)?\.?$`,
	// A bare "Agency - Photographer" may follow the last sentence.
	`([\pL\d]{4}[.!?]) +`+properName+`(?: [–-] | ?/ ?)`+properName+`$`,
	// Inside a sentence, only the name goes with the credit.
	`(),? \b(?:(?:in|from) an? )?`+
		`(?i:`+picture+`(?: taken)? (?:by|courtesy of)|photographed by|courtesy of) (?:the )?`+properName,
	// Licence terms and requests.
	`(?m)(`+sentence+`)(?i:please (?:attribute|credit|contact|link)|all rights reserved|`+
		`(?:this (?:\w+ ){1,2}(?:is|was) )?(?:licen[cs]ed|released|published) under|`+
		`this (?:\w+ ){1,2}is in the public domain|`+
		`(?:feel )?free to use|if you use this|uploaded (?:with|by|via)|transferred from|cc[ -]by)`+toFullStop,
	// Addresses, camera defaults, archive numbers and footnote marks.
	`()\b(?:https?://|www\.)[^\s)]*[^\s).,]`,
	`()\b(?:SONY DSC|OLYMPUS DIGITAL CAMERA|(?:KONICA )?MINOLTA DIGITAL CAMERA|KODAK Digital Still Camera|`+
		`SAMSUNG (?:CSC|DIGITAL CAMERA|CAMERA PICTURES)|`+
		`(?i:_?(?:DSC[NF]?|IMG|MG|DCIM|PICT|IMGP)[ _-]?\d{3,}(?:\.jpe?g)?))\b`,
	`()\b\d{6}-[A-Z]-[A-Z\d]{4,6}-\d{3,4}\b`,
	`()(?:\( *\)|\[\d{0,2} *\])`,
)

var looseStop = regexp.MustCompile(` +([.,;])( |$)`)

// Clean reduces a description to one line about the picture, without credits or boilerplate.
func Clean(description, artist string) string {
	text := PlainText(description)
	if len(text) > 40*MaxLength {
		return text
	}
	// The sign in "cafÃ©" is half of a misread letter, and no copyright.
	text = strings.ReplaceAll(text, "Ã©", "Ã\x00")
	for _, pattern := range removals {
		text = pattern.ReplaceAllString(text, "$1")
	}
	text = strings.ReplaceAll(text, "Ã\x00", "Ã©")
	text = looseStop.ReplaceAllString(oneLine(withoutArtist(text, artist)), "$1$2")
	return strings.TrimLeft(strings.Trim(text, " ,;:|/–—-"), ". ")
}

// withoutArtist removes the artist's name where it is a signature. Elsewhere it may be a subject's, as in a selfie.
func withoutArtist(text, artist string) string {
	artist = oneLine(PlainText(artist))
	if artist == "" || len(artist) > 200 || !strings.Contains(text, artist) {
		return text
	}
	name := regexp.QuoteMeta(artist)
	signature := regexp.MustCompile(
		`(?m)(?:([.!?)] +|\n)(?:[Bb]y |` + properName + ` ?[/–-] ?)?| [–—|-] |,? by )` +
			name + `(?: ?/ ?` + properName + `)?\.?$`,
	)
	return signature.ReplaceAllString(text, "$1")
}

func compile(patterns ...string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(patterns))
	for i, pattern := range patterns {
		compiled[i] = regexp.MustCompile(pattern)
	}
	return compiled
}
