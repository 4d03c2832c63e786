package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    seconds       `xml:"time,attr"`
	Skipped *junitMessage `xml:"skipped"`
	Failure *junitMessage `xml:"failure"`
	Out     string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (m *junitMessage) size() int {
	if m == nil {
		return 0
	}
	return len(m.Message) + len(m.Text)
}

const junitTime = "2006-01-02T15:04:05"

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

// writeJUnit writes a suite for each feature. It keeps to the elements that every CI server reads.
func writeJUnit(w io.Writer, r Record) error {
	documents, err := r.documents()
	if err != nil {
		return err
	}
	all := junitSuites{junitCounts: junitCounts{Name: "Stepmesh", Time: seconds(r.Run.GetFinished().AsTime().Sub(r.Run.GetSubmitted().AsTime()))}}
	suites := map[string]*junitSuite{}
	names := map[[2]string]int{}
	err = r.each(func(s *recordv1.Scenario) {
		p := s.GetPlan()
		if !reported(s) {
			return
		}
		c := newJUnitCase(r.Run, s, documents)
		// CI servers merge the results of cases that have one name.
		names[[2]string{c.Class, c.Name}]++
		if names[[2]string{c.Class, c.Name}] > 1 {
			c.Name += " (" + plan.Place(p) + ")"
		}
		if suites[p.GetUri()] == nil {
			suites[p.GetUri()] = &junitSuite{junitCounts: junitCounts{Name: c.Class}, Timestamp: r.Run.GetSubmitted().AsTime().Format(junitTime)}
			all.Suites = append(all.Suites, suites[p.GetUri()])
		}
		suites[p.GetUri()].add(c)
		r.meter.hold(len(c.Name) + len(c.Out) + c.Failure.size() + c.Skipped.size())
	})
	if err != nil {
		return err
	}
	shown := slices.ContainsFunc(all.Suites, func(suite *junitSuite) bool { return suite.Failures > 0 })
	if why := Plain(r.ownFailure(shown)); why != "" {
		failure := &junitMessage{Type: "failed", Message: Line(text.Clip(why, 300)), Text: why}
		all.Suites = append(all.Suites, ownSuite(r.Run, junitCase{Name: wholeRun, Failure: failure}))
	}
	// Jenkins fails a build whose reports have no case. A skipped one counts there, and claims no pass.
	if len(all.Suites) == 0 {
		skipped := &junitMessage{Message: "the run had no scenario, as with an empty shard or rerun file"}
		all.Suites = append(all.Suites, ownSuite(r.Run, junitCase{Name: "No scenario to run", Skipped: skipped}))
	}
	for _, suite := range all.Suites {
		all.Tests += suite.Tests
		all.Failures += suite.Failures
	}
	fmt.Fprint(w, xml.Header)
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(all); err != nil {
		return err
	}
	_, err = fmt.Fprintln(w)
	return err
}

// ownSuite holds a case that belongs to no feature.
func ownSuite(run *recordv1.Run, c junitCase) *junitSuite {
	suite := &junitSuite{junitCounts: junitCounts{Name: "Stepmesh"}, Timestamp: run.GetSubmitted().AsTime().Format(junitTime)}
	c.Class = suite.Name
	suite.add(c)
	return suite
}

func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	s.Time += c.Time
	if c.Failure != nil {
		s.Failures++
	} else if c.Skipped != nil {
		s.Skipped++
	}
}

func newJUnitCase(run *recordv1.Run, s *recordv1.Scenario, documents map[string]*gherkin.Document) junitCase {
	p := s.GetPlan()
	attempt := lastAttempt(s)
	c := junitCase{Class: "Run-level hooks", Name: view.PlanTitle(p), Out: Style(false).scenario(s, nil)}
	if isScenario(s) {
		c.Class = cmp.Or(p.GetFeature(), p.GetUri())
		c.Name = longName(documents[p.GetUri()].Scenarios[p.GetPickle()])
	}
	if attempt != nil {
		c.Time = seconds(attempt.GetEnded().AsTime().Sub(attempt.GetStarted().AsTime()))
	}
	c.Out = "Teams: " + strings.Join(plan.Teams(p.GetSteps()), ", ") + "\n" + c.Out
	if flaky(s) {
		c.Out = fmt.Sprintf("Flaky: passed on attempt %d\n%s", len(s.GetAttempts()), c.Out)
	}
	if view.Continued(s) {
		c.Out = fmt.Sprintf("Continued after a failure, by %s\n%s", Line(continuedBy(s)), c.Out)
	}
	step := view.Decisive(attempt)
	judged := verdict.OfScenario(s)
	switch {
	case attempt == nil && run.GetCancelled():
		c.Failure = &junitMessage{Type: "cancelled", Message: "cancelled: the scenario did not run"}
	case attempt == nil:
		c.Skipped = &junitMessage{Message: "not run: " + s.GetReason()}
	case judged == verdict.Skipped:
		c.Skipped = &junitMessage{Message: Plain(view.Explanation(step))}
	case judged == verdict.Excused:
		c.Skipped = &junitMessage{Message: Plain(junitFailure(p, step).Message + "; " + Quarantine(p.GetQuarantine()))}
	case judged != verdict.Passed:
		c.Failure = junitFailure(p, step)
	}
	return c
}

func junitFailure(p *recordv1.Plan, step *recordv1.StepRecord) *junitMessage {
	kind := view.StatusName(step.GetStatus())
	who := kind
	if team(step) != "" {
		who += " (team " + team(step) + ")"
	}
	message := Plain(Explain(p, step))
	return &junitMessage{
		Type: kind, Message: strings.TrimSuffix(who+": "+strings.Join(strings.Fields(text.Clip(diagnose.WithoutTraceback(message), 300)), " "), ": "),
		Text: strings.TrimSpace(fmt.Sprintf("%s: %s\n%s\n%s", plan.StepPlace(p, step.GetStep()), view.FullTitle(step.GetStep()), message, Whereabouts(step))),
	}
}

// longName names a scenario as Cucumber's own JUnit formatter does.
func longName(s *gherkin.Scenario) string {
	if selection.IsDiagram(s.Plan.GetUri()) {
		return view.PlanTitle(s.Plan)
	}
	names := []string{"", s.Definition.Name}
	if s.Rule != nil {
		names[0] = s.Rule.Name
	}
	if s.Row != nil {
		row := fmt.Sprintf("#%d.%d", slices.Index(s.Definition.Examples, s.Examples)+1, s.RowNumber)
		if s.Pickle.Name != s.Definition.Name {
			row += ": " + s.Pickle.Name
		}
		names = append(names, s.Examples.Name, row)
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "" }), " - "), view.PlanTitle(s.Plan))
}
