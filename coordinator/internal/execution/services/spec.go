// Package services starts what the configuration names: local teams, the components that they
// need, and whole environments. One set of them is one copy of an environment.
//
// Each runs under a keeper, a process of its own, so that it outlives a crash of
// the coordinator: a step in flight keeps its result, and resume finds it. The
// keeper stops it when told to, or when no coordinator has held it for a while.
package services

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Spec says how to run one service.
type Spec struct {
	Name, Command, Dir string
	Env                map[string]string
	// Templates names those of Env whose values name other variables.
	Templates []string `json:",omitempty"`
	// Ports names the ports that it gets besides its first.
	Ports []string `json:",omitempty"`
	// SealedEnv holds further variables, encrypted.
	SealedEnv []byte `json:",omitempty"`
	// SealedSecrets holds the secret parameters, encrypted. SecretsLost says that there was no key to do that with.
	SealedSecrets []byte `json:",omitempty"`
	SecretsLost   bool   `json:",omitempty"`
	// Needs names the services that must be ready first, and that stop last.
	Needs []string
	// Ready is a command or a URL that succeeds once the service can be used.
	Ready string
	// Stop is a command that stops it. With one, Command may end once it has started something else.
	Stop string
	// Team says that it serves steps: at Address, or else wherever it reports.
	Team    bool
	Address string
	// StartTimeout bounds its start, and its Stop.
	StartTimeout time.Duration
	// Linger is how long the service outlives its coordinator.
	Linger time.Duration

	// Way names the way to start it that was chosen, if any. Manifest is a file of its steps.
	Way, Manifest string
	// Key is the same for as long as the configuration starts the same thing.
	Key string
}

// Environment is the name of the service whose commands bring a whole environment up and down. No other can have it.
const Environment = "_environment"

func (s Spec) detaches() bool { return s.Stop != "" || s.Name == Environment }

func (s Spec) readyIsURL() bool {
	return strings.HasPrefix(s.Ready, "http://") || strings.HasPrefix(s.Ready, "https://")
}

// The files in a set's folder, and in each service's folder inside it.
const (
	ownerLock  = "owner.lock"
	aboutFile  = "about.json"
	offersFile = "offers.json"
	// restartsFile exists if the set's services are brought back after a crash.
	restartsFile = "restarts.on"

	specFile    = "spec.json"
	keeperLock  = "keeper.lock"
	addressFile = "address"
	outputFile  = "output"
	stateFolder = "state"
	logFile     = "log"
	stopFile    = "stop"
	orderFile   = "order.json"
	doneFile    = "done.json"
	// detachedFile exists once the command has ended successfully. owedFile exists until the stop command has succeeded.
	detachedFile = "detached"
	owedFile     = "owed"
	// wasReadyFile exists once the service has been ready under its keeper. crashedFile exists if it has crashed since its last order.
	wasReadyFile = "was-ready"
	crashedFile  = "crashed"
	crashNotes   = "crash-*.json"

	pollEvery = 20 * time.Millisecond
)

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func touch(dir, name string) error { return os.WriteFile(filepath.Join(dir, name), nil, 0o600) }

func remove(dir string, names ...string) (err error) {
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
	}
	return err
}

func read[T any](dir, name string) (value T, err error) {
	encoded, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(encoded, &value)
	return value, err
}

// write lets no other process read half of a file.
func write(dir, name string, value any) error {
	encoded, err := json.Marshal(value)
	path := filepath.Join(dir, name)
	err = errors.Join(err, os.WriteFile(path+".new", encoded, 0o600))
	if err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func readSpecs(dir string) (specs []Spec, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if exists(filepath.Join(dir, entry.Name()), specFile) {
			spec, specErr := read[Spec](filepath.Join(dir, entry.Name()), specFile)
			specs = append(specs, spec)
			err = errors.Join(err, specErr)
		}
	}
	return specs, err
}

// kept says whether a service's keeper is alive.
func kept(dir string) bool { return held(filepath.Join(dir, keeperLock)) }

func held(path string) bool {
	lock := flock.New(path)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]`)

// Variable returns the name of an environment variable that is about something, such as a parameter.
func Variable(prefix, name string) string {
	return prefix + notInVariable.ReplaceAllString(strings.ToUpper(name), "_")
}
