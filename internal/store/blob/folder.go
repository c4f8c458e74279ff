package blob

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
)

// A Folder holds large files under a prefix, passing them through a local scratch folder.
type Folder struct {
	Store   *Store
	Prefix  string
	Scratch string
}

// Save replaces a file whole, or not at all.
func (f Folder) Save(ctx context.Context, name string, write func(io.Writer) error) error {
	local, err := f.spool(name, write)
	if err == nil {
		err = f.Store.Upload(ctx, path.Join(f.Prefix, name), local)
	}
	return errors.Join(err, os.RemoveAll(local))
}

// Fetch copies a file into the scratch folder, or gives fs.ErrNotExist.
func (f Folder) Fetch(ctx context.Context, name string) (string, error) {
	return f.spool(name, func(w io.Writer) error { return f.Store.Copy(ctx, path.Join(f.Prefix, name), w) })
}

func (f Folder) spool(name string, write func(io.Writer) error) (string, error) {
	file, err := os.CreateTemp(f.Scratch, filepath.Base(name))
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(write(file), file.Close())
}
