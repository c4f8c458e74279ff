package ingest

import (
	"context"
	"errors"
	"slices"

	"waldo/internal/identity/forget"
	"waldo/internal/photo"
	"waldo/internal/servers/parallel"
	"waldo/internal/source"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
	"waldo/internal/store/objects"
)

// A source's own limits, not this number, decide how many requests a site sees at once.
const downloadsAtOnce = 4

// Download stores the images of a batch's files whose captions were kept, and the portraits that those call for.
func (in Ingester) Download(ctx context.Context, batch catalog.Batch) error {
	forgotten, err := in.Catalog.Forgotten(ctx)
	if err != nil {
		return err
	}
	files, err := in.Catalog.ToDownload(ctx, in.Mine, batch)
	if err != nil {
		return err
	}
	writer := objects.NewWriter(in.Catalog, in.Blobs)
	defer writer.Close(ctx)
	// Saving as it goes means that a retry downloads little again.
	for some := range slices.Chunk(files, 8*downloadsAtOnce) {
		results := make([]catalog.DownloadResult, len(some))
		err := parallel.Each(ctx, downloadsAtOnce, len(some), func(ctx context.Context, i int) (err error) {
			results[i], err = in.download(ctx, some[i], forgotten, writer)
			return err
		})
		if err != nil {
			return err
		}
		if err := in.Catalog.SaveDownloads(ctx, results); err != nil {
			return err
		}
		in.Report(some[len(some)-1].ID)
	}
	return in.DownloadPortraits(ctx, batch, false)
}

func (in Ingester) download(
	ctx context.Context, file catalog.DownloadInput, forgotten forget.List, writer *objects.Writer,
) (catalog.DownloadResult, error) {
	result := catalog.DownloadResult{FileRef: file.FileRef, Stamp: file.Stamp, StoredImage: file.Stored}
	if result.Image != "" {
		return result, nil
	}
	content, stored, err := in.open(ctx, file.Image)
	if fault, ok := errors.AsType[source.ImageError](err); ok {
		result.Dropped = fault.Dropped
		if fault.Dropped == "" {
			result.Failure = fault.Error()
		}
		return result, nil
	}
	if err != nil {
		return result, err
	}
	// The same image may come back under another name.
	if forgotten.HasImage(stored.Image) {
		if err := in.Catalog.CountHeldBack(ctx, forgotten, in.Mine.SourceID, []string{file.Key}); err != nil {
			return result, err
		}
		return result, in.Catalog.DiscardFile(ctx, in.Mine.CollectionID, file.ID)
	}
	result.StoredImage = stored
	return result, writer.PutKeyed(ctx, stored.Image, content)
}

// open reads an image and checks its header.
func (in Ingester) open(ctx context.Context, image source.Image) ([]byte, catalog.StoredImage, error) {
	content, err := in.Source.Open(ctx, image)
	if err != nil {
		return nil, catalog.StoredImage{}, err
	}
	width, height, err := photo.Size(content)
	if err != nil {
		return nil, catalog.StoredImage{}, source.ImageError{Err: err, Dropped: photo.DropReason(err)}
	}
	return content, catalog.StoredImage{Image: blob.Key("images", content), Width: width, Height: height}, nil
}
