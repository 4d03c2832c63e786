package report

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	messages "github.com/cucumber/messages/go/v34"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/snippet"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// These replace Cucumber's Go types, which drop an offset of 0 and an empty list.

type testCase struct {
	ID               string     `json:"id"`
	PickleID         string     `json:"pickleId"`
	TestSteps        []testStep `json:"testSteps"`
	TestRunStartedID string     `json:"testRunStartedId"`
}

type testStep struct {
	ID            string         `json:"id"`
	HookID        string         `json:"hookId,omitempty"`
	PickleStepID  string         `json:"pickleStepId,omitempty"`
	DefinitionIDs []string       `json:"stepDefinitionIds,omitzero"`
	Arguments     []argumentList `json:"stepMatchArgumentsLists,omitzero"`
}

type argumentList struct {
	Arguments []argument `json:"stepMatchArguments"`
}

type argument struct {
	Group group  `json:"group"`
	Type  string `json:"parameterTypeName,omitempty"`
}

type group struct {
	Start    *int    `json:"start,omitempty"`
	Value    *string `json:"value,omitempty"`
	Children []group `json:"children,omitempty"`
}

// caseID is the same for all attempts, unless a deployment or an edit gave one other steps.
func caseID(scenario *recordv1.Scenario, attempt *recordv1.Attempt) (id string, first bool) {
	steps := view.Fold(attempt.GetSteps())
	i := slices.IndexFunc(scenario.GetAttempts(), func(other *recordv1.Attempt) bool {
		return other == attempt || !wasEdited(attempt) && slices.EqualFunc(steps, view.Fold(other.GetSteps()), func(a, b *view.Node) bool {
			return slices.EqualFunc(a.GetStep().GetBindings(), b.GetStep().GetBindings(), func(a, b *recordv1.Binding) bool { return bindingID(a) == bindingID(b) })
		})
	})
	return fmt.Sprintf("case-%d-%d", scenario.GetPlan().GetOrdinal(), i), scenario.GetAttempts()[i] == attempt
}

func (s *stream) testCase(scenario *recordv1.Scenario, attempt *recordv1.Attempt) testCase {
	pickle := s.pickle(scenario)
	if wasEdited(attempt) {
		pickle = editedPickle(pickle, scenario)
	}
	c := testCase{PickleID: pickle.Id, TestSteps: []testStep{}, TestRunStartedID: testRunID}
	c.ID, _ = caseID(scenario, attempt)
	pickleSteps := pickle.Steps
	for i, record := range view.Fold(attempt.GetSteps()) {
		step := record.GetStep()
		t := testStep{ID: fmt.Sprintf("%s-%d", c.ID, i)}
		if plan.IsHook(step) {
			t.HookID = bindingID(plan.Owner(step))
		} else {
			t.PickleStepID = pickleSteps[0].Id
			pickleSteps = pickleSteps[1:]
			t.DefinitionIDs = []string{}
			t.Arguments = []argumentList{}
			for _, b := range step.GetBindings() {
				t.DefinitionIDs = append(t.DefinitionIDs, bindingID(b))
				t.Arguments = append(t.Arguments, arguments(step, b))
			}
		}
		c.TestSteps = append(c.TestSteps, t)
	}
	return c
}

// arguments gives each group as it stands in the written step, with its wait and its references.
func arguments(step *recordv1.Step, b *recordv1.Binding) argumentList {
	list := argumentList{Arguments: []argument{}}
	// The sentence that a step was handed on as stands nowhere in it.
	if step.GetDelegate() != "" {
		return list
	}
	matched := cmp.Or(b.GetText(), step.GetText())
	punched, references := reference.Punch(step.GetText(), step.GetFresh())
	var written []string
	for _, r := range references {
		written = append(written, r.String())
	}
	// Cucumber's formatters count in UTF-16.
	length := func(text string) int { return len(utf16.Encode([]rune(text))) }
	matched, offset := withWrittenNumbers(matched, punched, step.GetLanguage())
	var convert func(*stepv1.Group) group
	convert = func(g *stepv1.Group) group {
		var converted group
		if g.Value != nil {
			start := int(g.GetStart())
			before := matched[:offset(start)]
			value := matched[len(before):offset(start+len(g.GetValue()))]
			converted.Start = new(length(punched) - length(matched) + length(reference.Fill(before, written)))
			converted.Value = new(reference.Fill(value, written[strings.Count(before, pattern.Hole):]))
		}
		for _, child := range g.GetChildren() {
			converted.Children = append(converted.Children, convert(child))
		}
		return converted
	}
	for _, a := range b.GetArguments() {
		list.Arguments = append(list.Arguments, argument{convert(a.GetGroup()), a.GetParameterType()})
	}
	return list
}

func (s *stream) testCases(scenario *recordv1.Scenario) {
	for _, attempt := range scenario.GetAttempts() {
		if _, first := caseID(scenario, attempt); first {
			s.emit("testCase", s.testCase(scenario, attempt))
		}
	}
}

func (s *stream) attempts(scenario *recordv1.Scenario) {
	for n, attempt := range scenario.GetAttempts() {
		c := s.testCase(scenario, attempt)
		id := fmt.Sprintf("attempt-%d-%d", scenario.GetPlan().GetOrdinal(), n)
		s.emit("testCaseStarted", messages.TestCaseStarted{Id: id, TestCaseId: c.ID, Attempt: int64(n), Timestamp: timestamp(attempt.GetStarted())})
		for i, step := range view.Fold(attempt.GetSteps()) {
			t := c.TestSteps[i]
			s.emit("testStepStarted", messages.TestStepStarted{TestCaseStartedId: id, TestStepId: t.ID, Timestamp: timestamp(step.GetReached())})
			base := messages.Attachment{TestCaseStartedId: id, TestStepId: t.ID, ContentEncoding: messages.AttachmentContentEncoding_IDENTITY}
			for _, text := range earlierTries(scenario.GetPlan(), attempt, step) {
				s.log(text, step.GetReached(), base)
			}
			s.attachments(step, base)
			if snippets := suggested(step); snippets != nil {
				s.emit("suggestion", messages.Suggestion{Id: id + "-" + t.ID, PickleStepId: t.PickleStepID, Snippets: snippets})
			}
			s.emit("testStepFinished", messages.TestStepFinished{
				TestCaseStartedId: id, TestStepId: t.ID, TestStepResult: stepResult(scenario.GetPlan(), step), Timestamp: timestamp(step.GetEnded()),
			})
		}
		s.emit("testCaseFinished", messages.TestCaseFinished{
			TestCaseStartedId: id, Timestamp: timestamp(attempt.GetEnded()), WillBeRetried: attempt != lastAttempt(scenario),
		})
	}
}

// suggested returns code for a step that is undefined, or for each such step in it.
func suggested(step *view.Node) []*messages.Snippet {
	var snippets []*messages.Snippet
	for _, leaf := range step.Leaves() {
		if leaf.GetStatus() != recordv1.Status_STATUS_UNDEFINED {
			continue
		}
		for _, s := range snippet.All(leaf.GetStep(), leaf.GetStep().GetAdvice().GetDebt()) {
			snippets = append(snippets, &messages.Snippet{Language: s.GetLanguage(), Code: s.GetCode()})
		}
	}
	return snippets
}

// attachments writes the fresh values, attachments and notes of a step and of those in it, each with the ids in base.
func (s *stream) attachments(step *view.Node, base messages.Attachment) {
	base.ContentEncoding = messages.AttachmentContentEncoding_IDENTITY
	for _, leaf := range step.Leaves() {
		if values := valuesLog(leaf); values != "" {
			s.log(values, view.LastTry(leaf.StepRecord).GetStarted(), base)
		}
		s.evidence(leaf.StepRecord, base)
	}
}

func (s *stream) log(line string, at *timestamppb.Timestamp, base messages.Attachment) {
	base.Body = line
	base.MediaType = registry.LogMediaType
	base.Timestamp = timestamp(at)
	s.emit("attachment", base)
}

func (s *stream) evidence(step *recordv1.StepRecord, base messages.Attachment) {
	evidence := result(step).GetEvidence()
	for _, a := range evidence.GetAttachments() {
		m := base
		m.Body = a.GetText()
		m.MediaType = a.GetMediaType()
		m.FileName = a.GetFileName()
		m.Timestamp = timestamp(a.GetTime())
		if _, binary := a.GetBody().(*stepv1.Attachment_Data); binary {
			m.Body = base64.StdEncoding.EncodeToString(a.GetData())
			m.ContentEncoding = messages.AttachmentContentEncoding_BASE64
		}
		s.emit("attachment", m)
	}
	for _, note := range evidence.GetNotes() {
		s.log(note, step.GetEnded(), base)
	}
}

func stepResult(p *recordv1.Plan, step *view.Node) *messages.TestStepResult {
	took := messages.GoDurationToDuration(step.Busy())
	r := &messages.TestStepResult{Status: cucumberStatus(step.GetStatus()), Duration: &took}
	// Cucumber's formatters explain an undefined or ambiguous step by themselves, but cannot see one inside a composite step.
	if plan.Owner(step.GetStep()) != nil {
		r.Message = headline(p, step)
	}
	if r.Message == "" || step.GetStatus() == recordv1.Status_STATUS_PASSED {
		return r
	}
	decisive := step.Decisive().StepRecord
	r.Exception = &messages.Exception{Type: cmp.Or(result(decisive).GetErrorType(), view.StatusName(step.GetStatus())), Message: r.Message, StackTrace: r.Message}
	if team(decisive) != "" {
		r.Exception.StackTrace += fmt.Sprintf("\nteam %s: %s", team(decisive), Whereabouts(decisive))
	}
	return r
}
