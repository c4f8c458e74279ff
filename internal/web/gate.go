package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"unicode"
)

// A Gate holds the tokens that open the site, by reviewer. Without reviewers it has one, under [Owner].
type Gate map[string]string

// Owner stands for whoever started the site, who may review under any name.
const Owner = ""

// NewGate reads reviewers, each a NAME or a NAME=TOKEN. It lists those for whom it had to make a token.
func NewGate(reviewers []string) (gate Gate, generated []string, err error) {
	const shortestToken = 16
	if len(reviewers) == 0 {
		return Gate{Owner: rand.Text()}, []string{Owner}, nil
	}
	gate = Gate{}
	for _, reviewer := range reviewers {
		typed, token, given := strings.Cut(reviewer, "=")
		name, err := reviewerName(typed)
		_, taken := gate.holder(token)
		switch {
		case err != nil:
			return nil, nil, err
		case gate[name] != "" || taken:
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

// reviewerName keeps one person from counting as two by how they type their name.
func reviewerName(typed string) (string, error) {
	name := strings.ToLower(strings.Join(strings.Fields(typed), " "))
	if name == "" || len(name) > 200 || !isText(typed) || strings.ContainsFunc(name, unicode.IsControl) {
		return "", refusal{http.StatusBadRequest, "a reviewer's name must be text, of 1 to 200 bytes"}
	}
	return name, nil
}

func (g Gate) holder(token string) (name string, ok bool) {
	for name, own := range g {
		if subtle.ConstantTimeCompare([]byte(token), []byte(own)) == 1 {
			return name, true
		}
	}
	return "", false
}

func (g Gate) isOwned() bool { return g[Owner] != "" }

// visitor is the holder of the token that a request carries, in a cookie or as a bearer token.
func (g Gate) visitor(r *http.Request) (name string, ok bool) {
	if token, given := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); given {
		if name, ok := g.holder(token); ok {
			return name, true
		}
	}
	return g.holder(cookie(r, tokenCookie))
}

// reviewer is empty for an owner who has not said who they are.
func (g Gate) reviewer(r *http.Request) string {
	if g.isOwned() {
		name, _ := reviewerName(cookie(r, nameCookie))
		return name
	}
	name, _ := g.visitor(r)
	return name
}

// A signature puts in a form the name that its page shows. A browser's tabs share their cookies, so by the time that
// the form is sent, those may name someone else.
type signature struct{ Reviewer, Proof string }

func (g Gate) sign(reviewer string) signature {
	mac := hmac.New(sha256.New, []byte(g[Owner]+g[reviewer]))
	mac.Write([]byte(reviewer))
	return signature{reviewer, fmt.Sprintf("%x", mac.Sum(nil))}
}

// signer is the reviewer whose page sent a form.
func (g Gate) signer(r *http.Request) (string, error) {
	name, err := reviewerName(r.PostFormValue("reviewer"))
	if err != nil || g.isOwned() {
		return name, err
	}
	if g[name] == "" || !hmac.Equal([]byte(r.PostFormValue("proof")), []byte(g.sign(name).Proof)) {
		return "", refusal{http.StatusForbidden, "That page was for another token, so nothing was saved."}
	}
	return name, nil
}

func (g Gate) guard(next, stranger http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token, ok := g.tokenInAddress(r.URL); ok && r.Method == http.MethodGet {
			setCookie(w, r, tokenCookie, token)
			http.Redirect(w, r, path.Clean("/"+r.URL.EscapedPath()), http.StatusSeeOther)
			return
		}
		if _, ok := g.visitor(r); !ok {
			stranger.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// tokenInAddress reads a token that was escaped, or one that was pasted as it is, where a + is no space.
func (g Gate) tokenInAddress(address *url.URL) (string, bool) {
	_, pasted, _ := strings.Cut(address.RawQuery, "token=")
	unescaped, _ := url.PathUnescape(pasted)
	for _, token := range []string{address.Query().Get("token"), pasted, unescaped} {
		if _, ok := g.holder(token); ok {
			return token, true
		}
	}
	return "", false
}

const (
	tokenCookie = "waldo_token"
	nameCookie  = "waldo_reviewer"
)

// cookieName keeps two sites on one machine apart: a browser shares a host's cookies among all its ports.
func cookieName(r *http.Request, name string) string {
	return name + (&url.URL{Host: r.Host}).Port()
}

func cookie(r *http.Request, name string) string {
	c, err := r.Cookie(cookieName(r, name))
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(c.Value)
	return value
}

func setCookie(w http.ResponseWriter, r *http.Request, name, value string) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r, name), Value: url.QueryEscape(value), Path: "/",
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

// rename takes the owner's word for who they are. With reviewers' tokens, the name that it sets is never read.
func (s site) rename(r *request) error {
	name, err := reviewerName(r.PostFormValue("name"))
	if err != nil {
		return err
	}
	setCookie(r.w, r.Request, nameCookie, name)
	return r.redirect(r.base() + "/review")
}
