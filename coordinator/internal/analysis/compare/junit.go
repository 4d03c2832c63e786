package compare

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// junitSuite is a testsuite, or the testsuites around several.
type junitSuite struct {
	XMLName xml.Name
	Name    string       `xml:"name,attr"`
	Schema  string       `xml:"noNamespaceSchemaLocation,attr"`
	Suites  []junitSuite `xml:"testsuite"`
	Cases   []junitCase  `xml:"testcase"`
	Errors  []junitFault `xml:"error"`
}

// junitCase leaves out Surefire's flakyFailure and rerunFailure, which are of other attempts.
type junitCase struct {
	Class string `xml:"classname,attr"`
	Name  string `xml:"name,attr"`
	// Status is from behave and godog.
	Status   string       `xml:"status,attr"`
	Failures []junitFault `xml:"failure"`
	Errors   []junitFault `xml:"error"`
	Skipped  *junitFault  `xml:"skipped"`
	Out      string       `xml:"system-out"`
}

type junitFault struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
}

var errOtherXML = fmt.Errorf("%w", errFormat)

func (r *Report) readJUnit(text io.Reader) error {
	decoder := xml.NewDecoder(text)
	decoder.CharsetReader = decodeCharset
	for roots := 0; ; roots++ {
		var root junitSuite
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) && roots > 0 {
			return nil
		}
		if err != nil {
			return err
		}
		if root.XMLName.Local != "testsuite" && root.XMLName.Local != "testsuites" {
			return errOtherXML
		}
		r.addSuite(root)
	}
}

func decodeCharset(label string, text io.Reader) (io.Reader, error) {
	// The byte-order mark has had that decoded.
	if strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return text, nil
	}
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return nil, err
	}
	return encoding.NewDecoder().Reader(text), nil
}

func (r *Report) addSuite(suite junitSuite) {
	for _, inner := range suite.Suites {
		r.addSuite(inner)
	}
	if suite.Errors != nil {
		r.faults = append(r.faults, fmt.Sprintf("in the report, the suite %s has failed outside its scenarios", suite.Name))
	}
	fromMaven := strings.Contains(suite.Schema, "surefire")
	for _, c := range suite.Cases {
		e := &entry{scope: cmp.Or(c.Class, suite.Name), name: c.Name}
		if fromMaven {
			// There it is what the steps have printed.
			c.Out = ""
		}
		if fromMaven && strings.HasSuffix("."+suite.Name, "."+c.Class) {
			// That is the class which starts Cucumber.
			e.scope = ""
		}
		e.ending = c.ending()
		r.entries = append(r.entries, e)
	}
}

// listedStep finds a step's status in a case's output, as Cucumber and as behave write it.
var listedStep = regexp.MustCompile(`(?m)(?:\.\.([a-z]+)| \.\.\. ([a-z_]+) in [\d.]+s)\r?$`)

// listed returns what the steps in a case's output come to.
func (c junitCase) listed() ending {
	steps, _, _ := strings.Cut(c.Out, "@scenario.end")
	found := listedStep.FindAllStringSubmatch(steps, -1)
	if found == nil {
		return ending{status: passed, passing: uncounted}
	}
	end := ending{status: passed}
	for _, step := range found {
		end.add(step[1]+step[2], "", true)
	}
	return end
}

func (c junitCase) ending() ending {
	listed := c.listed()
	end := ending{status: passed, passing: listed.passing}
	for _, fault := range slices.Concat(c.Failures, c.Errors) {
		end.status = graver(end.status, fault.status(listed.status))
	}
	if end.status != passed {
		return end
	}
	if c.Skipped != nil {
		end.status = skipped
		end.leftOut = c.Status == skipped && listed.passing <= 0 || strings.HasSuffix(c.Skipped.Message, "did not match this scenario")
	}
	if c.Status != "" {
		end.status = graver(end.status, statusOf(c.Status))
	}
	if end.leftOut {
		end.passing = 0
	}
	return end
}

// status tells the kind of a failure or an error, as JUnit has no word for a step that is pending, undefined or ambiguous.
func (f junitFault) status(listed string) string {
	// godog has one such error for each step.
	if slices.Contains([]string{skipped, pending, undefined, ambiguous}, f.Type) {
		return f.Type
	}
	if slices.Contains([]string{pending, undefined, ambiguous}, listed) {
		return listed
	}
	return kindOfFailure(f.Type + " " + f.Message)
}
