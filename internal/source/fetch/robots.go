package fetch

import (
	"net/http"
	"slices"
	"strings"

	"waldo/internal/source/fetch/paced"
)

var (
	optOuts = []string{"noai", "noimageai", "noindex", "noimageindex", "none"}
	// These directives have a value after a colon. Anything else before a colon names a crawler.
	valuedDirectives = []string{"unavailable_after", "max-snippet", "max-image-preview", "max-video-preview"}
)

// optsOut reports whether an X-Robots-Tag header tells all crawlers, or this one, to leave the image alone.
func optsOut(header http.Header) bool {
	for _, line := range header.Values("X-Robots-Tag") {
		applies := true
		for directive := range strings.SplitSeq(strings.ToLower(line), ",") {
			before, after, hasColon := strings.Cut(directive, ":")
			before = strings.TrimSpace(before)
			// The rest of a date, after its comma, has spaces before its colons.
			if hasColon && (slices.Contains(valuedDirectives, before) || strings.Contains(before, " ")) {
				continue
			}
			if hasColon {
				applies, directive = before == paced.Agent || before == "*", after
			}
			if applies && slices.Contains(optOuts, strings.TrimSpace(directive)) {
				return true
			}
		}
	}
	return false
}
