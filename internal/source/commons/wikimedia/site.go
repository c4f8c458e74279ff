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

// A Site is a Commons and its Wikidata, and the terms on which they are read.
type Site struct {
	CommonsURL  string `json:"commons_url"`
	WikidataURL string `json:"wikidata_url"`
	Contact     string `json:"contact"`
	Limits      Limits `json:"limits"`
}

var contactPattern = regexp.MustCompile(`^[ -'*-~]*([^ @()]+@[^ @()]+\.\w+|https?://[^ ()]+\.[^ ()]+)[ -'*-~]*$`)

// CheckContact refuses what would not lead to whoever runs a crawl, or could not stand in a header.
func CheckContact(contact string) error {
	if !contactPattern.MatchString(contact) || strings.ContainsAny(contact, "\r\n") {
		return errors.New("--contact must be your own email address or web page, in plain ASCII: " +
			"Wikimedia requires a way to reach whoever runs a crawl")
	}
	return nil
}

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
	if err := CheckContact(s.Contact); err != nil {
		return err
	}
	most := Published
	if hasToken {
		most = withToken
	}
	switch l := s.Limits; {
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
		return SharedBudget
	}
	return hostOf(s.CommonsURL)
}

// PageURL leads to a file's page without giving its title, which may hold a name.
func (s Site) PageURL(pageID int64) string {
	return fmt.Sprintf("%sindex.php?curid=%d", strings.TrimSuffix(s.CommonsURL, "api.php"), pageID)
}

func (s Site) servesMedia(address *url.URL) bool {
	if s.live() {
		return address.Scheme == "https" && slices.Contains(mediaHosts, address.Host)
	}
	return address.Host == hostOf(s.CommonsURL) && strings.HasPrefix(s.CommonsURL, address.Scheme+":")
}

var wikimediaHost = regexp.MustCompile(`(?i)(^|\.)(wiktionary|mediawiki|` +
	`wiki(media|data|pedia|source|books|quote|news|versity|voyage|functions))\.org\.?(:\d*)?$`)

// IsHost reports whether a host is one of Wikimedia's.
func IsHost(host string) bool { return wikimediaHost.MatchString(host) }

func isWikimedia(address string) bool { return IsHost(hostOf(address)) }

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Host
}
