// Package metrics declares what a process reports to Prometheus. No label holds a person's name or a file's.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The metrics that the work itself updates.
var (
	ActivitySeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "waldo_activity_seconds",
		Help:    "How long each attempt at an activity took.",
		Buckets: prometheus.ExponentialBuckets(0.05, 4, 9),
	}, []string{"queue", "activity", "outcome"})
	ActivitiesRunning = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "waldo_activities_running", Help: "Activities under way.",
	}, []string{"queue"})
	ModelSeconds = promauto.NewSummaryVec(prometheus.SummaryOpts{
		Name: "waldo_model_seconds", Help: "Time that each stage of mining has held a core.",
	}, []string{"stage"})
	SiteRequests = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "waldo_site_requests_total", Help: "Requests to Commons and Wikidata. Status 0 is no answer.",
	}, []string{"lane", "status"})
	SiteBytes = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "waldo_site_bytes_total", Help: "Bytes read from Commons and Wikidata.",
	}, []string{"lane"})
	TrainedSamples = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "waldo_trained_samples_total", Help: "Samples that training has been through.",
	}, []string{"run"})
	TrainingLoss = promauto.NewGaugeVec(prometheus.GaugeOpts{
		Name: "waldo_training_loss", Help: "The loss of the latest step of a run under way.",
	}, []string{"run"})
)
