package worker_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"waldo/internal/link"
	"waldo/internal/model/analysis"
	"waldo/internal/model/hub"
	"waldo/internal/servers"
	"waldo/internal/source"
	"waldo/internal/store/catalog"
	"waldo/internal/testenv/testservers"
	"waldo/worker"
	"waldo/workflows"
)

// mine runs a whole mine on real servers and models, with workers that know the given kinds of source.
func mine(t *testing.T, kinds source.Kinds, settings source.Settings) (funnel catalog.Funnel, err error) {
	ctx := t.Context()
	endpoints := testservers.Endpoints(t)
	endpoints.Postgres, endpoints.S3 = testservers.Database(t), testservers.Prefix(t)
	s, err := servers.Open(ctx, servers.Settings{Endpoints: endpoints, Namespace: "default", TemporalTLS: "off"})
	require.NoError(t, err)
	defer s.Close()
	_, stop, err := worker.Start(ctx, s, worker.Config{
		Queues: workflows.Queues, Models: analysis.NewModels(hub.Hub{}), Sources: kinds,
	})
	require.NoError(t, err)
	defer stop()

	collection, err := s.Catalog.AddCollection(ctx, "album")
	require.NoError(t, err)
	spec := catalog.Spec{Until: catalog.Annotated, Link: link.Defaults}
	recorded, err := s.Catalog.AddMine(ctx, collection.ID, settings, spec)
	require.NoError(t, err)
	run, err := s.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: workflows.CrawlQueue},
		workflows.Mine, workflows.MineInput{Collection: collection.Name, Mine: recorded.ID})
	require.NoError(t, err)
	err = run.Get(ctx, &funnel)
	return funnel, err
}
