package folder

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"slices"
	"sync"
	"time"

	"waldo/internal/photo"
	"waldo/internal/servers/heartbeat"
	"waldo/internal/source/files"
	"waldo/internal/source/table"
	"waldo/internal/store/disk"
)

// A table's images can only be read in order, while a mine's batches ask for them a few hundred rows apart. So each row
// group that is in use has one reader, which leaves the images that it passes in temporary files for the other batches.
const (
	mostReaders = 16
	readerIdle  = 10 * time.Minute
	// A reader keeps two temporary files. It starts another, and drops the older, once both limits are passed.
	spoolRows  = 1024
	spoolBytes = 256 << 20
)

// An unpacker has a process's readers, the most recently used last.
type unpacker struct {
	mutex   sync.Mutex
	readers []*groupReader
}

// unpack gives the image that a row of a table holds.
func (s *Source) unpack(ctx context.Context, file files.File, at location) ([]byte, error) {
	columns := s.photoColumns()
	if at.kind == portraitRow {
		columns = portraitColumns
	}
	group, line := int(at.first), int(at.second)
	at.first, at.second = 0, 0
	reader := &groupReader{table: at.String() + s.settings.ImageColumn, group: group, footer: &table.Footer{}}
	// The reader outlives this call.
	lasting := context.WithoutCancel(ctx)
	reader.images = func(visit func(line int, image []byte) error) error {
		return s.withTable(lasting, file, func(t table.File) error {
			t.Footer = reader.footer
			return table.Images(t, columns, group, visit)
		})
	}
	return s.unpacker.use(reader).image(ctx, line)
}

// use gives the reader that there is for a row group, or else takes on the new one.
func (u *unpacker) use(reader *groupReader) *groupReader {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	for i, other := range u.readers {
		if other.table != reader.table {
			continue
		}
		reader.footer = other.footer
		if other.group == reader.group {
			reader, u.readers = other, slices.Delete(u.readers, i, i+1)
			break
		}
	}
	u.readers = append(u.readers, reader)
	if len(u.readers) > mostReaders {
		go u.readers[0].release()
		u.readers = slices.Delete(u.readers, 0, 1)
	}
	return reader
}

// A groupReader reads one row group. Once released it starts again, if it is used.
type groupReader struct {
	table  string
	group  int
	footer *table.Footer
	images func(visit func(line int, image []byte) error) error

	mutex sync.Mutex
	idle  *time.Timer
	next  func() (line int, image []byte, ok bool)
	stop  func()
	// failure is why next gives no more, if that is not the end.
	failure error
	// The spools hold the images of the lines after dropped, up to reached.
	spools           []*spool
	dropped, reached int
}

func (r *groupReader) image(ctx context.Context, line int) ([]byte, error) {
	waited := heartbeat.Waiting(ctx)
	r.mutex.Lock()
	waited()
	defer r.mutex.Unlock()
	if r.next == nil || line <= r.dropped {
		r.start()
	}
	defer r.idle.Reset(readerIdle)
	if err := r.readTo(ctx, line); err != nil {
		return nil, err
	}
	for _, s := range r.spools {
		if place, ok := s.places[line]; ok {
			return s.read(place)
		}
	}
	return nil, fs.ErrNotExist
}

func (r *groupReader) start() {
	r.reset()
	r.idle = time.AfterFunc(readerIdle, r.release)
	r.next, r.stop = iter.Pull2(func(yield func(int, []byte) bool) {
		r.failure = r.images(func(line int, image []byte) error {
			if !yield(line, image) {
				return table.Stop
			}
			return nil
		})
	})
}

func (r *groupReader) readTo(ctx context.Context, line int) error {
	for r.reached < line && ctx.Err() == nil {
		heartbeat.Progress(ctx)
		found, image, ok := r.next()
		err := r.failure
		if ok {
			r.reached = found
			err = r.keep(found, image)
		}
		if err != nil {
			r.reset()
		}
		if err != nil || !ok {
			return err
		}
	}
	return ctx.Err()
}

func (r *groupReader) keep(line int, image []byte) error {
	if len(image) == 0 {
		return nil
	}
	if len(r.spools) == 0 || r.spools[len(r.spools)-1].full() {
		fresh, err := newSpool()
		if err != nil {
			return err
		}
		r.spools = append(r.spools, fresh)
	}
	if len(r.spools) > 2 {
		r.dropped = r.spools[0].lastLine
		_ = r.spools[0].file.Close()
		r.spools = r.spools[1:]
	}
	return r.spools[len(r.spools)-1].write(line, image)
}

func (r *groupReader) release() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.reset()
}

func (r *groupReader) reset() {
	if r.next != nil {
		r.stop()
		r.idle.Stop()
	}
	for _, s := range r.spools {
		_ = s.file.Close()
	}
	r.next, r.stop, r.failure, r.spools, r.dropped, r.reached = nil, nil, nil, nil, 0, 0
}

// A spool is a temporary file of images. It has no name, so it goes with its process.
type spool struct {
	file     *os.File
	size     int64
	places   map[int]place // by line
	lastLine int
}

type place struct{ offset, size int64 }

func newSpool() (*spool, error) {
	file, err := disk.Unnamed()
	return &spool{file: file, places: map[int]place{}}, err
}

func (s *spool) full() bool { return len(s.places) >= spoolRows && s.size >= spoolBytes }

func (s *spool) write(line int, image []byte) error {
	s.places[line], s.lastLine = place{s.size, int64(len(image))}, line
	s.size += int64(len(image))
	_, err := s.file.Write(image)
	return err
}

func (s *spool) read(p place) ([]byte, error) {
	if p.size > photo.MaxBytes {
		return nil, photo.ErrTooLarge
	}
	image := make([]byte, p.size)
	_, err := s.file.ReadAt(image, p.offset)
	return image, err
}
