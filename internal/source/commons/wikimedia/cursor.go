package wikimedia

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"waldo/internal/source"
)

// ErrEndless marks a listing that keeps leading back to where it has been.
var ErrEndless error = source.PermanentError{
	Err: errors.New("the site repeated a continuation token three times, so its listing would never end; " +
		"mine again later"),
}

// A Cursor is a place in a listing. Nil is its start, and also its end.
type Cursor map[string]string

// A cursor also has the digests of the batches before it, since a loop may pass through any number of them.
const earlierKey = "earlier batches"

// token is what the site needs in order to go on.
func (c Cursor) token() url.Values {
	token := url.Values{}
	for name, value := range c {
		if name != earlierKey {
			token.Set(name, value)
		}
	}
	return token
}

func (c Cursor) digest() string {
	sum := sha256.Sum256([]byte(c.token().Encode()))
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

// visited gives the digests of the cursor and of those before it.
func (c Cursor) visited() []string { return append(strings.Fields(c[earlierKey]), c.digest()) }

// after gives the cursor with the history of the one that led to it.
func (c Cursor) after(previous Cursor) Cursor {
	if c == nil {
		return nil
	}
	next := maps.Clone(c)
	next[earlierKey] = strings.Join(previous.visited(), " ")
	return next
}

func (c Cursor) among(digests []string) bool { return c != nil && slices.Contains(digests, c.digest()) }
