package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"
)

// The servers cannot start on a full disk, and the commands that free space need them. Two things prevent that: work
// stops while there is still some room, and a reserve file gives its space back when something else fills the disk.

// Space is the size of the disk that a folder is on, or would be on, and what is free of it.
func Space(folder string) (free, size int64, err error) {
	var disk syscall.Statfs_t
	err = syscall.Statfs(folder, &disk)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(folder) != folder {
		return Space(filepath.Dir(folder))
	}
	return int64(disk.Bavail) * disk.Bsize, int64(disk.Blocks) * disk.Bsize, err
}

// margin is both the size of the reserve, and the room that work leaves free.
func margin(diskSize int64) int64 { return min(256<<20, diskSize/8) }

// CheckRoom fails if the disk is too full for work that stores more.
func (l *Lease) CheckRoom() error { return checkRoom(l.home) }

func checkRoom(home string) error {
	free, size, err := Space(home)
	if err != nil || free >= margin(size) {
		return err
	}
	return fmt.Errorf("the disk of %s is full, with %s left. Make room, for example with `waldo remove`, "+
		"and run the same command again", home, humanize.IBytes(uint64(free)))
}

// adjustReserve gives up as much of the reserve as one command needs, or restores it when there is room again.
func adjustReserve(home string) error {
	// Postgres writes its log in files of 16 MiB.
	const needed = 64 << 20
	free, size, err := Space(home)
	if err != nil {
		return err
	}
	reserve, err := os.OpenFile(filepath.Join(home, "run", "reserve"), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer reserve.Close()
	info, err := reserve.Stat()
	if err != nil {
		return err
	}
	missing := margin(size) - info.Size()
	switch {
	case free < needed:
		return reserve.Truncate(max(info.Size()-(needed-free), 0))
	case missing > 0 && free-missing > max(margin(size), needed):
		return syscall.Fallocate(int(reserve.Fd()), 0, 0, margin(size))
	}
	return nil
}
