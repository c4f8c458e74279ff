package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"waldo/internal/dataset"
	"waldo/trainer"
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

// histogram labels bins of a width by their range, and the last one as open.
func histogram(title string, counts map[int]int, width, last int) barChart {
	return newBarChart(title, counts, slices.Sorted(maps.Keys(counts)), func(from int) string {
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

// A lineChart is drawn in a box of 400 × 160, from zero up.
type lineChart struct {
	Title, Top string
	Steps      int
	Dots       []dot
}

type dot struct {
	X, Y  float64
	Label string
}

func curves(record *trainer.Record) []lineChart {
	plot := func(title, format string, top float64, value func(trainer.Point) float64) lineChart {
		chart := lineChart{Title: title, Top: fmt.Sprintf(format, top), Steps: record.Step}
		for _, p := range record.Curve {
			chart.Dots = append(
				chart.Dots,
				dot{
					400 * float64(p.Step) / float64(record.Step),
					160 * (1 - value(p)/top),
					fmt.Sprintf("step %d: "+format, p.Step, value(p)),
				},
			)
		}
		return chart
	}
	worst := slices.MaxFunc(record.Curve, func(a, b trainer.Point) int { return cmp.Compare(a.Loss, b.Loss) })
	charts := []lineChart{
		plot("Training loss", "%.2f", max(worst.Loss, 0.01), func(p trainer.Point) float64 { return p.Loss }),
	}
	if worst.Accuracy != nil {
		charts = append(
			charts,
			plot("Validation accuracy", "%.0f%%", 100, func(p trainer.Point) float64 { return 100 * *p.Accuracy }),
		)
	}
	return charts
}
