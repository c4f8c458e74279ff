package curate

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"waldo/internal/store/catalog"
)

// A BadReference is text that cannot name a version.
type BadReference struct{ error }

// SplitVersion reads NAME@v2. Plain NAME has version zero, the newest.
func SplitVersion(reference string) (name string, number int, err error) {
	name, version, versioned := strings.Cut(reference, "@")
	if !versioned {
		return name, 0, nil
	}
	number, err = strconv.Atoi(strings.TrimPrefix(version, "v"))
	if err != nil || number < 1 {
		return "", 0, BadReference{fmt.Errorf("%q is not a version; write it like %s@v2", reference, name)}
	}
	return name, number, nil
}

// FindVersion reads NAME@v2, or NAME for the newest version.
func (c Curator) FindVersion(ctx context.Context, reference string) (catalog.Version, error) {
	collection, number, err := c.findCollection(ctx, reference)
	if err != nil {
		return catalog.Version{}, err
	}
	return c.Catalog.Version(ctx, collection, number)
}

// FindRun reads NAME/RUN, or NAME or NAME@v2 for the newest model there.
func (c Curator) FindRun(ctx context.Context, reference string) (Run, error) {
	reference, run, _ := strings.Cut(reference, "/")
	collection, number, err := c.findCollection(ctx, reference)
	if err != nil {
		return Run{}, err
	}
	return c.FinishedRun(ctx, collection, run, number)
}

func (c Curator) findCollection(ctx context.Context, reference string) (_ catalog.Collection, version int, err error) {
	name, version, err := SplitVersion(reference)
	if err != nil {
		return catalog.Collection{}, 0, err
	}
	collection, err := c.Catalog.Collection(ctx, name)
	return collection, version, err
}
