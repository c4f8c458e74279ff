package dataset

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// society makes samples of people who mostly appear within groups of eight, and a share of them with someone famous.
func society(random *rand.Rand, count int, withFamous float64) []Candidate {
	samples := make([]Candidate, count)
	for i := range samples {
		group := random.IntN(count/8 + 1)
		for range 1 + random.IntN(3) {
			samples[i].Identities = append(samples[i].Identities, fmt.Sprint(group, "/", random.IntN(8)))
		}
		if random.Float64() < withFamous {
			samples[i].Identities = append(samples[i].Identities, fmt.Sprint("famous", random.IntN(3)))
		}
		samples[i].Scorable = random.IntN(4) > 0
	}
	return samples
}

func tally(outcomes []string) map[string]int {
	counts := map[string]int{}
	for _, outcome := range outcomes {
		counts[outcome]++
	}
	return counts
}

func TestNobodyCrossesSplitsEvenAsTheCollectionGrows(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for seed := range uint64(200) {
		samples := society(random, 1+random.IntN(400), random.Float64()*0.6)
		_, earlier := Partition(samples[:len(samples)/2], nil, seed)
		outcomes, heldOut := Partition(samples, earlier, seed+1)
		for identity, split := range earlier {
			require.Equal(t, split, heldOut[identity])
		}
		for i, outcome := range outcomes {
			for _, identity := range samples[i].Identities {
				switch outcome {
				case Train:
					require.NotContains(t, heldOut, identity)
				case Validation, Test:
					require.Equal(t, outcome, heldOut[identity])
					require.True(t, samples[i].Scorable)
				}
			}
		}
		again, _ := Partition(samples, heldOut, seed+1)
		require.Equal(t, outcomes, again, "building twice changes nothing")
	}
}

func TestFewSamplesAreLostEvenWithPeopleWhoAppearWithEveryone(t *testing.T) {
	for withFamous, mostLost := range map[float64]int{0: 0, 0.3: 300} {
		outcomes, _ := Partition(society(rand.New(rand.NewPCG(3, 3)), 5000, withFamous), nil, 0)
		counts := tally(outcomes)
		assert.LessOrEqual(t, counts[Straddles], mostLost)
		assert.InDelta(t, 375, counts[Test], 40)
		assert.InDelta(t, 375, counts[Validation], 40)
	}
}

func TestTooFewPeopleAllTrain(t *testing.T) {
	samples := make([]Candidate, 100)
	for i := range samples {
		samples[i] = Candidate{Identities: []string{"a", "b"}[i%2:], Scorable: true}
	}
	outcomes, heldOut := Partition(samples, nil, 0)
	assert.Equal(t, map[string]int{Train: 100}, tally(outcomes))
	assert.Empty(t, heldOut)
}

func BenchmarkPartition(b *testing.B) {
	samples := society(rand.New(rand.NewPCG(4, 4)), 300_000, 0.3)
	for b.Loop() {
		Partition(samples, nil, 0)
	}
}
