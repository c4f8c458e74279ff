package web

import (
	"fmt"

	"waldo/trainer"
)

// A lineChart is drawn in a box of 400 × 160, from zero up. One of a single dot is given in words.
type lineChart struct {
	Title, Top string
	Steps      int
	Dots       []dot
}

type dot struct {
	X, Y  float64
	Label string
}

// curves are none for a run that is still training.
func curves(record *trainer.Record) (charts []lineChart) {
	if record == nil {
		return nil
	}
	// A point's value is nil where it was not measured.
	plot := func(title, format string, top float64, valueOf func(trainer.Point) *float64) {
		chart := lineChart{Title: title, Top: fmt.Sprintf(format, top), Steps: record.Step}
		for _, p := range record.Curve {
			if value := valueOf(p); value != nil {
				x, y := 400*float64(p.Step)/float64(max(record.Step, 1)), 160*(1-*value/top)
				chart.Dots = append(chart.Dots, dot{x, y, fmt.Sprintf(format+" at step %d", *value, p.Step)})
			}
		}
		if len(chart.Dots) > 0 {
			charts = append(charts, chart)
		}
	}
	worst := 0.01
	for _, p := range record.Curve {
		worst = max(worst, p.Loss)
	}
	plot("Training loss", "%.2f", worst, func(p trainer.Point) *float64 { return &p.Loss })
	plot("Validation accuracy", "%.0f%%", 100, func(p trainer.Point) *float64 {
		if p.Accuracy == nil {
			return nil
		}
		return new(100 * *p.Accuracy)
	})
	return charts
}
