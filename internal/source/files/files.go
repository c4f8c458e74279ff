// Package files reads a user's files by address: an absolute path, or s3://BUCKET/KEY.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"

	"waldo/internal/servers/heartbeat"
	"waldo/internal/store/blob"
)

const scheme = "s3://"

// InBucket tells an s3:// address from a path.
func InBucket(address string) bool { return strings.HasPrefix(address, scheme) }

// Absolute gives the one spelling of what a user typed. Nothing stays nothing.
func Absolute(address string) (string, error) {
	if address == "" || InBucket(address) {
		return Join(address, ""), nil
	}
	return filepath.Abs(address)
}

// Join follows a relative path from a folder.
func Join(folder, relative string) string {
	if rest, ok := strings.CutPrefix(folder, scheme); ok {
		return scheme + path.Join(rest, relative)
	}
	return path.Join(folder, relative)
}

// Inside gives an address's path from a folder, if it is in that folder at any depth.
func Inside(folder, address string) (relative string, ok bool) {
	if address == folder {
		return "", true
	}
	return strings.CutPrefix(address, strings.TrimSuffix(folder, "/")+"/")
}

// A File is a regular file or a folder.
type File struct {
	Address string
	IsDir   bool
	Size    int64
	// Stamp begins with the size, and changes with the content. See [System.Stamped].
	Stamp string
}

// Name is the last part of the address.
func (f File) Name() string { return path.Base(f.Address) }

// Extension is in lower case, with its dot.
func (f File) Extension() string { return strings.ToLower(path.Ext(f.Address)) }

// A System reaches the disk and the buckets. It is safe for concurrent use.
type System struct{ Buckets *blob.Buckets }

// Stat finds a regular file, or gives fs.ErrNotExist.
func (s System) Stat(ctx context.Context, address string) (File, error) {
	heartbeat.Progress(ctx)
	if InBucket(address) {
		object, err := s.Buckets.Stat(ctx, address)
		return fromObject(object), err
	}
	info, err := os.Stat(address)
	switch {
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.EINVAL),
		err == nil && !info.Mode().IsRegular():
		return File{}, &fs.PathError{Op: "open", Path: address, Err: fs.ErrNotExist}
	case err != nil:
		return File{}, err
	}
	stamp := fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
	return File{Address: address, Size: info.Size(), Stamp: stamp}, nil
}

func fromObject(object blob.Object) File {
	address, isDir := strings.CutSuffix(object.Key, "/")
	return File{Address: address, IsDir: isDir, Size: object.Size, Stamp: fmt.Sprint(object.Size, " ", object.ETag)}
}

// Stamped adds the size and stamp that listing a folder on a disk leaves out.
func (s System) Stamped(ctx context.Context, file File) (File, error) {
	if file.Stamp != "" {
		return file, nil
	}
	return s.Stat(ctx, file.Address)
}

// Find is Stat for a path that someone wrote down. macOS stores "ë" as two characters where a spreadsheet has one, so
// each part of the path may be in either Unicode form.
func (s System) Find(ctx context.Context, folder, relative string) (File, error) {
	const mostTries = 32
	file, err := s.Stat(ctx, Join(folder, relative))
	composed, decomposed := norm.NFC.String(relative), norm.NFD.String(relative)
	if !errors.Is(err, fs.ErrNotExist) || composed == decomposed {
		return file, err
	}
	mixed := []string{""}
	for part := range strings.SplitSeq(relative, "/") {
		var longer []string
		for _, start := range mixed[:min(len(mixed), mostTries/2)] {
			longer = append(longer, path.Join(start, norm.NFC.String(part)), path.Join(start, norm.NFD.String(part)))
		}
		mixed = slices.Compact(longer)
	}
	for _, spelling := range append([]string{decomposed}, mixed...) {
		if other, err := s.Stat(ctx, Join(folder, spelling)); !errors.Is(err, fs.ErrNotExist) {
			return other, err
		}
	}
	return file, err
}

// Gone reports whether an address is sure to hold nothing, as with an empty mount point.
func (s System) Gone(ctx context.Context, address string) bool {
	if _, err := s.Stat(ctx, address); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	err := s.ReadDir(ctx, address, func(File) error { return fs.SkipAll })
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

// systemFolders are made by operating systems and file servers, and hold thumbnails or deleted files.
var systemFolders = []string{
	"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information", "lost+found",
}

// Hidden reports whether a file or folder of that name is the system's, and not the user's.
func Hidden(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains(systemFolders, name)
}

// ReadDir visits what a folder holds, in any order, without what is hidden. Links are followed.
func (s System) ReadDir(ctx context.Context, folder string, visit func(File) error) error {
	visible := func(file File) error {
		heartbeat.Progress(ctx)
		if Hidden(file.Name()) {
			return ctx.Err()
		}
		return visit(file)
	}
	if InBucket(folder) {
		return s.Buckets.ReadDir(ctx, folder, func(object blob.Object) error { return visible(fromObject(object)) })
	}
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		entries, err := dir.ReadDir(1000)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		for _, entry := range entries {
			address, mode := Join(folder, entry.Name()), entry.Type()
			if mode == fs.ModeSymlink {
				mode = targetMode(address)
			}
			if !mode.IsDir() && !mode.IsRegular() {
				continue
			}
			if err := visible(File{Address: address, IsDir: mode.IsDir()}); err != nil {
				return err
			}
		}
	}
}

func targetMode(link string) fs.FileMode {
	info, err := os.Stat(link)
	if err != nil {
		return fs.ModeIrregular
	}
	return info.Mode()
}

// Walk calls enter for a folder, and then walks the subfolders that enter returns, in order of name. A folder that
// links lead to is entered once.
func Walk(root string, enter func(folder string) (subfolders []string, err error)) error {
	entered := map[string]bool{}
	var walk func(folder string) error
	walk = func(folder string) error {
		if target, err := filepath.EvalSymlinks(folder); err == nil {
			if entered[target] {
				return nil
			}
			entered[target] = true
		}
		subfolders, err := enter(folder)
		if err != nil {
			return err
		}
		slices.Sort(subfolders)
		for _, subfolder := range subfolders {
			if err := walk(subfolder); err != nil {
				return err
			}
		}
		return nil
	}
	return walk(root)
}
