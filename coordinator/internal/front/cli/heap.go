package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// headroom is how far the heap may grow between two collections, unless that is less than a fifth of it.
const headroom = 24 << 20

// paceCollector takes the place of Go's rule that the heap may double, by which a small run
// is collected all the time and a large one takes twice the memory that it needs.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(20, 100*headroom/max(live[0].Value.Uint64(), 4<<20))))
	runtime.AddCleanup(new([64]byte), func(struct{}) { paceCollector() }, struct{}{})
}
