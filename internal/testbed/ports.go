package testbed

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

func listen(port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp", fmt.Sprint("127.0.0.1:", port))
}

// FixedPorts returns the first of up to 24 ports in a row that stay free while their server restarts.
// They are below those that the system gives out, and a listener just before them keeps other tests away.
func FixedPorts(t testing.TB, n int) int {
	t.Helper()
	for range 100 {
		block := 20_000 + 25*rand.IntN(400)
		if guard, err := listen(block); err == nil {
			t.Cleanup(func() { _ = guard.Close() })
			if allFree(block+1, n) {
				return block + 1
			}
		}
	}
	t.Fatal("no ports are free")
	return 0
}

func allFree(first, n int) bool {
	for port := first; port < first+n; port++ {
		listener, err := listen(port)
		if err != nil {
			return false
		}
		_ = listener.Close()
	}
	return true
}
