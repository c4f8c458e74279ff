package web

import (
	"net"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryPageNeedsATokenEvenOnLoopback(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	portrait := f.knowHopper("Q1")
	for _, page := range []string{"/", "/c/album", "/c/album/people/Q1", "/" + portrait, "/link"} {
		for _, query := range []string{"", "?token=", "?token=guess"} {
			refused := f.stranger().get(page + query)
			assert.Equal(t, http.StatusUnauthorized, refused.status, page)
			assert.NotContains(t, refused.body, "album")
		}
		shown := f.owner().get(page)
		assert.Equal(t, http.StatusOK, shown.status, page)
		assert.Equal(t, "no-store", shown.header.Get("Cache-Control"), page)
	}
	foreign := f.owner().send(http.MethodPost, "/c/album/reviewer", nil, "Origin", "https://example.org")
	assert.Equal(t, http.StatusForbidden, foreign.status)
}

func TestATokenSignsInEscapedOrAsItIs(t *testing.T) {
	t.Parallel()
	for _, token := range []string{"Zm9v+YmFy/YmF6+cXV4==", "one&two;three%4+five=six"} {
		f := newFixture(t, "First="+token)
		for _, written := range []string{token, url.QueryEscape(token)} {
			assert.Contains(t, f.stranger().get("/c/album/review?token="+written).body, "Reviewing as first", written)
		}
	}
}

func TestALinkToASiteOnEveryInterfaceNamesOneOfThem(t *testing.T) {
	network := func(address string) net.Addr { return &net.IPNet{IP: net.ParseIP(address)} }
	interfaces := []net.Addr{network("127.0.0.1"), network("fe80::1"), network("192.0.2.7")}
	for listening, want := range map[string]string{
		"0.0.0.0": "http://192.0.2.7:80/?token=a%2Bb", "::": "http://192.0.2.7:80/?token=a%2Bb",
		"::1": "http://[::1]:80/?token=a%2Bb",
	} {
		assert.Equal(t, want, Link(&net.TCPAddr{IP: net.ParseIP(listening), Port: 80}, interfaces, "a+b"))
	}
	assert.Equal(t, "http://127.0.0.1:80/", Link(&net.TCPAddr{IP: net.IPv4zero, Port: 80}, interfaces[:2], ""))
}
