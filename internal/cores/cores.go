// Package cores spreads work that only computes over the processor's cores.
package cores

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Each calls do for the numbers below n, until one call returns false. A panic
// comes back to the caller, where it ends one request and not a whole coordinator.
func Each(n int, do func(i int) bool) {
	var next atomic.Int64
	var failure atomic.Pointer[string]
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			defer next.Store(int64(n))
			defer func() {
				if cause := recover(); cause != nil {
					failure.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			for {
				i := int(next.Add(1)) - 1
				if i >= n || !do(i) {
					return
				}
			}
		})
	}
	workers.Wait()
	if failure.Load() != nil {
		panic(*failure.Load())
	}
}
