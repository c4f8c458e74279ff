package curate

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/store/catalog"
	"waldo/trainer"
)

func TestSomeoneIsAbsentOnlyWhileEveryBoxIsSomeoneElses(t *testing.T) {
	f := newFixture(t)
	f.add(shot{key: "sure", caption: "*Ana Lima* quotes *Rui Costa*.", boxes: 1, links: first, absent: []int{1}},
		shot{key: "rejected", caption: "*Ana Lima* recalls *Rui Costa*.", boxes: 1, links: first, absent: []int{1}},
		// The first release called someone absent whose portrait was merely far from every face.
		shot{key: "old", caption: "*Ana Lima* greets *Rui Costa*.", links: first, absent: []int{1}},
		shot{key: "old and alone", caption: "*Rui Costa* bows.", boxes: 1, absent: []int{0}})
	f.review("rejected", false)
	samples := f.samples(f.build(dataset.Selection{}))
	assert.Equal(t, []int{1}, samples["[NAME] quotes [NAME]."].Absent)
	for _, unknown := range []string{"[NAME] recalls [NAME].", "[NAME] greets [NAME].", "[NAME] bows."} {
		require.Contains(t, samples, unknown)
		assert.Empty(t, samples[unknown].Absent, unknown)
	}
}

func TestARejectedLinkLeavesNoTrivialPositive(t *testing.T) {
	f := newFixture(t)
	f.add(shot{key: "linked", caption: "*Ana Lima* sings.", boxes: 1, links: first},
		shot{key: "unknown", caption: "*Ana Lima* reads.", boxes: 1},
		shot{key: "rejected", caption: "*Ana Lima* waves.", boxes: 1, links: first},
		shot{key: "relinked", caption: "*Ana Lima* bows.", boxes: 1, links: first})
	f.review("rejected", false)
	f.review("relinked", false)
	_, err := f.db.Exec(t.Context(), `UPDATE files SET links = '[]' WHERE key = 'relinked'`)
	require.NoError(t, err)
	version := f.build(dataset.Selection{})
	assert.Equal(t, []string{"[NAME] reads.", "[NAME] sings."}, slices.Sorted(maps.Keys(f.samples(version))))
	assert.Equal(t, map[string]int{dataset.Contradicted: 2}, version.Manifest.LeftOut)
}

func TestMinProbabilityTradesLinksForPrecision(t *testing.T) {
	f := newFixture(t)
	unsure := []link.Link{{Probability: 0.55}}
	f.add(shot{key: "sure", caption: "*Ana Lima* sings.", links: first},
		shot{key: "unsure", caption: "*Ana Lima* reads.", links: unsure},
		shot{key: "alone", caption: "*Ana Lima* waves.", boxes: 1, links: unsure},
		shot{key: "confirmed", caption: "*Ana Lima* bows.", links: unsure})
	f.review("confirmed", true)
	all := f.build(dataset.Selection{}).Manifest
	assert.Equal(t, 4, all.Links())
	assert.InDelta(t, 0.65, all.ExpectedPrecision, 1e-9)

	version := f.build(dataset.Selection{MinProbability: 0.9})
	assert.Equal(t, 2, version.Manifest.Links())
	assert.InDelta(t, 0.75, version.Manifest.ExpectedPrecision, 1e-9)
	assert.Equal(t, map[string]int{dataset.Improbable: 1}, version.Manifest.LeftOut)
	assert.Equal(t, map[int]float64{0: 0.95}, f.samples(version)["[NAME] sings."].Probabilities)

	f.add(shot{key: "old", caption: "*Ana Lima* rests.", links: []link.Link{{}}})
	_, err := f.Build(t.Context(), f.collection.ID, dataset.Selection{MinProbability: 0.9})
	assert.ErrorContains(t, err, "mine again")
}

func TestAVerifiedVersionSaysWhatItLacksAndKeepsTestLinksFirstForReview(t *testing.T) {
	f := newFixture(t)
	var shots []shot
	for i := range 40 {
		text := fmt.Sprintf("*Ana Lim%c%c* sings.", 'a'+i%26, 'a'+i/26)
		shots = append(shots, shot{key: fmt.Sprint(i), caption: text, links: first})
	}
	f.add(shots...)
	toReview := func(version catalog.Version) (names []string) {
		filter := catalog.Filter{Version: version.ID, Split: dataset.Test, Unconfirmed: true}
		files, err := f.Catalog.Browse(t.Context(), f.collection.ID, filter, catalog.Range{Limit: 100})
		require.NoError(t, err)
		for _, file := range files {
			names = append(names, file.Name)
		}
		return names
	}
	inTest := toReview(f.build(dataset.Selection{}))
	require.Len(t, inTest, 4)
	f.review(inTest[0], true)

	verified := f.build(dataset.Selection{Verified: true})
	assert.Equal(t, 1, verified.Manifest.Splits[dataset.Test].Samples)
	assert.Contains(t, verified.Manifest.WhyUnscorable(), "too few verified")
	assert.Equal(t, inTest, toReview(verified))
}

func TestNoFieldOfASampleNamesItsPeopleOrTheirCandidates(t *testing.T) {
	f := newFixture(t)
	f.know("Q1", "Martha Hollis", "Marty Vane")
	f.add(shot{key: "full", caption: "*Martha Hollis* gives a talk.", credit: "martyvane on Flickr"},
		shot{key: "short", caption: "*Hollis* smiles.", credit: "Martha"})
	samples := f.samples(f.build(dataset.Selection{}))
	require.Len(t, samples, 2)
	assert.NotRegexp(t, `(?i)mart|hollis|vane`, fmt.Sprint(samples))
}

func TestNoModelIsTrainedOnAVersionWithoutLinks(t *testing.T) {
	f := newFixture(t)
	f.add(shot{key: "alone", caption: "*Ana Lima* waves.", boxes: 1})
	_, err := f.AddRun(t.Context(), f.build(dataset.Selection{}), "", trainer.Request{})
	assert.ErrorContains(t, err, "album@v1 has no link")
}
