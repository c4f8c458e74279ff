package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"waldo/internal/store/blob"
	"waldo/internal/store/disk"
)

// A Destination is where an export goes. Paths are slash-separated.
type Destination interface {
	fmt.Stringer
	// Get reads a file, or gives fs.ErrNotExist.
	Get(ctx context.Context, path string) ([]byte, error)
	// Put writes a small file, which need not be durable until the next Save.
	Put(ctx context.Context, path string, content []byte) error
	// Save streams a file, whole or not at all.
	Save(ctx context.Context, path string, write func(io.Writer) error) error
	Empty(ctx context.Context) (bool, error)
	// Finish removes the mark, and makes the export appear.
	Finish(ctx context.Context, mark string) error
}

// A Folder grows under a name that ends in .partial, since loaders take whatever files they find.
type Folder string

func (f Folder) String() string { return string(f) }

func (f Folder) partial(path string) string {
	return filepath.Join(filepath.Clean(string(f))+".partial", path)
}

// Get looks in the finished folder too.
func (f Folder) Get(_ context.Context, path string) ([]byte, error) {
	if content, err := os.ReadFile(f.partial(path)); !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	return os.ReadFile(filepath.Join(string(f), path))
}

// Put writes a small file.
func (f Folder) Put(_ context.Context, path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(f.partial(path)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(f.partial(path), content, 0o666)
}

// Save first flushes all that Put has written, in one call instead of one a file.
func (f Folder) Save(_ context.Context, path string, write func(io.Writer) error) error {
	if folder, err := os.Open(f.partial("")); err == nil {
		if err := errors.Join(unix.Syncfs(int(folder.Fd())), folder.Close()); err != nil {
			return err
		}
	}
	return disk.WriteFile(f.partial(path), write)
}

// Empty reports whether the finished folder's place is free.
func (f Folder) Empty(context.Context) (bool, error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	return len(entries) == 0, err
}

// Finish gives the folder its own name.
func (f Folder) Finish(_ context.Context, mark string) error {
	if err := os.Remove(f.partial(mark)); err != nil {
		return err
	}
	// Unlike os.Rename, this replaces an empty folder.
	if err := unix.Rename(f.partial(""), string(f)); err != nil {
		return fmt.Errorf("move the finished export from %s to %s: %w", f.partial(""), f, err)
	}
	return nil
}

// A Bucket is a prefix in object storage.
type Bucket struct{ blob.Folder }

func (b Bucket) String() string { return b.Store.Address("") }

// Get reads a file, or gives fs.ErrNotExist.
func (b Bucket) Get(ctx context.Context, path string) ([]byte, error) { return b.Store.Get(ctx, path) }

// Put writes a small file.
func (b Bucket) Put(ctx context.Context, path string, content []byte) error {
	return b.Store.Write(ctx, path, content)
}

// Empty reports whether the prefix has no object.
func (b Bucket) Empty(ctx context.Context) (bool, error) {
	err := b.Store.List(ctx, "", func(string, time.Time) error { return fs.ErrExist })
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}

// Finish removes the mark.
func (b Bucket) Finish(ctx context.Context, mark string) error { return b.Store.Delete(ctx, mark) }
