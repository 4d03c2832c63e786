//go:build linux || darwin

package database

import (
	"time"

	"golang.org/x/sys/unix"
)

// uptime reads a monotonic clock that goes on while the machine is suspended, which Go's does not.
func uptime() time.Duration {
	var now unix.Timespec
	// It fails only for a clock that the system does not have.
	_ = unix.ClockGettime(uptimeClock, &now)
	return time.Duration(now.Nano())
}
