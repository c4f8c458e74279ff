package identity

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
)

func known(identity, name string, aliases ...string) Person {
	return Person{Known: caption.Known{Identity: identity, Name: name, Aliases: aliases}}
}

func read(name string) caption.Reading {
	return caption.Reading{Name: name, Identity: caption.NameIdentity(name)}
}

func readAll(names ...string) []caption.Reading {
	var readings []caption.Reading
	for _, name := range names {
		readings = append(readings, read(name))
	}
	return readings
}

// summary is an identity, or else the candidates after a question mark.
func summary(p caption.Person) string {
	if len(p.Candidates) > 0 {
		return "? " + strings.Join(p.Candidates, " ")
	}
	return p.Identity
}

func TestNamesAreResolvedWhateverTheirOrder(t *testing.T) {
	people := []Person{
		known("Q1", "Franklin D. Roosevelt", "FDR"), known("Q2", "George W. Bush"),
		known("Q3", "George H. W. Bush", "George Bush"), known("Q4", "John Smith"), known("Q5", "John Smith"),
		known("Q6", "José Núñez"), known("Q7", "William Okafor"), known("Q8", "Ken Griffey"), known("Q9", "Pelé"),
		known("Q10", "Yao Ming"), known("Q11", "Martin Luther King Jr."), known("Q12", "Anna Berg"),
	}
	for i := range MostCandidates + 1 {
		people = append(people, known(fmt.Sprint("Q10", i), fmt.Sprintf("Given%c Jones", 'a'+i)))
	}
	want := map[string]string{
		"Franklin Roosevelt":        "Q1",
		"Franklin Delano Roosevelt": "Q1",
		"Roosevelt, Franklin":       "Q1",
		"F. D. Roosevelt":           "Q1",
		"Eleanor Roosevelt":         "name:eleanor roosevelt",
		"Roosevelt":                 "? Q1",
		"FDR":                       "? Q1",
		"Bush":                      "? Q2 Q3",
		"George Bush":               "? Q2 Q3",
		"George Walker Bush":        "Q2",
		"John Smith":                "? Q4 Q5",
		"Jose Nunez":                "Q6",
		"Bill Okafor":               "Q7",
		`William "Bill" Okafor`:     "Q7",
		"Ken Griffey Jr.":           "? Q8",
		"Pele":                      "Q9",
		"Ming Yao":                  "? Q10",
		"King, Martin Luther, Jr.":  "Q11",
		"Jones":                     "name:jones",
		"A. Berg":                   "? Q12",
		"Arne Berg":                 "name:arne berg",

		"Martha Hollis":    "name:martha j hollis",
		"Hollis, Martha":   "name:martha j hollis",
		"M. Hollis":        "name:martha j hollis",
		"Martha J. Hollis": "name:martha j hollis",
		"Robert Vance":     "name:robert vance",
		"Bob Vance":        "name:robert vance",
		"R. Vance":         "name:robert vance",
		"J. Doyle":         "name:j doyle",
		"Jane Doyle":       "name:jane doyle",
		"Julian Doyle":     "name:julian doyle",
		"Daniel Ortiz":     "name:daniel ortiz",
		"Daniela Ortiz":    "name:daniela ortiz",
	}
	var readings []caption.Reading
	for name := range want {
		readings = append(readings, read(name))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		random.Shuffle(len(people), func(i, j int) { people[i], people[j] = people[j], people[i] })
		random.Shuffle(len(readings), func(i, j int) { readings[i], readings[j] = readings[j], readings[i] })
		d := NewDirectory(people, readings)
		for name, identity := range want {
			assert.Equal(t, identity, summary(d.Resolve(read(name))), name)
		}
	}
}

func TestAFoldersPersonIsTheWikidataPersonOfThatName(t *testing.T) {
	inFolder := known("name:ana lima", "Ana Lima")
	people := []Person{known("Q1", "Ana Lima"), inFolder}
	d := NewDirectory(people, readAll("A. Lima"))
	assert.Equal(t, "Q1", d.Resolve(read("Ana Lima")).Identity)
	matches, sure := d.Lookup("ana lima")
	assert.True(t, sure)
	assert.Equal(
		t,
		[][]caption.Known{{people[0].Known, inFolder.Known, {Identity: "name:a lima", Name: "A. Lima"}}},
		matches,
	)

	people[1].Portrayed = true
	d = NewDirectory(people, readAll("A. Lima"))
	assert.Equal(t, inFolder.Identity, d.Resolve(read("A. Lima")).Identity, "the one with a portrait can be linked")

	d = NewDirectory(append(people, known("Q2", "Ana Lima")), nil)
	matches, sure = d.Lookup("Ana Lima")
	assert.False(t, sure)
	assert.Len(t, matches, 3)
}

func TestTwoPeopleOfOneCaptionStayTwo(t *testing.T) {
	people := []Person{known("Q1", "George W. Bush"), known("Q2", "Laura Bush"), known("Q3", "Ana M. Lima")}
	for names, want := range map[string][]string{
		"Bush|Laura Bush":         {"? Q1", "Q2"},
		"Ana Lima|Ana Maria Lima": {"? Q3", "? Q3"},
	} {
		readings := readAll(strings.Split(names, "|")...)
		var named []caption.Person
		for _, reading := range readings {
			named = append(named, caption.Person{Name: reading.Name, Identity: reading.Identity})
		}
		d := NewDirectory(people, readings)
		resolved := d.ResolveCaption(named)
		assert.Equal(t, want, []string{summary(resolved[0]), summary(resolved[1])})
		assert.Equal(t, resolved, d.ResolveCaption(resolved), "resolving again changes nothing")
	}
}

func TestAFormerIdentityLeadsToItsPerson(t *testing.T) {
	d := NewDirectory([]Person{known("Q1", "Franklin D. Roosevelt"), known("Q2", "Franklin D. Roosevelt")}, nil)
	named := []caption.Person{{Name: "Franklin D. Roosevelt", Identity: "Q1"}, {Name: "Ana Lima", Identity: "Q3"}}
	assert.Equal(t, "Q1", d.Successor("name:franklin roosevelt", named))
	assert.Empty(t, d.Successor("name:eleanor roosevelt", named))
	assert.Empty(t, d.Successor("Q2", named))
}

func TestUnsureNamesJoinFewPeopleAndNeverMany(t *testing.T) {
	names := []string{"Jane Doyle", "Julian Doyle", "J. Doyle", "Ana Lima", "Lima", "Lima Ana", "Rui Costa", "Jones"}
	for i := range MostCandidates + 1 {
		names = append(names, fmt.Sprintf("Given%c Jones", 'a'+i))
	}
	var mentions []Mention
	for _, reading := range readAll(names...) {
		mentions = append(mentions, Mention{Reading: reading})
	}
	g := NewGroups(nil, mentions, []string{"name:rui m costa"})
	assert.Equal(t, []string{"name:j doyle", "name:jane doyle", "name:julian doyle"}, g.Members("name:j doyle"))
	assert.Equal(t, []string{"name:ana lima", "name:lima", "name:lima ana"}, g.Members("name:lima"))
	assert.Equal(t, []string{"name:rui costa", "name:rui m costa"}, g.Members("name:rui m costa"))
	assert.Len(t, g.Members("name:jones"), 1)
	assert.Len(t, g.Members("name:givena jones"), 1)
}

func TestOddNamesAreResolvedWithoutHarm(t *testing.T) {
	names := []string{
		"", ",", "Jr.", "de la", "Sir Sir Sir", "II, Jr.", "A, B, C", "习近平", "(x)", `a "b" c`, "X Jr",
	}
	var people []Person
	var mentions []Mention
	for i, name := range names {
		people = append(people, known(fmt.Sprint("Q", i), name, names...), known(caption.NameIdentity(name), name))
		mentions = append(mentions, Mention{Reading: read(name)})
	}
	for _, people := range [][]Person{nil, people} {
		g := NewGroups(people, mentions, nil)
		for _, m := range mentions {
			require.True(t, slices.Contains(g.Members(g.Of(m)), g.Of(m)))
		}
	}
}

// BenchmarkDirectory has about the people and spellings of 300,000 files.
func BenchmarkDirectory(b *testing.B) {
	random := rand.New(rand.NewPCG(2, 2))
	givens, surnames := rand.NewZipf(random, 1.05, 10, 20_000), rand.NewZipf(random, 1.05, 50, 100_000)
	word := func(n uint64) string { return fmt.Sprintf("%c%xson", 'A'+n%26, n) }
	name := func() string { return word(givens.Uint64()) + " " + word(surnames.Uint64()) }
	var people []Person
	var readings []caption.Reading
	for i := range 60_000 {
		people = append(people, known(fmt.Sprint("Q", i), name(), name()))
		readings = append(readings, read(name()), read(name()), read(word(surnames.Uint64())))
	}
	for b.Loop() {
		NewDirectory(people, readings)
	}
}
