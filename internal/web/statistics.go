package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"waldo/internal/dataset"
)

// A bar is Count out of Full.
type bar struct {
	Label       string
	Count, Full int
}

type barChart struct {
	Title string
	Bars  []bar
}

func newBarChart[K comparable](title string, counts map[K]int, keys []K, label func(K) string) barChart {
	chart, tallest := barChart{Title: title}, slices.Max(slices.AppendSeq([]int{1}, maps.Values(counts)))
	for _, key := range keys {
		chart.Bars = append(chart.Bars, bar{label(key), counts[key], tallest})
	}
	return chart
}

// histogram labels bins of a width by their range, and the last one as open. It has every bin from the lowest that is
// filled to the highest.
func histogram(title string, counts map[int]int, width, last int) barChart {
	var bins []int
	if filled := slices.Sorted(maps.Keys(counts)); len(filled) > 0 {
		for from := filled[0]; from <= filled[len(filled)-1]; from += width {
			bins = append(bins, from)
		}
	}
	return newBarChart(title, counts, bins, func(from int) string {
		switch {
		case from == last:
			return fmt.Sprint(from, "+")
		case width == 1:
			return fmt.Sprint(from)
		default:
			return fmt.Sprint(from, " to ", from+width-1)
		}
	})
}

func ranking(title string, counts map[string]int) barChart {
	const most = 12
	keys := slices.SortedFunc(
		maps.Keys(counts),
		func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) },
	)
	return newBarChart(title, counts, keys[:min(len(keys), most)], func(key string) string { return key })
}

func (s site) statistics(r *request) error {
	version, err := s.newest(r)
	if err != nil {
		return err
	}
	if version.ID == 0 {
		return r.show("statistics", fields{})
	}
	counts, err := s.Catalog.Statistics(r.Context(), version.ID)
	if err != nil {
		return err
	}
	binned := func(title string, counts map[int]int, b dataset.Bins) barChart {
		return histogram(title, counts, b.Width, b.Last)
	}
	return r.show("statistics", fields{"Version": version, "Charts": []barChart{
		binned("Links a sample", counts.Links, dataset.LinkBins),
		binned("Names a sample", counts.Names, dataset.NameBins),
		binned("Boxes a sample", counts.Boxes, dataset.BoxBins),
		binned("Caption length, in words", counts.Words, dataset.WordBins),
		ranking("Commonest verbs", counts.Verbs),
		ranking("Licences", counts.Licences),
		ranking("Gender of the people named", version.Manifest.Genders),
		ranking("Occupations of the people named", counts.Occupations),
		binned("Longer side, in pixels", counts.LongSides, dataset.SideBins),
		binned("Box size, in % of the photo", counts.BoxAreas, dataset.AreaBins),
		binned("Head turn (yaw), in degrees", counts.Yaws, dataset.YawBins),
	}})
}
