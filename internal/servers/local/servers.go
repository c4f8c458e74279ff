package local

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"waldo/internal/store/disk"
)

// servers are the three servers of one home.
type servers struct {
	home, data string
	secrets    secrets
	firstStart bool
	endpoints  Endpoints
	dataLock   *os.File

	life    context.Context //nolint:containedctx // The servers outlive the call that starts them.
	end     context.CancelFunc
	running sync.WaitGroup
}

type secrets struct {
	Postgres    string `json:"postgres"`
	GarageRPC   string `json:"garage_rpc"`
	S3AccessKey string `json:"s3_access_key"`
	S3SecretKey string `json:"s3_secret_key"`
}

// While this file exists the servers have never been used, so what an interrupted start left can be thrown away.
const unusedMark = "never-started"

func startServers(ctx context.Context, home string) (s *servers, err error) {
	lock, err := os.OpenFile(filepath.Join(home, "run", "data.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	// Something else may take a free port before its server does.
	for range 3 {
		s = &servers{home: home, data: filepath.Join(home, "servers"), dataLock: lock}
		s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
		err = s.start(ctx)
		if err == nil {
			return s, nil
		}
		s.stop()
	}
	return nil, errors.Join(err, checkRoom(home))
}

func (s *servers) start(ctx context.Context) error {
	if err := s.prepareData(); err != nil {
		return err
	}
	ports, err := freePorts(5)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.startPostgres(ctx, ports[0]) })
	group.Go(func() error { return s.startTemporal(ctx, ports[1], ports[2]) })
	group.Go(func() error { return s.startGarage(ctx, ports[3], ports[4]) })
	if err := group.Wait(); err != nil {
		return err
	}
	if !s.firstStart {
		return nil
	}
	if err := os.Remove(filepath.Join(s.data, unusedMark)); err != nil {
		return err
	}
	// If a power cut brought the mark back, the next start would discard real data.
	return flush(s.data)
}

// flush writes a file, or a folder's list of files, through to the disk.
func flush(path string) error {
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	defer opened.Close()
	return opened.Sync()
}

func (s *servers) stop() {
	s.end()
	s.running.Wait()
}

// prepareData reads the secrets, or makes a new data folder with new ones.
func (s *servers) prepareData() error {
	const secretsFile = "secrets.json"
	_, unused := os.Stat(filepath.Join(s.data, unusedMark))
	if _, err := os.Stat(s.data); unused != nil && !errors.Is(err, fs.ErrNotExist) {
		content, err := os.ReadFile(filepath.Join(s.data, secretsFile))
		if err != nil {
			return err
		}
		if err := json.Unmarshal(content, &s.secrets); err != nil {
			return fmt.Errorf("%s is damaged; restore it from a backup: %w", filepath.Join(s.data, secretsFile), err)
		}
		return nil
	}

	s.firstStart = true
	s.secrets = secrets{randomHex(24), randomHex(32), "GK" + randomHex(12), randomHex(32)}
	content, err := json.Marshal(s.secrets)
	if err != nil {
		return err
	}
	// Both renames are atomic, so the folder is never seen without its mark.
	fresh, stale := s.data+".new", s.data+".old"
	if err := errors.Join(os.RemoveAll(fresh), os.RemoveAll(stale)); err != nil {
		return err
	}
	if err := os.Mkdir(fresh, 0o700); err != nil {
		return err
	}
	if err := errors.Join(disk.WriteBytes(filepath.Join(fresh, unusedMark), nil),
		disk.WriteBytes(filepath.Join(fresh, secretsFile), content)); err != nil {
		return err
	}
	if err := os.Rename(s.data, stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(fresh, s.data); err != nil {
		return err
	}
	return os.RemoveAll(stale)
}

func randomHex(size int) string {
	random := make([]byte, size)
	rand.Read(random)
	return hex.EncodeToString(random)
}

func freePorts(count int) ([]int, error) {
	var ports []int
	for range count {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// dial fails unless something listens on a port.
func dial(ctx context.Context, port int) error {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", loopback(port))
	if err != nil {
		return err
	}
	return connection.Close()
}
