package ingest

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"

	"waldo/internal/source"
	"waldo/internal/store/catalog"
	"waldo/internal/store/disk"
)

// tooManyGo is the mark of a disk that is not mounted, or a table that was cut short.
func tooManyGo(going, present int) bool { return going > 3 && 5*going > present }

// listUnlessShrunk records nothing of a source that has lost too much since its last listing. The listing waits in a
// temporary file until that is known, so the source is read once and memory stays flat.
func (in Ingester) listUnlessShrunk(ctx context.Context, record source.Recorder) (whole bool, err error) {
	var c comparison
	c.files, c.portraits, err = in.Catalog.Present(ctx, in.Mine.SourceID)
	if err != nil {
		return false, err
	}
	if in.Mine.Spec.AllowShrink || c.files+c.portraits == 0 {
		return in.listToLimit(ctx, record)
	}
	pages, err := disk.Unnamed()
	if err != nil {
		return false, err
	}
	defer pages.Close()
	encoder := gob.NewEncoder(pages)
	whole, err = in.listToLimit(ctx, func(page source.Page) error {
		if err := c.add(ctx, in, page); err != nil {
			return err
		}
		return encoder.Encode(page)
	})
	if err != nil {
		return false, err
	}
	if err := c.check(ctx, in, whole); err != nil {
		return false, err
	}
	return whole, replay(pages, record)
}

func replay(pages io.ReadSeeker, record source.Recorder) error {
	if _, err := pages.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoder := gob.NewDecoder(bufio.NewReader(pages))
	for {
		var page source.Page
		err := decoder.Decode(&page)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := record(page); err != nil {
			return err
		}
	}
}

// A comparison sets a listing beside the last one.
type comparison struct {
	files, portraits int // in the last one
	overlap          catalog.Overlap
	// People with a portrait that is there, and with any.
	pictured, listed []string
}

func (c *comparison) add(ctx context.Context, in Ingester, page source.Page) error {
	for _, person := range page.People {
		if slices.ContainsFunc(person.Portraits, func(p source.Image) bool { return p.Stamp != "" }) {
			c.pictured = append(c.pictured, person.Identity)
		} else if len(person.Portraits) > 0 {
			c.listed = append(c.listed, person.Identity)
		}
	}
	overlap, err := in.Catalog.Overlap(ctx, in.Mine.SourceID, page.Items)
	c.overlap.Listed += overlap.Listed
	c.overlap.Lost += overlap.Lost
	return err
}

func (c *comparison) check(ctx context.Context, in Ingester, whole bool) error {
	files := c.overlap.Lost
	if whole {
		files += c.files - c.overlap.Listed
	}
	portraits, err := in.Catalog.LostPortraits(ctx, in.Mine.SourceID, c.pictured, c.listed)
	var loss string
	switch {
	case err != nil:
		return err
	case tooManyGo(files, c.files):
		loss = fmt.Sprintf("%d of its %d photos", files, c.files)
	case tooManyGo(portraits, c.portraits):
		loss = fmt.Sprintf("%d of its %d portraits", portraits, c.portraits)
	default:
		return nil
	}
	return source.PermanentError{Err: fmt.Errorf("%s has lost %s, so nothing was changed. "+
		"Check that every disk is mounted, or mine with --allow-shrink to let them go", in.Mine.Origin, loss)}
}
