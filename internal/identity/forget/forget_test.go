package forget

import (
	"crypto/hmac"
	"crypto/sha256"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"waldo/internal/caption"
)

var (
	key    = []byte("key")
	martha = caption.Known{Identity: "Q1", Name: "Martha Hollis", Aliases: []string{"Hollis", "Marty Vane de la Peña"}}
	pink   = caption.Known{Identity: "name:pink", Name: "Pink"}
	rock   = caption.Known{Identity: "Q3", Name: "William H. Okafor", Aliases: []string{"The Rock"}}
)

func listOf(people ...caption.Known) List {
	var terms []Term
	for _, person := range people {
		terms = append(terms, NewSubject([]caption.Known{person}).Terms([]string{person.Identity + ".jpg"})...)
	}
	return NewList(key, NewList(key, nil).Digests(terms...))
}

func TestATextIsKnownByAnyFullNameAndNoEverydayWord(t *testing.T) {
	list := listOf(martha, pink, rock)
	for text, mentions := range map[string]bool{
		"A talk by <b>MARTHA</b> Hóllis":                true,
		"File:Martha_Hollis_2012.jpg":                   true,
		"Marty Vane de la Pena speaks":                  true,
		"Photo: Hollis, Martha":                         true,
		"Martha J. Hollis waves":                        true,
		"At the fair #MarthaHollis2016":                 true,
		`<a href="/wiki/Martha_Hollis">The senator</a>`: true,
		"William Okafor waves":                          true,
		"Pink":                                          true,
		"William J. Okafor waves":                       false,
		"Tom Hollis, Martha Jones and others":           false,
		"Hollis speaks":                                 false,
		"Pink roses on the rock":                        false,
		"The Rock of Gibraltar":                         false,
		"":                                              false,
	} {
		assert.Equal(t, mentions, list.Mentions([]string{text}, nil), text)
	}
	namesake := []caption.Known{{Name: "Martha Hollis Berg"}}
	assert.False(t, list.Mentions([]string{"Martha Hollis Berg waves"}, namesake))
	assert.False(t, NewList([]byte("other"), list.Digests("name:pink")).HasName("Pink"))
}

func TestATaggedNameIsKnownInAnySpelling(t *testing.T) {
	list := listOf(martha, pink, rock)
	for name, has := range map[string]bool{
		"Pink": true, "Rock": true, "Bill Okafor": true, "Martha Jane Hollis": true, "Hollis, Martha": true,
		"Daniel Pink": false, "Hollis": false, "Tom Hollis": false, "William James Okafor": false,
	} {
		assert.Equal(t, has, list.HasMention("The "+name+" waves", caption.Person{Name: name}), name)
	}
	assert.False(t, list.HasMention("Rock waves", caption.Person{Name: "Rock"}))
}

func TestOnlyAnotherIdWithOtherPortraitsIsANamesake(t *testing.T) {
	list := listOf(martha, pink)
	other := caption.Known{Identity: "Q2", Name: "Martha Hollis"}
	assert.False(t, list.HasPerson(other, []string{"Q2.jpg"}))
	assert.True(t, list.HasPerson(other, []string{"Q2.jpg", "Q1.jpg"}), "a merged item keeps its portraits")
	assert.True(t, list.HasPerson(other, nil))
	assert.True(t, list.HasPerson(caption.Known{Identity: "name:martha hollis", Name: "Martha Hollis"}, []string{"a"}))
	assert.True(t, list.HasPerson(caption.Known{Identity: "Q4", Name: "Pink (singer)"}, []string{"Q4.jpg"}))
}

func TestTheHashesOfTheFirstReleaseStillHold(t *testing.T) {
	var digests [][]byte
	terms := []string{"identity:Q1", "name:martha hollis", "name:pele", "file:/a\nb.jpg", "image:images/c"}
	for _, term := range terms {
		hash := hmac.New(sha256.New, key)
		hash.Write([]byte(term))
		digests = append(digests, hash.Sum(nil))
	}
	list := NewList(key, digests)
	assert.True(t, list.HasID("Q1"))
	assert.True(t, list.Mentions([]string{"With Martha Hollis in May"}, nil))
	assert.True(t, list.HasPerson(caption.Known{Identity: "Q2", Name: "Martha Hollis"}, []string{"Q2.jpg"}))
	assert.True(t, list.HasName("Pelé"))
	assert.True(t, list.Has(File("/a", "b.jpg")))
	assert.True(t, list.HasImage("images/c"))
}

func TestFilesAreCertainPossibleOrUnrelated(t *testing.T) {
	namesake := caption.Known{Identity: "Q2", Name: "Martha Hollis"}
	known := map[string]caption.Known{"Q1": martha, "Q2": namesake, pink.Identity: pink}
	// naming makes a caption whose first words are a mention of someone.
	naming := func(written, identity string, candidates ...string) Evidence {
		text := written + " waves."
		if identity == "" {
			identity = caption.NameIdentity(written)
		}
		person := caption.Person{
			Name: written, Identity: identity, Candidates: candidates, Mentions: []caption.Span{{0, len(written)}},
		}
		return Evidence{Fields: []string{text}, Text: text, People: []caption.Person{person}}
	}
	linked := func(e Evidence, identity string) Evidence {
		e.Linked = map[int]string{0: identity}
		return e
	}
	roses := Evidence{Fields: []string{"Pink roses"}, Candidates: []string{pink.Identity}}
	for name, c := range map[string]struct {
		Evidence
		want Certainty
	}{
		"full name":                 {naming("Martha Hollis", "Q1"), Certain},
		"surname and face":          {linked(naming("Hollis", "", "Q1", "Q2"), "Q1"), Certain},
		"credit":                    {Evidence{Fields: []string{"Photo by Martha Hollis"}}, Certain},
		"category":                  {Evidence{Candidates: []string{"Q1"}}, Certain},
		"old version":               {Evidence{Formerly: []string{"Q1"}}, Certain},
		"pink: the person":          {naming("Pink", pink.Identity), Certain},
		"surname alone":             {naming("Hollis", "Q1"), Possible},
		"surname among many":        {naming("Hollis", ""), Possible},
		"shared name":               {naming("Martha Hollis", "", "Q1", "Q2"), Possible},
		"misspelt":                  {naming("Martha Holis", ""), Possible},
		"longer name":               {naming("Martha Hollis Berg", ""), Possible},
		"file name":                 {Evidence{Fields: []string{"hollis_martha.jpg"}}, Possible},
		"namesake":                  {naming("Martha Hollis", "Q2"), Unrelated},
		"namesake's face":           {linked(naming("Martha Hollis", "", "Q1", "Q2"), "Q2"), Unrelated},
		"relative":                  {naming("Tom Hollis", ""), Unrelated},
		"pink: the colour":          {roses, Unrelated},
		"pink: somebody's surname":  {naming("Daniel Pink", ""), Unrelated},
		"pink: taken in lower case": {naming("pink", pink.Identity), Possible},
	} {
		who := martha
		if strings.HasPrefix(name, "pink") {
			who = pink
		}
		assert.Equal(t, c.want, NewSubject([]caption.Known{who}).Judge(c.Evidence, known), name)
	}
}
