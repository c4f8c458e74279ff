package curate

import (
	"context"
	"maps"

	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/store/catalog"
)

// recount takes files that are about to be removed out of every version's counts of genders and of what it left out.
func recount(ctx context.Context, rows *catalog.Catalog, collection int64, files []int64, as []catalog.Member) error {
	versions, err := rows.Versions(ctx, collection)
	if err != nil {
		return err
	}
	genders, err := rows.Genders(ctx, collection)
	if err != nil {
		return err
	}
	isNone := func(_ string, count int) bool { return count <= 0 }
	for _, version := range versions {
		manifest := &version.Manifest
		for _, member := range as {
			if member.VersionID == version.ID && manifest.Genders != nil {
				for _, named := range member.Named {
					manifest.Genders[wikimedia.GenderLabel(genders[named])]--
				}
			}
		}
		leftOut, mayHave, err := rows.LeftOutWithout(ctx, version.ID, files)
		if err != nil {
			return err
		}
		// Counts that cannot be corrected are better gone than wrong.
		if leftOut != nil || mayHave {
			manifest.LeftOut = leftOut
		}
		maps.DeleteFunc(manifest.Genders, isNone)
		maps.DeleteFunc(manifest.LeftOut, isNone)
		if err := rows.SaveCounts(ctx, version); err != nil {
			return err
		}
	}
	return nil
}
