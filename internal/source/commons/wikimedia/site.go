// Package wikimedia reads Commons and Wikidata within their published limits.
//
// Errors never hold a title or an address, because they end up in workflow histories, which cannot forget a person.
package wikimedia

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// The live APIs.
const (
	CommonsURL  = "https://commons.wikimedia.org/w/api.php"
	WikidataURL = "https://www.wikidata.org/w/api.php"
)

// Limits hold for all workers together. Zero means no limit.
type Limits struct {
	RequestsPerMinute int     `json:"requests_per_minute"`
	APIConnections    int     `json:"api_connections"`
	MediaConnections  int     `json:"media_connections"`
	MediaMegabits     float64 `json:"media_megabits"` // a second
}

// Wikimedia's published limits: for any client that says who it is, and the most that an account can have.
var (
	Published = Limits{RequestsPerMinute: 200, APIConnections: 1, MediaConnections: 2, MediaMegabits: 25}
	withToken = Limits{RequestsPerMinute: 600, APIConnections: 3, MediaConnections: 2, MediaMegabits: 25}
)

func (l Limits) within(most Limits) bool {
	within := func(value, most float64) bool { return value > 0 && value <= most }
	return within(float64(l.RequestsPerMinute), float64(most.RequestsPerMinute)) &&
		within(float64(l.APIConnections), float64(most.APIConnections)) &&
		within(float64(l.MediaConnections), float64(most.MediaConnections)) &&
		within(l.MediaMegabits, most.MediaMegabits)
}

// A Site is a Commons and its Wikidata, and the terms on which they are read.
type Site struct {
	CommonsURL  string `json:"commons_url"`
	WikidataURL string `json:"wikidata_url"`
	Contact     string `json:"contact"`
	Limits      Limits `json:"limits"`
}

var contactPattern = regexp.MustCompile(`^[ -'*-~]*([^ @()]+@[^ @()]+\.\w+|https?://[^ ()]+\.[^ ()]+)[ -'*-~]*$`)

// Check refuses a site that could not be read politely.
func (s Site) Check(hasToken bool) error {
	for _, address := range []string{s.CommonsURL, s.WikidataURL} {
		parsed, err := url.Parse(address)
		if err != nil || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" ||
			!slices.Contains([]string{"http", "https"}, parsed.Scheme) {
			return fmt.Errorf("%q is not the address of an api.php, such as %s", address, CommonsURL)
		}
		if isWikimedia(address) && parsed.Scheme != "https" {
			return fmt.Errorf("%s must use https", address)
		}
	}
	most := Published
	if hasToken {
		most = withToken
	}
	switch l := s.Limits; {
	case !contactPattern.MatchString(s.Contact) || strings.ContainsAny(s.Contact, "\r\n"):
		return errors.New("--contact must be your own email address or web page, in plain ASCII: " +
			"Wikimedia requires a way to reach whoever runs a crawl")
	case s.live() != isWikimedia(s.WikidataURL):
		return errors.New("give both --commons-url and --wikidata-url, or neither: " +
			"one site's ids mean nothing on Wikimedia's")
	case l.RequestsPerMinute < 0 || l.APIConnections < 0 || l.MediaConnections < 0 || !(l.MediaMegabits >= 0):
		return errors.New("a limit cannot be negative")
	case s.live() && !l.within(most):
		return fmt.Errorf("the limits for Wikimedia are at most %+v; only API limits rise, and only with --token", most)
	}
	return nil
}

func (s Site) live() bool { return isWikimedia(s.CommonsURL) }

// BudgetName is shared by all the hosts that count requests together.
func (s Site) BudgetName() string {
	if s.live() {
		return "wikimedia"
	}
	return hostOf(s.CommonsURL)
}

// PageURL leads to a file's page without giving its title, which may hold a name.
func (s Site) PageURL(pageID int64) string {
	return fmt.Sprintf("%sindex.php?curid=%d", strings.TrimSuffix(s.CommonsURL, "api.php"), pageID)
}

func (s Site) servesMedia(address *url.URL) bool {
	if s.live() {
		return address.Scheme == "https" &&
			(address.Host == "upload.wikimedia.org" || address.Host == "thumb.wikimedia.org")
	}
	return address.Host == hostOf(s.CommonsURL) && strings.HasPrefix(s.CommonsURL, address.Scheme+":")
}

var wikimediaHost = regexp.MustCompile(`(?i)(^|\.)(wiktionary|mediawiki|` +
	`wiki(media|data|pedia|source|books|quote|news|versity|voyage|functions))\.org\.?(:\d*)?$`)

func isWikimedia(address string) bool { return wikimediaHost.MatchString(hostOf(address)) }

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Host
}
