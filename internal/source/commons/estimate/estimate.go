// Package estimate projects the cost of a crawl from a sample of it.
package estimate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"waldo/internal/caption"
	"waldo/internal/source/commons/wikimedia"
)

// The most that a sample takes.
const (
	sampleSeeds      = 50
	samplePeople     = 30
	sampleCategories = 120
	sampleFiles      = 200
)

// Nothing is downloaded, so the size of a JPEG thumbnail is assumed.
const (
	bytesPerPixel = 0.25
	portraitBytes = 80_000
)

// A Scope is what a crawl would cover.
type Scope struct {
	Seeds        []string
	Depth, Limit int
}

// An Estimate is for the whole scope.
type Estimate struct {
	People, Files, Requests, Downloads, Bytes float64
	SampledCategories, SampledFiles           int
	// APISeconds is how long the requests would take within the limits, if answers came as fast as the sample's did.
	APISeconds float64
	Notes      map[string]string // by seed
}

// Time is how long the slower of the API and the downloads would make the crawl, or zero with no limits.
func (e Estimate) Time(site wikimedia.Site) time.Duration {
	media := site.MediaLane(nil)
	seconds := max(e.APISeconds, e.Downloads*media.Spacing.Seconds())
	if media.BytesPerSecond > 0 {
		seconds = max(seconds, e.Bytes/media.BytesPerSecond)
	}
	return time.Duration(seconds * float64(time.Second))
}

// A Reader judges captions.
type Reader func(context.Context, []caption.Input) ([]caption.Caption, error)

// A sampledCategory is a category in the sample, and the number of the scope's that it stands for.
type sampledCategory struct {
	wikimedia.Start
	depth  int
	weight float64
}

type sampledFile struct {
	wikimedia.File
	person *wikimedia.Person
}

type sampler struct {
	Estimate
	client  *wikimedia.Client
	scope   Scope
	random  *rand.Rand
	files   []sampledFile
	answers []time.Duration // how long each took, since requests were last counted
}

// count adds requests of the kind that the sampler has just made. Kinds differ in how long they take to answer.
func (s *sampler) count(requests float64) {
	lane := s.client.Site.APILane(nil)
	s.Requests += requests
	for _, took := range s.answers {
		if lane.Spacing > 0 {
			s.APISeconds += requests * lane.Interval(took).Seconds() / float64(len(s.answers))
		}
	}
	s.answers = nil
}

// Crawl samples a scope's categories level by level, and reads the captions of some of their files.
func Crawl(ctx context.Context, client *wikimedia.Client, read Reader, scope Scope) (Estimate, error) {
	timed := *client
	s := &sampler{client: &timed, scope: scope, random: rand.New(rand.NewPCG(0, 0))}
	timed.HTTP.Observe = func(took time.Duration) { s.answers = append(s.answers, took) }
	s.Notes = map[string]string{}
	seeds, weight := sample(s.random, scope.Seeds, sampleSeeds)
	starts, err := client.Resolve(ctx, seeds)
	if err != nil {
		return Estimate{}, err
	}
	var level []sampledCategory
	for i, start := range starts {
		if !start.Category.Exists {
			const advice = "Check the spelling, or give the Commons category"
			return Estimate{}, fmt.Errorf("%q is not on the site. %s", seeds[i], advice)
		}
		if note := start.Note(seeds[i]); note != "" {
			s.Notes[seeds[i]] = note
		}
		if start.Problem() == "" {
			level = append(level, sampledCategory{start, 0, weight})
		}
	}
	s.answers = nil
	for len(level) > 0 {
		level, weight = sample(s.random, level, max((sampleCategories-s.SampledCategories)/2, 5))
		var next []sampledCategory
		for _, at := range level {
			at.weight *= weight
			below, err := s.visit(ctx, at)
			if err != nil {
				return Estimate{}, err
			}
			next = append(next, below...)
		}
		level = next
	}
	if scope.Limit > 0 && s.Files > float64(scope.Limit) {
		share := float64(scope.Limit) / s.Files
		s.People, s.Files, s.Requests = s.People*share, s.Files*share, s.Requests*share
		s.APISeconds *= share
	}
	err = s.judgeFiles(ctx, read)
	return s.Estimate, err
}

func sample[T any](random *rand.Rand, items []T, most int) (some []T, weight float64) {
	some = slices.Clone(items)
	random.Shuffle(len(some), func(i, j int) { some[i], some[j] = some[j], some[i] })
	some = some[:min(len(some), most)]
	return some, float64(len(items)) / float64(max(len(some), 1))
}

// visit counts one category from its first page of members, and gives the categories below it.
func (s *sampler) visit(ctx context.Context, at sampledCategory) ([]sampledCategory, error) {
	const pageSize = 500
	listing, err := s.client.Members(ctx, at.Category.Title, nil)
	if err != nil {
		return nil, err
	}
	s.SampledCategories++
	s.Files += at.weight * float64(at.Category.Files)
	s.count(at.weight * float64((at.Category.Files+at.Category.Subcats+pageSize-1)/pageSize))
	for _, file := range listing.Files {
		s.files = append(s.files, sampledFile{file, at.Person})
	}
	weight := at.weight * float64(at.Category.Subcats) / float64(max(len(listing.Subcats), 1))
	subcats := slices.DeleteFunc(listing.Subcats, wikimedia.Category.Empty)

	var below []sampledCategory
	if p := at.Person; p != nil {
		if at.depth == 0 {
			s.People += at.weight
		}
		for _, subcat := range subcats {
			if at.depth < s.scope.Depth &&
				wikimedia.PersonCentric(subcat.Title, append([]string{p.Name}, p.Aliases...)) {
				start := wikimedia.Start{Category: subcat, Person: p}
				below = append(below, sampledCategory{start, at.depth + 1, weight})
			}
		}
		return below, nil
	}
	subcats, share := sample(s.random, subcats, samplePeople)
	people, err := s.client.Subjects(ctx, subcats)
	s.count(at.weight * float64(at.Category.Subcats) / wikimedia.BatchSize)
	for i, person := range people {
		if person != nil {
			start := wikimedia.Start{Category: subcats[i], Person: person}
			below = append(below, sampledCategory{start, 0, weight * share})
		}
	}
	return below, err
}

// judgeFiles applies the filters to a sample of the files, to learn what share would be described and downloaded.
func (s *sampler) judgeFiles(ctx context.Context, read Reader) error {
	files, _ := sample(s.random, s.files, sampleFiles)
	s.SampledFiles = len(files)
	weight := s.Files / float64(max(len(files), 1))
	files = slices.DeleteFunc(files, func(f sampledFile) bool { return !f.Usable() })
	ids := make([]int64, len(files))
	for i, file := range files {
		ids[i] = file.PageID
	}
	described, err := s.client.Describe(ctx, ids, wikimedia.PhotoWidth)
	if err != nil {
		return err
	}
	var inputs []caption.Input
	var sizes []float64
	for i, file := range described {
		if !file.Usable() {
			continue
		}
		input := caption.Input{Description: file.Description, Artist: file.Artist}
		if p := files[i].person; p != nil {
			input.Known = []caption.Known{{Identity: p.ID, Name: p.Name, Aliases: p.Aliases}}
		}
		width := float64(wikimedia.ThumbnailWidth(file.Width, wikimedia.PhotoWidth))
		inputs = append(inputs, input)
		sizes = append(sizes, bytesPerPixel*width*width*float64(file.Height)/float64(max(file.Width, 1)))
	}
	s.count(weight * float64(len(files)+len(inputs)) / wikimedia.BatchSize)
	captions, err := read(ctx, inputs)
	for i, c := range captions {
		if s.client.Keep.First(c.Dropped) == "" {
			s.Downloads, s.Bytes = s.Downloads+weight, s.Bytes+weight*sizes[i]
		}
	}
	portraits := min(s.People, s.Downloads)
	s.Downloads, s.Bytes = s.Downloads+portraits, s.Bytes+portraits*portraitBytes
	return err
}
