package ingest

import (
	"context"
	"errors"

	"waldo/internal/dataset/drop"
	"waldo/internal/servers/parallel"
	"waldo/internal/source"
	"waldo/internal/store/catalog"
	"waldo/internal/store/objects"
)

// DownloadPortraits stores the portraits that a batch's captions call for. Those that an earlier call took on are
// tried again only if retry is set.
func (in Ingester) DownloadPortraits(ctx context.Context, batch catalog.Batch, retry bool) error {
	portraits, err := in.Catalog.ClaimPortraits(ctx, in.Mine, batch, retry)
	if err != nil || len(portraits) == 0 {
		return err
	}
	if err := in.locate(ctx, portraits); err != nil {
		return err
	}
	forgotten, err := in.Catalog.Forgotten(ctx)
	if err != nil {
		return err
	}
	writer := objects.NewWriter(in.Catalog, in.Blobs)
	defer writer.Close(ctx)
	return parallel.Each(ctx, downloadsAtOnce, len(portraits), func(ctx context.Context, i int) error {
		portrait := portraits[i]
		content, stored, err := in.open(ctx, source.Image{Name: portrait.Name, Location: portrait.Location})
		// With no verdict it stays wanted, so the next mine or retry asks again.
		if fault, ok := errors.AsType[source.ImageError](err); ok {
			return in.Catalog.SavePortraitImage(ctx, portrait.ID, "", fault.Dropped)
		}
		if err != nil {
			return err
		}
		if forgotten.HasImage(stored.Image) {
			return in.Catalog.SavePortraitImage(ctx, portrait.ID, "", drop.MissingImage)
		}
		if err := writer.PutKeyed(ctx, stored.Image, content); err != nil {
			return err
		}
		return in.Catalog.SavePortraitImage(ctx, portrait.ID, stored.Image, "")
	})
}

func (in Ingester) locate(ctx context.Context, portraits []catalog.WantedPortrait) error {
	locator, ok := in.Source.(source.PortraitLocator)
	if !ok {
		return nil
	}
	names := make([]string, len(portraits))
	for i, portrait := range portraits {
		names[i] = portrait.Name
	}
	locations, err := locator.LocatePortraits(ctx, names)
	for i, location := range locations {
		portraits[i].Location = location
	}
	return err
}
