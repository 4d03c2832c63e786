package engine

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Secrets is what a scenario knows and its journal leaves out.
type Secrets struct {
	// Values holds the JSON of each secret session value, in the order of the journal.
	Values []string `json:",omitempty"`
	// Credentials holds those that its steps have masked, and Named those that were known by their names.
	// Both are kept to be hidden in later steps, and in the spans of components.
	Credentials []string `json:",omitempty"`
	Named       []string `json:",omitempty"`
	// Whole holds the JSON of the session values that the journal shows with parts hidden, by the number of their execution and by key.
	Whole map[int]map[string]string `json:",omitempty"`
	// Delegated is the latest step that was handed on as a sentence which the journal shows with parts hidden.
	Delegated []byte `json:",omitempty"`
	// Cells holds those of the lent rows that the journal leaves out, by role and by column.
	Cells map[string]map[string]string `json:",omitempty"`
}

func (s Secrets) masker(run *recordv1.Run) *mask.Masker {
	m := &mask.Masker{}
	// These come first, so that all which the masker learns after them is new.
	m.AddNamed(s.Named...)
	m.AddParameters(run.GetParameters())
	for _, value := range s.Values {
		m.AddJSON(value)
	}
	m.AddMasks(s.Credentials...)
	return m
}

// Fingerprints returns a hash of each secret, to hide it in spans. The run must have its secret parameters.
func (s Secrets) Fingerprints(run *recordv1.Run) mask.Prints { return s.masker(run).Prints() }

// Fingerprints returns a hash of each of the scenario's secrets. They are kept to hide them in spans that arrive late.
func (s *State) Fingerprints() mask.Prints { return s.masker().Prints() }

// Hide makes the scenario hide further secrets, such as those of its run's set-up. It does not keep them.
func (s *State) Hide(prints mask.Prints) { s.masker().AddPrints(prints) }

// masker knows every secret that the scenario has had.
func (s *State) masker() *mask.Masker {
	if s.known == nil {
		s.known = s.secrets.masker(s.run)
	}
	return s.known
}

// hideSecrets masks a result, and moves its secrets to where the journal does not reach.
// It says whether the sentence that the step is handed on as holds a declared secret.
func (s *State) hideSecrets(e Answered) (holdsSecret bool) {
	result := e.Result
	m := s.masker()
	sentence := result.GetDelegate()
	if whole := m.Result(result); whole != nil {
		if s.secrets.Whole == nil {
			s.secrets.Whole = map[int]map[string]string{}
		}
		s.secrets.Whole[s.executions] = whole
		s.newSecrets = true
	}
	if named := m.Named(); len(named) != len(s.secrets.Named) {
		s.secrets.Named = named
		s.newSecrets = true
	}
	s.keepMasks(result)
	s.keepSecretValues(result)
	// A host may have hidden a part of the sentence itself.
	if strings.Contains(sentence, mask.Hidden) || m.HoldsDeclared(sentence) {
		return true
	}
	if sentence == result.GetDelegate() {
		return false
	}
	// The steps of a composite step would each show the credential.
	if plan.Expands(e.Delegated, s.steps[s.cursor]) {
		return true
	}
	s.keepDelegated(e.Delegated, result.GetDelegate())
	return false
}

func (s *State) keepMasks(result *stepv1.Result) {
	if len(result.GetMasks()) == 0 {
		return
	}
	kept := map[string]bool{}
	for _, credential := range s.secrets.Credentials {
		kept[credential] = true
	}
	for _, credential := range result.GetMasks() {
		if !kept[credential] {
			kept[credential] = true
			s.secrets.Credentials = append(s.secrets.Credentials, credential)
			s.newSecrets = true
		}
	}
	result.Masks = nil
}

func (s *State) keepSecretValues(result *stepv1.Result) {
	for _, key := range slices.Sorted(maps.Keys(result.GetChanges())) {
		if value := result.GetChanges()[key]; value.GetSecret() {
			s.secrets.Values = append(s.secrets.Values, value.GetJson())
			s.newSecrets = true
			result.Changes[key] = &stepv1.Value{Secret: true}
		}
	}
}

// wholeValue returns a value that the latest execution has set, as steps get it.
func (s *State) wholeValue(key string, shown *stepv1.Value) *stepv1.Value {
	if whole, ok := s.secrets.Whole[s.executions][key]; ok {
		return &stepv1.Value{Json: whole}
	}
	return shown
}

// keepDelegated leaves in a new plan only what may be shown of the sentence that a step is handed on as.
func (s *State) keepDelegated(to *recordv1.Replanned, shown string) {
	i := slices.IndexFunc(to.GetSteps(), func(step *recordv1.Step) bool { return !plan.IsHook(step) })
	if i < 0 {
		return
	}
	step := to.GetSteps()[i]
	// Its texts have come through protobuf, so they are valid.
	s.secrets.Delegated, _ = proto.Marshal(step)
	s.newSecrets = true
	step.Delegate = shown
	step.Advice = nil
	for _, binding := range step.GetBindings() {
		binding.Text = shown
		binding.Arguments = nil
	}
}

// wholeStep returns the current step as its owner gets it.
func (s *State) wholeStep() (*recordv1.Step, error) {
	shown := s.steps[s.cursor]
	if !strings.Contains(shown.GetDelegate(), mask.Hidden) {
		return shown, nil
	}
	whole := &recordv1.Step{}
	if err := proto.Unmarshal(s.secrets.Delegated, whole); err != nil {
		return nil, err
	}
	if was := plan.Owner(whole); was.GetTeam() != s.owner().GetTeam() || was.GetDefinitionId() != s.owner().GetDefinitionId() {
		return nil, errors.New("the sentence that the step was handed on as holds a credential, and its pattern has changed since. The step was not run")
	}
	return whole, nil
}

// shownText returns the current step's text with its values, and with its secrets hidden. The
// value of a reference that has a credential's name is hidden even if it is an ordinary word.
func (s *State) shownText() string {
	step := s.steps[s.cursor]
	if strings.Contains(step.GetDelegate(), mask.Hidden) {
		return step.GetDelegate()
	}
	var named mask.Masker
	values := s.values()
	for _, r := range reference.In(&recordv1.Step{Text: step.GetText(), Fresh: step.GetFresh()}) {
		value, err := values.LookUp(r)
		if err != nil {
			continue
		}
		if named.Field(mask.KeyName(r.Path), value) == mask.Hidden {
			named.Add(value)
		}
	}
	return named.Text(s.masker().Text(s.resolved.step.GetText()))
}
