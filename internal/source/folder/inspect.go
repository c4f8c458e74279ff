package folder

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"waldo/internal/source"
	"waldo/internal/source/files"
	"waldo/internal/source/table"
)

// Inspect finds the faults that would stop a mine, without reading any image. It gives sentences for the user on how
// the source is read, and on what is not.
func (s *Source) Inspect(ctx context.Context) (notes []string, err error) {
	found, err := s.survey(ctx)
	if err != nil {
		return nil, err
	}
	people, portraitNotes, err := s.readPeople(ctx)
	if err != nil {
		return nil, err
	}
	var forms []string
	if len(found.tables) > 0 {
		headings, err := s.inspectTables(ctx, found.tables)
		if err != nil {
			return nil, err
		}
		if headings == nil && len(found.shards)+len(found.photoFolders) == 0 {
			return nil, fmt.Errorf("%s lists no photo", found.tables[0].Address)
		}
		forms = append(forms, fmt.Sprintf("%s (captions from %q, images from %q)",
			s.names(found.tables), headings["caption"], headings["image"]))
	}
	if len(found.shards) > 0 {
		forms = append(forms, "the samples in "+s.names(found.shards))
	}
	if len(found.photoFolders) > 0 {
		if err := s.inspectSidecars(ctx, found.photoFolders); err != nil {
			return nil, err
		}
		forms = append(forms, "photos with captions in files beside them, or else inside them")
	}
	notes = append(notes, "Reading "+s.settings.root()+" as "+strings.Join(forms, ", and "))
	const mostShown = 5
	notes = append(notes, found.passedOver[:min(len(found.passedOver), mostShown)]...)
	if hidden := len(found.passedOver) - mostShown; hidden > 0 {
		notes = append(notes, fmt.Sprintf("Passing over files in %d more places", hidden))
	}
	return append(append(notes, portraitNotes...), missingPortraits(people)...), nil
}

// inspectTables reads each table through, and gives the headings of the first that has a row.
func (s *Source) inspectTables(ctx context.Context, tables []files.File) (headings map[string]string, err error) {
	for _, file := range tables {
		err := s.eachRow(ctx, file, s.photoColumns(), func(_ files.File, row table.Row) error {
			if headings == nil {
				headings = row.Headings
			}
			// Nobody types a Parquet file, so its first row stands for all.
			if file.Extension() == ".parquet" {
				return table.Stop
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return headings, nil
}

// inspectSidecars refuses captions in an unknown encoding. Other trouble concerns only its own photo.
func (s *Source) inspectSidecars(ctx context.Context, folders []string) error {
	for _, folder := range folders {
		photos, err := s.loosePhotos(ctx, folder)
		if err != nil {
			return err
		}
		err = inParallel(ctx, photos, func(ctx context.Context, p *loosePhoto) error {
			if _, err := s.readSidecars(ctx, p.sidecars); errors.Is(err, table.ErrEncoding) {
				return err
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func missingPortraits(people []source.Person) []string {
	var missing []string
	for _, person := range people {
		for _, portrait := range person.Portraits {
			if portrait.Stamp == "" {
				missing = append(missing, portrait.Name)
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return []string{"These portraits are not there, or are outside the folder: " + firstFew(missing)}
}
