package compare

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	messages "github.com/cucumber/messages/go/v34"
)

// envelope has only the messages that a comparison needs, so that attachments take no memory.
type envelope struct {
	GherkinDocument     *messages.GherkinDocument
	Pickle              *messages.Pickle
	ParseError          *messages.ParseError
	TestRunStarted      *messages.TestRunStarted
	TestRunHookFinished *messages.TestRunHookFinished
	TestCase            *messages.TestCase
	TestCaseStarted     *messages.TestCaseStarted
	TestStepFinished    *messages.TestStepFinished
	TestCaseFinished    *messages.TestCaseFinished
	TestRunFinished     *messages.TestRunFinished
}

// stream is Cucumber Messages as far as they have been read. A file may hold several runs, one after the other.
type stream struct {
	report *Report
	// lines has that of each scenario and row, by its id.
	lines    map[string]int64
	pickles  map[string]*messages.Pickle
	cases    map[string]*testCase
	attempts map[string]*attempt
	// started and finished count runs.
	started, finished int
	someFailed        bool
}

type testCase struct {
	entry *entry
	// isStep tells steps from hooks, by their ids.
	isStep map[string]bool
}

type attempt struct {
	testCase *testCase
	ending   ending
	// finished counts steps and hooks.
	finished int
}

var errGap = errors.New("a message refers to one that the file lacks, so the file is not whole")

func (r *Report) readMessages(text io.Reader) error {
	s := &stream{report: r, lines: map[string]int64{}, pickles: map[string]*messages.Pickle{}, cases: map[string]*testCase{}, attempts: map[string]*attempt{}}
	decoder := json.NewDecoder(text)
	for {
		var e envelope
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return s.end()
		}
		if err != nil {
			return err
		}
		if err := s.take(e); err != nil {
			return err
		}
	}
}

func (s *stream) end() error {
	if s.started == 0 && len(s.pickles) == 0 {
		return errFormat
	}
	if s.started == 0 || s.started != s.finished || len(s.attempts) > 0 {
		return errCutOff
	}
	return nil
}

func (s *stream) take(e envelope) error {
	switch {
	case e.GherkinDocument != nil:
		s.noteLines(e.GherkinDocument)
	case e.Pickle != nil:
		s.pickles[e.Pickle.Id] = e.Pickle
	case e.ParseError != nil:
		s.fault("a file could not be read: " + e.ParseError.Message)
	case e.TestRunStarted != nil:
		s.started++
		s.someFailed = false
	case e.TestRunHookFinished != nil:
		if result := e.TestRunHookFinished.Result; result != nil && statusOf(string(result.Status)) == failed {
			s.fault("a run-level hook has failed")
		}
	case e.TestCase != nil:
		return s.addCase(e.TestCase)
	case e.TestCaseStarted != nil:
		return s.startAttempt(e.TestCaseStarted)
	case e.TestStepFinished != nil:
		return s.finishStep(e.TestStepFinished)
	case e.TestCaseFinished != nil:
		return s.finishAttempt(e.TestCaseFinished)
	case e.TestRunFinished != nil:
		s.finishRun(e.TestRunFinished)
	}
	return nil
}

func (s *stream) fault(what string) {
	s.report.faults = append(s.report.faults, "in the report, "+what)
	s.someFailed = true
}

func (s *stream) noteLines(document *messages.GherkinDocument) {
	if document.Feature == nil {
		return
	}
	for _, child := range document.Feature.Children {
		if child == nil {
			continue
		}
		s.noteScenario(child.Scenario)
		for _, inRule := range cmp.Or(child.Rule, &messages.Rule{}).Children {
			s.noteScenario(cmp.Or(inRule, &messages.RuleChild{}).Scenario)
		}
	}
}

func (s *stream) noteScenario(scenario *messages.Scenario) {
	if scenario == nil || scenario.Location == nil {
		return
	}
	s.lines[scenario.Id] = scenario.Location.Line
	for _, examples := range scenario.Examples {
		for _, row := range cmp.Or(examples, &messages.Examples{}).TableBody {
			if row != nil && row.Location != nil {
				s.lines[row.Id] = row.Location.Line
			}
		}
	}
}

func (s *stream) addCase(c *messages.TestCase) error {
	pickle := s.pickles[c.PickleId]
	if pickle == nil || len(pickle.AstNodeIds) == 0 {
		return errGap
	}
	line := s.lines[pickle.AstNodeIds[len(pickle.AstNodeIds)-1]]
	added := &testCase{
		entry:  &entry{uri: pickle.Uri, line: uint32(line), name: pickle.Name, ending: ending{status: untested, passing: uncounted}},
		isStep: map[string]bool{},
	}
	for _, step := range c.TestSteps {
		if step != nil {
			added.isStep[step.Id] = step.PickleStepId != ""
		}
	}
	s.cases[c.Id] = added
	s.report.entries = append(s.report.entries, added.entry)
	return nil
}

func (s *stream) startAttempt(started *messages.TestCaseStarted) error {
	c := s.cases[started.TestCaseId]
	if c == nil {
		return errGap
	}
	s.attempts[started.Id] = &attempt{testCase: c, ending: ending{status: passed}}
	return nil
}

func (s *stream) finishStep(finished *messages.TestStepFinished) error {
	a := s.attempts[finished.TestCaseStartedId]
	if a == nil || finished.TestStepResult == nil {
		return errGap
	}
	result := finished.TestStepResult
	a.ending.add(string(result.Status), result.Message, a.testCase.isStep[finished.TestStepId])
	a.finished++
	return nil
}

func (s *stream) finishAttempt(finished *messages.TestCaseFinished) error {
	a := s.attempts[finished.TestCaseStartedId]
	if a == nil {
		return errGap
	}
	e := a.testCase.entry
	if a.finished < len(a.testCase.isStep) {
		return fmt.Errorf("a step of %s has no result, so the file is not whole", e.place())
	}
	delete(s.attempts, finished.TestCaseStartedId)
	if !finished.WillBeRetried {
		e.ending = a.ending
		s.someFailed = s.someFailed || a.ending.status != passed && a.ending.status != skipped
	}
	return nil
}

func (s *stream) finishRun(finished *messages.TestRunFinished) {
	s.finished++
	if finished.Exception != nil || !finished.Success && !s.someFailed {
		s.fault("the run has failed outside its scenarios")
	}
}
