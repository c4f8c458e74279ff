package blob

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/minio/minio-go/v7"
)

// ErrUnanswered marks a failure of [Buckets] that could pass.
var ErrUnanswered = errors.New("S3 did not answer")

// Buckets read a user's own objects by their s3:// addresses, which are also the keys of the objects that they give.
// Their errors name the bucket alone, since a key may hold a person's name.
type Buckets struct {
	// Server gives the server and keys for a bucket. The path of its URL is ignored.
	Server func(bucket string) (Config, *tls.Config, error)

	mutex  sync.Mutex
	stores map[string]*Store
}

func (b *Buckets) locate(address string) (store *Store, key string, err error) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(address, "s3://"), "/")
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.stores[bucket] != nil {
		return b.stores[bucket], key, nil
	}
	config, trust, err := b.Server(bucket)
	if err != nil {
		return nil, "", err
	}
	server, err := url.Parse(config.URL)
	if err != nil {
		return nil, "", err
	}
	server.Path = "/" + bucket
	config.URL = server.String()
	store, err = connect(config, trust)
	if err != nil {
		return nil, "", err
	}
	if b.stores == nil {
		b.stores = map[string]*Store{}
	}
	b.stores[bucket] = store
	return store, key, nil
}

// Stat describes an object, or gives fs.ErrNotExist.
func (b *Buckets) Stat(ctx context.Context, address string) (Object, error) {
	const longestKey = 1024
	store, key, err := b.locate(address)
	if err != nil {
		return Object{}, err
	}
	if strings.TrimSpace(key) == "" || len(key) > longestKey || !utf8.ValidString(key) {
		return Object{}, fs.ErrNotExist
	}
	object, err := store.Stat(ctx, key)
	if err != nil {
		return Object{}, store.withoutKey(errors.Unwrap(err))
	}
	object.Key = address
	return object, nil
}

// ReadDir visits the objects directly under an address, and its subfolders, whose keys end in a slash.
func (b *Buckets) ReadDir(ctx context.Context, address string, visit func(Object) error) error {
	store, key, err := b.locate(address)
	if err != nil {
		return err
	}
	prefix := strings.TrimPrefix(key+"/", "/")
	for entry := range store.client.ListObjectsIter(ctx, store.bucket, minio.ListObjectsOptions{Prefix: prefix}) {
		if entry.Err != nil {
			return store.withoutKey(entry.Err)
		}
		// Consoles make an empty object for each folder.
		if strings.Trim(strings.TrimPrefix(entry.Key, prefix), "/") == "" {
			continue
		}
		object := Object{"s3://" + store.bucket + "/" + entry.Key, entry.Size, entry.LastModified, entry.ETag}
		if err := visit(object); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// ReadAt fills a buffer from an object.
func (b *Buckets) ReadAt(ctx context.Context, address string, into []byte, offset int64) error {
	store, key, err := b.locate(address)
	if err != nil {
		return err
	}
	// The caller's context may never end. This is time enough for the largest image.
	ctx, cancel := context.WithTimeout(ctx, 9*time.Minute)
	defer cancel()
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+int64(len(into))-1); err != nil {
		return err
	}
	body, _, _, err := store.client.GetObject(ctx, store.bucket, key, options)
	if err != nil {
		return store.withoutKey(err)
	}
	defer body.Close()
	if _, err := io.ReadFull(body, into); err != nil {
		return store.withoutKey(err)
	}
	return nil
}

func (s *Store) withoutKey(err error) error {
	place := fmt.Sprintf("the bucket %s at %s", s.bucket, s.client.EndpointURL().Host)
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	switch code := status(err); {
	case isMissing(err) || errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w", place, fs.ErrNotExist)
	case code == 0 || code >= 500 || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests:
		return fmt.Errorf("%s: %w: %w", place, ErrUnanswered, err)
	default:
		return fmt.Errorf("%s: %w", place, err)
	}
}
