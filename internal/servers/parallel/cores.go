package parallel

import (
	"runtime"
	"sync"
)

// Cores is how many threads may compute at once: the machine's cores, a container's share of them, or GOMAXPROCS.
var Cores = sync.OnceValue(func() int { return runtime.GOMAXPROCS(0) })

// ExpectLongNativeCalls gives Go's scheduler more processors than there are cores. While every processor is in a call
// of C, the scheduler wakes every 20 µs to hand one to another thread, which takes a tenth of the CPU from the models.
// With one to spare, it sleeps.
func ExpectLongNativeCalls() {
	const spare = 2
	runtime.GOMAXPROCS(Cores() + spare)
}
