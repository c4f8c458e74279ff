package curate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"waldo/internal/dataset"
	"waldo/internal/store/catalog"
	"waldo/trainer"
)

// TrainingData is a version as the trainer reads it.
func (c Curator) TrainingData(
	version catalog.Version, extract trainer.Extractor, report func(trainer.Progress),
) trainer.Data {
	return trainer.Data{Source: c.Source(version), Frozen: true, Extract: extract, Cache: c.Blobs, Report: report}
}

// StartFrom stores the model that a run goes on from, so that any worker can read it.
func (c Curator) StartFrom(ctx context.Context, run Run, path string) error {
	if run.Record != nil {
		return nil
	}
	return c.Blobs.Upload(ctx, run.Prefix+"/"+trainer.StartFile, path)
}

// EndTraining records a run's last step, and frees the space of the model that it went on from.
func (c Curator) EndTraining(ctx context.Context, run Run, record trainer.Record) error {
	if run.Request.FromModel != "" {
		if err := c.Blobs.Write(ctx, run.Prefix+"/"+trainer.StartFile, nil); err != nil {
			return err
		}
	}
	return c.Catalog.SaveRecord(ctx, run.ID, record)
}

// StalenessWarning says what has happened to a collection since a version was built, or nothing.
func (c Curator) StalenessWarning(ctx context.Context, version catalog.Version) (string, error) {
	mined, reviewed, err := c.Catalog.ChangesSince(ctx, version.ID)
	var events []string
	if mined {
		events = append(events, "mine")
	}
	if reviewed {
		events = append(events, "review")
	}
	if len(events) == 0 {
		return "", err
	}
	return fmt.Sprintf("%s is older than the last %s; `waldo build %s` makes a version that is up to date",
		version, strings.Join(events, " and "), version.Collection), err
}

// LeakWarnings say why a model's score on a held-out split may be too high.
func (c Curator) LeakWarnings(
	ctx context.Context, model trainer.Record, version catalog.Version, split string,
) (warnings []string, err error) {
	for _, name := range model.Datasets() {
		if split == dataset.Train || name == version.String() {
			continue
		}
		trainedOn, err := c.FindVersion(ctx, name)
		if errors.Is(err, catalog.ErrNotFound) {
			warnings = append(warnings, fmt.Sprintf("the model was trained on %s, which is no version here, so it is "+
				"not known whether that had people of the %s split", name, split))
			continue
		} else if err != nil {
			return nil, err
		}
		people, photos, err := c.Catalog.TrainedOn(ctx, trainedOn.ID, version.ID, split)
		if err != nil {
			return nil, err
		}
		if people+photos > 0 {
			warnings = append(
				warnings,
				fmt.Sprintf("the model was trained on %s, which has %d of the people and %d of "+
					"the photos that %s holds out in %s; its score is too high", name, people, photos, version, split),
			)
		}
	}
	return warnings, nil
}
