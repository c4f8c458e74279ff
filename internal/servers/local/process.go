package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"waldo/internal/native"
)

// A program is how to run a server or one of its tools.
type program struct {
	name      string
	arguments []string
	dir       string              // empty means the root
	user      *syscall.Credential // nil keeps the supervisor's
	files     []*os.File          // inherited from descriptor 4 on
	// quit asks for a clean stop; abort is sent if the supervisor dies. Zero means SIGTERM and SIGKILL.
	quit, abort syscall.Signal
	// grace is how long a clean stop may take. Zero means a minute.
	grace time.Duration
}

// Temporal and Garage take seconds to drain, though nobody is connected and all that they have acknowledged is on disk.
const briefly = 100 * time.Millisecond

func logPath(home, name string) string { return filepath.Join(home, "logs", name+".log") }

func openLog(home, name string) (*os.File, error) {
	const longest = 16 << 20
	path, flags := logPath(home, name), os.O_CREATE|os.O_WRONLY|os.O_APPEND
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > longest {
		flags |= os.O_TRUNC
	}
	return os.OpenFile(path, flags, 0o600)
}

// logEnd quotes the last lines that a log has gained since it had a length.
func logEnd(path string, since int64) string {
	const mostLines = 5
	content, _ := os.ReadFile(path)
	text := strings.TrimSpace(string(content[min(since, int64(len(content))):]))
	if text == "" {
		return "it wrote nothing to " + path
	}
	lines := strings.Split(text, "\n")
	return path + " ends:\n  " + strings.Join(lines[max(len(lines)-mostLines, 0):], "\n  ")
}

// A refusal is an answer from a server which shows that waiting for it will not help.
type refusal struct{ error }

// run runs a program until it ends, or stops it when the context does.
func (s *servers) run(ctx context.Context, p program) error {
	log, err := openLog(s.home, p.name)
	if err != nil {
		return err
	}
	defer log.Close()
	if p.quit == 0 {
		p.quit, p.abort = syscall.SIGTERM, syscall.SIGKILL
	}
	command := exec.CommandContext(ctx, native.Program(p.name), p.arguments...)
	command.Dir, command.Stdout, command.Stderr = cmp.Or(p.dir, "/"), log, log
	command.Env = append(os.Environ(), "RUST_LOG=warn", "NO_COLOR=1")
	// Every process holds the data lock, so no new supervisor starts until the last of them is gone.
	command.ExtraFiles = append([]*os.File{s.dataLock}, p.files...)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: p.user, Pdeathsig: p.abort}
	command.Cancel = func() error { return command.Process.Signal(p.quit) }
	command.WaitDelay = cmp.Or(p.grace, time.Minute)

	// The kernel sends the abort signal when the starting thread ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	logged, _ := log.Seek(0, io.SeekEnd)
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w; %s", p.name, err, logEnd(log.Name(), logged))
	}
	return nil
}

// serve starts a server and waits until it is ready. From then on, it is started again whenever it dies.
func (s *servers) serve(ctx context.Context, p program, ready func(context.Context) error) error {
	died := make(chan error, 1)
	isReady := make(chan struct{})
	s.running.Go(func() {
		for s.life.Err() == nil {
			err := s.run(s.life, p)
			select {
			case <-isReady:
			default:
				died <- fmt.Errorf("%s ended while starting: %w", p.name, err)
				return
			}
			select {
			case <-s.life.Done():
			case <-time.After(500 * time.Millisecond):
			}
		}
	})
	for {
		attempt, cancel := context.WithTimeout(ctx, 2*time.Second)
		err := ready(attempt)
		cancel()
		if err == nil {
			close(isReady)
			return nil
		}
		if _, refused := errors.AsType[refusal](err); refused {
			return fmt.Errorf("%s refuses to connect: %w", p.name, err)
		}
		select {
		case err := <-died:
			return err
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w; %s", p.name, err, logEnd(logPath(s.home, p.name), 0))
		case <-time.After(25 * time.Millisecond):
		}
	}
}
