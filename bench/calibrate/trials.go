package main

import (
	"iter"
	"maps"
	"math/rand/v2"
	"slices"

	"waldo/internal/link"
)

const (
	decoysPerPhoto = 3
	// In so many rounds, each known person is a decoy in each photo once or more, on average.
	rounds = 40
)

// A role is what is true of a name in a trial.
type role int

const (
	pictured role = iota
	notPictured
	decoy
	unknown
)

// A trial is a photo, with its true names and some decoys: known people who are not in it.
type trial struct {
	link.Photo
	roles []role // for each person
	order []string
}

// trials gives every photo of a set once in each round, with a linker that has that round's exemplars.
func trials(calibration *link.Calibration, set photoSet) iter.Seq2[link.Linker, trial] {
	portraits := map[string]link.References{}
	for _, p := range set.Portraits {
		known := portraits[p.Name]
		known.HasPortrait = true
		if len(p.Embedding) > 0 {
			known.Portraits = append(known.Portraits, p.Embedding)
		}
		portraits[p.Name] = known
	}
	names := slices.Sorted(maps.Keys(portraits))
	return func(yield func(link.Linker, trial) bool) {
		random := rand.New(rand.NewPCG(1, 1))
		for range rounds {
			round := make([]trial, len(set.Photos))
			for i, photo := range set.Photos {
				round[i] = newTrial(int64(i+1), photo, names, random)
			}
			linker := link.NewLinker(calibration, link.Defaults, withExemplars(calibration, portraits, round))
			for _, t := range round {
				if !yield(linker, t) {
					return
				}
			}
		}
	}
}

func newTrial(file int64, photo labelledPhoto, known []string, random *rand.Rand) trial {
	t := trial{Photo: photo.Found, order: photo.Order}
	t.File = file
	add := func(name string, r role) {
		t.People, t.roles = append(t.People, link.Person{Identity: name}), append(t.roles, r)
	}
	absent := slices.Clone(known)
	for _, person := range photo.People {
		switch {
		case person.Pictured == nil:
			add(person.Name, unknown)
		case *person.Pictured:
			add(person.Name, pictured)
		default:
			add(person.Name, notPictured)
		}
		absent = slices.DeleteFunc(absent, func(name string) bool { return name == person.Name })
	}
	for _, i := range random.Perm(len(absent))[:decoysPerPhoto] {
		add(absent[i], decoy)
	}
	return t
}

func withExemplars(
	calibration *link.Calibration, portraits map[string]link.References, round []trial,
) map[string]link.References {
	references := maps.Clone(portraits)
	linker := link.NewLinker(calibration, link.Defaults, portraits)
	for _, t := range round {
		for _, exemplar := range linker.Link(t.Photo).Exemplars {
			known := references[exemplar.Identity]
			if len(known.Exemplars) < link.MostExemplars {
				sighting := link.Sighting{File: t.File, Embedding: t.Faces[exemplar.Box].Embedding}
				known.Exemplars = append(known.Exemplars, sighting)
			}
			references[exemplar.Identity] = known
		}
	}
	return references
}
