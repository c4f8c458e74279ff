package curate

import (
	"context"

	"waldo/internal/dataset"
	"waldo/internal/model/detect"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// A draft is a version on its way.
type draft struct {
	manifest   dataset.Manifest
	statistics dataset.Statistics
	members    []catalog.Member
	blobs      *blob.Store
}

func newDraft(blobs *blob.Store) *draft {
	d := &draft{manifest: dataset.NewManifest(), statistics: dataset.NewStatistics(), blobs: blobs}
	d.manifest.Extractor = detect.Version
	return d
}

// add stores a shard. Imported samples have no files.
func (d *draft) add(ctx context.Context, split string, samples []dataset.Sample, files []int64) error {
	for i, s := range samples {
		member := catalog.Member{
			Sample:   s.ID,
			Split:    split,
			Shard:    len(d.manifest.Splits[split].Shards),
			Image:    s.ImageKey,
			Features: s.FeaturesKey,
		}
		if files != nil {
			member.FileID = &files[i]
		}
		d.members = append(d.members, member)
		d.statistics.Add(&samples[i])
	}
	return d.manifest.AddShard(ctx, d.blobs, split, samples)
}

func (d *draft) record(ctx context.Context, rows *catalog.Catalog, collection int64) (catalog.Version, error) {
	return rows.AddVersion(ctx, collection, d.manifest, d.statistics, d.members)
}
