package services

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/vault"
	"github.com/stepmesh/stepmesh/internal/mask"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var specVault vault.Vault

// WithParameters returns the spec with a variable for each parameter, unless it has one of that name.
// A spec is written to a file, so the values that hold credentials are encrypted.
func (s Spec) WithParameters(values map[string]string) (Spec, error) {
	parameters := map[string]*stepv1.Parameter{}
	for name, value := range values {
		parameters[name] = &stepv1.Parameter{Value: value}
	}
	_, named := mask.HideParameters(parameters)
	open := map[string]string{}
	hidden := map[string]string{}
	for name, value := range values {
		variable := Variable("STEPMESH_PARAM_", name)
		if _, isNamed := named[name]; isNamed {
			hidden[variable] = value
		} else {
			open[variable] = value
		}
	}
	maps.Copy(open, s.Env)
	s.Env = open
	if len(hidden) == 0 {
		return s, nil
	}
	var err error
	s.SealedEnv, err = specVault.Seal(hidden)
	return s, err
}

func (s Spec) hiddenVariables() (hidden map[string]string, err error) {
	if err := specVault.Open(s.SealedEnv, &hidden); err != nil {
		return nil, fmt.Errorf("the parameters of %s: %w", title(s), err)
	}
	return hidden, nil
}

// variables returns all that the service gets. With an error it still returns those that are not encrypted.
func (s Spec) variables() (map[string]string, error) {
	hidden, err := s.hiddenVariables()
	all := map[string]string{}
	maps.Copy(all, hidden)
	maps.Copy(all, s.Env)
	expanded, expandErr := s.expandTemplates(all)
	return expanded, cmp.Or(err, expandErr)
}
