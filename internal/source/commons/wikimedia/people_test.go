package wikimedia

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/source/commons/wikisim"
	"waldo/internal/testenv"
)

func TestSeedsLeadToPeople(t *testing.T) {
	w := wikisim.NewWiki()
	ride := w.Person("Q1", "Sally Ride", "B.jpg", "Grave.jpg deprecated", "A.jpg preferred", "")
	ride.Aliases = []string{"Sally K. Ride"}
	ride.Claims["P21"], ride.Claims["P106"] = []string{"Q6581072"}, []string{"Q11631", "Q82955"}
	// A category item, and a person whose own link is to a gallery.
	adams := w.Person("Q2", "Douglas Adams (writer)")
	adams.Labels = map[string]string{"mul": "Douglas Noël Adams"}
	adams.Sitelink, adams.Claims["P373"] = "Douglas Adams", []string{"Douglas Adams (writer)"}
	w.Category("Douglas Adams (writer)").Item = "Q20"
	w.Items["Q20"] = &wikisim.Item{Claims: map[string][]string{"P31": {"Q4167836"}, "P301": {"Q2"}}}
	// Only Wikidata knows of this link, and the item has no label.
	w.Person("Q3", "Grace Hopper", "C.jpg", "Grave.jpg deprecated", "D.jpg").Labels = nil
	w.Category("Grace Hopper").Item = ""
	w.Person("Q4", "The Beatles").Claims["P31"] = []string{"Q215380"}
	w.Items["Q9"] = &wikisim.Item{MergedTo: "Q1"}
	client, _, _ := simulate(t, w)

	starts, err := client.Resolve(t.Context(), []string{
		"sally ride", "Douglas Adams (writer)", "Q2", "Grace Hopper", "The Beatles", "Q9", "Q404", "Saly Ride",
	})
	require.NoError(t, err)
	assert.Equal(t, &Person{
		ID: "Q1", Name: "Sally Ride", Aliases: []string{"Sally K. Ride"}, Category: "Sally Ride", Gender: "Q6581072",
		Occupations: []string{"Q11631", "Q82955"}, Portraits: []string{"A.jpg"},
	}, starts[0].Person)
	assert.Equal(t, &Person{
		ID: "Q2", Name: "Douglas Noël Adams", Aliases: []string{"Douglas Adams"}, Category: "Douglas Adams (writer)",
	}, starts[1].Person)
	assert.Equal(t, starts[1], starts[2])
	assert.Equal(t, "Grace Hopper", starts[3].Person.Name)
	assert.Equal(t, []string{"C.jpg", "D.jpg"}, starts[3].Person.Portraits, "none is preferred")
	assert.True(t, starts[4].Category.Exists && starts[4].Person == nil)
	assert.Equal(t, starts[0].Category, starts[5].Category)
	assert.Equal(t, []string{"Q9"}, starts[5].Person.Former)
	assert.False(t, starts[6].Category.Exists || starts[7].Category.Exists)
	assert.Equal(t, []string{"politician"}, OccupationGroups(starts[0].Person.Occupations))

	people, err := client.People(t.Context(), []string{"Q1", "Q0", "not an id"})
	require.NoError(t, err)
	assert.Len(t, people, 1)
}

func TestParseSeed(t *testing.T) {
	for typed, want := range map[string]string{
		" Sally  Ride ": "Sally Ride", "category: Sally_Ride": "Sally Ride", "[[Category:Sally Ride]]": "Sally Ride",
		"https://commons.wikimedia.org/wiki/Category:Fran%C3%A7ois_Hollande": "François Hollande",
		"Franc\u0327ois": "François", "q42": "Q42", "http://www.wikidata.org/entity/Q42": "Q42",
		"Q-Tip": "Q-Tip", "Sally\x00Ride\xff": "Sally Ride",
	} {
		assert.Equal(t, want, ParseSeed(typed))
	}
}

func TestPersonCentric(t *testing.T) {
	names := []string{"Eileen Collins", "Collins"}
	for title, want := range map[string]bool{
		"Eileen Collins by year": true, "Eileen Collins in July 1999": true, "Eileen Collins aboard Columbia": true,
		"Eileen Collins flying a T-38": true, "Bill Clinton and Eileen Collins": true,
		"Speeches by Eileen Collins": true, "Eileen Collins (astronaut) at events": true,
		"Eileen Collins Boulevard": false, "Eileen Collins Observatory": false, "Eileen Collins in art": false,
		"Michael Collins": false, "Michael Collins in 1969": false, "Photographs by Eileen Collins": false,
		"Statues of Eileen Collins": false, "Eileen Collins's awards": false, "Eileen Collins (writer)": false,
		"STS-93": false,
	} {
		assert.Equal(t, want, PersonCentric(title, names), title)
	}
}

func TestLikenessesAreNotPhotos(t *testing.T) {
	for want, titles := range map[bool][]string{
		false: {
			"X in Madame Tussauds", "X at Madame Tussaud's London", "X in the Musée Grévin", "X in comics",
			"X in American comics", "X on medals", "X on commemorative medals of Russia", "X on T-shirts",
			"X in stained glass", "X on magazine covers", "X in anime and manga", "X as a puppet", "X on postcards",
			"X in Lego", "X in AI-generated images", "Medals with X", "Books by and with X",
		},
		true: {
			"X with medals", "X receiving the Medal of Freedom", "X at Comic-Con", "X at a comics festival",
			"X in a T-shirt", "X on television", "X signing books", "X in a book shop", "X at the Cannes Film Festival",
			"X at the medal ceremony in 2012", "X in uniform",
		},
	} {
		for _, title := range titles {
			title = strings.Replace(title, "X", "Sally Ride", 1)
			assert.Equal(t, want, PersonCentric(title, []string{"Sally Ride"}), title)
		}
	}
}

func TestRedirectTarget(t *testing.T) {
	for _, text := range []string{
		"{{Category redirect|Sally Ride}}", "{{category_redirect | :Category: Sally Ride | a typo }}",
		"{{Category redirect|reason=a typo|Sally Ride}}", "{{Seecat|2=a typo|1=Category:Sally Ride}}",
		"{{Category redirect\n| reason = see [[COM:CFD|the talk]] {{en|1=here}}\n| 1 = Sally Ride\n}}",
		"<!-- {{Category redirect|Old}} -->{{Template:Catredirect|[[:Category:Sally Ride]]}} {{Other|B}}",
	} {
		assert.Equal(t, "Sally Ride", redirectTarget(text), text)
	}
	for _, text := range []string{"", "{{Category redirect}}", "{{Category redirect|reason=unsure}} {{Other|B}}"} {
		assert.Empty(t, redirectTarget(text), text)
	}
}

func TestFullSubcategoryRules(t *testing.T) {
	right, total := map[bool]int{}, map[bool]int{}
	table := string(testenv.Read(t, testenv.Shared(t, "data/wikimedia/categories.tsv")))
	for _, line := range strings.Split(strings.TrimSpace(table), "\n")[1:] {
		cells := strings.Split(line, "\t")
		person, title, keep := cells[0], cells[1], cells[3] == "keep"
		total[keep]++
		if PersonCentric(title, []string{person}) == keep {
			right[keep]++
		} else {
			t.Log("misjudged:", title)
		}
	}
	t.Logf("kept %d of %d, excluded %d of %d", right[true], total[true], right[false], total[false])
	for _, keep := range []bool{true, false} {
		assert.GreaterOrEqual(t, float64(right[keep]), 0.9*float64(max(total[keep], 1)))
	}
}
