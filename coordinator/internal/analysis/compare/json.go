package compare

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// jsonFeature is one of Cucumber's JSON report. behave has a location in place of the URI and the lines, and statuses of its own.
type jsonFeature struct {
	URI      string
	Location string
	Status   string
	Elements []jsonElement
}

type jsonElement struct {
	Type                 string
	Name                 string
	Line                 uint32
	Location             string
	Status               string
	Before, Steps, After []jsonStep
}

type jsonStep struct {
	// Hidden marks a hook among the steps of cucumber-js.
	Hidden        bool
	Before, After []jsonStep
	Result        *struct {
		Status string
		// Error is a list of lines in behave.
		Error any `json:"error_message"`
	}
}

func (r *Report) readJSON(text io.Reader) error {
	decoder := json.NewDecoder(text)
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		var f jsonFeature
		if err := decoder.Decode(&f); err != nil {
			return err
		}
		switch {
		case f.URI != "":
			r.addCucumbers(f)
		case f.Location != "":
			r.addBehaves(f)
		default:
			return errFormat
		}
	}
	if _, err := decoder.Token(); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more text follows the report; let the runner write the file itself, so that no other output gets into it")
	}
	return nil
}

// addCucumbers counts a background with the scenario that follows it.
func (r *Report) addCucumbers(f jsonFeature) {
	end := ending{status: passed}
	for _, element := range f.Elements {
		end.addJSON(element.Before, false)
		end.addJSON(element.Steps, true)
		end.addJSON(element.After, false)
		if element.Type == "background" {
			continue
		}
		r.entries = append(r.entries, &entry{uri: f.URI, line: element.Line, name: element.Name, ending: end})
		end = ending{status: passed}
	}
}

func (e *ending) addJSON(steps []jsonStep, areSteps bool) {
	for _, step := range steps {
		e.addJSON(step.Before, false)
		e.addJSON(step.After, false)
		if step.Result == nil {
			e.add(untested, "", false)
			continue
		}
		message, _ := step.Result.Error.(string)
		e.add(step.Result.Status, message, areSteps && !step.Hidden)
	}
}

func (r *Report) addBehaves(f jsonFeature) {
	var last *entry
	someFailed := false
	for i, element := range f.Elements {
		if element.Type == "background" {
			continue
		}
		// behave gives the status of the last scenario before a rule to that rule's background.
		if i+1 < len(f.Elements) && f.Elements[i+1].Type == "background" {
			element.Status = cmp.Or(element.Status, f.Elements[i+1].Status)
		}
		uri, line := splitLocation(element.Location)
		e := &entry{uri: uri, line: line, name: element.Name, ending: behavesEnding(element)}
		someFailed = someFailed || statusOf(element.Status) == failed
		if last != nil && last.retriedBy(e) {
			*last = *e
			continue
		}
		r.entries = append(r.entries, e)
		last = e
	}
	if f.Status == "hook_error" || statusOf(f.Status) == failed && !someFailed {
		r.faults = append(r.faults, fmt.Sprintf("in the report, the feature at %s has failed outside its scenarios", f.Location))
	}
}

// retriedBy says that the next entry is another attempt at this one.
func (e *entry) retriedBy(next *entry) bool {
	return e.line == next.line && e.name == next.name && e.ending.status != passed && e.ending.status != skipped
}

func behavesEnding(element jsonElement) ending {
	ran := slices.DeleteFunc(slices.Clone(element.Steps), func(step jsonStep) bool { return step.Result == nil })
	end := ending{status: passed}
	end.addJSON(ran, true)
	// "error" also stands for a step that is pending or undefined.
	if element.Status != "error" || end.status != pending && end.status != undefined {
		end.status = graver(end.status, statusOf(element.Status))
	}
	end.leftOut = end.status == skipped && len(ran) == 0
	return end
}

func splitLocation(location string) (uri string, line uint32) {
	colon := strings.LastIndexByte(location, ':')
	number, err := strconv.ParseUint(location[colon+1:], 10, 32)
	if colon < 0 || err != nil {
		return location, 0
	}
	return location[:colon], uint32(number)
}
