package wikimedia

import (
	"regexp"
	"strings"
)

var redirectTemplates = []string{
	"Category redirect", "Categoryredirect", "Cat redirect", "Catredirect", "Seecat", "See cat",
}

var (
	comment       = regexp.MustCompile(`(?s)<!--.*?-->`)
	redirectStart = regexp.MustCompile(
		`(?i)\{\{\s*(?:template\s*:\s*)?(?:category[ _]?redirect|cat[ _]?redirect|see[ _]?cat)\s*\|`)
	targetTitle = regexp.MustCompile(`(?i)^[\s\[:]*(?:category\s*:)?\s*([^|\[\]]*)`)
)

// redirectTarget reads the title that a category's wikitext redirects to, or gives nothing. It is the template's
// parameter 1: the first without a name, wherever that stands among named ones such as the reason.
func redirectTarget(wikitext string) string {
	wikitext = comment.ReplaceAllString(wikitext, "")
	at := redirectStart.FindStringIndex(wikitext)
	if at == nil {
		return ""
	}
	target := templateParameters(wikitext[at[1]:])["1"]
	return strings.TrimSpace(targetTitle.FindStringSubmatch(target)[1])
}

// templateParameters reads up to the end of a template. Bars and equals signs inside links and other templates are
// theirs. Of the parameters without names it gives only the first, as "1".
func templateParameters(text string) map[string]string {
	parameters := map[string]string{}
	depth, start, equals, unnamed := 0, 0, -1, 0
	for i, r := range text {
		switch {
		case r == '{' || r == '[':
			depth++
		case depth > 0 && (r == '}' || r == ']'):
			depth--
		case depth > 0:
		case r == '=' && equals < start:
			equals = i
		case r == '|' || r == '}':
			if equals >= start {
				parameters[strings.TrimSpace(text[start:equals])] = text[equals+1 : i]
			} else if unnamed == 0 {
				parameters["1"], unnamed = text[start:i], 1
			}
			if r == '}' {
				return parameters
			}
			start = i + 1
		}
	}
	return parameters
}
