package control

import (
	"context"
	"slices"

	"waldo/internal/curate"
	"waldo/internal/servers"
	"waldo/internal/store/catalog"
)

// CheckRemovable refuses to remove what a workflow is still working on.
func CheckRemovable(ctx context.Context, s *servers.Clients, r curate.Removal) error {
	work, err := Reader(s)(ctx, r.Collection)
	if err != nil {
		return err
	}
	for _, workflow := range work.Workflows {
		trains := func(run curate.Run) bool { return run.Name == workflow.Model }
		if workflow.Open() && (r.Whole || slices.ContainsFunc(r.Runs, trains)) {
			return catalog.Conflict("%s has not ended; let it finish, or stop it with `waldo cancel %s`",
				workflow.ID, r.Collection.Name)
		}
	}
	return nil
}

// Remove carries out a removal, and ends the schedule of a collection that goes.
func Remove(ctx context.Context, s *servers.Clients, r curate.Removal) error {
	if r.Whole {
		if _, err := Cancel(ctx, s, r.Collection); err != nil {
			return err
		}
	}
	return s.ApplyRemoval(ctx, r)
}
