// Package hub fetches pinned model files from huggingface.co into the standard cache.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// ErrUnavailable marks a failure that trying again will not mend.
var ErrUnavailable = errors.New("model unavailable")

// A Model is one revision of a repository, with the SHA-256 of each file that waldo reads.
type Model struct {
	Name     string
	Revision string
	Files    map[string]string
}

// Version names the model in the records of what it produced.
func (m Model) Version() string { return m.Name + "@" + m.Revision[:min(8, len(m.Revision))] }

// A Hub finds model files. The zero value downloads them on first use.
type Hub struct {
	// Folder, if set, holds each file as OWNER/MODEL/FILE, and nothing is downloaded.
	Folder string
}

func (h Hub) location(model Model, file string) (string, error) {
	if h.Folder != "" {
		return filepath.Join(h.Folder, model.Name, file), nil
	}
	cache, err := cacheDir()
	repository := "models--" + strings.ReplaceAll(model.Name, "/", "--")
	return filepath.Join(cache, repository, "snapshots", model.Revision, file), err
}

// Verify checks a model's file against its checksum, and downloads nothing.
func (h Hub) Verify(model Model, file string) error {
	path, err := h.location(model, file)
	if err != nil {
		return err
	}
	return verifyFile(path, model.Files[file])
}

// Path is where a model's file is on disk.
func (h Hub) Path(ctx context.Context, model Model, file string) (string, error) {
	path, err := h.location(model, file)
	if err != nil {
		return "", err
	}
	if h.Folder != "" {
		return path, verifyFile(path, model.Files[file])
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := download(ctx, model, file, path); err != nil {
		return "", fmt.Errorf("download %s of %s: %w. To work offline, set --models to a folder that holds it", file,
			model.Name, err)
	}
	return path, nil
}

func cacheDir() (string, error) {
	if dir := os.Getenv("HF_HUB_CACHE"); dir != "" {
		return dir, nil
	}
	if dir := os.Getenv("HF_HOME"); dir != "" {
		return filepath.Join(dir, "hub"), nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "huggingface", "hub"), err
}

func download(ctx context.Context, model Model, file, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), "..", "..", "waldo.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(path); err == nil {
		return nil
	}

	slog.Info("downloading", "model", model.Name, "file", file)
	endpoint := cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co")
	address := strings.Join([]string{endpoint, model.Name, "resolve", model.Revision, file}, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if status := response.StatusCode; status == http.StatusTooManyRequests || status >= 500 {
		return errors.New(response.Status)
	} else if status != http.StatusOK {
		return fmt.Errorf("%w: %s", ErrUnavailable, response.Status)
	}

	partial, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	err = verify(io.TeeReader(response.Body, partial), model.Files[file])
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	return os.Rename(partial.Name(), path)
}

func verifyFile(path, want string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	defer file.Close()
	if err := verify(file, want); err != nil {
		return fmt.Errorf("%s: %w; delete it and fetch it again", path, err)
	}
	return nil
}

func verify(content io.Reader, want string) error {
	digest := sha256.New()
	if _, err := io.Copy(digest, content); err != nil {
		return err
	}
	if got := hex.EncodeToString(digest.Sum(nil)); want != "" && got != want {
		return fmt.Errorf("%w: its SHA-256 is %s, not %s", ErrUnavailable, got, want)
	}
	return nil
}
