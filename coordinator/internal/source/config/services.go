package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/spelling"
	"github.com/stepmesh/stepmesh/registry"
)

// Way is one way to start a service.
type Way struct {
	Command Text            `yaml:"command"`
	Dir     Text            `yaml:"dir"`
	Env     map[string]Text `yaml:"env"`
	// Ports and Needs are nil if they are not given.
	Ports        List     `yaml:"ports"`
	Needs        List     `yaml:"needs"`
	Ready        Text     `yaml:"ready"`
	Stop         Text     `yaml:"stop"`
	Address      Text     `yaml:"address"`
	Manifest     Text     `yaml:"manifest"`
	StartTimeout Duration `yaml:"start-timeout"`
}

// Service is a local team, or a component with no steps, that a run starts.
type Service struct {
	Way `yaml:",inline"`
	// Steps is true unless it is given.
	Steps *bool          `yaml:"steps"`
	Ways  map[string]Way `yaml:"ways"`
}

// Provider is the commands that bring a copy of an environment up and down.
type Provider struct {
	Up        Text     `yaml:"up"`
	Down      Text     `yaml:"down"`
	UpTimeout Duration `yaml:"up-timeout"`
	// Pool is the number of copies that a shared coordinator keeps warm, and MaxCopies the most that it has.
	Pool      Number `yaml:"pool"`
	MaxCopies Number `yaml:"max-copies"`
}

// Using returns a way over the service's own settings. One with a command of its own has
// its own probe, stop command and address too, as those belong to what the command starts.
func (s Service) Using(name string) Way {
	own := s.Way
	way := s.Ways[name]
	if way.Command == "" {
		way.Command = own.Command
		way.Ready = cmp.Or(way.Ready, own.Ready)
		way.Stop = cmp.Or(way.Stop, own.Stop)
		way.Address = cmp.Or(way.Address, own.Address)
	}
	if way.Needs == nil {
		way.Needs = own.Needs
	}
	if way.Ports == nil {
		way.Ports = own.Ports
	}
	env := map[string]Text{}
	maps.Copy(env, own.Env)
	maps.Copy(env, way.Env)
	way.Env = env
	way.Dir = cmp.Or(way.Dir, own.Dir)
	way.Manifest = cmp.Or(way.Manifest, own.Manifest)
	way.StartTimeout = cmp.Or(way.StartTimeout, own.StartTimeout)
	return way
}

// CheckServices reports what keeps the services from starting in the ways that Use chooses.
func (s *Settings) CheckServices() error {
	names := slices.Sorted(maps.Keys(s.Services))
	for name, way := range s.Use {
		service, known := s.Services[name]
		if !known {
			return fmt.Errorf("use names %q, and the services are: %s", name, cmp.Or(strings.Join(names, ", "), "none"))
		}
		if _, known := service.Ways[string(way)]; !known && way != "" {
			return fmt.Errorf("service %s has no way %q; it has: %s", name, way, cmp.Or(strings.Join(slices.Sorted(maps.Keys(service.Ways)), ", "), "none"))
		}
	}
	sound := map[string]bool{}
	for _, name := range names {
		if err := registry.CheckName("a service", name); err != nil {
			return err
		}
		if err := s.checkNeeds([]string{name}, sound); err != nil {
			return err
		}
	}
	return s.checkPorts(names)
}

var portName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)

// checkPorts reports a further port whose variable would be that of another port.
func (s *Settings) checkPorts(services []string) error {
	separators := strings.NewReplacer("-", "_", ".", "_")
	variable := func(name string) string { return "STEPMESH_PORT_" + strings.ToUpper(separators.Replace(name)) }
	owners := map[string]string{}
	for _, service := range services {
		owners[variable(service)] = service
	}
	for _, service := range services {
		for _, port := range s.Services[service].Using(string(s.Use[service])).Ports.Strings() {
			if !portName.MatchString(port) {
				return fmt.Errorf("service %s has the port %q; give it a name, such as smtp, and Stepmesh picks its number", service, port)
			}
			name := variable(service + "_" + port)
			if owner, taken := owners[name]; taken {
				return fmt.Errorf("the port %s of service %s would be %s, which is already a port of service %s; rename it", port, service, name, owner)
			}
			owners[name] = service
		}
	}
	return nil
}

func (s *Settings) checkNeeds(chain []string, sound map[string]bool) error {
	name := chain[len(chain)-1]
	way := s.Services[name].Using(string(s.Use[name]))
	if way.Command == "" {
		return fmt.Errorf("service %s has no command", name)
	}
	for _, need := range way.Needs.Strings() {
		if _, known := s.Services[need]; !known {
			return fmt.Errorf("service %s needs %q, which is no service; the nearest is %q", name, need, spelling.Nearest(need, slices.Sorted(maps.Keys(s.Services))))
		}
		if slices.Contains(chain, need) {
			return fmt.Errorf("services need each other in a circle: %s → %s", strings.Join(chain[slices.Index(chain, need):], " → "), need)
		}
		if sound[need] {
			continue
		}
		if err := s.checkNeeds(append(chain, need), sound); err != nil {
			return err
		}
	}
	sound[name] = true
	return nil
}
