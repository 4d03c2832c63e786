//go:build !linux && !darwin

package database

import "time"

var processStart = time.Now()

// uptime reads Go's monotonic clock, which on Windows goes on while the machine is suspended.
func uptime() time.Duration { return time.Since(processStart) }
