// Package services starts the local teams that the configuration names.
//
// Each runs under a keeper, a process of its own, so that it outlives a crash of
// the coordinator: a step in flight keeps its result, and resume finds it. The
// keeper stops it when told to, or when no coordinator has held it for a while.
package services

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
)

// Spec says how to run one service.
type Spec struct {
	Name    string
	Command string
	Dir     string
	Env     map[string]string
	// StartTimeout bounds the time until the service says where it listens.
	StartTimeout time.Duration
	// Linger is how long the service outlives its coordinator.
	Linger time.Duration
}

// The files in a set's folder, and in each service's folder inside it.
const (
	ownerLock = "owner.lock"

	specFile    = "spec.json"
	keeperLock  = "keeper.lock"
	addressFile = "address"
	logFile     = "log"
	stopFile    = "stop"

	pollEvery = 20 * time.Millisecond
)

// Set is the services of one run, held by this process.
type Set struct {
	dir   string
	owner *flock.Flock
	specs []Spec
	// Addresses has the address of each service's steps.
	Addresses []string
}

// Start starts services side by side, with their files in a new folder.
func Start(ctx context.Context, dir string, specs []Spec) (*Set, error) {
	for _, spec := range specs {
		encoded, err := json.Marshal(spec)
		if err = errors.Join(err, os.MkdirAll(filepath.Join(dir, spec.Name), 0o700)); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(dir, spec.Name, specFile), encoded, 0o600); err != nil {
			return nil, err
		}
	}
	set, err := Adopt(ctx, dir)
	if err != nil && set != nil {
		set.Stop(false)
		return nil, err
	}
	return set, err
}

// Adopt takes over the services in a folder, and starts those that are gone. If
// that fails it still returns the set, as the others may hold results.
func Adopt(ctx context.Context, dir string) (*Set, error) {
	s := &Set{dir: dir, owner: flock.New(filepath.Join(dir, ownerLock))}
	if err := errors.Join(s.readSpecs(), s.owner.Lock()); err != nil {
		return nil, fmt.Errorf("the run's services: %w", err)
	}
	s.Addresses = make([]string, len(s.specs))
	starting, ctx := errgroup.WithContext(ctx)
	for i, spec := range s.specs {
		starting.Go(func() (err error) {
			s.Addresses[i], err = ensure(ctx, filepath.Join(dir, spec.Name), spec)
			return err
		})
	}
	return s, starting.Wait()
}

func (s *Set) readSpecs() error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if entry.IsDir() {
			spec, specErr := readSpec(filepath.Join(s.dir, entry.Name()))
			s.specs, err = append(s.specs, spec), errors.Join(err, specErr)
		}
	}
	return err
}

func readSpec(dir string) (Spec, error) {
	var spec Spec
	encoded, err := os.ReadFile(filepath.Join(dir, specFile))
	if err == nil {
		err = json.Unmarshal(encoded, &spec)
	}
	return spec, err
}

// ensure returns the address of a service, and starts it first unless it is running.
func ensure(ctx context.Context, dir string, spec Spec) (string, error) {
	if _, err := os.Stat(filepath.Join(dir, stopFile)); err == nil {
		awaitEnd(dir)
	}
	if !kept(dir) {
		if err := spawnKeeper(ctx, dir); err != nil {
			return "", fmt.Errorf("starting service %s: %w", spec.Name, err)
		}
	}
	deadline := time.After(spec.StartTimeout)
	for {
		written, _ := os.ReadFile(filepath.Join(dir, addressFile))
		if address, whole := strings.CutSuffix(string(written), "\n"); whole {
			return address, nil
		}
		if !kept(dir) {
			return "", fmt.Errorf("service %s ended before it served its steps. Its command is `%s`, and its log ends:\n%s", spec.Name, spec.Command, tail(dir))
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-deadline:
			return "", fmt.Errorf("service %s did not serve its steps within %v; raise its start-timeout if it needs longer. Its log ends:\n%s",
				spec.Name, spec.StartTimeout, tail(dir))
		case <-time.After(pollEvery):
		}
	}
}

// kept says whether a service's keeper is alive.
func kept(dir string) bool { return held(filepath.Join(dir, keeperLock)) }

func held(path string) bool {
	lock := flock.New(path)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func awaitEnd(dir string) {
	for deadline := time.Now().Add(2 * stopLimit); kept(dir) && time.Now().Before(deadline); {
		time.Sleep(pollEvery)
	}
}

func tail(dir string) string {
	log, _ := os.ReadFile(filepath.Join(dir, logFile))
	lines := strings.Split(strings.TrimRight(string(log), "\n"), "\n")
	return "  " + strings.Join(lines[max(0, len(lines)-20):], "\n  ")
}

// Dir returns the folder that holds each service's log, in a folder of its name.
func (s *Set) Dir() string { return s.dir }

// Stop stops the services and waits for them.
func (s *Set) Stop(keepLogs bool) {
	var stopping sync.WaitGroup
	for _, spec := range s.specs {
		stopping.Go(func() {
			dir := filepath.Join(s.dir, spec.Name)
			if os.WriteFile(filepath.Join(dir, stopFile), nil, 0o600) == nil {
				awaitEnd(dir)
			}
		})
	}
	stopping.Wait()
	s.Leave()
	if !keepLogs {
		_ = os.RemoveAll(s.dir)
	}
}

// Leave lets go of the services, which linger for a resume.
func (s *Set) Leave() { _ = s.owner.Close() }
