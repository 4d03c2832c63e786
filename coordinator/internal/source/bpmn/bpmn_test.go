package bpmn_test

import (
	"fmt"
	"html"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

func definitions(inside ...string) string {
	return `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">` + strings.Join(inside, "\n") + `</definitions>`
}

func flow(kind, from, to string) string {
	return fmt.Sprintf(`<%sFlow id="%s-%s" sourceRef="%[2]s" targetRef="%[3]s"/>`, kind, from, to)
}

// chain returns elements with a flow from each to the next. Each is written without its id, which is a prefix and its position.
func chain(prefix string, elements ...string) (parts []string) {
	for i, e := range elements {
		at := strings.IndexAny(e, " />")
		parts = append(parts, fmt.Sprintf(`%s id="%s%d"%s`, e[:at], prefix, i, e[at:]))
		if i > 0 {
			parts = append(parts, flow("sequence", fmt.Sprint(prefix, i-1), fmt.Sprint(prefix, i)))
		}
	}
	return parts
}

func process(id string, parts ...string) string {
	return `<process id="` + id + `">` + strings.Join(parts, "\n") + `</process>`
}

func single(elements ...string) string { return definitions(process("p", chain("e", elements...)...)) }

func documented(lines string) string {
	return `<task name="Task"><documentation>` + html.EscapeString(lines) + `</documentation></task>`
}

func read(source string, mappings ...string) (*bpmn.Case, error) {
	d, err := bpmn.Read(source)
	if err != nil {
		return nil, err
	}
	return d.Case("case.bpmn", mappings)
}

// steps returns the lines that came from elements.
func steps(t *testing.T, source string, mappings ...string) (lines []string) {
	t.Helper()
	c, err := read(source, mappings...)
	require.NoError(t, err)
	for i, line := range strings.Split(c.Gherkin, "\n") {
		if c.Elements[i+1] != nil {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func TestExportsOfModellingTools(t *testing.T) {
	tasks := "* Task 1\n* Task 2\n* Task 3"
	want := map[string]string{
		"01": "* Send Order to Restaurant\n* Order Received\n* Cook Order\n* Send SMS to Delivery Driver\n* Text Received\n" +
			"* Put Pizzas in Heated Rack for Pickup\n* Pickup Pizza From Rack\n* Deliver Pizza",
		"02": "* Send Request\n* Wait for Response", "03": "* SendRequest\n* Wait for Response",
		"04": "* External Service Task\n* Task in child process", "06": tasks, "07": tasks, "08": tasks, "09": "* Task1\n* Task 2\n* Task 3",
	}
	const onePath = "; a test case is one path, so draw one case for each path"
	split := `the task "Task 3" \(\S+\) splits into 2 flows` + onePath
	refused := map[string]string{
		"05": "the intermediate catch event timerCatchEvent has no step after it", "10": split, "11": split, "12": `the (exclusive|parallel) gateway .+ branches or joins` + onePath,
	}
	for _, path := range testbed.Cases(t, "bpmn", "*.bpmn") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := text.ReadFile(path)
			require.NoError(t, err)
			number := filepath.Base(path)[:2]
			c, err := read(source)
			if refused[number] != "" {
				require.Error(t, err)
				assert.Regexp(t, "^"+refused[number], err.Error())
				return
			}
			assert.Equal(t, want[number], strings.Join(steps(t, source), "\n"))
			assert.Equal(t, number == "01", c.Note != "", c.Note)
		})
	}
}

// exchange has a bank and a notary around a collapsed hub.
func exchange(shuffle func([]string) []string) string {
	collaboration := []string{
		`<participant id="hub" name="Hub"/>`, `<participant id="B" name="Bank" processRef="bank"/>`, `<participant id="N" name="Notary" processRef="notary"/>`,
		`<messageFlow id="m1" name="Application" sourceRef="b1" targetRef="hub"/>`, `<messageFlow id="m2" name="Receipt" sourceRef="hub" targetRef="b1"/>`,
		flow("message", "b2", "n0"), `<messageFlow id="m3" name="Deed" sourceRef="n1" targetRef="hub"/>`,
	}
	return definitions(shuffle([]string{
		`<collaboration id="c"><documentation>@smoke @hub</documentation>` + strings.Join(shuffle(collaboration), "") + `</collaboration>`,
		process("bank", shuffle(chain("b", `<startEvent/>`, documented("Then it has a number\nGiven the loan is 5 euros"), `<sendTask name="Call the notary"/>`))...),
		process("notary", shuffle(chain("n", `<receiveTask name="Take the call"/>`, `<sendTask name="Sign"/>`, `<endEvent/>`))...),
	})...)
}

func TestOrderComesFromTheFlows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		source := exchange(func(parts []string) []string {
			random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
			return parts
		})
		require.Equal(t, []string{"Given the loan is 5 euros", "Then it has a number", "* Call the notary", "* Take the call", "* Sign"}, steps(t, source))
		require.Equal(t, []string{
			"Given the loan is 5 euros", `When Bank sends "Application" to Hub`, `Then Bank receives "Receipt" from Hub`, "Then it has a number",
			"* Call the notary", "* Take the call", `When Notary sends "Deed" to Hub`,
		}, steps(t, source, "v1"))
	}
}

func TestEachMappingIsAVariant(t *testing.T) {
	c, err := read(exchange(func(parts []string) []string { return parts }), "rest", "v1")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^@smoke @hub\nFeature: case\n\n  Scenario Outline: case \(<mapping>\)\n.*@mapping:rest\n.*\| rest \|\n.*@mapping:v1\n.*\| v1 \|\n$`, c.Gherkin)

	c, err = read(single(`<task name="a step"/>`), "rest", "v1")
	require.NoError(t, err)
	assert.NotContains(t, c.Gherkin, "Examples", "a diagram with no messages runs once")
}

func TestDocumentation(t *testing.T) {
	for written, want := range map[string][]string{
		"given a\r\n\r\n# a remark\r\nAND b":                        {"Given a", "And b"},
		"1. When a\n• b":                                            {"When a", "* b"},
		"Given rows:\n  | x | y |\n  | 1 | 2 |":                     {"Given rows:", "| x | y |", "| 1 | 2 |"},
		"Given a text:\n\"\"\"\n<p>kept</p>\n# kept\n\"\"\"":        {"Given a text:", `"""`, "<p>kept</p>", "# kept", `"""`},
		"<p>Given a&nbsp;<b>bold</b> &amp; b</p><p>Then c<br>d</p>": {"Given a bold & b", "Then c", "* d"},
		"<p>Given:</p><table><tr><td>a|b</td></tr></table>":         {"* Given:", `| a\|b |`},
		"-\u00a0Given\u00a0a\nThen\u3000b":                          {"Given a", "Then b"},
		"Given 1 < 2":                                               {"Given 1 < 2"},
		"Scenario: another\n@tag":                                   {"* Scenario: another", "* @tag"},
		"# a remark\nGiven a\nThen it says \"Dear<br/>Sir\"":        {"Given a", `Then it says "Dear<br/>Sir"`},
		"Given a:\n```\nb<br>c\n```\nThen d":                        {"Given a:", "```", "b<br>c", "```", "Then d"},
		`<p>Given a:</p><p>"""</p><p>b</p><p>"""</p>`:               {"Given a:", `"""`, "b", `"""`},
		"<p>Given a\nb</p>":                                         {"Given a b"},
		"<p>&nbsp;</p>":                                             {"* Task"},
	} {
		assert.Equal(t, want, steps(t, single(documented(written))), written)
	}
}

func TestRichTextWithNoBlocksKeepsItsLines(t *testing.T) {
	for _, written := range []string{
		`<documentation textFormat="text/html">` + html.EscapeString("# a remark\nGiven <b>a</b><br>Then b"),
		"<documentation># a remark\nGiven <b>a</b><br/>Then b",
	} {
		assert.Equal(t, []string{"Given a", "Then b"}, steps(t, single("<task>"+written+"</documentation></task>")), written)
	}
}

func TestARemarkMakesNoStep(t *testing.T) {
	remark := "<documentation># Then a remark</documentation>"
	assert.Equal(t, []string{"* pay"}, steps(t, definitions(
		`<collaboration><documentation>A description</documentation><participant id="hub"/><messageFlow sourceRef="e1" targetRef="hub">`+remark+`</messageFlow></collaboration>`,
		process("p", chain("e", `<startEvent name="Start">`+remark+`</startEvent>`, `<task name="pay"/>`, `<endEvent name="Done">`+remark+`</endEvent>`)...))))
}

func TestChecksFollowWhatAnElementHolds(t *testing.T) {
	lines := "<documentation>Given a\nThen b\nAnd c</documentation>"
	inner := chain("i", `<task name="inner"/>`, `<endEvent/>`)
	once := []string{"Given a", "* inner", "Then b", "And c"}
	assert.Equal(t, append(once, "* next"), steps(t, single("<subProcess>"+lines+strings.Join(inner, "")+"</subProcess>", `<task name="next"/>`)))
	call := `<callActivity calledElement="called">` + lines + "</callActivity>"
	assert.Equal(t, append(once, once...), steps(t, definitions(process("p", chain("e", call, call)...), process("called", inner...))))
}

func timer(name, kind, value string) string {
	return fmt.Sprintf(`<intermediateCatchEvent name=%q><timerEventDefinition><%s>%s</%[2]s></timerEventDefinition></intermediateCatchEvent>`, name, kind, value)
}

func TestTimersBecomeWaits(t *testing.T) {
	for value, want := range map[string]string{
		"PT1H": "1 hour", "P1DT12H": "36 hours", "P2W": "14 days", "PT0,5S": "500 milliseconds", `=duration("PT90M")`: "90 minutes", "": "2 days",
		"P0Y0M2DT0H0M0S": "2 days", "P0M1W1D": "8 days", "P0000Y00M0,5D": "12 hours", "P0Y0M0DT1.5H": "90 minutes",
	} {
		assert.Equal(t, []string{"* after " + want + ", pay"}, steps(t, single(timer("Wait 2 days", "timeDuration", value), `<task name="pay"/>`)))
	}
	hour := timer("", "timeDuration", "PT1H")
	assert.Equal(t, []string{"* after 2 hours, pay"}, steps(t, single(hour, hour, `<task name="pay"/>`)))
	assert.Equal(t, []string{"* after 1 hour, it is paid"}, steps(t, single(hour, `<endEvent name="it is paid"/>`)))
	c, err := read(single(hour, hour, `<task name="pay"/>`))
	require.NoError(t, err)
	for line := range c.Elements {
		assert.Len(t, c.Timers[line], 2)
	}
}

func TestTimersOnTheCalendar(t *testing.T) {
	task := `<task name="pay"/>`
	for name, want := range map[string]string{
		"Wait 2 working days": "after 2 working days", "a business day later": "after a business day", "At end-of-day": "at end-of-day", "Wait until cutoff": "at cutoff",
	} {
		assert.Equal(t, []string{"* " + want + ", pay", "* pay"}, steps(t, single(timer(name, "timeDuration", ""), task, task)))
	}
	days := timer("", "timeDuration", "2 working days")
	hour := timer("", "timeDuration", "PT1H")
	for _, source := range []string{single(days, hour, task), single(hour, days, task)} {
		_, err := read(source)
		assert.ErrorContains(t, err, "a time on the calendar cannot be added")
	}
}

func TestRefusals(t *testing.T) {
	task := `<task name="Pay"/>`
	with := func(extra ...string) string {
		return definitions(process("p", append(chain("e", task, task), extra...)...))
	}
	for _, c := range []struct{ source, want string }{
		{single(task, `<exclusiveGateway name="Paid?"/>`), `the exclusive gateway "Paid?" (e1) branches or joins; a test case is one path, so draw one case for each path`},
		{with(flow("sequence", "e1", "e0")), `"Pay" (e0) is reached a second time, which is a loop`},
		{with(`<task id="x"/>`, flow("sequence", "e0", "x")), `"Pay" (e0) splits into 2 flows`},
		{with(`<task id="x"/>`), `the task x is not on the path from "Pay" (e0)`},
		{with(`<boundaryEvent id="x"/>`), `the boundary event x starts a second path`},
		{with(`<task id="e0"/>`), `has the id of another element`},
		{with(flow("sequence", "e1", "nowhere")), `has an end that touches no element`},
		{single(`<task><standardLoopCharacteristics/></task>`), `e0 is marked as a loop`},
		{single(`<callActivity calledElement="p"/>`), `nothing to run`},
		{single(timer("Due", "timeDuration", "P1M"), task), `"Due" (e0) has the duration "P1M"`},
		{single(timer("Due", "timeDate", "2030-01-01"), task), `has a date or a cycle`},
		{single(timer("Due", "timeDuration", ""), task), `has no duration`},
		{single(timer("Due", "timeDuration", "PT1H"), documented("after 1 day, pay")), `a wait of its own`},
		{single(task, timer("Due", "timeDuration", "PT1H"), `<endEvent/>`), `"Due" (e1) has no step after it; draw a task after it`},
		{single(task, timer("Due", "timeDuration", "PT1H")), `"Due" (e1) has no step after it`},
		{with(`<documentation>Given a</documentation>`), `the process p has "Given a" in its documentation, where no step runs; move it`},
		{with(`<laneSet><lane id="x"><documentation>Sales&#10;- then b</documentation></lane></laneSet>`), `the lane x has "then b" in its documentation`},
		{
			definitions(`<collaboration><participant id="hub"/><messageFlow id="m" sourceRef="e0" targetRef="hub"><documentation>it is paid</documentation></messageFlow></collaboration>`,
				process("p", chain("e", task)...)),
			`the message flow m has "it is paid" in its documentation`,
		},
		{single(documented("| a |")), `a table or doc string with no sentence above it`},
		{single(`<startEvent/>`, `<endEvent/>`), `ends a case that has no step`},
		{single(strings.Fields(strings.Repeat("<task/> ", 2001))...), `more than 2000 elements`},
		{`<!DOCTYPE d [<!ENTITY x SYSTEM "secret.txt">]>` + single(`<task name="&x;"/>`), `has a DOCTYPE`},
		{definitions(strings.Repeat("<a>", 200)), `nested more than 100 deep`},
		{`<definitions/>`, `not BPMN 2.0`},
		{single(task)[:90], `not sound XML`},
		{
			definitions(`<collaboration>`+flow("message", "a1", "b0")+flow("message", "b1", "a0")+`</collaboration>`,
				process("a", chain("a", task, task)...), process("b", chain("b", task, task)...)),
			`no order fits the flows`,
		},
	} {
		_, err := read(c.source)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestTheDeclaredEncodingIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "case.bpmn")
	require.NoError(t, os.WriteFile(path, []byte(`<?xml version="1.0" encoding="windows-1252"?>`+single("<task name=\"caf\xe9 for 5 \x80\"/>")), 0o600))
	source, err := text.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, []string{"* café for 5 €"}, steps(t, source))
}

func FuzzRead(f *testing.F) {
	for _, source := range testbed.Mutations(300, exchange(func(parts []string) []string { return parts }), single(timer("", "timeDuration", "PT1H"), documented("a\n|b|"))) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		c, err := read(source, "v1")
		if fault := new(bpmn.Error); err != nil {
			require.ErrorAs(t, err, &fault)
		} else {
			require.NotEmpty(t, c.Elements)
		}
	})
}
