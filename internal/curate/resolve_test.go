package curate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/caption"
	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/store/catalog"
)

func TestAMentionFollowsWhoIsKnownAndKeepsItsVerdicts(t *testing.T) {
	f := newFixture(t)
	person := func(key string) caption.Person { return f.file(key).People[0] }
	f.add(shot{key: "a", caption: "*Franklin Roosevelt* signs a bill.", links: first})
	f.review("a", false)

	f.add(shot{key: "b", caption: "*Franklin D. Roosevelt* waves."}, shot{key: "c", caption: "*Roosevelt* smiles."})
	assert.Equal(t, "name:franklin d roosevelt", person("a").Identity)
	assert.True(t, f.verdicts("a").Rejected())

	f.know("Q1", "Franklin Delano Roosevelt")
	f.know("Q2", "Eleanor Roosevelt")
	f.add()
	assert.Equal(t, "Q1", person("a").Identity)
	assert.Equal(t, []string{"Q1", "Q2"}, person("c").Candidates)
	assert.True(t, f.verdicts("a").Rejected())

	f.know("Q3", "Franklin Delano Roosevelt Jr.")
	f.add()
	assert.Equal(t, []string{"Q1", "Q3"}, person("a").Candidates)
	assert.Equal(t, "Franklin Roosevelt", person("a").Name)
}

func TestASharedNameIsSettledByTheFilesCategory(t *testing.T) {
	f := newFixture(t)
	f.know("Q1", "John Smith")
	f.know("Q2", "John Smith")
	f.add(shot{key: "a", caption: "*John Smith* bats.", candidates: []string{"Q2"}},
		shot{key: "b", caption: "*John Smith* sings."})
	assert.Equal(t, "Q2", f.file("a").People[0].Identity)
	assert.Equal(t, []string{"Q1", "Q2"}, f.file("b").People[0].Candidates)
}

// A figure is a made-up person, with the ways in which captions write them.
type figure struct {
	name  string
	forms []string
}

// newFigures has three people to a surname.
func newFigures(random *rand.Rand, count int) []figure {
	givens := [][2]string{{"William", "Bill"}, {"Margaret", "Peggy"}, {"Robert", "Bob"}, {"José", "Jose"},
		{"Katherine", "Kate"}, {"Walter", "Walt"}, {"Zoë", "Zoe"}}
	figures := make([]figure, count)
	start := 0
	for i := range figures {
		if i%3 == 0 {
			start = random.IntN(len(givens))
		}
		given := givens[(start+i%3)%len(givens)]
		surname := fmt.Sprintf("Núr%c%cson", 'a'+i/3%26, 'a'+i/3/26)
		middle := fmt.Sprintf("%c.", 'A'+random.IntN(26))
		name := given[0] + " " + surname
		figures[i] = figure{name, []string{
			name, name, name, given[1] + " " + surname, given[0] + " " + middle + " " + surname,
			given[0][:1] + ". " + surname, surname + ", " + given[0], strings.ReplaceAll(name, "ú", "u"),
			strings.ToUpper(name), surname,
		}}
	}
	return figures
}

// crowd spreads photos of some figures over a site and two folders. It gives each source's photos, and who is in each.
func crowd(random *rand.Rand, sources []*fixture, figures []figure) (photos [][]shot, truth map[string][]int) {
	knownAs := make([]map[int]string, len(sources))
	for s, f := range sources {
		knownAs[s] = map[int]string{}
		for i, person := range figures {
			if random.IntN(3) == 0 && s == 0 {
				knownAs[s][i] = f.know(fmt.Sprint("Q", i), person.name).Identity
			} else if random.IntN(4) == 0 && s > 0 {
				knownAs[s][i] = f.know("", person.name).Identity
			}
		}
	}
	photos, truth = make([][]shot, len(sources)), map[string][]int{}
	for n := range 3 * len(figures) {
		s, people := random.IntN(len(sources)), []int{random.IntN(len(figures))}
		if other := random.IntN(len(figures)); random.IntN(8) == 0 && other/3 != people[0]/3 {
			people = append(people, other)
		}
		photo := shot{key: fmt.Sprint(n)}
		var names []string
		for _, i := range people {
			names = append(names, "*"+figures[i].forms[random.IntN(len(figures[i].forms))]+"*")
			// A folder offers everyone with the surname. A site offers the person only in their own category.
			for other, identity := range knownAs[s] {
				if s > 0 && other/3 == i/3 || other == i && random.IntN(2) == 0 {
					photo.candidates = append(photo.candidates, identity)
				}
			}
		}
		photo.caption = fmt.Sprintf("%s at the opening of hall %d.", strings.Join(names, " greets "), n)
		photos[s], truth[photo.key] = append(photos[s], photo), people
	}
	return photos, truth
}

func TestNobodyIsInTwoSplitsHoweverTheyAreWritten(t *testing.T) {
	f := newFixture(t)
	for seed := range uint64(3) {
		random, name := rand.New(rand.NewPCG(seed, 7)), fmt.Sprint("crowd", seed)
		sources := []*fixture{f.in(name, "site"), f.in(name, "/one"), f.in(name, "/two")}
		figures := newFigures(random, 90)
		photos, truth := crowd(random, sources, figures)
		// The collection grows by a source at a time, and has a version after each.
		for s, source := range sources {
			source.add(photos[s]...)
			// A face confirms only the right person, which a name written in full is.
			_, err := f.db.Exec(t.Context(), `UPDATE files SET links = $1 WHERE text ~ '^[^ .]+ \S+ at'`, first)
			require.NoError(t, err)
			version := source.build(dataset.Selection{Seed: seed})
			splitOf := map[int]string{}
			for key, file := range source.files(version) {
				for _, i := range truth[key] {
					if file.Split != nil && splitOf[i] == "" {
						splitOf[i] = *file.Split
					} else if file.Split != nil {
						require.Equal(t, splitOf[i], *file.Split, "%s in %q, seed %d", figures[i].name, file.Text, seed)
					}
				}
			}
			assert.Equal(t, version.Number, source.build(dataset.Selection{Seed: seed}).Number)
			if s == len(sources)-1 {
				assert.True(t, version.Manifest.Scorable())
				assert.Greater(t, version.Manifest.Samples(), len(truth)*2/3)
			}
		}
	}
}

func TestResolvingFileByFileGivesWhatResolvingAllGives(t *testing.T) {
	f := newFixture(t)
	identities := func(piece int) map[string][]caption.Person {
		random, name := rand.New(rand.NewPCG(5, 5)), fmt.Sprint("by", piece)
		sources := []*fixture{f.in(name, "site"), f.in(name, "/one")}
		photos, _ := crowd(random, sources, newFigures(random, 21))
		for s, source := range sources {
			rand.New(rand.NewPCG(uint64(piece), 0)).Shuffle(len(photos[s]), func(i, j int) {
				photos[s][i], photos[s][j] = photos[s][j], photos[s][i]
			})
			for some := range slices.Chunk(photos[s], piece) {
				source.add(some...)
			}
		}
		people := map[string][]caption.Person{}
		for key, file := range sources[0].files(catalog.Version{}) {
			people[key] = file.People
		}
		return people
	}
	assert.Equal(t, identities(1000), identities(1))
}

func (f *fixture) holdOut(sides dataset.Sides) {
	require.NoError(f.t, f.Catalog.HoldOut(f.t.Context(), f.collection.ID, sides))
}

func (f *fixture) splits(version catalog.Version) map[string]string {
	splits := map[string]string{}
	for key, file := range f.files(version) {
		if file.Split != nil {
			splits[key] = *file.Split
		}
	}
	return splits
}

func TestWhoWasHeldOutUnderAnyOldIdentityStaysHeldOut(t *testing.T) {
	f := newFixture(t)
	f.know("Q1", "Franklin D. Roosevelt")
	f.know("Q2", "Ana Lima")
	f.holdOut(dataset.Sides{
		"Q1": dataset.Validation, "name:franklin roosevelt": dataset.Test, "name:lima ana": dataset.Validation,
	})
	f.add(shot{key: "own", caption: "*Franklin D. Roosevelt* waves.", candidates: []string{"Q1"}, links: first},
		shot{key: "other", caption: "*Franklin Roosevelt* reads.", links: first},
		shot{key: "ana", caption: "*Ana Lima* sings.", candidates: []string{"Q2"}, links: first},
		shot{key: "rui", caption: "*Rui Costa* sings.", links: first})
	want := map[string]string{"own": "test", "other": "test", "ana": "val", "rui": "train"}
	assert.Equal(t, want, f.splits(f.build(dataset.Selection{})))
}

func TestAFaceSettlesWhoseSplitAShortNameIsIn(t *testing.T) {
	f := newFixture(t)
	f.know("Q1", "George W. Bush")
	f.know("Q2", "Laura Bush")
	f.holdOut(dataset.Sides{"Q1": dataset.Test})
	f.add(shot{key: "laura", caption: "*Laura Bush* reads.", links: first},
		shot{key: "clear", caption: "President *Bush* waves.", links: []link.Link{{Identity: "Q1"}}})
	assert.Equal(t, map[string]string{"laura": "train", "clear": "test"}, f.splits(f.build(dataset.Selection{})))

	f.add(shot{key: "unsure", caption: "*Bush* leaves."})
	assert.Equal(t, map[string]string{"laura": "test", "clear": "test"}, f.splits(f.build(dataset.Selection{})))
}

func TestAMergedIdKeepsItsLinksVerdictsPortraitAndSplit(t *testing.T) {
	f := newFixture(t)
	person := f.know("Q1", "Ana Lima")
	f.holdOut(dataset.Sides{"Q1": dataset.Test})
	f.add(shot{key: "full", caption: "*Ana Lima* sings.", candidates: []string{"Q1"}, links: first},
		shot{key: "short", caption: "*Lima* bows.", links: []link.Link{{Identity: "Q1"}}})
	f.review("full", true)
	f.review("short", true)
	portraits, err := f.Catalog.Portraits(t.Context(), f.collection.ID, "Q1")
	require.NoError(t, err)

	person.Identity, person.Former = "Q9", []string{"Q1"}
	f.save(person)
	f.save(person)
	f.add()
	for _, key := range []string{"full", "short"} {
		assert.Equal(t, []string{"Q9"}, f.file(key).Identities())
		assert.Equal(t, review.Verdicts{"one": true, "two": true}, f.verdicts(key))
	}
	assert.Equal(t, map[string]string{"full": "test", "short": "test"}, f.splits(f.build(dataset.Selection{})))
	moved, err := f.Catalog.Portraits(t.Context(), f.collection.ID, "Q9")
	require.NoError(t, err)
	assert.Equal(t, portraits, moved)
}
