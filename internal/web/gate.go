package web

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// A Gate holds each reviewer's token, by name. An empty one lets in anyone on this machine, under any name.
type Gate map[string]string

// NewGate reads reviewers, each a NAME or a NAME=TOKEN. It lists those for whom it had to make a token.
func NewGate(reviewers []string) (gate Gate, generated []string, err error) {
	const shortestToken = 16
	gate = Gate{}
	for _, reviewer := range reviewers {
		name, token, given := strings.Cut(reviewer, "=")
		switch name = ReviewerName(name); {
		case name == "":
			return nil, nil, errors.New("a name is empty")
		case gate[name] != "" || gate.holder(token) != "":
			return nil, nil, errors.New("two reviewers have the same name or token")
		case !given:
			token, generated = rand.Text(), append(generated, name)
		case len(token) < shortestToken:
			return nil, nil, fmt.Errorf("the token of %s is under %d characters", name, shortestToken)
		}
		gate[name] = token
	}
	return gate, generated, nil
}

const (
	tokenCookie = "waldo_token"
	nameCookie  = "waldo_reviewer"
)

func (g Gate) holder(token string) string {
	for name, own := range g {
		if subtle.ConstantTimeCompare([]byte(token), []byte(own)) == 1 {
			return name
		}
	}
	return ""
}

// reviewer is empty for someone who has not said who they are.
func (g Gate) reviewer(r *http.Request) string {
	if len(g) > 0 {
		return g.holder(cookie(r, tokenCookie))
	}
	return cookie(r, nameCookie)
}

func (g Gate) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(
			"Content-Security-Policy",
			"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
		)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		switch token := r.URL.Query().Get("token"); {
		// Any site can point its own name at this machine, and would then count as the same origin.
		case len(g) == 0 && !IsLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "This site answers only as localhost.", http.StatusForbidden)
		case g.holder(token) != "":
			setCookie(w, tokenCookie, token)
			http.Redirect(w, r, "/", http.StatusSeeOther)
		case len(g) > 0 && g.reviewer(r) == "":
			http.Error(w, "Open the link that you were given, with its token.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// IsLoopback reports whether a host can only be this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func cookie(r *http.Request, name string) string {
	c, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(c.Value)
	return value
}

func setCookie(w http.ResponseWriter, name, value string) {
	http.SetCookie(
		w,
		&http.Cookie{
			Name:     name,
			Value:    url.QueryEscape(value),
			Path:     "/",
			HttpOnly: true,
			SameSite: http.SameSiteLaxMode,
		},
	)
}
