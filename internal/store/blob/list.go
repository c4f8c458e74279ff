package blob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"waldo/internal/servers/parallel"
)

// An Object is an entry of a listing.
type Object struct {
	Key     string
	Size    int64
	Written time.Time
	ETag    string
}

// Objects lists the objects under a prefix, by key. It ends after an error.
func (s *Store) Objects(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return s.list(ctx, prefix, minio.ListObjectsOptions{})
}

func (s *Store) list(ctx context.Context, prefix string, options minio.ListObjectsOptions) iter.Seq2[Object, error] {
	root := strings.TrimPrefix(s.prefix+"/", "/")
	options.Prefix, options.Recursive = root+prefix, true
	return func(yield func(Object, error) bool) {
		for entry := range s.client.ListObjectsIter(ctx, s.bucket, options) {
			object := Object{strings.TrimPrefix(entry.Key, root), entry.Size, entry.LastModified, entry.ETag}
			if !yield(object, s.explain("list", prefix, entry.Err)) || entry.Err != nil {
				return
			}
		}
		// A cancelled listing just ends, and must not pass for a whole one.
		if ctx.Err() != nil {
			yield(Object{}, ctx.Err())
		}
	}
}

// first is the first object under a prefix, or the zero Object.
func (s *Store) first(ctx context.Context, prefix string) (Object, error) {
	for object, err := range s.list(ctx, prefix, minio.ListObjectsOptions{MaxKeys: 1}) {
		return object, err
	}
	return Object{}, nil
}

// List visits every object under a prefix, with the time that it was written.
func (s *Store) List(ctx context.Context, prefix string, visit func(key string, written time.Time) error) error {
	for object, err := range s.Objects(ctx, prefix) {
		if err != nil {
			return err
		}
		if err := visit(object.Key, object.Written); err != nil {
			return err
		}
	}
	return nil
}

// Stamp describes the objects in a folder by their keys and ETags.
func (s *Store) Stamp(ctx context.Context, folder string) (string, error) {
	var stamp []byte
	for object, err := range s.Objects(ctx, folder+"/") {
		if err != nil {
			return "", err
		}
		stamp = fmt.Appendln(stamp, object.Key, object.ETag)
	}
	return string(stamp), nil
}

// Stat describes an object, or gives fs.ErrNotExist.
func (s *Store) Stat(ctx context.Context, key string) (Object, error) {
	info, err := s.client.StatObject(ctx, s.bucket, s.fullKey(key), minio.StatObjectOptions{})
	return Object{key, info.Size, info.LastModified, info.ETag}, s.explainRead(ctx, "find", key, err)
}

// Missing is the size of an object that is not there.
const Missing = -1

// Sizes measures objects, whose keys are sorted.
func (s *Store) Sizes(ctx context.Context, keys []string) ([]int64, error) {
	// A listing gives a thousand objects a request, but reads all that lie between the wanted ones.
	const mostAskedSingly = 1000
	sizes := slices.Repeat([]int64{Missing}, len(keys))
	if len(keys) > mostAskedSingly {
		if err := s.listSizes(ctx, keys, sizes); err != nil {
			return nil, err
		}
	}
	return sizes, inParallel(ctx, len(keys), func(ctx context.Context, i int) error {
		if sizes[i] != Missing {
			return nil
		}
		object, err := s.Stat(ctx, keys[i])
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		sizes[i] = object.Size
		return err
	})
}

// listSizes fills in the sizes of all keys but the first of each folder, after which its listing starts.
func (s *Store) listSizes(ctx context.Context, keys []string, sizes []int64) error {
	for first := 0; first < len(keys); {
		folder, end := path.Dir(keys[first])+"/", first+1
		for end < len(keys) && strings.HasPrefix(keys[end], folder) {
			end++
		}
		for object, err := range s.list(ctx, folder, minio.ListObjectsOptions{StartAfter: s.fullKey(keys[first])}) {
			if err != nil {
				return err
			}
			if object.Key > keys[end-1] {
				break
			}
			if i, wanted := slices.BinarySearch(keys, object.Key); wanted {
				sizes[i] = object.Size
			}
		}
		first = end
	}
	return nil
}

func inParallel(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	const requestsAtOnce = 16
	return parallel.Each(ctx, requestsAtOnce, count, work)
}
