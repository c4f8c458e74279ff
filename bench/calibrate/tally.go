package main

import (
	"encoding/json"
	"math"
	"os"
	"slices"

	"waldo/internal/link"
)

// A tally sums what the default settings make of trials.
type tally struct {
	portrayed, linked, decoys, decoysLinked float64
	notPicturedLinked, againstOrder         float64
	picturedAbsent, decoysAbsent            float64
	bins                                    [len(binEdges)]bin
}

var binEdges = [...]float64{0, 0.7, 0.8, 0.9, 0.97}

// A bin has the links whose probability reaches one edge and not the next. A link counts as right if its person is
// pictured and it is in the stated order, since the sets have no boxes.
type bin struct{ links, probability, right float64 }

func (t *tally) add(calibration *link.Calibration, set photoSet) {
	for _, photo := range set.Photos {
		for _, person := range photo.People {
			t.portrayed += rounds * count(person.HasPortrait && person.Pictured != nil && *person.Pictured)
		}
	}
	for linker, trial := range trials(calibration, set) {
		t.decoys += decoysPerPhoto
		result := linker.Link(trial.Photo)
		for _, l := range result.Links {
			t.addLink(l, trial.roles[l.Person], againstOrder(trial, l, result.Links))
		}
		for _, person := range result.Absent {
			t.picturedAbsent += count(trial.roles[person] == pictured)
			t.decoysAbsent += count(trial.roles[person] == decoy)
		}
	}
}

func (t *tally) addLink(l link.Link, r role, misplaced bool) {
	if r == unknown {
		return
	}
	t.linked += count(r == pictured)
	t.decoysLinked += count(r == decoy)
	t.notPicturedLinked += count(r == notPictured)
	t.againstOrder += count(misplaced)
	at := len(binEdges) - 1
	for l.Probability < binEdges[at] {
		at--
	}
	t.bins[at].links++
	t.bins[at].probability += l.Probability
	t.bins[at].right += count(r == pictured && !misplaced)
}

// againstOrder reports whether a link's face is on the wrong side of another's.
func againstOrder(t trial, l link.Link, links []link.Link) bool {
	place := func(l link.Link) (rank int, x float64) {
		x, _ = t.Faces[l.Box].Box.Center()
		return slices.Index(t.order, t.People[l.Person].Identity), x
	}
	rank, x := place(l)
	return slices.ContainsFunc(links, func(other link.Link) bool {
		otherRank, otherX := place(other)
		return rank >= 0 && otherRank >= 0 && (rank < otherRank) != (x < otherX)
	})
}

// print gives counts as the mean of the rounds.
func (t *tally) print(model link.Model, scored, fitted string) error {
	percent := func(part, whole float64) float64 { return math.Round(1e4*part/max(whole, 1)) / 100 }
	mean := func(sum float64) float64 { return math.Round(100*sum/rounds) / 100 }
	var bins []map[string]float64
	for i, b := range t.bins {
		bins = append(bins, map[string]float64{
			"from": binEdges[i], "links": mean(b.links),
			"given": percent(b.probability, b.links), "right": percent(b.right, b.links),
		})
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"model": model, "data": scored, "fitted_on": fitted,
		"pictured_linked_percent": percent(t.linked, t.portrayed),
		"decoys_linked_percent":   percent(t.decoysLinked, t.decoys),
		"decoys_absent_percent":   percent(t.decoysAbsent, t.decoys),
		"not_pictured_linked":     mean(t.notPicturedLinked),
		"against_order":           mean(t.againstOrder),
		"pictured_absent":         mean(t.picturedAbsent),
		"probabilities":           bins,
	})
}

func count(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
