package services

import (
	"fmt"

	"github.com/stepmesh/stepmesh/internal/mask"
)

// WithSecrets returns the spec with the secrets to hide wherever the service is quoted.
// They are not passed to the service, but it may read them from the same files and variables as the configuration.
func (s Spec) WithSecrets(secrets []string) Spec {
	if len(secrets) == 0 {
		return s
	}
	sealed, err := specVault.Seal(secrets)
	s.SealedSecrets = sealed
	s.SecretsLost = err != nil
	return s
}

// masker returns one that knows the service's secrets, and whether it knows all of them.
func (s Spec) masker() (m *mask.Masker, complete bool) {
	var secrets []string
	secretsErr := specVault.Open(s.SealedSecrets, &secrets)
	variables, variablesErr := s.variables()
	m = &mask.Masker{}
	m.Add(secrets...)
	for name, value := range variables {
		m.LearnField(name, value)
	}
	return m, !s.SecretsLost && secretsErr == nil && variablesErr == nil
}

// quote hides the secrets in what the service has written. Without the key to them it shows nothing but where to look.
func (s Spec) quote(text, file string) string {
	m, complete := s.masker()
	if !complete {
		return fmt.Sprintf("(not shown, as the key to its secrets is missing; see %s)", file)
	}
	m.Learn(text)
	return m.Text(text)
}

// hideKnown hides the secrets that can be read, and shows the rest of the text. It is for commands and notes, not for output.
func (s Spec) hideKnown(text string) string {
	m, _ := s.masker()
	return m.Known(text)
}
