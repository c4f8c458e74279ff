package local

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// supervisedHome is the variable that makes a process a supervisor.
const supervisedHome = "_WALDO_SUPERVISE"

// SuperviseIfAsked never returns in a process that [Join] started. In any other it does nothing.
func SuperviseIfAsked() {
	home := os.Getenv(supervisedHome)
	if home == "" {
		return
	}
	if err := supervise(home); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func supervise(home string) error {
	inherited := os.NewFile(3, "socket")
	listener, err := net.FileListener(inherited)
	if err != nil {
		return err
	}
	if err := inherited.Close(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	inUse, unused := context.WithCancel(ctx)
	defer unused()
	u := &users{started: make(chan struct{}), allGone: unused, tooLate: stop}
	go u.accept(listener)

	s, err := startServers(inUse, home)
	if err != nil {
		u.hello.Error = err.Error()
	} else {
		u.hello.Endpoints = s.endpoints
	}
	close(u.started)
	<-inUse.Done()
	if err != nil {
		return err
	}
	s.stop()
	u.releaseLast()
	if ctx.Err() == nil && deletionsPending(home) {
		return s.eraseDeleted(ctx)
	}
	return nil
}

// users counts the processes that hold the servers.
type users struct {
	hello   greeting
	started chan struct{} // closed once hello is set
	allGone func()
	// tooLate is called for a user who comes after the last has left, and who needs this supervisor to make way.
	tooLate func()

	mutex sync.Mutex
	count int
	// The last user's connection stays open until the servers are down, which is how it knows that they are.
	last net.Conn
}

func (u *users) accept(listener net.Listener) {
	for {
		user, err := listener.Accept()
		if err != nil {
			return
		}
		u.mutex.Lock()
		if u.last == nil {
			u.count++
			go u.serve(user)
		} else {
			_ = listener.Close()
			_ = user.Close()
			u.tooLate()
		}
		u.mutex.Unlock()
	}
}

func (u *users) serve(user net.Conn) {
	go func() {
		<-u.started
		_ = json.NewEncoder(user).Encode(u.hello)
	}()
	_, _ = io.Copy(io.Discard, user)
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.count--
	if u.count > 0 {
		_ = user.Close()
		return
	}
	u.last = user
	u.allGone()
}

func (u *users) releaseLast() {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.last != nil {
		_ = u.last.Close()
	}
}
