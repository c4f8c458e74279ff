package activities

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"waldo/internal/dataset"
	"waldo/internal/source/folder"
	"waldo/internal/store/catalog"
)

const rowsAtOnce = 1000

// listFolder records all of a folder's people and photos.
func (c *Crawler) listFolder(ctx context.Context, mine catalog.Mine) error {
	source, err := folder.Open(mine.Spec.Folder)
	if err == nil {
		err = source.Check()
	}
	if err != nil {
		return fmt.Errorf("%w on this worker: %w", errBadSource, err)
	}
	people, err := source.People()
	if err != nil {
		return err
	}
	if err := c.saveFolderPeople(ctx, mine, people); err != nil {
		return err
	}

	var rows []catalog.Listed
	count, errEnough := 0, errors.New("the limit is reached")
	err = source.Photos(people, func(p folder.Photo) error {
		if count++; mine.Spec.Limit > 0 && count > mine.Spec.Limit {
			return errEnough
		}
		if rows = append(rows, listedPhoto(p, count)); len(rows) < rowsAtOnce {
			return nil
		}
		report(ctx, count)
		full := rows
		rows = nil
		return c.Catalog.SaveListing(ctx, mine, full)
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	whole := err == nil
	if err := c.Catalog.SaveListing(ctx, mine, rows); err != nil || !whole {
		return err
	}
	return c.Catalog.DropUnseen(ctx, mine)
}

func (c *Crawler) saveFolderPeople(ctx context.Context, mine catalog.Mine, people []folder.Person) error {
	var identities []string
	for batch := range slices.Chunk(people, rowsAtOnce) {
		rows := make([]catalog.Person, len(batch))
		for i, p := range batch {
			rows[i] = catalog.Person{Identity: p.Identity, Name: p.Name, Aliases: p.Aliases}
			for _, picture := range p.Portraits {
				rows[i].Portraits = append(rows[i].Portraits, catalog.Portrait{Name: picture.Name, Location: picture.Path, Stamp: picture.Stamp})
			}
			identities = append(identities, p.Identity)
		}
		if err := c.Catalog.SavePeople(ctx, mine, rows); err != nil {
			return err
		}
	}
	return c.Catalog.WithdrawPortraits(ctx, mine.SourceID, identities)
}

func listedPhoto(p folder.Photo, position int) catalog.Listed {
	row := catalog.Listed{
		Key: p.Key, Name: p.Name, Position: int64(position), Stamp: p.Stamp, Stage: catalog.Described, Dropped: p.Dropped,
		Location: p.Path, Description: p.Caption, Attribution: dataset.Attribution{License: p.Licence, Artist: p.Credit},
	}
	for _, person := range p.Candidates {
		row.Candidates = append(row.Candidates, person.Identity)
	}
	content := fmt.Appendf(nil, "%q", []any{p.Caption, p.Dropped, p.Licence, p.Credit, row.Candidates})
	row.Revision = fmt.Sprintf("%.12x", sha256.Sum256(content))
	return row
}
