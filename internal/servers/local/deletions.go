package local

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"waldo/internal/native"
	"waldo/internal/source"
)

// Garage keeps a deleted object's bytes for ten minutes, which no setting changes, and erases them only while it runs.
// So after a deletion Garage outlives the last command. This file says that it must; removing it lets Garage stop.
func deletionMark(home string) string { return filepath.Join(home, "run", "deleting") }

// NoteDeletion must be called before an object is deleted, so that its bytes leave the disk with no further command.
func (l *Lease) NoteDeletion() error { return os.WriteFile(deletionMark(l.home), nil, 0o600) }

func deletionsPending(home string) bool {
	_, err := os.Stat(deletionMark(home))
	return err == nil
}

// eraseDeleted runs Garage alone, after the other servers have stopped, until it has erased what was deleted.
func (s *servers) eraseDeleted(ctx context.Context) error {
	ports, err := freePorts(2)
	if err != nil {
		return err
	}
	s.firstStart = false
	s.life, s.end = context.WithCancel(ctx)
	defer s.stop()
	if err := s.startGarage(ctx, ports[0], ports[1]); err != nil {
		return err
	}
	// By default Garage rests twice as long as it works, to spare the clients that it does not have now.
	if err := s.run(ctx, s.garage("worker", "set", "resync-tranquility", "0")); err != nil {
		return err
	}

	erased, err := s.awaitEmptyBlockQueue(ctx)
	if !erased {
		return err
	}
	if err := s.compactMetadata(ctx); err != nil {
		return fmt.Errorf("compact Garage's database: %w", err)
	}
	return os.Remove(deletionMark(s.home))
}

// awaitEmptyBlockQueue gives up without an error when the context ends or the mark is removed.
func (s *servers) awaitEmptyBlockQueue(ctx context.Context) (empty bool, err error) {
	// A deletion takes a moment to reach the queue, so even the first count waits. A block that Garage cannot handle
	// stays in the queue for ever, so a queue that stops shrinking ends the wait too.
	const countEvery, longestStandstill = 5 * time.Second, 15 * time.Minute
	counted, shrunk, shortest := time.Now(), time.Now(), math.MaxInt
	for deletionsPending(s.home) && source.Sleep(ctx, 250*time.Millisecond) == nil {
		if time.Since(counted) < countEvery {
			continue
		}
		counted = time.Now()
		length, err := s.blockQueueLength(ctx)
		if err == nil && length < shortest {
			shortest, shrunk = length, time.Now()
		}
		if shortest == 0 {
			return true, nil
		}
		if time.Since(shrunk) > longestStandstill {
			return false, errors.Join(errors.New("the queue of Garage's blocks does not shrink"), err)
		}
	}
	return false, nil
}

// compactMetadata stops Garage, and replaces its database by a snapshot. An object under 3 KB is kept in that database,
// where a deletion frees its space without overwriting it; a snapshot has only what is in use.
func (s *servers) compactMetadata(ctx context.Context) error {
	metadata := s.garageMetadata()
	fresh, snapshots := metadata+".new", filepath.Join(metadata, "snapshots")
	if err := errors.Join(os.RemoveAll(fresh), os.RemoveAll(snapshots)); err != nil {
		return err
	}
	if err := s.run(ctx, s.garage("meta", "snapshot")); err != nil {
		return err
	}
	s.stop()
	taken, err := os.ReadDir(snapshots)
	if err != nil || len(taken) != 1 {
		return errors.Join(errors.New("there is not one snapshot"), err)
	}
	if err := os.Rename(filepath.Join(snapshots, taken[0].Name()), fresh); err != nil {
		return err
	}
	files, err := os.ReadDir(metadata)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.IsDir() || strings.HasPrefix(file.Name(), "db.sqlite") {
			continue
		}
		if err := os.Link(filepath.Join(metadata, file.Name()), filepath.Join(fresh, file.Name())); err != nil {
			return err
		}
	}
	if err := errors.Join(flush(filepath.Join(fresh, "db.sqlite")), flush(fresh)); err != nil {
		return err
	}
	// The folders change places in one step, so that no crash leaves one database beside the other's log.
	if err := unix.Renameat2(unix.AT_FDCWD, fresh, unix.AT_FDCWD, metadata, unix.RENAME_EXCHANGE); err != nil {
		return err
	}
	if err := flush(filepath.Dir(metadata)); err != nil {
		return err
	}
	return os.RemoveAll(fresh)
}

var blockQueue = regexp.MustCompile(`resync queue length:\s+(\d+)`)

// blockQueueLength counts the blocks that Garage has yet to check or erase.
func (s *servers) blockQueueLength(ctx context.Context) (int, error) {
	stats := s.garage("stats")
	output, err := exec.CommandContext(ctx, native.Program(stats.name), stats.arguments...).Output()
	if err != nil {
		return 0, fmt.Errorf("garage stats: %w", err)
	}
	match := blockQueue.FindSubmatch(output)
	if match == nil {
		return 0, errors.New("garage stats gave no queue length")
	}
	return strconv.Atoi(string(match[1]))
}
