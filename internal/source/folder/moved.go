package folder

import (
	"context"

	"waldo/internal/source"
	"waldo/internal/source/files"
)

// Kind is the field that holds the origin.
func (s Settings) Kind() string {
	if s.Folder != "" {
		return Kind
	}
	return TableKind
}

// MovedTo gives the settings at another's origin. What lay inside the old folder has moved along.
func (s Settings) MovedTo(other Settings) Settings {
	from := s.root()
	for _, address := range []*string{&s.Portraits, &s.ImageRoot} {
		if relative, inside := files.Inside(from, *address); inside && *address != "" {
			*address = files.Join(other.root(), relative)
		}
	}
	s.Folder, s.Table = other.Folder, other.Table
	return s
}

// Gone reports whether the folder or the table is sure to be no longer there.
func (s *Source) Gone(ctx context.Context) bool { return s.files.Gone(ctx, s.settings.Origin()) }

// Holds reports whether most of the files that were recorded for another source are in this one, under the same names.
func (s *Source) Holds(ctx context.Context, recorded int64) (bool, error) {
	present, _, err := s.catalog.Present(ctx, recorded)
	if err != nil {
		return false, err
	}
	alike := 0
	_, err = s.List(ctx, func(page source.Page) error {
		overlap, err := s.catalog.Overlap(ctx, recorded, page.Items)
		alike += overlap.Alike
		return err
	})
	return 2*alike > present, err
}
