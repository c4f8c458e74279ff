package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"waldo/internal/store/disk"
)

// A Folder is written into and never replaced, so it keeps its mode and may be a link or a mount point. Since loaders
// take whatever files they find, an export grows in a hidden folder inside it, and moves up once it is whole.
type Folder string

const hiddenFolder = ".waldo-export"

func (f Folder) String() string { return string(f) }

func (f Folder) join(parts ...string) string {
	return filepath.Join(string(f), filepath.Join(parts...))
}

func (f Folder) staged(path string) string { return f.join(hiddenFolder, "files", path) }

// Lock makes the folder if need be. The lock ends with the process.
func (f Folder) Lock(context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return nil, err
	}
	folder, err := os.Open(string(f))
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = ErrBusy
	}
	if err == nil {
		err = f.clearAbandoned()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f, err), folder.Close())
	}
	return func() { _ = folder.Close() }, nil
}

// clearAbandoned deletes hidden files whose mark is gone, as `rm -r *` leaves them.
func (f Folder) clearAbandoned() error {
	_, err := os.Stat(f.join(IncompleteMark))
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(f.join(hiddenFolder))
	}
	return err
}

// Published leaves out what a new disk or a new repository has: lost+found, and hidden files.
func (f Folder) Published(context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		_ = fs.WalkDir(os.DirFS(string(f)), ".", func(path string, entry fs.DirEntry, err error) error {
			ignored := path == "lost+found" || path != "." && strings.HasPrefix(path, ".")
			switch {
			case ignored && entry.IsDir():
				return fs.SkipDir
			case ignored, err == nil && entry.IsDir():
				return nil
			case !yield(path, err), err != nil:
				return fs.SkipAll
			}
			return nil
		})
	}
}

// Get reads a published file.
func (f Folder) Get(_ context.Context, path string) ([]byte, error) { return os.ReadFile(f.join(path)) }

// Put writes a small file.
func (f Folder) Put(_ context.Context, path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(f.staged(path)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(f.staged(path), content, 0o666)
}

// Save flushes all that has been written before it saves the mark, in one call instead of one a file.
func (f Folder) Save(_ context.Context, path string, write func(io.Writer) error) error {
	// Written beside the staged files, what a crash leaves of it is never published.
	written, target := f.join(hiddenFolder, "saved"), f.staged(path)
	if path == IncompleteMark {
		target = f.join(path)
		if err := f.flush(); err != nil {
			return err
		}
	}
	if err := disk.WriteFile(written, write); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	return os.Rename(written, target)
}

func (f Folder) flush() error {
	folder, err := os.Open(string(f))
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}

// Finish moves the staged files up.
func (f Folder) Finish(context.Context) error {
	if err := moveInto(f.staged(""), string(f)); err != nil {
		return err
	}
	if err := os.RemoveAll(f.join(hiddenFolder)); err != nil {
		return err
	}
	if err := f.flush(); err != nil {
		return err
	}
	return os.Remove(f.join(IncompleteMark))
}

// moveInto moves what one folder has and another lacks, whole folders at a time where it can.
func moveInto(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		_, err := os.Lstat(target)
		if errors.Is(err, fs.ErrNotExist) {
			err = os.Rename(source, target)
		} else if err == nil && entry.IsDir() {
			err = moveInto(source, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
