package engine

import (
	"maps"
	"regexp"
	"slices"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/mask"
)

// Secrets is what a scenario knows and its journal leaves out.
type Secrets struct {
	// Values holds the JSON of each secret session value, in the order of the journal.
	Values []string `json:",omitempty"`
	// Credentials holds the first and the latest that its steps have used. They are kept to be hidden in later steps, and in the spans of components.
	Credentials []string `json:",omitempty"`
}

// maxCredentials is shared by the first and the latest, so that polling with fresh tokens pushes no password out.
const maxCredentials = 100

// ordinaryWord finds a credential that would be hidden all over later steps, as the value of "?key=order" would.
var ordinaryWord = regexp.MustCompile(`^\pL{1,8}$`)

func (s Secrets) masker(run *recordv1.Run) *mask.Masker {
	m := &mask.Masker{}
	m.AddRequest(&stepv1.ExecuteRequest{Parameters: run.GetParameters()})
	for _, secret := range s.Values {
		m.AddJSON(secret)
	}
	m.Add(slices.DeleteFunc(slices.Clone(s.Credentials), ordinaryWord.MatchString)...)
	return m
}

// Prints returns those of all that a span of the scenario must not show. The run must have its secret parameters.
func (s Secrets) Prints(run *recordv1.Run) mask.Prints {
	m := s.masker(run)
	m.Add(s.Credentials...)
	return m.Prints()
}

// Prints returns those of the scenario's secrets, which outlast them for the spans that come late.
func (s *State) Prints() mask.Prints { return s.secrets.Prints(s.run) }

// masker knows every secret that the scenario has had.
func (s *State) masker() *mask.Masker { return s.secrets.masker(s.run) }

// hideSecrets masks a result, and moves its secrets to where the journal does not reach.
func (s *State) hideSecrets(result *stepv1.Result) {
	own := &mask.Masker{}
	own.Learn(result)
	m := s.masker()
	m.Add(own.Secrets()...)
	m.Hide(result)
	for _, credential := range own.Secrets() {
		if known := s.secrets.Credentials; !slices.Contains(known, credential) {
			if len(known) == maxCredentials {
				known = slices.Concat(known[:maxCredentials/2], known[maxCredentials/2+1:])
			}
			s.secrets.Credentials, s.newSecrets = append(slices.Clip(known), credential), true
		}
	}
	result.Masks = nil
	for _, key := range slices.Sorted(maps.Keys(result.GetChanges())) {
		if value := result.GetChanges()[key]; value.GetSecret() {
			s.secrets.Values, s.newSecrets = append(s.secrets.Values, value.GetJson()), true
			result.Changes[key] = &stepv1.Value{Secret: true}
		}
	}
}
