package torch

import (
	"runtime"
	"sync"
)

// libtorch keeps compiled kernels and an OpenMP team for each thread that calls it, so the same few threads do all
// the work, and the one used last goes first.
var idle struct {
	sync.Mutex
	threads []chan func()
}

// onModelThread runs work on a thread that nothing else is using, and waits for it.
func onModelThread(work func()) {
	idle.Lock()
	var thread chan func()
	if last := len(idle.threads) - 1; last >= 0 {
		thread, idle.threads = idle.threads[last], idle.threads[:last]
	} else {
		thread = make(chan func())
		go serve(thread)
	}
	idle.Unlock()

	done := make(chan struct{})
	thread <- func() {
		defer close(done)
		work()
		idle.Lock()
		defer idle.Unlock()
		idle.threads = append(idle.threads, thread)
	}
	<-done
}

func serve(thread <-chan func()) {
	runtime.LockOSThread()
	for work := range thread {
		work()
	}
}
