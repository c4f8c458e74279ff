package dataset

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"waldo/internal/caption"
	"waldo/internal/photo/geom"
)

func TestEverySelectionHoldsOutTheSamePeople(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	samples := society(random, 2000, 0.1)
	for i := range samples {
		for range samples[i].Identities {
			samples[i].Genders = append(
				samples[i].Genders,
				[]string{"male", "male", "male", "female", "unknown"}[random.IntN(5)],
			)
		}
		if i%2 == 1 {
			samples[i].Unscored = Unconfirmed
		}
	}
	all := Selection{}.Choose(samples, nil)
	chosen := Selection{Subsets: []string{GenderBalanced}, Verified: true}.Choose(samples, nil)
	assert.Equal(t, all.HeldOut, chosen.HeldOut)
	assert.Equal(t, chosen.Genders["female"], chosen.Genders["male"])
	assert.Greater(t, chosen.Genders["female"], all.Genders["female"]/2)
	total := len(chosen.LeftOut)
	for split, members := range chosen.Splits {
		total += len(members)
		for _, i := range members {
			assert.True(t, split == Train || samples[i].Unscored == "")
		}
	}
	assert.Equal(t, len(samples), total)
}

func TestExcludes(t *testing.T) {
	s := &Sample{Caption: "[NAME] and [NAME] dance", People: make([][]caption.Span, 2), Boxes: make([]geom.Box, 2)}
	s.Verbs, s.Attribution.License = []string{"dance"}, "CC BY-SA 4.0"
	assert.Empty(t, Selection{Subsets: []string{InteractiveSubset}, Licences: []string{"copyleft"}}.Excludes(s))
	assert.Equal(t, OutsideSubset, Selection{Subsets: []string{DebiasedSubset}}.Excludes(s))
	assert.Equal(t, OtherLicence, Selection{Licences: []string{"agreement", "permissive"}}.Excludes(s))
}
