package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	messages "github.com/cucumber/messages/go/v34"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/version"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// messagesVersion is that of the module whose types the stream is written with.
const messagesVersion = "34.2.1"

// stream writes a run as Cucumber Messages.
type stream struct {
	Record
	encoder   *json.Encoder
	err       error
	documents map[string]*gherkin.Document
	// defined holds the ids of the definitions that have been written.
	defined map[string]bool
}

const testRunID = "run"

func writeMessages(w io.Writer, r Record) error {
	s := &stream{Record: r, encoder: json.NewEncoder(w), defined: map[string]bool{}}
	s.encoder.SetEscapeHTML(false)
	s.documents, s.err = r.documents()
	if s.err != nil {
		return s.err
	}
	s.emit("meta", meta())
	s.sourcesAndDefinitions()
	s.emit("testRunStarted", messages.TestRunStarted{Id: testRunID, Timestamp: timestamp(r.Run.GetSubmitted())})
	s.visit(s.runHooks, recordv1.Stage_STAGE_SET_UP)
	s.visit(s.testCases, recordv1.Stage_STAGE_SCENARIOS)
	s.visit(s.attempts, recordv1.Stage_STAGE_SCENARIOS)
	s.visit(s.runHooks, recordv1.Stage_STAGE_TEAR_DOWN)
	passed := verdict.RunPassed(r.Run, r.Progress)
	finished := messages.TestRunFinished{TestRunStartedId: testRunID, Timestamp: timestamp(r.Run.GetFinished()), Success: passed, Message: r.ownFailure(true)}
	if r.Run.GetCancelled() && !passed {
		finished.Message = "the run was cancelled"
	}
	s.emit("testRunFinished", finished)
	return s.err
}

func (s *stream) emit(kind string, message any) {
	if s.err == nil {
		s.err = s.encoder.Encode(map[string]any{kind: message})
	}
}

func (s *stream) visit(visit func(*recordv1.Scenario), stages ...recordv1.Stage) {
	err := s.each(visit, stages...)
	s.err = errors.Join(s.err, err)
}

func meta() messages.Meta {
	return messages.Meta{
		ProtocolVersion: messagesVersion, Implementation: &messages.Product{Name: "stepmesh", Version: version.String()},
		Runtime: &messages.Product{Name: "go", Version: runtime.Version()},
		Os:      &messages.Product{Name: runtime.GOOS}, Cpu: &messages.Product{Name: runtime.GOARCH},
	}
}

func (s *stream) sourcesAndDefinitions() {
	selected := map[*messages.Pickle]bool{}
	edited := map[*messages.Pickle]*messages.Pickle{}
	late := newLateDefinitions(s.Manifests)
	s.visit(func(scenario *recordv1.Scenario) {
		late.gather(scenario)
		if !isScenario(scenario) {
			return
		}
		first := s.pickle(scenario)
		if !wasEdited(lastAttempt(scenario)) || len(scenario.GetAttempts()) > 1 {
			selected[first] = true
		}
		if wasEdited(lastAttempt(scenario)) {
			edited[first] = editedPickle(first, scenario)
		}
	})
	for _, source := range s.features() {
		d := s.documents[source.GetUri()]
		s.emit("source", messages.Source{Uri: d.URI, Data: d.Text, MediaType: messages.SourceMediaType_TEXT_X_CUCUMBER_GHERKIN_PLAIN})
		s.emit("gherkinDocument", d.AST)
		for _, scenario := range d.Scenarios {
			if selected[scenario.Pickle] {
				s.emit("pickle", scenario.Pickle)
			}
			if pickle := edited[scenario.Pickle]; pickle != nil {
				s.emit("pickle", pickle)
			}
		}
	}
	for _, m := range slices.Concat(s.Manifests, late.manifests) {
		s.definitions(m)
	}
}

func (s *stream) pickle(scenario *recordv1.Scenario) *messages.Pickle {
	return s.documents[scenario.GetPlan().GetUri()].Scenarios[scenario.GetPlan().GetPickle()].Pickle
}

func (s *stream) runHooks(scenario *recordv1.Scenario) {
	for i, step := range view.Fold(lastAttempt(scenario).GetSteps()) {
		id := fmt.Sprintf("hook-%d-%d", scenario.GetPlan().GetOrdinal(), i)
		s.emit("testRunHookStarted", messages.TestRunHookStarted{
			Id: id, TestRunStartedId: testRunID, HookId: bindingID(step.GetStep().GetBindings()[0]), Timestamp: timestamp(step.GetReached()),
		})
		s.attachments(step, messages.Attachment{TestRunHookStartedId: id})
		s.emit("testRunHookFinished", messages.TestRunHookFinished{
			TestRunHookStartedId: id, Result: stepResult(scenario.GetPlan(), step), Timestamp: timestamp(step.GetEnded()),
		})
	}
}

func timestamp(t *timestamppb.Timestamp) *messages.Timestamp {
	return &messages.Timestamp{Seconds: t.GetSeconds(), Nanos: int64(t.GetNanos())}
}
