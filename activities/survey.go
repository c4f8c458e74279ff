package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"waldo/internal/servers/waits"
	"waldo/internal/store/catalog"
)

// A Survey is how a mine stands.
type Survey struct {
	Funnel catalog.Funnel
	Waits  []string
}

// Survey looks at the mine that runs it.
func (c *Crawler) Survey(ctx context.Context, id int64) (survey Survey, err error) {
	mine, err := c.Catalog.Mine(ctx, id)
	if err != nil {
		return survey, err
	}
	if survey.Funnel, err = c.Catalog.Funnel(ctx, mine.CollectionID); err != nil {
		return survey, err
	}
	temporal, own := activity.GetClient(ctx), activity.GetInfo(ctx).WorkflowExecution
	description, err := temporal.DescribeWorkflow(ctx, own.ID, own.RunID)
	if err == nil {
		survey.Waits = waits.Of(ctx, temporal, c.Catalog, description.RawResponse)
	}
	return survey, err
}
