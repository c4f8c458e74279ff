package activities

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"waldo/internal/identity/forget"
	"waldo/internal/photo"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/folder"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// The budget, not this number, decides how many requests a site sees at once.
const fetchesAtOnce = 4

// A fetcher copies one mine's images into object storage.
type fetcher struct {
	*Crawler
	mine      catalog.Mine
	client    *wikimedia.Client // nil for a folder
	forgotten forget.List
}

func (c *Crawler) fetcher(ctx context.Context, id int64) (f fetcher, err error) {
	f.Crawler = c
	if f.mine, err = c.Catalog.Mine(ctx, id); err != nil {
		return f, err
	}
	if f.forgotten, err = c.Catalog.Forgotten(ctx); err != nil {
		return f, err
	}
	if f.mine.Spec.Site != nil {
		f.client, err = c.client(f.mine)
		return f, err
	}
	// An unmounted folder would make every file look missing.
	_, err = os.Stat(f.mine.Spec.Folder)
	return f, err
}

// Download stores the images of a batch's files whose captions were kept, and the portraits that those call for. It
// gives the files that are ready for the photo models, a few to a batch.
func (c *Crawler) Download(ctx context.Context, work Work) ([]catalog.Batch, error) {
	// About two seconds of work on one core.
	const photosAtOnce = 6
	f, err := c.fetcher(ctx, work.Mine)
	if err != nil {
		return nil, err
	}
	files, err := c.Catalog.Waiting(ctx, f.mine, work.Batch, catalog.Captioned)
	if err != nil {
		return nil, err
	}
	// Saving as it goes means that a retry downloads little again.
	for some := range slices.Chunk(files, 8*fetchesAtOnce) {
		if err := inParallel(ctx, some, f.fetchFile); err != nil {
			return nil, err
		}
		if err := c.Catalog.SaveImages(ctx, some); err != nil {
			return nil, err
		}
		report(ctx, some[len(some)-1].ID)
	}
	if err := f.fetchPortraits(ctx, work.Batch, false); err != nil {
		return nil, err
	}
	stored, err := c.Catalog.Waiting(ctx, f.mine, work.Batch, catalog.Stored)
	var batches []catalog.Batch
	for some := range slices.Chunk(stored, photosAtOnce) {
		batches = append(batches, catalog.Batch{First: some[0].ID, Last: some[len(some)-1].ID})
	}
	return batches, err
}

// NextToLink covers the next kept files after an id, and stores any portrait that they still lack.
func (c *Crawler) NextToLink(ctx context.Context, id, after int64) (catalog.Batch, error) {
	f, err := c.fetcher(ctx, id)
	if err != nil {
		return catalog.Batch{}, err
	}
	batch, err := c.Catalog.NextKept(ctx, f.mine.CollectionID, after, rowsAtOnce)
	if err != nil {
		return batch, err
	}
	return batch, f.fetchPortraits(ctx, batch, true)
}

func inParallel[T any](ctx context.Context, items []T, work func(context.Context, *T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchesAtOnce)
	for i := range items {
		group.Go(func() error { return work(ctx, &items[i]) })
	}
	return group.Wait()
}

func (f fetcher) fetchFile(ctx context.Context, file *catalog.File) error {
	if file.Image != "" {
		return nil
	}
	content, err := f.read(ctx, file.Location)
	// A renamed file keeps its page id, and loses its address.
	if errors.Is(err, fs.ErrNotExist) && f.client != nil {
		var again []wikimedia.File
		if again, err = f.client.Describe(ctx, []int64{file.Position}, file.Thumbnail); err != nil {
			return err
		}
		content, err = f.read(ctx, again[0].URL)
	}
	if err == nil {
		file.Width, file.Height, err = photo.Size(content)
	}
	if file.Dropped = verdict(err); file.Dropped != "" {
		return nil
	}
	if f.troubleWithOneFile(err) {
		file.Failure = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	// The same image may come back under another name.
	if file.Image = blob.Key("images", content); f.forgotten.HasImage(file.Image) {
		return f.Catalog.DeleteFiles(ctx, []int64{file.ID})
	}
	return f.Blobs.PutKeyed(ctx, file.Image, content)
}

func (f fetcher) troubleWithOneFile(err error) bool {
	return errors.Is(err, wikimedia.ErrUnanswered) || f.client == nil && err != nil
}

func (f fetcher) read(ctx context.Context, location string) ([]byte, error) {
	switch {
	case location == "":
		return nil, fs.ErrNotExist
	case f.client == nil:
		return folder.Read(location)
	default:
		return f.client.Download(ctx, location)
	}
}

func (f fetcher) fetchPortraits(ctx context.Context, batch catalog.Batch, insist bool) error {
	portraits, err := f.Catalog.ClaimPortraits(ctx, f.mine, batch, insist)
	if err != nil {
		return err
	}
	if f.client != nil {
		names := make([]string, len(portraits))
		for i, portrait := range portraits {
			names[i] = portrait.Name
		}
		addresses, err := f.client.Portraits(ctx, names)
		if err != nil {
			return err
		}
		for i, address := range addresses {
			portraits[i].Location = address
		}
	}
	return inParallel(ctx, portraits, func(ctx context.Context, portrait *catalog.Portrait) error {
		content, err := f.read(ctx, portrait.Location)
		if err == nil && f.forgotten.HasImage(blob.Key("images", content)) {
			err = fs.ErrNotExist
		} else if err == nil {
			_, _, err = photo.Size(content)
		}
		switch portrait.Dropped = verdict(err); {
		case portrait.Dropped != "":
		case f.troubleWithOneFile(err):
			// It stays wanted, so the next mine or retry asks again.
			return nil
		case err != nil:
			return err
		default:
			if portrait.Image, err = f.Blobs.Put(ctx, "images", content); err != nil {
				return err
			}
		}
		return f.Catalog.SavePortrait(ctx, *portrait, "")
	})
}
