package blob

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/minio/minio-go/v7"
)

// ErrVersionsKept says that objects were deleted, and that a versioned bucket may still have their bytes.
var ErrVersionsKept = errors.New("old versions of the deleted objects may remain")

// Delete removes an object if it is there.
func (s *Store) Delete(ctx context.Context, key string) error { return s.deleteVersion(ctx, key, "") }

func (s *Store) deleteVersion(ctx context.Context, key, version string) error {
	if s.BeforeDelete != nil {
		if err := s.BeforeDelete(); err != nil {
			return err
		}
	}
	err := s.client.RemoveObject(ctx, s.bucket, s.fullKey(key), minio.RemoveObjectOptions{VersionID: version})
	// AWS answers 204 for what is already gone, and other stores 404.
	if isMissing(err) {
		return nil
	}
	return s.explain("delete", key, err)
}

// Purge deletes objects, with every version that the bucket has kept of them, or else gives [ErrVersionsKept].
func (s *Store) Purge(ctx context.Context, keys []string) error {
	// One request a key, since not every store can delete many at once.
	err := inParallel(ctx, len(keys), func(ctx context.Context, i int) error { return s.Delete(ctx, keys[i]) })
	if err != nil {
		return err
	}
	versioning, err := s.client.GetBucketVersioning(ctx, s.bucket)
	switch {
	case err == nil && versioning.Status == "", status(err) == http.StatusNotImplemented:
		return nil
	case err != nil && !isRefused(err):
		return s.explain("read the versioning of", "", err)
	}
	// Keys that may not ask about the bucket may still be allowed to list versions.
	err = inParallel(ctx, len(keys), func(ctx context.Context, i int) error { return s.deleteVersions(ctx, keys[i]) })
	if status(err) == http.StatusNotImplemented && versioning.Status == "" {
		return nil
	}
	if isRefused(err) || status(err) == http.StatusNotImplemented {
		return fmt.Errorf("%w (%w). If %s has versioning on, only a lifecycle rule that expires noncurrent versions "+
			"will delete these. For later deletions, allow waldo's keys "+
			"s3:GetBucketVersioning, s3:ListBucketVersions and s3:DeleteObjectVersion",
			ErrVersionsKept, err, s.Address(""))
	}
	return err
}

func (s *Store) deleteVersions(ctx context.Context, key string) error {
	options := minio.ListObjectsOptions{Prefix: s.fullKey(key), Recursive: true, WithVersions: true}
	for object := range s.client.ListObjectsIter(ctx, s.bucket, options) {
		if object.Err != nil {
			return s.explain("list the versions of", key, object.Err)
		}
		if object.Key != s.fullKey(key) {
			continue
		}
		if err := s.deleteVersion(ctx, key, object.VersionID); err != nil {
			return err
		}
	}
	return ctx.Err()
}
