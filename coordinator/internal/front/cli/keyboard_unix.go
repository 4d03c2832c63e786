//go:build unix

package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// keyboard reads the terminal. A run that has been put in the background is not stopped for that, and reads on when it is back.
type keyboard struct{}

func (keyboard) Read(p []byte) (int, error) {
	signal.Ignore(syscall.SIGTTIN)
	for {
		n, err := os.Stdin.Read(p)
		if !errors.Is(err, syscall.EIO) {
			return n, err
		}
		time.Sleep(time.Second)
	}
}
