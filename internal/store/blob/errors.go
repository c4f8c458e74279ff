package blob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/minio/minio-go/v7"
)

func answer(err error) minio.ErrorResponse {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response
}

func status(err error) int { return answer(err).StatusCode }

func isRefused(err error) bool { return status(err) == http.StatusForbidden }

func isMissing(err error) bool {
	code := answer(err).Code
	return status(err) == http.StatusNotFound && (code == minio.NoSuchKey || code == minio.NoSuchVersion)
}

func (s *Store) explain(action, key string, err error) error {
	if err == nil {
		return nil
	}
	if isMissing(err) {
		err = fs.ErrNotExist
	}
	return fmt.Errorf("%s %s: %w", action, s.Address(key), err)
}

// explainRead tells a missing object from a forbidden one. S3 answers 403 for both, unless the whole bucket may be
// listed.
func (s *Store) explainRead(ctx context.Context, action, key string, err error) error {
	if isRefused(err) {
		listed, listErr := s.first(ctx, key)
		if listErr == nil && listed.Key != key {
			err = fs.ErrNotExist
		}
	}
	return s.explain(action, key, err)
}
