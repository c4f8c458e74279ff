package catalog

import (
	"context"

	"waldo/internal/dataset/drop"
	"waldo/internal/source"
)

// A StoredImage is an object's key, and its size in pixels.
type StoredImage struct {
	Image         string
	Width, Height int
}

// A DownloadInput is a file whose caption was kept.
type DownloadInput struct {
	FileRef
	source.Image
	Stored StoredImage // from an earlier download of the same pixels, if there was one
}

// ToDownload gives a batch's files that await their images.
func (c *Catalog) ToDownload(ctx context.Context, mine Mine, batch Batch) ([]DownloadInput, error) {
	return waiting[DownloadInput](ctx, c, mine, batch, Captioned, `key, name, location, stamp, thumbnail AS group,
		jsonb_build_object('image', image, 'width', width, 'height', height) AS stored`)
}

// A DownloadResult has an image, a verdict or a failure.
type DownloadResult struct {
	FileRef
	StoredImage
	Stamp   string
	Dropped drop.Reason
	Failure string
}

// SaveDownloads records downloads. A file with a failure stays where it was.
func (c *Catalog) SaveDownloads(ctx context.Context, results []DownloadResult) error {
	// The image belongs to the stamp, not the generation, so it is worth keeping even if the caption is read again.
	return saveAll(ctx, c, results, `
		UPDATE files SET image = "Image", width = "Width", height = "Height",
			stage = CASE WHEN generation = "Generation" AND "Failure" = '' THEN 'stored' ELSE stage END,
			dropped = CASE WHEN generation = "Generation" THEN coalesce("Dropped", '') ELSE dropped END,
			failure = CASE WHEN generation = "Generation" THEN "Failure" ELSE failure END
		FROM jsonb_to_recordset($1) AS given ("ID" bigint, "Generation" integer, "Dropped" text, "Failure" text,
			"Stamp" text, "Image" text, "Width" integer, "Height" integer)
		WHERE id = "ID" AND stamp = "Stamp" AND stage < 'stored'`)
}
