package worker

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"waldo/internal/store/catalog"
)

var (
	filesMetric = prometheus.NewDesc("waldo_files",
		"A collection's files: kept, failed, dropped for a reason, or waiting after a stage.",
		[]string{"collection", "state", "detail"}, nil)
	linksMetric = prometheus.NewDesc("waldo_links", "Links in a collection's kept files.", []string{"collection"}, nil)
)

// Funnels is a Prometheus collector that counts every collection's files at each scrape.
type Funnels struct{ Catalog *catalog.Catalog }

// Describe names the metrics.
func (Funnels) Describe(to chan<- *prometheus.Desc) {
	to <- filesMetric
	to <- linksMetric
}

// Collect leaves the counts out while Postgres is away, so that the process's other metrics still arrive.
func (f Funnels) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if err := f.collect(ctx, to); err != nil {
		slog.Warn("the files could not be counted", "error", err)
	}
}

func (f Funnels) collect(ctx context.Context, to chan<- prometheus.Metric) error {
	collections, err := f.Catalog.Collections(ctx)
	for _, collection := range collections {
		funnel, err := f.Catalog.Funnel(ctx, collection.ID)
		if err != nil {
			return err
		}
		gauge := func(metric *prometheus.Desc, count int, labels ...string) {
			labels = append([]string{collection.Name}, labels...)
			to <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, float64(count), labels...)
		}
		gauge(linksMetric, funnel.Links)
		gauge(filesMetric, funnel.Kept, "kept", "")
		gauge(filesMetric, funnel.Failed, "failed", "")
		for reason, count := range funnel.Dropped {
			gauge(filesMetric, count, "dropped", string(reason))
		}
		for stage, count := range funnel.Waiting {
			gauge(filesMetric, count, "waiting", string(stage))
		}
	}
	return err
}
