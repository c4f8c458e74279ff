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

	var hello greeting
	started := make(chan struct{})
	var mutex sync.Mutex
	users, ending := 0, false
	// The last user's connection stays open to the end, which is how it knows that the servers are down.
	var last net.Conn
	serve := func(user net.Conn) {
		go func() {
			<-started
			_ = json.NewEncoder(user).Encode(hello)
		}()
		_, _ = io.Copy(io.Discard, user)
		mutex.Lock()
		defer mutex.Unlock()
		users--
		if users > 0 {
			_ = user.Close()
			return
		}
		last, ending = user, true
		_ = listener.Close()
		stop()
	}
	go func() {
		for {
			user, err := listener.Accept()
			if err != nil {
				return
			}
			mutex.Lock()
			if ending {
				_ = user.Close()
			} else {
				users++
				go serve(user)
			}
			mutex.Unlock()
		}
	}()

	s, err := startServers(ctx, home)
	if err != nil {
		hello.Error = err.Error()
	} else {
		hello.Endpoints = s.endpoints
	}
	close(started)
	<-ctx.Done()
	if err == nil {
		s.stop()
	}
	mutex.Lock()
	defer mutex.Unlock()
	if last != nil {
		_ = last.Close()
	}
	return err
}
