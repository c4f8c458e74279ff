package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"waldo/internal/photo"
	"waldo/internal/source"
	"waldo/internal/source/fetch"
	"waldo/internal/source/files"
	"waldo/internal/store/blob"
)

// A location says where in a file an image is. A whole file's is plainly its address, unless that is not UTF-8.
type location struct {
	kind           locationKind
	address, stamp string
	// A shard member has its offset and size here, and a row its row group and line.
	first, second int64
}

type locationKind string

const (
	plainFile   locationKind = "file"
	shardMember locationKind = "member"
	photoRow    locationKind = "photo"
	portraitRow locationKind = "portrait"
)

const locationFormat = "%s %q %q %d %d"

func (l location) String() string {
	return fmt.Sprintf(locationFormat, l.kind, l.address, l.stamp, l.first, l.second)
}

func wholeFile(address string) string {
	if storable(address) != address {
		return location{kind: plainFile, address: address}.String()
	}
	return address
}

func parseLocation(text string) (l location, err error) {
	if text == "" || strings.HasPrefix(text, "/") || files.InBucket(text) {
		return location{kind: plainFile, address: text}, nil
	}
	_, err = fmt.Sscanf(text, locationFormat, &l.kind, &l.address, &l.stamp, &l.first, &l.second)
	return l, err
}

var errChanged = errors.New("its shard or table has changed since it was listed; mine again")

// Open reads an image from a file, a shard, a table or a URL.
func (s *Source) Open(ctx context.Context, image source.Image) ([]byte, error) {
	if fetch.IsURL(image.Location) {
		return s.fetcher.Get(ctx, image.Location)
	}
	content, err := s.read(ctx, image.Location)
	switch {
	case err == nil || errors.Is(err, blob.ErrUnanswered) || ctx.Err() != nil:
		return content, err
	// An unmounted folder would make every file look missing.
	case errors.Is(err, fs.ErrNotExist) && s.files.Gone(ctx, s.settings.Origin()):
		return nil, fmt.Errorf("%s is gone or empty on this worker", s.settings.Origin())
	default:
		return nil, source.ImageError{Err: err, Dropped: photo.DropReason(err)}
	}
}

func (s *Source) read(ctx context.Context, at string) ([]byte, error) {
	l, err := parseLocation(at)
	if err != nil {
		return nil, err
	}
	file, err := s.files.Stat(ctx, l.address)
	switch {
	case err != nil:
		return nil, err
	case l.kind == plainFile:
		return readImage(ctx, s.files, file, 0, file.Size)
	case file.Stamp != l.stamp:
		return nil, errChanged
	case l.kind == shardMember:
		return readImage(ctx, s.files, file, l.first, l.second)
	default:
		return s.unpack(ctx, file, l)
	}
}

func readImage(ctx context.Context, system files.System, file files.File, offset, size int64) ([]byte, error) {
	if size > photo.MaxBytes {
		return nil, photo.ErrTooLarge
	}
	return system.ReadRange(ctx, file, offset, size)
}

// Read gives the bytes of an image on the disk, or fs.ErrNotExist where the path is no regular file.
func Read(path string) ([]byte, error) {
	address, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return (&Source{}).read(context.Background(), wholeFile(address))
}
