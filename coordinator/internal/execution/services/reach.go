package services

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

// Reach is the way into a set.
type Reach struct {
	// Teams holds the address of each service's steps, by its name. Addresses holds those that an up command has reported.
	Teams     map[string]string
	Addresses []string
	Consul    string
	// Parameters go over those of the run.
	Parameters map[string]string
	// Notes are for a person.
	Notes []string
}

// Reach returns the way into the set, once it has started.
func (s *Set) Reach() (Reach, error) {
	r := Reach{Teams: map[string]string{}, Parameters: map[string]string{}}
	for _, spec := range s.Specs() {
		if at := address(s.of(spec.Name), spec); spec.Team && at != "" {
			r.Teams[spec.Name] = at
		}
		file := filepath.Join(s.of(spec.Name), outputFile)
		output, err := text.ReadFile(file)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		for _, line := range text.Lines(output) {
			err = errors.Join(err, r.take(strings.TrimSpace(line), spec, file))
		}
		if err != nil {
			return r, fmt.Errorf("what %s wrote to $STEPMESH_OUTPUT: %w", title(spec), err)
		}
	}
	return r, nil
}

func (r *Reach) take(line string, spec Spec, file string) error {
	key, value, _ := strings.Cut(line, "=")
	name, isParameter := strings.CutPrefix(key, "param.")
	switch {
	case line == "":
	case key == "team" && value != "":
		r.Addresses = append(r.Addresses, value)
	case key == "consul" && value != "":
		r.Consul = value
	case key == "note":
		r.Notes = append(r.Notes, spec.hideKnown(value))
	case isParameter && name != "":
		r.Parameters[name] = value
	default:
		return fmt.Errorf("%.80q is none of team=HOST:PORT, consul=ADDRESS, param.NAME=VALUE and note=TEXT", spec.quote(line, file))
	}
	return nil
}

// Flags returns those with which a command uses the set's teams.
func (r Reach) Flags() string {
	flags := []string{"--no-services"}
	for _, address := range slices.Concat(slices.Sorted(maps.Values(r.Teams)), r.Addresses) {
		flags = append(flags, "--team", address)
	}
	if r.Consul != "" {
		flags = append(flags, "--consul", r.Consul)
	}
	return strings.Join(flags, " ")
}
