package verify

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// stepRules are about what goes into one step, and what comes out.
var stepRules = []rule{
	{"Describe names the instance, and leaves out a known manifest", describes},
	{"a step gets its arguments", getsArguments},
	{"a step gets its table", getsTable},
	{"a step gets its doc string, also a large one", getsText},
	{"a step reads, sets and deletes session keys", usesSession},
	{"a step gets parameters, and its log comes back", logsParameter},
	{"secrets are marked", marksSecrets},
	{"a failure has its message and stack", fails},
	{"a step can be pending", pends},
	{"a step's span is in the scenario's trace", traces},
	{"a step fails rather than overfill the session", limitsSession},
	{"a log past its limit costs no result", limitsLog},
	{"scenarios keep their state apart", keepsStateApart},
	{"a step without its scenario's state does not run", missesState},
}

func describes(s *scenario) error {
	d := s.described
	if d.GetStartupId() == "" || d.GetManifestHash() == "" || d.GetTicket() == 0 {
		return errors.New("the start-up id, the manifest's hash or the ticket is missing")
	}
	again, err := s.client.Describe(s.ctx, &stepv1.DescribeRequest{KnownManifestHash: d.GetManifestHash()})
	if err != nil {
		return err
	}
	if again.GetManifest() != nil {
		return errors.New("the manifest was sent to a caller that has it")
	}
	return nil
}

func getsArguments(s *scenario) error {
	return s.echoes([]any{-42, "größe 39 👟"}, `the step echoes -42 and "größe 39 👟"`)
}

func getsTable(s *scenario) error {
	rows := [][]string{{"kind", "amount"}, {"a|b", ""}, {"é\n", "80.00"}}
	return s.echoes(rows, "the step echoes its table", func(r *stepv1.ExecuteRequest) {
		r.Step.Table = &stepv1.Table{}
		for _, cells := range rows {
			r.Step.Table.Rows = append(r.Step.Table.Rows, &stepv1.Row{Cells: cells})
		}
	})
}

func withText(text string) change {
	return func(r *stepv1.ExecuteRequest) { r.Step.DocString = &stepv1.DocString{Content: text} }
}

func withParameter(value string) change {
	return func(r *stepv1.ExecuteRequest) {
		r.Parameters = map[string]*stepv1.Parameter{"p": {Value: value}}
	}
}

func getsText(s *scenario) error {
	text := "first\n  \"second\" é\n" + strings.Repeat("x", 3<<20)
	// Together they are past gRPC's default limit.
	return s.echoes(text, "the step echoes its text", withText(text), withParameter(text))
}

func usesSession(s *scenario) error {
	const value = `{"id":"a","lines":[1,2.5,null,true]}`
	result, err := passed(s.say("the step moves here to there", func(r *stepv1.ExecuteRequest) {
		r.Session = map[string]*stepv1.Value{"here": {Json: value}, "other": {Json: "1"}}
	}))
	if err != nil {
		return err
	}
	changes := result.GetChanges()
	if deleted, changed := changes["here"]; !changed || deleted.GetJson() != "" || len(changes) != 2 {
		return fmt.Errorf("the changes are %v; they must set one key and delete another", changes)
	}
	if reads := result.GetReads(); !slices.Contains(reads, "here") || slices.Contains(reads, "other") {
		return fmt.Errorf("the keys that were read are given as %q", reads)
	}
	return holds(changes["there"], json.RawMessage(value))
}

func logged(result *stepv1.Result, text string) error {
	if !slices.ContainsFunc(result.GetEvidence().GetAttachments(), func(a *stepv1.Attachment) bool {
		return a.GetMediaType() == registry.LogMediaType && strings.Contains(a.GetText(), text)
	}) {
		return fmt.Errorf("no line of the log has %q", text)
	}
	return nil
}

func logsParameter(s *scenario) error {
	value := fresh()
	result, err := passed(s.say("the step logs parameter p", withParameter(value)))
	if err != nil {
		return err
	}
	return logged(result, value)
}

// marksSecrets lets a host hide a secret itself, though that is the coordinator's job.
func marksSecrets(s *scenario) error {
	secret := fresh()
	kept, err := passed(s.say(`the step keeps "` + secret + `" secret`))
	if err != nil {
		return err
	}
	if !kept.GetChanges()[echoKey].GetSecret() {
		return errors.New("a secret session value is not marked as one")
	}
	return holds(kept.GetChanges()[echoKey], secret)
}

func fails(s *scenario) error {
	reason := fresh()
	result, err := outcome(stepv1.Outcome_OUTCOME_FAILED)(s.say(`the step fails with "` + reason + `"`))
	if err != nil {
		return err
	}
	if !strings.Contains(result.GetMessage(), reason) || result.GetStack() == "" {
		return fmt.Errorf("the message is %.200q and the stack %.200q", result.GetMessage(), result.GetStack())
	}
	return nil
}

func pends(s *scenario) error {
	_, err := outcome(stepv1.Outcome_OUTCOME_PENDING)(s.say("the step is pending"))
	return err
}

func traces(s *scenario) error {
	result, err := passed(s.say("the step echoes its trace context"))
	if err != nil {
		return err
	}
	spans := result.GetEvidence().GetSpans()
	echoed := result.GetChanges()[echoKey].GetJson()
	if !slices.ContainsFunc(spans, func(span *stepv1.Span) bool {
		return hex.EncodeToString(span.GetParentId()) == parentSpan && span.GetStartUnixNano() > 0 && span.GetEndUnixNano() >= span.GetStartUnixNano()
	}) {
		return errors.New("the result has no finished span whose parent is the one in traceparent")
	}
	if !slices.ContainsFunc(spans, func(span *stepv1.Span) bool {
		return strings.HasPrefix(echoed, `"00-`+traceID+"-"+hex.EncodeToString(span.GetId())+"-")
	}) {
		return fmt.Errorf("the step would pass on %s, which names none of its spans in trace %s", echoed, traceID)
	}
	return nil
}

func limitsSession(s *scenario) error {
	_, err := outcome(stepv1.Outcome_OUTCOME_FAILED)(s.say("the step echoes its text", withText(strings.Repeat("x", 4<<20+1))))
	return err
}

func limitsLog(s *scenario) error {
	result, err := passed(s.say("the step logs parameter p", withParameter(strings.Repeat("x", 2<<20))))
	if err != nil {
		return err
	}
	if size := proto.Size(result); size >= 2<<20 || len(result.GetEvidence().GetNotes()) == 0 {
		return fmt.Errorf("the result has %d bytes, and the notes %q", size, result.GetEvidence().GetNotes())
	}
	return nil
}

const stateless = exempt("the team keeps no state")

func keepsStateApart(s *scenario) error {
	if !s.described.GetManifest().GetKeepsState() {
		return stateless
	}
	const recall = "the scenario recalls its word"
	if _, err := passed(s.say("the scenario remembers one")); err != nil {
		return err
	}
	err := s.inScenario(s.ctx, func(other *scenario) error {
		if err := other.echoes("", recall); err != nil {
			return err
		}
		if _, err := passed(other.say("the scenario remembers two")); err != nil {
			return err
		}
		if err := s.echoes("one", recall); err != nil {
			return err
		}
		return other.echoes("two", recall)
	})
	if err != nil {
		return err
	}
	return s.echoes("one", recall)
}

func missesState(s *scenario) error {
	if !s.described.GetManifest().GetKeepsState() {
		return stateless
	}
	c := counter(fresh())
	_, err := outcome(stepv1.Outcome_OUTCOME_STATE_LOST)(s.say(c.goesUp(), func(r *stepv1.ExecuteRequest) { r.Scenario.Id = fresh() }))
	return s.ranOr(c, 0, err)
}
