package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// CallLine gives a call with what came of it.
func CallLine(call *stepv1.Call) string {
	return fmt.Sprintf("%s %s: %s, in %s", call.GetMethod(), call.GetUrl(), diagnose.Answer(call), duration.Format(call.GetDuration().AsDuration()))
}

// Payload gives a request or response as text: its headers, and its body with any JSON laid out.
func Payload(p *stepv1.Payload) string {
	var out strings.Builder
	for _, h := range p.GetHeaders() {
		out.WriteString(h.GetName() + ": " + h.GetValue() + "\n")
	}
	return strings.TrimSpace(out.String() + "\n" + Body(p))
}

// Body gives a body as text, and says if the record has only its start.
func Body(p *stepv1.Payload) string {
	body := p.GetBody()
	// A cut may fall inside a character.
	if whole := bytes.ToValidUTF8(body, nil); len(body)-len(whole) >= utf8.UTFMax || bytes.IndexByte(body, 0) >= 0 {
		return fmt.Sprintf("(%s that are not text)", Count(int(p.GetSize()), "byte"))
	}
	text := strings.ToValidUTF8(LaidOut(string(body)), "\uFFFD")
	if p.GetSize() > registry.MaxBodyBytes {
		text += fmt.Sprintf("\n(the first %d of %d bytes)", len(body), p.GetSize())
	}
	return text
}

// maxIndentation bounds the blanks that a layout adds, as a multiple of the text. They grow with the square of its depth.
const maxIndentation = 10

// LaidOut indents a text that is JSON, unless it is nested very deep.
func LaidOut(text string) string {
	var indented bytes.Buffer
	if blanks(text) > maxIndentation*len(text) || json.Indent(&indented, []byte(text), "", "  ") != nil {
		return text
	}
	return strings.TrimSpace(indented.String())
}

// blanks returns how many at most the lines of some JSON would start with.
func blanks(text string) (n int) {
	depth := 0
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
			n += 2 * depth
		case c == ']' || c == '}':
			// json.Indent may write up to a fault, so nothing after one counts against what came before.
			depth = max(depth-1, 0)
			n += 2 * depth
		case c == ',':
			n += 2 * depth
		}
	}
	return n
}

// Changes returns a key and a value for each change that a step made to the session.
func Changes(r *stepv1.Result) (rows [][]string) {
	for _, key := range slices.Sorted(maps.Keys(r.GetChanges())) {
		switch value := r.GetChanges()[key]; {
		case value.GetSecret():
			rows = append(rows, []string{key, mask.Hidden})
		case value.GetJson() == "":
			rows = append(rows, []string{key, "(deleted)"})
		default:
			rows = append(rows, []string{key, value.GetJson()})
		}
	}
	return rows
}

// Log returns the lines of a step's log, each with its time in a zone.
func Log(evidence *stepv1.Evidence, zone *time.Location) (lines []string) {
	for _, a := range evidence.GetAttachments() {
		if a.GetMediaType() == registry.LogMediaType {
			lines = append(lines, a.GetTime().AsTime().In(zone).Format("15:04:05.000")+"  "+a.GetText())
		}
	}
	return append(lines, evidence.GetNotes()...)
}

// IsPicture says whether an attachment is one that an image element can show, and in which nothing can run.
func IsPicture(a *stepv1.Attachment) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, strings.ToLower(a.GetMediaType())) && a.GetData() != nil
}

// ScenarioLog gives all that a scenario has done so far as plain text, with times in a zone.
func ScenarioLog(s *recordv1.Scenario, zone *time.Location) string {
	var out strings.Builder
	for i, attempt := range s.GetAttempts() {
		fmt.Fprintf(&out, "== %s  %s  attempt %d, trace %x\n", Line(view.PlanTitle(s.GetPlan())), Line(plan.Place(s.GetPlan())), i+1, attempt.GetTraceId())
		for _, step := range attempt.GetSteps() {
			if step.GetReached() != nil {
				out.WriteString(stepLog(s.GetPlan(), step, zone))
			}
		}
		for _, hold := range attempt.GetHolds() {
			out.WriteString("-- " + Line(HoldOutcome(hold)) + "\n")
			if !hold.GetContinued() {
				continue
			}
			for _, edit := range Edits(hold) {
				out.WriteString("-- " + edit + "\n")
			}
			for _, step := range view.EarlierSteps(hold) {
				out.WriteString(stepLog(s.GetPlan(), step, zone))
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func stepLog(p *recordv1.Plan, step *recordv1.StepRecord, zone *time.Location) string {
	state := "not ended"
	if step.GetEnded() != nil {
		state = view.StatusName(step.GetStatus()) + ", " + Timing(&view.Node{StepRecord: step})
	}
	reached := step.GetReached().AsTime().In(zone).Format("2006-01-02 15:04:05.000 MST")
	out := fmt.Sprintf("%s  %s  (%s)\n", reached, Line(view.FullTitle(step.GetStep())), list(team(step), state))
	var lines []string
	for _, try := range step.GetTries() {
		lines = append(lines, Log(try.GetResult().GetEvidence(), zone)...)
		for _, call := range try.GetResult().GetEvidence().GetCalls() {
			lines = append(lines, call.GetStart().AsTime().In(zone).Format("15:04:05.000")+"  "+CallLine(call))
		}
	}
	if details := strings.TrimSpace(strings.Join(append(lines, Explain(p, step)), "\n")); details != "" {
		out += indent(Plain(details), "    ")
	}
	return out
}
