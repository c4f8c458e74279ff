package servers

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"waldo/internal/servers/search"
)

// Migrate does what connecting has not: it checks each server, and adds Temporal's search attributes. Temporal Cloud
// lets no client add them, and waldo works without, so a failure to is only a warning.
func (s *Clients) Migrate(ctx context.Context) error {
	for _, probe := range s.Probe(ctx) {
		if probe.Err != nil {
			return fmt.Errorf("%s: %w", probe.Server, probe.Err)
		}
	}
	if search.Registered(ctx, s.Temporal) {
		return nil
	}
	if err := search.Register(ctx, s.Temporal, s.Namespace); err != nil {
		slog.Warn("Temporal did not add the search attributes. waldo works without them; to search workflows by "+
			"collection or stage, add them as keywords yourself (on Temporal Cloud, with tcld)",
			"attributes", strings.Join(search.Names(), ","), "error", err)
	}
	return ctx.Err()
}
