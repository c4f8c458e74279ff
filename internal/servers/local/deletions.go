package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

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

	// A deletion takes a moment to reach the queue, so the first count comes late. A block that Garage cannot handle
	// stays in the queue for ever, so a queue that stops shrinking ends the wait too.
	const countEvery, longestStandstill = 20 * time.Second, 15 * time.Minute
	counted, shrunk, shortest := time.Now(), time.Now(), -1
	for deletionsPending(s.home) && source.Sleep(ctx, 250*time.Millisecond) == nil {
		if time.Since(counted) < countEvery {
			continue
		}
		counted = time.Now()
		length, err := s.blockQueueLength(ctx)
		if err == nil && (shortest < 0 || length < shortest) {
			shortest, shrunk = length, time.Now()
		}
		if shortest == 0 {
			return os.Remove(deletionMark(s.home))
		}
		if time.Since(shrunk) > longestStandstill {
			return errors.Join(fmt.Errorf("%d blocks stay in Garage's queue", shortest), err)
		}
	}
	return nil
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
