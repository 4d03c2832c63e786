package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var errInterrupted = errors.New("interrupted")

// interrupts returns a context that ends at the first Ctrl-C or SIGTERM, and one that ends at the second.
func interrupts(ctx context.Context) (first, second context.Context) {
	// A closed pipe, as behind head, must not end a run halfway.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	first, endFirst := context.WithCancelCause(ctx)
	second, endSecond := context.WithCancelCause(ctx)
	go func() {
		<-signals
		endFirst(errInterrupted)
		// A wrapper such as go run or npm may pass on a signal that the terminal has sent too.
		time.Sleep(200 * time.Millisecond)
		for len(signals) > 0 {
			<-signals
		}
		<-signals
		endSecond(errInterrupted)
		signal.Stop(signals)
	}()
	return first, second
}
