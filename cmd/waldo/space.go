package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"waldo/internal/curate"
	"waldo/internal/servers"
	"waldo/internal/store/catalog"
)

// readSpace only warns of a failure, since status is needed most when a server is in trouble.
func readSpace(ctx context.Context, s *servers.Clients, of catalog.Collection) *curate.Space {
	space, err := s.Space(ctx, of.ID)
	if err != nil {
		slog.Warn("the space that "+of.Name+" takes could not be measured", "error", err)
		return nil
	}
	return &space
}

func printSpace(name string, space *curate.Space) {
	if space == nil {
		return
	}
	fmt.Printf("Space: %s in all\n", size(space.Bytes))
	for _, number := range slices.Sorted(maps.Keys(space.Versions)) {
		fmt.Printf("  %8s  %s@v%d, with the photos that it shares\n", size(space.Versions[number]), name, number)
	}
	for _, run := range slices.Sorted(maps.Keys(space.Models)) {
		fmt.Printf("  %8s  %s/%s\n", size(space.Models[run]), name, run)
	}
}
