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

// add stores a shard. Each origin says which file a sample is from; imported samples have none.
func (d *draft) add(ctx context.Context, split string, samples []dataset.Sample, origins []catalog.Member) error {
	for i, s := range samples {
		var member catalog.Member
		if origins != nil {
			member = origins[i]
		}
		member.Sample, member.Image, member.Features = s.ID, s.ImageKey, s.FeaturesKey
		member.Split, member.Shard = split, len(d.manifest.Splits[split].Shards)
		d.members = append(d.members, member)
		d.statistics.Add(&samples[i])
	}
	return d.manifest.AddShard(ctx, d.blobs, split, samples)
}

func (d *draft) record(ctx context.Context, rows *catalog.Catalog, collection int64) (catalog.Version, error) {
	return rows.AddVersion(ctx, collection, d.manifest, d.statistics, d.members)
}
