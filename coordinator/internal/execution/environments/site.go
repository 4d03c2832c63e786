// Package environments finds the teams of an environment, and starts those that the configuration describes.
//
// A [Site] says where the teams are, and a [Copy] is the connections to them. A [Launcher] gives a
// command its copies, and [Shared] keeps those of a shared coordinator. The package may touch
// Consul, the teams, processes and the data folder. It reads the record only through small interfaces.
package environments

import (
	"crypto/rand"
	"log/slog"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Site says where the teams of an environment are. Where two sources have the same
// team, Overrides wins over Services, those over Addresses, and those over Consul.
type Site struct {
	Environment string
	Overrides   []string
	Addresses   []string
	Services    []services.Spec
	Consul      string
	// OnlyTeams, if it names any, leaves all other teams out.
	OnlyTeams []string
	// Parameters holds those that are not secret, for the services.
	Parameters map[string]string
	// Secrets holds the values of the others, to hide them where a service is quoted.
	Secrets []string
	// TestData is nil in a site that no configuration describes.
	TestData dataset.Source

	// Clock is the configuration's. A run has its own.
	Clock wait.Clock

	// dataFiles is where a resume finds TestData again.
	dataFiles map[string]*recordv1.DataFile
	// restartsServices says that a service which crashes is brought back, as under a shared coordinator.
	restartsServices bool
}

// isolated says that a run has all of its teams to itself.
func (s Site) isolated() bool {
	return s.Services != nil && s.Consul == "" && len(s.Overrides)+len(s.Addresses) == 0
}

// hasUpCommand says that a command brings a whole copy of the environment up.
func (s Site) hasUpCommand() bool {
	return slices.ContainsFunc(s.Services, func(spec services.Spec) bool { return spec.Name == services.Environment })
}

// For returns the site with those of a run's parameters that are not secret.
func (s Site) For(run *recordv1.Run) Site {
	s.Parameters = map[string]string{}
	for name, p := range run.GetParameters() {
		if !p.GetSecret() {
			s.Parameters[name] = p.GetValue()
		}
	}
	return s
}

// Notify tells the user something that is not a result.
type Notify func(string)

// Logged is the [Notify] of a process that nobody watches.
func Logged(text string) { slog.Info(text) }

// NewID returns a random name for a run, or for the folder of a copy.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }
