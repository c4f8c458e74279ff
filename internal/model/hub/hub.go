// Package hub fetches pinned model files from huggingface.co into the standard cache.
package hub

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Any failure but these may pass by itself.
var (
	// ErrUnavailable marks a refusal, or a missing or wrong file: trying again will not mend it.
	ErrUnavailable = errors.New("model unavailable")
	// ErrWrongFile is the kind of ErrUnavailable in which the file is there, and is not the model.
	ErrWrongFile = fmt.Errorf("%w: wrong file", ErrUnavailable)
	// ErrOffline marks a hub that cannot be reached at all.
	ErrOffline = errors.New("offline")
)

// A Model is one revision of a repository, with the SHA-256 of each file that waldo reads. A file whose checksum is
// empty is not checked here.
type Model struct {
	Name     string
	Revision string
	Files    map[string]string
}

// Version names the model in the records of what it produced.
func (m Model) Version() string { return fmt.Sprintf("%s@%.8s", m.Name, m.Revision) }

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

// verifyFile takes any content if there is no checksum to want.
func verifyFile(path, want string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	defer file.Close()
	if want == "" {
		return nil
	}
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return err
	}
	if got := hex.EncodeToString(digest.Sum(nil)); got != want {
		return fmt.Errorf("%s: %w: its SHA-256 is %s, not %s; delete it and fetch it again",
			path, ErrWrongFile, got, want)
	}
	return nil
}
