package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
)

// Set is the services of one copy of an environment, held by this process.
type Set struct {
	dir   string
	owner *flock.Flock

	// mu guards specs, which grows while scenarios run.
	mu    sync.Mutex
	specs []Spec
}

// About is what is noted of a set as a whole.
type About struct {
	Environment string
	// Run is 0 until a run has the set.
	Run int64
	// KeptUntil, unless it is zero, takes the place of the services' linger.
	KeptUntil time.Time
	// SpansTo is the address that its services send their spans to, if a command's run gave them one.
	SpansTo string `json:",omitempty"`
}

// ErrInUse says that a live process holds a set.
var ErrInUse = errors.New("a running command or coordinator is using it")

// Hold takes the set in a folder, and makes an empty one if need be. It starts nothing.
func Hold(ctx context.Context, dir string) (*Set, error) {
	s := &Set{dir: dir, owner: flock.New(filepath.Join(dir, ownerLock))}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// The keepers test the lock by taking it, for a moment.
	limited, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if _, err := s.owner.TryLockContext(limited, time.Millisecond); err != nil {
		return nil, cmp.Or(context.Cause(ctx), ErrInUse)
	}
	var err error
	s.specs, err = readSpecs(dir)
	if err != nil {
		s.Leave()
		return nil, err
	}
	return s, nil
}

// Look returns the set in a folder without taking it, to read where its services are.
func Look(dir string) (*Set, error) {
	specs, err := readSpecs(dir)
	if err != nil {
		return nil, err
	}
	return &Set{dir: dir, owner: flock.New(filepath.Join(dir, ownerLock)), specs: specs}, nil
}

// Alive says whether any of its services has its keeper.
func (s *Set) Alive() bool {
	return slices.ContainsFunc(s.Specs(), func(spec Spec) bool { return kept(s.of(spec.Name)) })
}

// Dir returns the folder that holds each service's log, in a folder of its name.
func (s *Set) Dir() string { return s.dir }

func (s *Set) of(service string) string { return filepath.Join(s.dir, service) }

// Specs returns those of the services that have been added.
func (s *Set) Specs() []Spec {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.specs
}

// Offer notes the services that may yet be added, for the process that resumes the run.
func (s *Set) Offer(specs []Spec) error { return write(s.dir, offersFile, specs) }

// Offers returns what [Set.Offer] has noted, if anything.
func (s *Set) Offers() ([]Spec, error) {
	if !exists(s.dir, offersFile) {
		return nil, nil
	}
	return read[[]Spec](s.dir, offersFile)
}

// Note replaces what is noted of the set.
func (s *Set) Note(about About) error { return write(s.dir, aboutFile, about) }

// Add starts more services, and leaves the others as they are.
func (s *Set) Add(ctx context.Context, more ...Spec) error {
	before := len(s.Specs())
	if err := s.add(more); err != nil {
		return err
	}
	return s.start(ctx, s.Specs()[before:])
}

// Start starts all that are not running.
func (s *Set) Start(ctx context.Context) error { return s.start(ctx, s.Specs()) }

// start starts services side by side, as far as their needs allow.
func (s *Set) start(ctx context.Context, specs []Spec) error {
	ready := map[string]chan struct{}{}
	for _, spec := range specs {
		ready[spec.Name] = make(chan struct{})
	}
	starting, ctx := errgroup.WithContext(ctx)
	for _, spec := range specs {
		starting.Go(func() error {
			for _, need := range spec.Needs {
				if ready[need] == nil {
					continue
				}
				select {
				case <-ready[need]:
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			}
			if err := ensure(ctx, s.of(spec.Name), spec); err != nil {
				return err
			}
			close(ready[spec.Name])
			return nil
		})
	}
	return starting.Wait()
}

// OneRun is the variable that tells a host to do at the end of a run what it would otherwise do when it stops.
const OneRun = "STEPMESH_ONE_RUN"

// add notes the services, unless one of them lacks a variable.
func (s *Set) add(more []Spec) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ports := map[string]map[string]string{}
	for _, spec := range slices.Concat(s.specs, more) {
		ports[spec.Name] = spec.takePorts()
	}
	var complete []Spec
	for _, spec := range more {
		spec = s.withVariables(spec, ports)
		if err := spec.checkVariables(); err != nil {
			return err
		}
		complete = append(complete, spec)
	}
	for _, spec := range complete {
		dir := s.of(spec.Name)
		if err := os.MkdirAll(spec.Env["STEPMESH_STATE"], 0o700); err != nil {
			return err
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if err := write(dir, specFile, spec); err != nil {
			return err
		}
		s.specs = append(s.specs, spec)
	}
	return nil
}

// withVariables tells a service its folders, its ports and those of the services that it needs.
func (s *Set) withVariables(spec Spec, ports map[string]map[string]string) Spec {
	dir := s.of(spec.Name)
	env := map[string]string{
		"STEPMESH_COPY":         "stepmesh-" + filepath.Base(s.dir),
		"STEPMESH_STATE":        filepath.Join(dir, stateFolder),
		"STEPMESH_OUTPUT":       filepath.Join(dir, outputFile),
		"STEPMESH_ADDRESS_FILE": filepath.Join(dir, addressFile),
	}
	spec.Needs = slices.DeleteFunc(slices.Clone(spec.Needs), func(need string) bool { return ports[need] == nil })
	for _, need := range spec.Needs {
		maps.Copy(env, ports[need])
		env[Variable(portVariable+"_", need)] = ports[need][portVariable]
	}
	maps.Copy(env, ports[spec.Name])
	maps.Copy(env, spec.Env)
	spec.Env = env
	return spec
}

// Stop stops the services, each after those that need it, and lets go of the set. Their logs stay.
func (s *Set) Stop() error {
	defer s.Leave()
	for _, spec := range s.specs {
		_ = touch(s.of(spec.Name), stopFile)
	}
	errs := make([]error, len(s.specs))
	var stopping sync.WaitGroup
	for i, spec := range s.specs {
		stopping.Go(func() { errs[i] = stop(s.of(spec.Name), spec) })
	}
	stopping.Wait()
	return errors.Join(errs...)
}

// stop also runs the stop command of a service whose keeper has died.
func stop(dir string, spec Spec) error {
	if !kept(dir) && exists(dir, owedFile) {
		if err := spawnKeeper(dir); err != nil {
			return err
		}
	}
	awaitEnd(dir)
	if exists(dir, owedFile) {
		return fmt.Errorf("%s may still be there: `%s` failed. 'stepmesh env remove %s' tries again. Its log ends:\n%s",
			title(spec), spec.hideKnown(spec.Stop), filepath.Base(filepath.Dir(dir)), tail(dir, spec))
	}
	return remove(dir, stateFolder)
}

func awaitEnd(dir string) {
	for kept(dir) {
		time.Sleep(pollEvery)
	}
}

// Leave lets go of the services, which linger for a resume.
func (s *Set) Leave() { _ = s.owner.Close() }
