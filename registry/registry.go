// Package registry holds what teams and coordinators agree on: names, manifests,
// and the picture of an environment's teams. It does no I/O; its sub-packages
// consul and static find the teams.
package registry

import (
	"fmt"
	"regexp"
)

const (
	// DefaultEnvironment is the environment of a run that names none.
	DefaultEnvironment = "default"
	// LogMediaType marks an attachment as a line of a step's log, as in Cucumber.
	LogMediaType = "text/x.cucumber.log+plain"
	// MaxBodyBytes is how much of a request or response is recorded.
	MaxBodyBytes = 64 << 10
)

// Team is what is known about a team in one environment.
type Team struct {
	Name string
	// Manifests holds those of the healthy instances, newest first. When no instance
	// is healthy it holds the one last seen, so that the team still owns its steps.
	Manifests []*Manifest
	Instances []Instance
}

// Instance is one process of a team's step service.
type Instance struct {
	Address      string
	ManifestHash string
	Healthy      bool
	// Trouble says why it is not healthy, if that is known.
	Trouble string
}

// Online says whether some instance can take a step.
func (t Team) Online() bool {
	for _, instance := range t.Instances {
		if instance.Healthy {
			return true
		}
	}
	return false
}

// MaxConcurrent returns the most steps that the team's newest build takes at once, or 0 for any number.
func (t Team) MaxConcurrent() int {
	if len(t.Manifests) == 0 {
		return 0
	}
	return int(t.Manifests[0].GetMaxConcurrent())
}

// A name has no double hyphen, which parts environment from team in Consul.
var validName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

const maxName = 63

// CheckName reports why name cannot be the name of a team, environment or service.
func CheckName(what, name string) error {
	if len(name) > maxName || !validName.MatchString(name) {
		return fmt.Errorf("%.80q cannot name %s: use up to %d lower-case letters and digits, with single hyphens between them",
			name, what, maxName)
	}
	return nil
}
