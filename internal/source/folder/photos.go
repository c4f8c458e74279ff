package folder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"waldo/internal/source"
	"waldo/internal/source/embedded"
	"waldo/internal/source/files"
	"waldo/internal/source/table"
	"waldo/internal/store/blob"
)

// sidecarExtensions mark the files that describe a photo from beside it. The first to have a field gives it.
var sidecarExtensions = []string{".txt", ".caption", ".xmp", ".json"}

const (
	// largestSidecar is far past the longest caption that is read.
	largestSidecar = 4 << 20
	// headerBytes hold most photos' metadata.
	headerBytes = 64 << 10
)

// A loosePhoto is an image file that no table lists.
type loosePhoto struct {
	files.File
	sidecars []files.File
}

// loosePhotos gives a folder's own photos, in order of name. The caption of a.jpg may be in a.txt or a.jpg.txt.
func (s *Source) loosePhotos(ctx context.Context, folder string) (photos []loosePhoto, err error) {
	spelling := func(name string) string { return norm.NFC.String(name) }
	sidecars := map[string]files.File{}
	err = s.files.ReadDir(ctx, folder, func(file files.File) error {
		switch {
		case file.IsDir:
		case isImage(file.Address):
			photos = append(photos, loosePhoto{File: file})
		case slices.Contains(sidecarExtensions, file.Extension()):
			sidecars[spelling(stem(file.Name()))+file.Extension()] = file
		}
		return nil
	})
	slices.SortFunc(photos, func(a, b loosePhoto) int { return strings.Compare(a.Address, b.Address) })
	for i, p := range photos {
		name := spelling(p.Name())
		for _, extension := range sidecarExtensions {
			for _, start := range []string{name, stem(name)} {
				if sidecar, ok := sidecars[start+extension]; ok {
					photos[i].sidecars = append(photos[i].sidecars, sidecar)
				}
			}
		}
	}
	return photos, err
}

func (l *lister) listPhotos(ctx context.Context, folder string) error {
	photos, err := l.loosePhotos(ctx, folder)
	if err != nil {
		return err
	}
	photos = slices.DeleteFunc(photos, func(p loosePhoto) bool {
		return l.portraits[wholeFile(p.Address)] && len(p.sidecars) == 0
	})
	for some := range slices.Chunk(photos, pageSize) {
		if err := inParallel(ctx, some, l.stamp); err != nil {
			return err
		}
		if err := l.addPhotos(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// stamp leaves a file that has just gone without a stamp.
func (s *Source) stamp(ctx context.Context, p *loosePhoto) error {
	all := []*files.File{&p.File}
	for i := range p.sidecars {
		all = append(all, &p.sidecars[i])
	}
	for _, file := range all {
		stamped, err := s.files.Stamped(ctx, *file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		file.Size, file.Stamp = stamped.Size, stamped.Stamp
	}
	return nil
}

// addPhotos reads only the photos that are new or changed, or whose sidecars are.
func (l *lister) addPhotos(ctx context.Context, photos []loosePhoto) error {
	versions := make([]string, len(photos))
	for i, p := range photos {
		inputs := []string{p.Address, p.Stamp}
		for _, sidecar := range p.sidecars {
			inputs = append(inputs, sidecar.Address, sidecar.Stamp)
		}
		versions[i] = l.version(inputs...)
	}
	known := map[string]source.Item{}
	err := l.recall(ctx, versions, func(item source.Item) error {
		known[item.Reading.Version] = item
		return nil
	})
	if err != nil {
		return err
	}
	for i, p := range photos {
		item, unchanged := known[versions[i]]
		item.Name, item.Location, item.Stamp = l.name(p.Address), wholeFile(p.Address), p.Stamp
		e := entry{Item: item}
		if !unchanged {
			e.complete = func(ctx context.Context, item *source.Item) error {
				return l.readPhoto(ctx, p, versions[i], item)
			}
		}
		if err := l.add(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// readPhoto sets a photo that cannot be read aside as failed, for the next mine to try again.
func (s *Source) readPhoto(ctx context.Context, p loosePhoto, version string, item *source.Item) error {
	fields, err := s.readSidecars(ctx, p.sidecars)
	if err == nil {
		err = s.files.Read(ctx, p.File, headerBytes, func(image *io.SectionReader) error {
			fields = fields.Or(embedded.Read(image))
			return nil
		})
	}
	switch {
	case errors.Is(err, blob.ErrUnanswered) || ctx.Err() != nil:
		return err
	case err != nil:
		item.Reading.Failure = storable(err.Error())
	default:
		item.Reading = source.Reading{Version: version, Number: 1, Last: true}
		describe(item, fields)
	}
	return nil
}

func (s *Source) readSidecars(ctx context.Context, sidecars []files.File) (embedded.Fields, error) {
	described := sidecarFields{}
	for _, file := range sidecars {
		file, err := s.files.Stamped(ctx, file)
		if err != nil {
			return embedded.Fields{}, err
		}
		err = s.files.Read(ctx, file, headerBytes, func(content *io.SectionReader) error {
			return s.readSidecar(s.name(file.Address), file.Extension(), content, described)
		})
		if err != nil {
			return embedded.Fields{}, err
		}
	}
	return s.merge(described), nil
}

// sidecarFields are what the files beside one photo say, by their extensions.
type sidecarFields map[string]embedded.Fields

// readSidecar adds one file, of a folder or a shard, to those of its photo.
func (s *Source) readSidecar(name, extension string, content *io.SectionReader, into sidecarFields) error {
	if content.Size() > largestSidecar {
		return fmt.Errorf("%s is over %d MiB, which is too large for a caption", name, largestSidecar>>20)
	}
	text, err := table.Text(table.File{Name: name, Content: content, Encoding: s.settings.Encoding})
	if err != nil {
		return err
	}
	fields := embedded.Fields{Caption: strings.TrimSpace(text)}
	switch extension {
	case ".xmp":
		fields = embedded.ReadXMP(strings.NewReader(text))
	case ".json":
		fields = rowFields(table.Object(text, s.photoColumns()))
	}
	into[extension] = into[extension].Or(fields)
	return nil
}

// merge puts a .json file first if the user has named its field.
func (s *Source) merge(sidecars sidecarFields) (fields embedded.Fields) {
	if s.settings.CaptionColumn != "" {
		fields = sidecars[".json"]
	}
	for _, extension := range sidecarExtensions {
		fields = fields.Or(sidecars[extension])
	}
	return fields
}
