package curate

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"waldo/internal/store/catalog"
	"waldo/internal/store/disk"
	"waldo/trainer"
)

// A Run is a model, with what was asked of it and how it did.
type Run struct {
	catalog.Run
	Request trainer.Request           `json:"request"`
	Record  *trainer.Record           `json:"record"`  // nil until training ends
	Reports map[string]trainer.Report `json:"reports"` // by split; nil until scoring ends
}

func decodeRun(row catalog.Run, err error) (Run, error) {
	run := Run{Run: row}
	if err == nil {
		err = json.Unmarshal(row.Training, &run)
	}
	return run, err
}

// AddRun finds or makes a run. An empty name is made from the version and the request, so the same command resumes.
func (c Curator) AddRun(
	ctx context.Context, version catalog.Version, name string, request trainer.Request,
) (Run, error) {
	if version.Manifest.Links() == 0 {
		return Run{}, catalog.Conflict("%s has no link to learn from; `waldo status %s` says why names are not linked",
			version, version.Collection)
	}
	if name == "" {
		name = fmt.Sprintf("v%d-%s", version.Number, request.Label())
	}
	return decodeRun(c.Catalog.AddRun(ctx, version, name, request))
}

// RunByID is [catalog.Catalog.RunByID], decoded.
func (c Curator) RunByID(ctx context.Context, id int64) (Run, error) {
	return decodeRun(c.Catalog.RunByID(ctx, id))
}

// FinishedRun is [catalog.Catalog.FinishedRun], decoded.
func (c Curator) FinishedRun(ctx context.Context, of catalog.Collection, name string, version int) (Run, error) {
	return decodeRun(c.Catalog.FinishedRun(ctx, of, name, version))
}

// Runs is [catalog.Catalog.Runs], decoded.
func (c Curator) Runs(ctx context.Context, collection int64) ([]Run, error) {
	rows, err := c.Catalog.Runs(ctx, collection)
	runs := make([]Run, len(rows))
	for i, row := range rows {
		runs[i], err = decodeRun(row, err)
	}
	return runs, err
}

// ModelFolder gives a local folder with a finished run's model, which never changes. Only the one used last is kept.
func (c Curator) ModelFolder(ctx context.Context, run Run) (disk.Folder, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "waldo", "linked")
	folder := disk.Folder(filepath.Join(cache, filepath.Base(run.Prefix)))
	if _, err := folder.Fetch(ctx, trainer.ModelFile); err == nil {
		return folder, nil
	}
	// Another command may be just about to open a newer one.
	others, _ := os.ReadDir(cache)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
			_ = os.RemoveAll(filepath.Join(cache, other.Name()))
		}
	}
	return folder, folder.Save(ctx, trainer.ModelFile, func(w io.Writer) error {
		return c.Blobs.Copy(ctx, run.Prefix+"/"+trainer.ModelFile, w)
	})
}
