package folder

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"waldo/internal/source"
	"waldo/internal/source/embedded"
	"waldo/internal/source/files"
)

const (
	// betweenImages is room for the headers and captions between two images of a shard. Listing skips the images, and
	// each is read later from its offset, so that the shard is read about once in all.
	betweenImages = 8 << 10
	// A sample's members should be neighbours, but a tar of a folder has them in any order. This many samples wait.
	openSamples = 4096
)

// listShard lists a WebDataset shard: a tar file in which a.jpg, a.txt and a.json are one sample.
func (l *lister) listShard(ctx context.Context, file files.File) error {
	file, err := l.files.Stamped(ctx, file)
	if err != nil {
		return err
	}
	version, recalled := l.version(file.Address, file.Stamp), false
	err = l.recall(ctx, []string{version}, func(item source.Item) error {
		recalled = true
		return l.add(ctx, entry{Item: item})
	})
	if err != nil || recalled {
		return err
	}
	return l.files.Read(ctx, file, betweenImages, func(content *io.SectionReader) error {
		s := shard{lister: l, file: file, content: content, version: version, open: map[string]*sample{}}
		return s.list(ctx)
	})
}

type shard struct {
	*lister
	file    files.File
	content *io.SectionReader
	version string

	open  map[string]*sample
	order []string // of the open samples
	// The latest item is held back, since the last one must be marked so.
	latest source.Item
}

type sample struct {
	images   []member
	sidecars sidecarFields
}

type member struct {
	name         string
	offset, size int64
}

func (s *shard) list(ctx context.Context) error {
	archive := tar.NewReader(s.content)
	for number := 1; ; number++ {
		// A member's name may be a person's, which an error must leave out.
		place := fmt.Sprintf("%s member %d", s.name(s.file.Address), number)
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return fmt.Errorf("%s: the shard is cut short or damaged (%w). Copy it again, or remove it", place, err)
		}
		if err := s.take(header, place); err != nil {
			return err
		}
		if err := s.closeSamples(ctx, openSamples); err != nil {
			return err
		}
	}
	if err := s.closeSamples(ctx, 0); err != nil {
		return err
	}
	s.latest.Reading.Last = true
	return s.hold(ctx, source.Item{})
}

// take adds a member to its sample. Its name is only ever a label: the member is found again by its offset.
func (s *shard) take(header *tar.Header, place string) error {
	name := strings.TrimPrefix(header.Name, "./")
	extension := strings.ToLower(path.Ext(name))
	wanted := isImage(name) || slices.Contains(sidecarExtensions, extension)
	if header.Typeflag != tar.TypeReg || !wanted || files.Hidden(path.Base(name)) {
		return nil
	}
	key := sampleKey(name)
	if s.open[key] == nil {
		s.open[key], s.order = &sample{sidecars: sidecarFields{}}, append(s.order, key)
	}
	offset, _ := s.content.Seek(0, io.SeekCurrent)
	if isImage(name) {
		s.open[key].images = append(s.open[key].images, member{name, offset, header.Size})
		return nil
	}
	return s.readSidecar(place, extension, io.NewSectionReader(s.content, offset, header.Size), s.open[key].sidecars)
}

// fieldNames may stand between a sample's key and a member's extension, as in a.image.jpg and a.caption.txt.
var fieldNames = []string{".image", ".img", ".photo", ".caption", ".text", ".meta", ".metadata"}

// sampleKey keeps any other dot, which WebDataset would cut at: "J. Smith.jpg" and "J. Lee.jpg" are two samples.
func sampleKey(name string) string {
	key := stem(name)
	if isImage(key) || slices.Contains(fieldNames, path.Ext(key)) {
		return stem(key)
	}
	return key
}

// closeSamples lists the oldest samples, until no more than so many are open.
func (s *shard) closeSamples(ctx context.Context, most int) error {
	for ; len(s.order) > most; s.order = s.order[1:] {
		oldest := s.open[s.order[0]]
		delete(s.open, s.order[0])
		for _, image := range oldest.images {
			if err := s.hold(ctx, s.item(image, s.merge(oldest.sidecars))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *shard) item(image member, fields embedded.Fields) (item source.Item) {
	if fields.Caption == "" {
		fields = fields.Or(embedded.Read(io.NewSectionReader(s.content, image.offset, image.size)))
	}
	item.Name = s.name(s.file.Address) + "/" + image.name
	item.Location = location{shardMember, s.file.Address, s.file.Stamp, image.offset, image.size}.String()
	item.Stamp = fmt.Sprint(image.size, " ", s.file.Stamp)
	item.Reading = source.Reading{Version: s.version, Number: s.latest.Reading.Number + 1}
	describe(&item, fields)
	return item
}

// hold keeps an item back, and lists the one before it.
func (s *shard) hold(ctx context.Context, item source.Item) error {
	earlier := s.latest
	s.latest = item
	if earlier.Reading.Number == 0 {
		return nil
	}
	return s.add(ctx, entry{Item: earlier})
}
