// Package fetch downloads images from addresses that strangers wrote, politely and only from the public internet.
package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"waldo/internal/dataset/drop"
	"waldo/internal/photo"
	"waldo/internal/source"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/fetch/paced"
	"waldo/internal/store/catalog"
)

const (
	connectionsPerHost = 4
	// One host among a table's thousands must not hold up a mine, so its files fail in a longer pause than this.
	longestWait = 2 * time.Minute
)

// Tables of addresses are full of dead ones, so each gets fewer attempts than a file on Commons.
var retryPolicy = paced.RetryPolicy{Attempts: 4, Backoff: 2 * time.Second, Stall: 30 * time.Second}

// Settings are what a user says about fetching. They are stored with the source's.
type Settings struct {
	// AllowHosts may be reached although they are not public. Each is a name or an address, with or without a port.
	AllowHosts []string `json:"allow_hosts,omitempty"`
	// Contact tells hosts who is asking. Wikimedia's require it.
	Contact string `json:"contact,omitempty"`
}

// Check refuses settings that could not do what they seem to say.
func (s Settings) Check() error {
	for _, entry := range s.AllowHosts {
		if _, ok := parseEndpoint(entry); !ok {
			return fmt.Errorf("--allow-host %q is not a host: give a name or an address, such as nas.local or "+
				"192.168.1.20:8080", entry)
		}
	}
	if s.Contact == "" {
		return nil
	}
	return wikimedia.CheckContact(s.Contact)
}

// IsURL reports whether a location is one to fetch, and not a path.
func IsURL(location string) bool {
	scheme, _, found := strings.Cut(strings.TrimSpace(location), "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// A Fetcher is safe for concurrent use.
type Fetcher struct {
	client paced.Client
	guard  *guard
	budget func(name string) paced.Budget
}

// New makes a fetcher whose limits hold for all of a catalog's workers together, or with no catalog for itself alone.
func New(rows *catalog.Catalog, settings Settings) *Fetcher {
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	g := &guard{lookUp: net.DefaultResolver.LookupNetIP, dial: dialer.DialContext}
	for _, entry := range settings.AllowHosts {
		if allowed, ok := parseEndpoint(entry); ok {
			g.allowed = append(g.allowed, allowed)
		}
	}
	// It uses no proxy, which would look names up out of the guard's sight. Nor does it share connections with other
	// fetchers, whose guards allow other hosts.
	transport := &http.Transport{
		DialContext: g.dialContext, ForceAttemptHTTP2: true, TLSHandshakeTimeout: dialer.Timeout,
		MaxIdleConns: 32, MaxIdleConnsPerHost: connectionsPerHost, IdleConnTimeout: 10 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}
	client := paced.Client{Transport: transport, Retry: retryPolicy, Contact: settings.Contact}
	return &Fetcher{client: client, guard: g, budget: budgets(rows)}
}

func budgets(rows *catalog.Catalog) func(name string) paced.Budget {
	if rows != nil {
		return func(name string) paced.Budget { return rows.Budget(name) }
	}
	var local sync.Map
	return func(name string) paced.Budget {
		budget, _ := local.LoadOrStore(name, &paced.LocalBudget{})
		return budget.(paced.Budget)
	}
}

// Get downloads an image. What concerns that image alone is a [source.ImageError].
func (f *Fetcher) Get(ctx context.Context, location string) ([]byte, error) {
	address, err := url.Parse(strings.TrimSpace(location))
	if err != nil {
		return nil, source.ImageError{Err: errors.New("the address is malformed"), Dropped: drop.MissingImage}
	}
	answer, err := f.client.Image(ctx, address, f.route)
	if err != nil {
		return nil, err
	}
	if optsOut(answer.Header) {
		return nil, source.ImageError{Err: errors.New("its X-Robots-Tag header opts out"), Dropped: drop.OptedOut}
	}
	return answer.Body, nil
}

func (f *Fetcher) route(address *url.URL) (paced.Lane, error) {
	// Browsers escape a space in a query, and servers refuse a request that has one.
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	host := canonicalHost(address.Hostname())
	if host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return paced.Lane{}, fmt.Errorf("%w: it is not an http or https address", paced.ErrForbidden)
	}
	if wikimedia.IsHost(host) {
		if f.client.Contact == "" {
			err := errors.New("the host is Wikimedia's, which requires --contact with your email address or web page")
			return paced.Lane{}, source.ImageError{Err: err}
		}
		return wikimedia.ImageLane(host, f.budget(wikimedia.SharedBudget)), nil
	}
	// A budget's name is stored, and a host's can hold a person's.
	name := fmt.Sprintf("host %x", sha256.Sum256([]byte(host)))
	return paced.Lane{
		Budget: f.budget(name), Name: "url", Slots: connectionsPerHost, LongestWait: longestWait,
		MostBytes: photo.MaxBytes,
	}, nil
}
