package main

import (
	"context"
	"strconv"
	"strings"

	"waldo/internal/curate"
	"waldo/internal/servers"
	"waldo/internal/store/catalog"
)

// splitVersion reads NAME@v2. Plain NAME has version zero, the newest.
func splitVersion(reference string) (name string, number int, err error) {
	name, version, versioned := strings.Cut(reference, "@")
	if !versioned {
		return name, 0, nil
	}
	number, err = strconv.Atoi(strings.TrimPrefix(version, "v"))
	if err != nil || number < 1 {
		return "", 0, usage("%q is not a version; write it like %s@v2", reference, name)
	}
	return name, number, nil
}

func findVersion(ctx context.Context, s *servers.Clients, reference string) (catalog.Version, error) {
	name, number, err := splitVersion(reference)
	if err != nil {
		return catalog.Version{}, err
	}
	collection, err := s.Catalog.Collection(ctx, name)
	if err != nil {
		return catalog.Version{}, err
	}
	return s.Catalog.Version(ctx, collection, number)
}

// findRun reads NAME/RUN, or NAME or NAME@v2 for the newest model there.
func findRun(ctx context.Context, s *servers.Clients, reference string) (curate.Run, error) {
	reference, run, _ := strings.Cut(reference, "/")
	name, number, err := splitVersion(reference)
	if err != nil {
		return curate.Run{}, err
	}
	collection, err := s.Catalog.Collection(ctx, name)
	if err != nil {
		return curate.Run{}, err
	}
	return s.FinishedRun(ctx, collection, run, number)
}
