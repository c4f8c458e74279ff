// Package local runs Temporal, Postgres and S3 under one folder for as long as any command uses them.
//
// A supervisor process owns the servers. Each user holds a connection to its socket, which the kernel closes however
// the user ends; when the last one closes, the supervisor stops the servers and exits.
package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"waldo/internal/store/blob"
)

// Endpoints say how to reach the servers.
type Endpoints struct {
	Temporal   string      `json:"temporal"`
	TemporalUI string      `json:"temporal_ui"`
	Postgres   string      `json:"postgres"`
	S3         blob.Config `json:"s3"`
}

// greeting is the one message from the supervisor to a user.
type greeting struct {
	Endpoints Endpoints
	Error     string
}

// A Lease keeps the servers running.
type Lease struct {
	Endpoints
	home       string
	connection *net.UnixConn
	ended      chan struct{}
}

// Join starts the servers under home, or joins those that are running there. The program's main function must call
// [SuperviseIfAsked]. It removes from this process the variables by which users configure servers of their own.
func Join(ctx context.Context, home string) (*Lease, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, fmt.Errorf("make WALDO_HOME: %w", err)
	}
	dropForeignSettings()
	slow := time.AfterFunc(20*time.Second, func() {
		slog.Info("The local servers are still starting", "logs", filepath.Join(home, "logs"))
	})
	defer slow.Stop()
	// A supervisor that is just stopping hangs up without a greeting, and the next attempt starts a new one.
	for range 5 {
		connection, err := connect(ctx, home)
		if err != nil {
			return nil, fmt.Errorf("start the local servers: %w", err)
		}
		var hello greeting
		release := context.AfterFunc(ctx, func() { _ = connection.Close() })
		err = json.NewDecoder(connection).Decode(&hello)
		uninterrupted := release()
		if uninterrupted && err == nil && hello.Error == "" {
			lease := &Lease{hello.Endpoints, home, connection, make(chan struct{})}
			go lease.watch()
			return lease, nil
		}
		_ = connection.Close()
		if hello.Error != "" {
			return nil, fmt.Errorf("start the local servers: %s", hello.Error)
		}
	}
	err = fmt.Errorf("the local servers did not start; %s", logEnd(logPath(home, "supervisor"), 0))
	return nil, errors.Join(ctx.Err(), err)
}

// dropForeignSettings keeps variables such as PGOPTIONS from the servers, and from pgx, which always reads them.
func dropForeignSettings() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		for _, prefix := range []string{"PG", "GARAGE_", "TEMPORAL_"} {
			if strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
}

func (l *Lease) watch() {
	_, _ = io.Copy(io.Discard, l.connection)
	close(l.ended)
}

// Ended is closed if the servers go away under the lease.
func (l *Lease) Ended() <-chan struct{} { return l.ended }

// Close gives up the lease. If it is the last, it returns once the servers have stopped.
func (l *Lease) Close() error {
	if err := l.connection.CloseWrite(); err == nil {
		<-l.ended
	}
	return l.connection.Close()
}

func connect(ctx context.Context, home string) (*net.UnixConn, error) {
	state := filepath.Join(home, "run")
	if err := os.MkdirAll(state, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(state, "start.lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := adjustReserve(home); err != nil {
		// Some file systems cannot set space aside, and the servers work without.
		slog.Debug("no space is held in reserve", "error", err)
	}

	// A socket's path ends at 107 bytes, and one through an open folder is always short.
	folder, err := os.Open(state)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	address := &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/supervisor.sock", folder.Fd())}
	if connection, err := net.DialUnix("unix", nil, address); err == nil {
		return connection, nil
	}
	if err := os.RemoveAll(address.Name); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", address)
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	// Connecting first means that a supervisor always has a user, whose leaving ends it.
	connection, err := net.DialUnix("unix", nil, address)
	if err != nil {
		return nil, err
	}
	if err := spawnSupervisor(home, listener); err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	return connection, nil
}

func spawnSupervisor(home string, listener *net.UnixListener) error {
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	log, err := openLog(home, "supervisor")
	if err != nil {
		return err
	}
	defer log.Close()
	command := &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{"waldo-servers"},
		Dir:         "/",
		Env:         append(os.Environ(), supervisedHome+"="+home),
		Stdout:      log,
		Stderr:      log,
		ExtraFiles:  []*os.File{socket},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := command.Start(); err != nil {
		return err
	}
	go command.Wait() //nolint:errcheck // It only reaps the process; failures come through the socket.
	return nil
}

func upLock(home string) *flock.Flock { return flock.New(filepath.Join(home, "run", "up.lock")) }

// StayUp marks the servers under home as kept up by this process, until it closes the result or ends.
func StayUp(home string) (io.Closer, error) {
	lock := upLock(home)
	return lock, lock.RLock()
}

// IsUp reports whether some process keeps the servers under home up.
func IsUp(home string) bool {
	// Another command's look holds the lock for an instant; `waldo up` holds it for good.
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Millisecond)
	defer cancel()
	lock := upLock(home)
	defer lock.Close()
	_, err := lock.TryLockContext(ctx, 5*time.Millisecond)
	return errors.Is(err, context.DeadlineExceeded)
}
