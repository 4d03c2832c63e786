package services

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/internal/link"
)

// The back-off doubles from firstBackOff to maxBackOff. It starts over once a service has run for steadyAfter.
const (
	firstBackOff = time.Second
	maxBackOff   = time.Minute
	steadyAfter  = time.Minute
)

// Crash is a keeper's note that its service has ended by itself.
type Crash struct {
	Copy, Service, Reason string
	// Log is the path of the service's log. Its lines are not quoted, as they may hold the secrets of runs.
	Log string
	// BackOff is how long the keeper waits before it starts the service again. It is 0 if a scenario has the service down.
	BackOff time.Duration
}

// RestartAfterCrashes makes the keepers bring back a service that ends by itself, once it has been ready.
func (s *Set) RestartAfterCrashes() error { return touch(s.dir, restartsFile) }

// TakeCrashes returns the crashes in a folder of sets that no earlier call has returned.
func TakeCrashes(root string) ([]Crash, error) {
	notes, err := fs.Glob(os.DirFS(root), "*/*/"+crashNotes)
	if err != nil {
		return nil, err
	}
	var crashes []Crash
	for _, note := range notes {
		crash, err := read[Crash](root, note)
		if err == nil {
			crashes = append(crashes, crash)
		}
		if err := remove(root, note); err != nil {
			return crashes, err
		}
	}
	return crashes, nil
}

func nextBackOff(last, ran time.Duration) time.Duration {
	if last == 0 || ran >= steadyAfter {
		return firstBackOff
	}
	return min(2*last, maxBackOff)
}

// crashed plans a restart. It returns the cause if there will be none, which ends the keeper.
func (k *keeper) crashed(cause error) error {
	set := filepath.Dir(k.dir)
	if !exists(set, restartsFile) || !exists(k.dir, wasReadyFile) {
		return cause
	}
	ran := time.Since(k.started)
	k.note(cause)
	k.note(touch(k.dir, crashedFile))
	k.rememberAddress()
	k.note(k.stop())
	k.reserveAddress()
	crash := Crash{Copy: filepath.Base(set), Service: k.spec.Name, Reason: k.spec.hideKnown(cause.Error()), Log: filepath.Join(k.dir, logFile)}
	if !k.orderedDown {
		k.backOff = nextBackOff(k.backOff, ran)
		k.restartAt = time.Now().Add(k.backOff)
		crash.BackOff = k.backOff
		k.log.add(fmt.Append(nil, "stepmesh: it starts again in ", k.backOff))
	}
	name := strings.Replace(crashNotes, "*", fmt.Sprint(time.Now().UnixNano()), 1)
	k.note(write(k.dir, name, crash))
	return nil
}

func (k *keeper) awaitsRestart() bool { return !k.restartAt.IsZero() }

func (k *keeper) restartIfDue() error {
	if !k.awaitsRestart() || time.Now().Before(k.restartAt) {
		return nil
	}
	if err := k.start(); err != nil {
		return k.crashed(err)
	}
	return nil
}

// rememberAddress makes a team come back where the runs know it.
func (k *keeper) rememberAddress() {
	if !k.spec.Team {
		return
	}
	if at := address(k.dir, k.spec); at != "" {
		k.listen = strings.TrimPrefix(at, link.TLSPrefix)
	}
}

func (k *keeper) reserveAddress() {
	if k.running == nil && k.releasePort == nil {
		k.releasePort = reservePort(k.listen)
	}
}
