package steptest

import (
	"fmt"
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Status is how a step ended.
type Status string

// The ways in which a step can end in a test.
const (
	Passed   Status = "passed"
	Failed   Status = "failed"
	Pending  Status = "pending"
	Skipped  Status = "skipped"
	TimedOut Status = "timed out"
	// Unknown is for a step of a file that has sent a change, and got no answer.
	Unknown Status = "unknown"
	// HandedOn is for a step that called [stepsdk.T.Delegate]. Its sentence has not run.
	HandedOn Status = "handed on"
)

// Result is what a run would have recorded of a step, with its secrets masked.
type Result struct {
	Status  Status
	Message string
	// Delegate is the sentence that the step was handed on as.
	Delegate string
	// Stack lists the team's own lines that led to a failed assertion or a panic.
	Stack       string
	Log         []string
	Attachments []Attachment
	Calls       []Call
	// Notes says what was left out to stay within the limits.
	Notes []string
}

// Attachment is something that a step attached.
type Attachment struct {
	FileName, MediaType string
	Data                []byte
}

// Call is a request that a step made through [stepsdk.T.HTTP].
type Call struct {
	Method, URL       string
	Status            int
	Request, Response string
}

// String gives the status and what explains it.
func (r Result) String() string {
	return strings.TrimSpace(string(r.Status) + "\n" + r.Message + "\n" + r.Stack)
}

func resultOf(result *stepv1.Result, delegatesSecret bool) Result {
	evidence := result.GetEvidence()
	name := strings.TrimPrefix(result.GetOutcome().String(), "OUTCOME_")
	r := Result{
		Status:  Status(strings.ToLower(strings.ReplaceAll(name, "_", " "))),
		Message: result.GetMessage(), Stack: result.GetStack(), Notes: evidence.GetNotes(),
	}
	if sentence := result.GetDelegate(); r.Status == Passed && delegatesSecret {
		r.Status = Failed
		r.Message = "the sentence that the step is handed on as holds a secret; pass that through the session"
	} else if r.Status == Passed && sentence != "" {
		r.Status = HandedOn
		r.Delegate = sentence
		r.Message = fmt.Sprintf("only a run can execute %q; use Try, and check the result's Delegate", sentence)
	}
	for _, a := range evidence.GetAttachments() {
		if a.GetMediaType() == registry.LogMediaType {
			r.Log = append(r.Log, a.GetText())
		} else {
			r.Attachments = append(r.Attachments, Attachment{a.GetFileName(), a.GetMediaType(), append([]byte(a.GetText()), a.GetData()...)})
		}
	}
	for _, c := range evidence.GetCalls() {
		r.Calls = append(r.Calls, Call{
			c.GetMethod(), c.GetUrl(), int(c.GetStatus()), string(c.GetRequest().GetBody()), string(c.GetResponse().GetBody()),
		})
	}
	return r
}
