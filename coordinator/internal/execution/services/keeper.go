package services

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// KeeperCommand is the hidden command of stepmesh that calls [Keep].
const KeeperCommand = "keep-service"

const watchEvery = 50 * time.Millisecond

// spawnKeeper returns once the keeper holds its lock, or has already ended.
func spawnKeeper(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	keeper := exec.CommandContext(context.Background(), self, KeeperCommand, dir)
	detach(keeper)
	signalled, err := keeper.StdoutPipe()
	if err != nil {
		return err
	}
	if err := keeper.Start(); err != nil {
		return err
	}
	_, _ = signalled.Read(make([]byte, 1))
	go func() { _ = keeper.Wait() }()
	return nil
}

type keeper struct {
	dir  string
	spec Spec
	log  *log
	// running is nil while the service is down.
	running *process
	// listen is where its steps were before a restart. releasePort is nil unless that port is reserved.
	listen      string
	releasePort func()

	// orderedDown says that a scenario has stopped, killed or paused the service, so that only an order brings it back.
	orderedDown bool
	// restartAt is zero unless the service has crashed and waits out its back-off.
	started, restartAt time.Time
	backOff            time.Duration
}

// Keep runs the service in a folder until it ends, is told to stop, or has been without a coordinator for too long.
func Keep(ctx context.Context, dir string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	spec, err := read[Spec](dir, specFile)
	if err != nil {
		return err
	}
	// The coordinator tests the lock by taking it, for a moment.
	lock := flock.New(filepath.Join(dir, keeperLock))
	limited, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(limited, time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	// This tells the coordinator that the lock is held.
	fmt.Println()
	file, err := os.OpenFile(filepath.Join(dir, logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	k := &keeper{dir: dir, spec: spec, log: &log{file: file}}
	k.note(k.supervise(ctx))
	k.note(k.stop())
	return nil
}

func (k *keeper) note(err error) {
	if err != nil {
		k.log.add([]byte("stepmesh: " + err.Error()))
	}
}

func (k *keeper) supervise(ctx context.Context) error {
	if k.wanted() {
		if err := k.start(); err != nil {
			return err
		}
	}
	lastOwned := time.Now()
	for k.wanted() {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchEvery):
		}
		if held(filepath.Join(k.dir, "..", ownerLock)) {
			lastOwned = time.Now()
		}
		if err := k.poll(); err != nil {
			return err
		}
		if !k.overdue(lastOwned) {
			continue
		}
		if err := stopUnlessOwned(k.dir); err != nil {
			return err
		}
	}
	k.awaitDependants()
	return nil
}

// stopUnlessOwned tells a service to stop, under the lock of its set.
// So a coordinator that comes just now either keeps it, or knows that it must wait for its end and start it again.
func stopUnlessOwned(dir string) error {
	owner := flock.New(filepath.Join(dir, "..", ownerLock))
	defer owner.Close()
	free, err := owner.TryRLock()
	if err != nil || !free {
		return err
	}
	return touch(dir, stopFile)
}

// wanted says whether the service should go on: it has not been told to stop, and its data folder still exists.
func (k *keeper) wanted() bool { return exists(k.dir, specFile) && !exists(k.dir, stopFile) }

func (k *keeper) overdue(lastOwned time.Time) bool {
	if time.Since(lastOwned) < 2*watchEvery {
		return false
	}
	if about, _ := read[About](filepath.Dir(k.dir), aboutFile); !about.KeptUntil.IsZero() {
		return time.Now().After(about.KeptUntil)
	}
	return time.Since(lastOwned) > k.spec.Linger
}

// poll notices the end of the command, carries out a new order, and restarts a service that has crashed.
func (k *keeper) poll() error {
	p := k.running
	if p != nil {
		// The group must be seen empty before its id can be used again.
		p.lives()
	}
	if p != nil && p.hasExited() && !exists(k.dir, detachedFile) {
		if p.exit != nil || !k.spec.detaches() {
			p.await(logDelay)
			return k.crashed(fmt.Errorf("it ended by itself, with %v", p.command.ProcessState))
		}
		return touch(k.dir, detachedFile)
	}
	if err := k.carryOutOrder(); err != nil {
		return err
	}
	return k.restartIfDue()
}

func (k *keeper) start() error {
	k.started = time.Now()
	k.restartAt = time.Time{}
	if k.releasePort != nil {
		k.releasePort()
		k.releasePort = nil
	}
	var env []string
	if k.listen != "" {
		env = []string{"STEPMESH_LISTEN=" + k.listen}
	}
	if k.spec.Stop != "" {
		if err := touch(k.dir, owedFile); err != nil {
			return err
		}
	}
	if err := remove(k.dir, detachedFile); err != nil {
		return err
	}
	running, err := start(k.spec.Command, k.spec, k.log, env...)
	if err != nil {
		return err
	}
	k.running = running
	return nil
}

// stop ends the service. The environment's start command is ended first, so that it makes nothing while the stop command cleans up.
func (k *keeper) stop() (err error) {
	p := k.running
	k.running = nil
	if p != nil && k.spec.Name == Environment && !p.hasExited() {
		p.end(false)
	}
	if k.spec.Stop != "" && (p != nil || exists(k.dir, owedFile)) {
		ctx, cancel := context.WithTimeout(context.Background(), k.spec.StartTimeout)
		defer cancel()
		err = runToEnd(ctx, k.spec.Stop, k.spec, k.log)
		if err == nil {
			err = remove(k.dir, owedFile)
		}
	}
	if p != nil {
		p.end(false)
	}
	return err
}

func (k *keeper) awaitDependants() {
	others, _ := readSpecs(filepath.Dir(k.dir))
	for _, other := range others {
		deadline := time.Now().Add(other.StartTimeout + 2*stopLimit)
		for slices.Contains(other.Needs, k.spec.Name) && kept(filepath.Join(k.dir, "..", other.Name)) && time.Now().Before(deadline) {
			time.Sleep(pollEvery)
		}
	}
}
