package services

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// KeeperCommand is the hidden command of stepmesh that calls [Keep].
const KeeperCommand = "keep-service"

const (
	// stopLimit is how long a service has to end before it is killed.
	stopLimit   = 10 * time.Second
	watchEvery  = 100 * time.Millisecond
	maxLogBytes = 64 << 20
)

// spawnKeeper returns once the keeper holds its lock, or has already ended.
func spawnKeeper(ctx context.Context, dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, stale := range []string{addressFile, stopFile} {
		if err := os.RemoveAll(filepath.Join(dir, stale)); err != nil {
			return err
		}
	}
	keeper := exec.CommandContext(context.WithoutCancel(ctx), self, KeeperCommand, dir)
	detach(keeper)
	signalled, err := keeper.StdoutPipe()
	if err == nil {
		err = keeper.Start()
	}
	if err != nil {
		return err
	}
	_, _ = signalled.Read(make([]byte, 1))
	go func() { _ = keeper.Wait() }()
	return nil
}

// Keep runs the service in a folder until it ends, is told to stop, or has been without a coordinator for too long.
func Keep(ctx context.Context, dir string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	spec, err := readSpec(dir)
	if err != nil {
		return err
	}
	// The coordinator tests the lock by taking it, for a moment.
	lock := flock.New(filepath.Join(dir, keeperLock))
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(patience, time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	// This tells the coordinator that the lock is held.
	fmt.Println()

	log, err := os.OpenFile(filepath.Join(dir, logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	if err = supervise(ctx, dir, spec, &capped{file: log}); err != nil {
		fmt.Fprintln(log, "stepmesh:", err)
	}
	return err
}

func supervise(ctx context.Context, dir string, spec Spec, log io.Writer) error {
	command := shell(spec.Command)
	command.Dir, command.Stdout, command.Stderr = spec.Dir, log, log
	// A service that a run starts is that run's own, and never joins Consul by inheritance.
	command.Env = append(command.Environ(), "STEPMESH_LISTEN=127.0.0.1:0", "STEPMESH_REGISTER=", "STEPMESH_ADVERTISE=", "STEPMESH_KEY=",
		"STEPMESH_TOKEN=", "STEPMESH_DATABASE=",
		"STEPMESH_DRAIN=1s", "STEPMESH_ADDRESS_FILE="+filepath.Join(dir, addressFile))
	for name, value := range spec.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	if err := command.Start(); err != nil {
		return err
	}
	// Wait returns when the last process that shares the log has ended, be it a grandchild.
	var exit error
	ended := make(chan struct{})
	go func() { exit = command.Wait(); close(ended) }()
	defer kill(command)

	for lastOwned := time.Now(); ctx.Err() == nil && wanted(dir) && time.Since(lastOwned) <= spec.Linger; {
		select {
		case <-ended:
			return errors.Join(errors.New("the service ended by itself"), exit)
		case <-time.After(watchEvery):
		}
		if held(filepath.Join(dir, "..", ownerLock)) {
			lastOwned = time.Now()
		}
	}
	terminate(command)
	select {
	case <-ended:
	case <-time.After(stopLimit):
	}
	return nil
}

// wanted is false too when the data folder has been deleted.
func wanted(dir string) bool {
	_, specErr := os.Stat(filepath.Join(dir, specFile))
	_, stopErr := os.Stat(filepath.Join(dir, stopFile))
	return specErr == nil && stopErr != nil
}

// capped starts a log again when it is full. It never fails, as that would end the service.
type capped struct {
	file    *os.File
	written int
}

func (c *capped) Write(p []byte) (int, error) {
	if c.written += len(p); c.written > maxLogBytes {
		_ = c.file.Truncate(0)
		c.written = len(p)
	}
	_, _ = c.file.Write(p)
	return len(p), nil
}
